"""How often the fighting and wrong-texel checks agree with pictures, on seeded random scenes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler

from .. import api
from ..analysis.checks.check import Check
from ..analysis.checks.fighting import FIGHTING
from ..analysis.checks.findings import Errors
from ..analysis.checks.texels import WRONG_TEXELS
from ..analysis.plan import Packer, pack, plan
from ..encoding.parts import PackedPart
from ..jobs.session import Session
from ..model.arrays import Floats, Ints, transformed
from ..model.asset import Asset
from ..model.job import run
from ..scene.gpu_context import has_gpu_context
from .measuring import Inputs, Row
from .plain_pictures import FINEST_M, layers, numbered_image, sampled

SCENES = 60
_FORMATS = ("vertex20", "gltf", "cluster", "dense")
_SIDE = 6
_COUNT = _SIDE**2  # triangles to judge in a scene


class Decal(NamedTuple):
    flagged: bool
    was_clean: bool  # whether nothing showed through it in the source
    shows: bool  # whether anything does now
    shows_from_afar: bool  # or does with depth steps half as large as the largest that the source can bear


class Face(NamedTuple):
    flagged: bool
    changed: float  # the share of its pixels


def rows(_inputs: Inputs) -> Iterator[Row]:
    assert has_gpu_context()
    decals = [decal for seed in range(SCENES) for decal in judged_decals(seed)]
    clean = [decal for decal in decals if decal.was_clean]
    yield _row("Decals, with exact depth", [(decal.flagged, decal.shows) for decal in clean])
    yield _row("Decals, with coarse depth", [(decal.flagged, decal.shows_from_afar) for decal in clean])
    yield _row("Decals that the source already cuts", [(d.flagged, d.shows) for d in decals if not d.was_clean])
    for kept, name in ((False, "Faces, rounded to the nearest"), (True, "Faces, as packed")):
        faces = [face for seed in range(SCENES) for face in judged_faces(seed, kept)]
        yield _row(f"{name}: a quarter of the pixels", [(face.flagged, face.changed > 0.25) for face in faces])
        yield _row(f"{name}: any pixel", [(face.flagged, face.changed > 0) for face in faces])


def _row(name: str, results: list[tuple[bool, bool]]) -> Row:
    outcomes = {
        "Flagged, differs": (True, True),
        "Passed, same": (False, False),
        "Flagged, same": (True, False),
        "Passed, differs": (False, True),
    }
    return {"Triangles": name} | {heading: f"{results.count(outcome):,}" for heading, outcome in outcomes.items()}


def judged_decals(seed: int) -> Iterator[Decal]:
    rng = np.random.default_rng(seed)
    up = _build_decals(rng)
    asset, parts = _packed(format=_FORMATS[seed % len(_FORMATS)], precision_m=_between(rng, 1e-4, 4e-3))
    before, after = (np.concatenate([_placed(packed, decoded) for packed in parts]) for decoded in (False, True))
    # Two degrees off the vertical, so that the steps of depth cross each triangle.
    axes = np.array(Euler((0.03, 0.02, 0)).to_matrix()) @ up.T
    for index, flagged in enumerate(_flags(FIGHTING, parts, asset)[:_COUNT]):
        views = (np.array([before, after]) - before[index].mean(axis=0)) @ axes.T
        views[..., :2] /= np.abs(views[0, index]).max()
        yield _judged_decal(flagged, views[:, _COUNT:], views[:, index, None])


def _judged_decal(flagged: bool, grounds: Floats, decals: Floats) -> Decal:
    """Both have the source first, and then the decoded triangles."""
    inside = (layers(decals[0]) > 0) & (layers(decals[1]) > 0)

    def shows(decoded: bool, step_m: float) -> bool:
        return bool((layers(grounds[int(decoded)], decals[int(decoded)], step_m=step_m)[inside] == 1).any())

    borne, too_coarse = FINEST_M, 0.05
    for _ in range(9):
        middle = (borne * too_coarse) ** 0.5
        borne, too_coarse = (borne, middle) if shows(False, middle) else (middle, too_coarse)
    return Decal(flagged, not shows(False, FINEST_M), shows(True, FINEST_M), shows(True, borne / 2))


def _build_decals(rng: np.random.Generator) -> Floats:
    """Triangles from 0.3 to 10 mm over level or rolling ground, in its mesh or in their own. Gives its axes."""
    size, cells = _between(rng, 10, 300), int(rng.integers(2, 30))
    hills = rng.normal(0, 0.003 * size / cells * rng.integers(2), (cells + 1, cells + 1))
    x, y = np.mgrid[: cells + 1, : cells + 1]
    ground = np.column_stack([x.ravel() * size / cells, y.ravel() * size / cells, hills.ravel()])
    faces = (
        (x * (cells + 1) + y)[:-1, :-1].reshape(-1, 1) + np.array([0, cells + 1, cells + 2, 0, cells + 2, 1])
    ).reshape(-1, 3)

    flat = _scattered(rng, _between(rng, 0.2, 1.5) / size).reshape(-1, 2) * cells
    (i, j), (u, v) = flat.astype(int).T, (flat % 1).T
    beside = np.where(u > v, hills[i + 1, j], hills[i, j + 1])
    under = hills[i, j] * (1 - np.maximum(u, v)) + beside * abs(u - v) + hills[i + 1, j + 1] * np.minimum(u, v)
    lifts = _between(rng, 3e-4, 1e-2, _COUNT).repeat(3) * rng.uniform(0.9, 1.1, len(flat))
    decals, own_faces = np.column_stack([flat * size / cells, under + lifts]), np.arange(len(flat)).reshape(-1, 3)

    turn = Euler((rng.uniform(-1, 1, 3) * rng.integers(2)).tolist())
    axes = np.array(turn.to_matrix())
    bpy.ops.wm.read_homefile(use_empty=True)
    if rng.integers(2):
        _add("Ground", np.vstack([decals, ground]) @ axes.T, np.vstack([own_faces, faces + len(decals)]))
    else:
        _add("Decals", decals @ axes.T, own_faces)
        _add("Ground", ground, faces).rotation_euler = turn
    return axes


def judged_faces(seed: int, kept: bool) -> Iterator[Face]:
    """Unless `kept`, the mesh is packed as if its texture were filtered, so that there is damage to find."""
    rng = np.random.default_rng(seed)
    texels, tiling = int(rng.choice([8, 16, 100, 256, 1024])), float(rng.choice([1, 1, 2, 3]))
    _build_faces(rng, texels, tiling, "Closest" if kept else "Linear")
    asset, [packed] = _packed(format=_FORMATS[seed % len(_FORMATS)])
    [material] = packed.part.materials
    material = replace(material, textures=tuple(replace(texture, closest=True) for texture in material.textures))
    packed = replace(packed, part=replace(packed.part, materials=(material,)))

    mesh, image = packed.mesh, numbered_image(texels)
    views = np.array([_placed(packed, False), _placed(packed, True)])
    uvs = tiling * np.array([mesh.source.uv[mesh.source.triangles], mesh.decoded.uv[mesh.decoded_corners]])
    for index, flagged in enumerate(_flags(WRONG_TEXELS, [packed], asset)):
        view = views[:, index] - views[0, index].mean(axis=0)
        old, new = (sampled(view[side] / np.abs(view).max(), uvs[side, index], image) for side in range(2))
        yield Face(flagged, float((old != new)[(old > 0) & (new > 0)].mean()))


def _build_faces(rng: np.random.Generator, texels: int, tiling: float, filtering: str) -> None:
    """Their UVs are on a texel's corner, beside it or anywhere, and span from nothing to ten texels."""
    flat = _scattered(rng, 0.1).reshape(-1, 2)
    spots = rng.integers(1, texels, (_COUNT, 1, 2)) + rng.choice([0, 1e-3, 1], (_COUNT, 1, 1)) * rng.uniform(
        -1, 1, (_COUNT, 1, 2)
    )
    spans = _between(rng, 1e-4, 10, _COUNT) * rng.integers(2, size=_COUNT)
    uvs = (spots + spans[:, None, None] * rng.random((_COUNT, 3, 2))) / texels

    bpy.ops.wm.read_homefile(use_empty=True)
    mesh = _add("Faces", np.pad(flat, ((0, 0), (0, 1))), np.arange(len(flat)).reshape(-1, 3)).data
    mesh.uv_layers.new().uv.foreach_set("vector", uvs.astype(np.float32).ravel())
    material: Any = bpy.data.materials.new("Palette")
    if not material.node_tree:
        material.use_nodes = True
    mesh.materials.append(material)
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    source, mapping, texture = (nodes.new(f"ShaderNode{kind}") for kind in ("UVMap", "Mapping", "TexImage"))
    mapping.inputs["Scale"].default_value = (tiling, tiling, 1)
    texture.image, texture.interpolation = bpy.data.images.new("Palette", texels, texels), filtering
    link(source.outputs["UV"], mapping.inputs["Vector"])
    link(mapping.outputs["Vector"], texture.inputs["Vector"])
    link(texture.outputs["Color"], nodes["Principled BSDF"].inputs["Base Color"])


