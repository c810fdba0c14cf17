"""A .vpack file's meshes as plain ones again, and the options that would pack them to the same codes."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...model.arrays import Floats
from ...model.mesh import Mesh
from ...model.messages import InputError
from ...model.stage import Material
from ...model.unpacked import Skeleton, UnpackedLevel, UnpackedObject
from . import layout
from .layout import NONE, Vpack


def unpack(content: Vpack) -> list[UnpackedObject]:
    """In Blender's axes and in metres, whatever the file's convention."""
    meshes = [_decoded(content, mesh) for mesh in content["meshes"]]
    materials = [Material(content.name(m), tuple(m["color"].tolist())) for m in content["materials"]]
    skeletons = [_skeleton(content, skeleton) for skeleton in content["skeletons"]]
    to_blender = np.linalg.inv(layout.from_blender(content.axes, content.metres_per_unit))
    matrices = to_blender @ layout.square(content["instances"]["transform"])

    # A precision is given in the world, for the largest instance of the mesh.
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
    name, stored = content.name(record), {**mesh.uvs, **mesh.colors, **mesh.attributes}
    numbers = (mesh.positions, mesh.normals, *stored.values(), *([mesh.skin.weights] if mesh.skin else []))
    if not all(np.isfinite(values).all() for values in numbers):
        raise InputError(f'the mesh "{name}" decodes to a NaN or an infinity')
    layers: dict[str, dict[str, Floats]] = {"uvs": {}, "colors": {}, "attributes": {}}
    for channel, layer in content.layers(record).items():
        # A colour is always decoded with its alpha.
        layers[layer.kind][layer.name] = stored[channel][:, : 4 if layer.kind == "colors" else layer.components]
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
    storage = layout.storage_of(mesh)
    return {"format": storage.name, **storage.lossless_options(content.packed(mesh), content.layers(mesh), scale or 1)}
