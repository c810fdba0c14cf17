"""A .vpack file's meshes as plain ones again, and the options that would pack them to the same codes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ...encoding.cluster.format import Clusters
from ...encoding.codecs.grid import Grid
from ...encoding.options import CHANNELS
from ...model.arrays import Floats, Records
from ...model.mesh import Mesh
from ...model.messages import InputError
from ...model.stage import Material
from ...model.unpacked import Skeleton, UnpackedLevel, UnpackedObject
from . import layout
from .layout import NONE, Vpack

_CODES = 65535


def unpack(content: Vpack) -> list[UnpackedObject]:
    """In Blender's axes and in metres, whatever the file's convention."""
    meshes = [_decoded(content, mesh) for mesh in content["meshes"]]
    materials = [Material(content.name(m), tuple(m["color"].tolist())) for m in content["materials"]]
    skeletons = [_skeleton(content, skeleton) for skeleton in content["skeletons"]]
    to_blender = np.linalg.inv(layout.from_blender(content.axes, content.metres_per_unit))
    matrices = to_blender @ layout.square(content["instances"]["transform"])

    # The precision of clusters is given in the world, for the largest instance of the mesh.
    stretch = np.linalg.svd(matrices[:, :3, :3], compute_uv=False)[:, 0]
    of_objects = np.maximum.reduceat(stretch, content["objects"]["instances"]["first"])
    scales = np.zeros(len(meshes))
    np.maximum.at(scales, content["levels"]["mesh"], np.repeat(of_objects, content["objects"]["levels"]["count"]))
    options = [_lossless_options(content, *pair) for pair in zip(content["meshes"], scales.tolist(), strict=True)]

    def level_of(level: Any) -> UnpackedLevel:
        worn = tuple(materials[index] for index in content.of(level, "bindings"))
        rigid = UnpackedLevel(content.name(level), meshes[level["mesh"]], worn, options[level["mesh"]])
        if level["skin"] == NONE:
            return rigid
        skin = content["skins"][level["skin"]]
        return replace(
            rigid, skeleton=skeletons[skin["skeleton"]], skeleton_to_mesh=layout.square(skin["skeleton_to_mesh"])
        )

    def object_of(obj: Any) -> UnpackedObject:
        first, count = obj["instances"].item()
        return UnpackedObject(tuple(map(level_of, content.of(obj, "levels"))), matrices[first : first + count])

    return [object_of(obj) for obj in content["objects"]]


def _decoded(content: Vpack, record: Any) -> Mesh:
    """With its layers under their own names."""
    with np.errstate(all="ignore"):  # refused below
        mesh = content.packed(record).decode()
    name, stored = content.name(record), {**mesh.uvs, **mesh.colors}
    numbers = (mesh.positions, mesh.normals, *stored.values(), *([mesh.skin.weights] if mesh.skin else []))
    if not all(np.isfinite(values).all() for values in numbers):
        raise InputError(f'the mesh "{name}" decodes to a NaN or an infinity')
    layers: dict[str, dict[str, Floats]] = {"uvs": {}, "colors": {}, "attributes": {}}
    for entry in content.of(record, "channels"):
        channel = CHANNELS[entry["channel"]]
        kind = "attributes" if entry["custom"] else "uvs" if channel in mesh.uvs else "colors"
        layers[kind][content.name(entry)] = stored[channel][:, : entry["components"]]
    return replace(mesh, name=name, uvs=layers["uvs"], colors=layers["colors"], attributes=layers["attributes"])


def _skeleton(content: Vpack, record: Any) -> Skeleton:
    joints = content.of(record, "joints")
    return Skeleton(
        name=content.name(record),
        bones=tuple(map(content.name, joints)),
        parents=joints["parent"].astype(np.int32),
        rest=layout.square(joints["rest"]),
        pose=layout.square(joints["pose"]),
        lengths=joints["length"],
    )


def _lossless_options(content: Vpack, mesh: Any, scale: float) -> dict[str, Any]:
    packed = content.packed(mesh)
    if isinstance(packed, Clusters):
        # Midway between the precisions at which the exponent changes.
        precision = 2.0 ** (packed.fields.exponent + 0.5) * math.sqrt(3) / 2 * (scale or 1)
        custom = (entry for entry in content.of(mesh, "channels") if entry["custom"])
        mapping = tuple(f"{content.name(entry)}={CHANNELS[entry['channel']]}" for entry in custom)
        return {"format": "cluster", "precision_m": precision} | ({"attributes": mapping} if mapping else {})

    # Slots with lattices of their own reach both ends of them, so their own boxes give the codes back.
    box, uv_box = (_common_box(packed.slots, name) for name in ("position", "uv"))
    options: dict[str, Any] = {"format": "vertex20", **({"box": box} if box else {"grid": "slot"})}
    if uv_box and mesh["channels"]["count"]:
        options["uv_box"] = uv_box
    if packed.weights is not None:
        options["weight_bytes"] = packed.weights.itemsize
    return options


def _common_box(slots: Records, name: str) -> tuple[float, ...] | None:
    """The box that gives the lattice of all the slots, if they have only one."""
    offsets, scales = slots[f"{name}_offset"], slots[f"{name}_scale"]
    if (offsets != offsets[0]).any() or (scales != scales[0]).any() or (scales < 0).any():
        return None
    low = offsets[0].astype(np.float64)
    # A .blend keeps the box in float32, so try the neighbours of the far corner for one that gives this very step.
    with np.errstate(all="ignore"):
        nearest = (low + _CODES * scales[0].astype(np.float64)).astype(np.float32)
        highs = nearest + np.abs(np.spacing(nearest)) * np.array([[0], [1], [-1]], np.float32)
        best = np.argmax(Grid.spanning(low, highs.astype(np.float64), 16).scale == scales[0], axis=0)
    return (*low.tolist(), *highs[best, np.arange(len(low))].tolist())
