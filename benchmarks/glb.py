"""The .glb export: compressed beside `gltfpack -cc -kv -kn`, and its time beside Blender's exporter."""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from .. import api
from ..gltf.container import Glb, as_text
from ..model.units import BYTES, DEGREES, LENGTH, TEXELS, figure
from . import glb_peer, scenes
from .measuring import Inputs, Row, medians

_USUAL_BITS = api.Settings().updated(format="gltf", keep_safe=False, allow_incomplete=True)
_COMPRESSED = _USUAL_BITS.updated(compress=True)


def sizes(inputs: Inputs) -> Iterator[Row]:
    """Each mesh without its clips; then, if it has any, with them."""
    for path in inputs.meshes:
        scene: Any = api.open_file(path)
        if bpy.data.actions:
            yield _beside_gltfpack(f"{path.name}, with its clips", scene, inputs.folder)
        bpy.data.batch_remove(bpy.data.actions)
        for obj in scene.objects:
            obj.animation_data_clear()
            for bone in obj.pose.bones if obj.pose else ():
                bone.matrix_basis = Matrix()
        yield _beside_gltfpack(path.name, scene, inputs.folder)


def times(inputs: Inputs) -> Iterator[Row]:
    cases: dict[str, tuple[Callable[[], object], api.Settings]] = {
        "A quarter of the large mesh, compressed": (partial(scenes.large_mesh, 4), _COMPRESSED),
        "Large mesh, compressed": (scenes.large_mesh, _COMPRESSED),
        "100,000 instances": (partial(scenes.scatter, 100_000), _USUAL_BITS),
    }
    if inputs.character:
        cases[inputs.character.name] = (partial(api.open_file, inputs.character), _USUAL_BITS)
    for name, (build, settings) in cases.items():
        build()
        bpy.context.evaluated_depsgraph_get()
        ours = partial(api.export, inputs.folder / "ours.glb", None, settings)
        mine, theirs = medians(inputs.runs, ours, partial(_blenders, inputs.folder / "theirs.glb"))
        yield {"Scene": name, "VertPack": str(mine), "glTF exporter": str(theirs), "Ratio": mine.over(theirs)}


def _blenders(path: Path) -> None:
    bpy.ops.export_scene.gltf(filepath=str(path), export_tangents=True, use_visible=True)


def _beside_gltfpack(name: str, scene: Any, folder: Path) -> Row:
    """gltfpack gets the floats of Blender's exporter. Its errors are then our budgets."""
    _blenders(folder / "floats.glb")
    theirs, budgets = glb_peer.packed(folder / "floats.glb", scene)
    settings = _COMPRESSED.updated(fit=True, merge_identical=True, **budgets)
    result = api.export(folder / "ours.glb", scene, settings)
    row = {"File": name}
    files = [_without_images(content) for content in ((folder / "ours.glb").read_bytes(), theirs)]
    measures: dict[str, Callable[[bytes, bytes], int]] = {
        "Bytes": lambda text, data: len(text + data),
        "Gzipped": lambda text, data: len(gzip.compress(text + data)),
        "Without JSON": lambda _, data: len(data),
        "That, gzipped": lambda _, data: len(gzip.compress(data)),
    }
    for heading, measure in measures.items():
        mine, peer = (measure(*file) for file in files)
        row[heading] = f"{BYTES.show(mine)} / {BYTES.show(peer)} = {figure(mine / peer)}"
    for (key, budget), unit in zip(budgets.items(), (LENGTH, LENGTH, DEGREES, DEGREES, TEXELS), strict=True):
        own = getattr(result.totals, key)
        row[key.split("_")[1].capitalize()] = "" if own is None else f"{unit.show(own)} / {unit.show(budget)}"
    return row


def _without_images(content: bytes) -> tuple[bytes, bytes]:
    """A file's JSON and its other data."""
    glb = Glb.parse(content)
    data = glb.buffers[0]
    for image in glb.json.get("images", ()):
        data = data.replace(glb.view(image["bufferView"]), b"", 1)
    return as_text(glb.json), data
