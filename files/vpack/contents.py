"""A .vpack file's scene as plain data again, with the options that would pack its meshes to the same codes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...model.arrays import Floats
from ...model.materials import Image, Material, MaterialDetails
from ...model.mesh import Mesh
from ...model.unpacked import Skeleton, Unpacked, UnpackedLevel, UnpackedObject
from . import layout, skeletons
from .layout import NONE, Vpack
from .scene import clips, morphs, nodes, optics
from .scene.records import AT_NODE


def unpack(content: Vpack) -> Unpacked:
    """In Blender's axes and in metres, whatever the file's convention."""
    to_blender = np.linalg.inv(layout.from_blender(content.axes, content.metres_per_unit))
    rigs = [skeletons.read(content, skeleton) for skeleton in content["skeletons"]]
    with np.errstate(all="ignore"):  # what is not finite is refused
        return Unpacked(
            objects=_objects(content, rigs, to_blender),
            nodes=nodes.read(content, rigs, to_blender),
            optics=optics.read(content),
            clips=tuple(clips.read(content, clip, to_blender) for clip in content["clips"]),
            materials={content.name(material): _details(content, material) for material in content["materials"]},
            properties=next(map(content.properties, content["scenes"]), {}),
        )


def _objects(content: Vpack, rigs: Sequence[Skeleton], to_blender: Floats) -> tuple[UnpackedObject, ...]:
    instances = content["instances"]
    matrices = to_blender @ layout.square(instances["transform"])
    has_nodes = len(content["nodes"]) > 0
    hung, armatures = (np.where(has_nodes, instances[name].astype(np.int32), -1) for name in ("node", "armature"))
    at_nodes = instances["placement"] & AT_NODE > 0
    materials = [Material(content.name(m), tuple(m["color"].tolist())) for m in content["materials"]]

    # A precision is given in the world, for the largest instance of the mesh.
    stretch = np.linalg.svd(matrices[:, :3, :3], compute_uv=False)[:, 0]
    of_objects = np.maximum.reduceat(stretch, content["objects"]["instances"]["first"])
    scales = np.zeros(len(content["meshes"]))
    np.maximum.at(scales, content["levels"]["mesh"], np.repeat(of_objects, content["objects"]["levels"]["count"]))
    bare = [_bare_level(content, *pair) for pair in zip(content["meshes"], scales.tolist(), strict=True)]

    def level_of(level: Any) -> UnpackedLevel:
        assigned = tuple(materials[index] for index in content.of(level, "bindings"))
        rigid = replace(bare[level["mesh"]], name=content.name(level), materials=assigned)
        if level["skin"] == NONE:
            return rigid
        skin = content["skins"][level["skin"]]
        return replace(rigid, skeleton=rigs[skin["skeleton"]], skeleton_to_mesh=layout.square(skin["skeleton_to_mesh"]))

    def object_of(obj: Any) -> UnpackedObject:
        first, count = obj["instances"].item()
        own, levels = slice(first, first + count), tuple(map(level_of, content.of(obj, "levels")))
        return UnpackedObject(levels, matrices[own], hung[own], at_nodes[own], armatures[own])

    return tuple(map(object_of, content["objects"]))


def _bare_level(content: Vpack, mesh: Any, scale: float) -> UnpackedLevel:
    """What all the levels that have this mesh share."""
    targets = content.of(mesh, "morph_targets")
    weights, applied = ({content.name(t): float(t[field]) for t in targets} for field in ("weight", "applied"))
    decoded, options = _decoded(content, mesh), _lossless_options(content, mesh, scale)
    return UnpackedLevel("", decoded, (), options, weights, applied, content.properties(mesh))


def _details(content: Vpack, material: Any) -> MaterialDetails:
    images = (Image(*(content.names[name] for name in image)) for image in content.of(material, "images").tolist())
    return MaterialDetails(tuple(images), content.properties(material))


def _decoded(content: Vpack, record: Any) -> Mesh:
    """With its layers under their own names."""
    mesh = content.packed(record).decode()
    name, stored = content.name(record), {**mesh.uvs, **mesh.colors, **mesh.attributes}
    numbers = (mesh.positions, mesh.normals, *stored.values(), *([mesh.skin.weights] if mesh.skin else []))
    layout.require_finite(f'the mesh "{name}"', *numbers)
    layers: dict[str, Any] = {"uvs": {}, "colors": {}, "attributes": {}}
    for channel, layer in content.layers(record).items():
        # A colour is always decoded with its alpha.
        layers[layer.kind][layer.name] = stored[channel][:, : 4 if layer.kind == "colors" else layer.components]
    render = next((content.name(own) for own in content.of(record, "channels") if own["render"]), "")
    return replace(mesh, name=name, render_uv_map=render, morphs=morphs.read(content, record, mesh), **layers)


def _lossless_options(content: Vpack, mesh: Any, scale: float) -> dict[str, Any]:
    storage = layout.storage_of(mesh)
    return {"format": storage.name, **storage.lossless_options(content.packed(mesh), content.layers(mesh), scale or 1)}