def _scattered(rng: np.random.Generator, width: float) -> Floats:
    """(_COUNT, 3, 2) triangles about this wide that face up, each in its own cell of the unit square."""
    radius = min(width, 0.9 / _SIDE) / 2
    centres = (np.mgrid[:_SIDE, :_SIDE].reshape(2, -1).T + 0.5) / _SIDE + rng.uniform(-1, 1, (_COUNT, 2)) * (
        0.5 / _SIDE - radius
    )
    angles = rng.uniform(0, 7, (_COUNT, 1)) + np.arange(3) * 2.1 + rng.uniform(-0.5, 0.5, (_COUNT, 3))
    return centres[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def _between(rng: np.random.Generator, low: float, high: float, count: int | None = None) -> Any:
    return np.exp(rng.uniform(np.log(low), np.log(high), count))


def _add(name: str, positions: Floats, faces: Ints) -> Any:
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(positions.tolist(), [], faces.tolist())
    scene: Any = bpy.context.scene
    scene.collection.objects.link(obj := bpy.data.objects.new(name, mesh))
    return obj


def _packed(**options: Any) -> tuple[Asset, list[PackedPart]]:
    settings = api.Settings().updated(**options)
    asset = run(Session().read(bpy.context.scene, settings))
    parts = run(pack(plan(asset.parts, settings), Packer())).parts
    return asset, sorted(parts, key=lambda packed: packed.part.object)


def _placed(packed: PackedPart, decoded: bool) -> Floats:
    """(T, 3, 3) in the world, in the source's order."""
    mesh = packed.mesh
    return transformed(
        packed.part.matrices[0], (mesh.decoded.positions if decoded else mesh.positions)[mesh.decoded_corners]
    )


def _flags(check: Check, parts: list[PackedPart], asset: Asset) -> list[bool]:
    """By triangle of the first part. Those that are judged share no vertex."""
    found = next(iter(check.measure(parts, asset)))
    assert isinstance(found, Errors)
    return found.values[parts[0].mesh.decoded_corners].all(axis=1).tolist()
