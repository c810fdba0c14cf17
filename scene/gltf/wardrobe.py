"""Having Blender's glTF exporter write the materials, with their textures and variants."""

from collections.abc import Sequence
from typing import Any

from ...files.gltf.container import Glb
from ...files.gltf.materials import Wardrobe, Worn, textures_of, uv_index
from ...model.messages import Notice
from ...model.stage import Dress, Part
from ..lookup import materials_by_name, objects_by_name
from ..scratch import scratch_scene
from .swatches import Swatches, left_out_of_materials
from .variants import variant_names, variants_of


def read_wardrobe(scene: Any, parts: Sequence[Part]) -> tuple[Wardrobe, list[Notice]]:
    materials, objects, names = materials_by_name(), objects_by_name(), variant_names(scene)
    notices: list[Notice] = []
    with scratch_scene(scene) as scratch:
        swatches = Swatches(scratch)
        tags: dict[tuple[Part, Dress], list[tuple[str | None, str]]] = {}
        for part in parts:
            variants = variants_of(objects[part.names[-1]], names)
            for dress in part.dresses:
                choices = [(None, materials.get(part.materials[dress.slot].name)), *variants.get(dress.slot, ())]
                layers = tuple(part.mesh.uvs), tuple(part.mesh.colors), dress.tile
                tags[part, dress] = [(name, swatches.tag(material, *layers)) for name, material in choices]
                notices += left_out_of_materials(part.object, [material for _, material in choices])
        glb, primitives = swatches.exported()

    def worn(part: Part, dress: Dress) -> Worn:
        (_, own), *others = ((name, primitives[tag].get("material")) for name, tag in tags[part, dress])
        variants = []
        for name, material in others:
            if name and material is not None and _fits(glb, material, dress):
                variants.append((name, material))
            else:
                message = f'the material variant "{name}" has textures, but the mesh has no UVs'
                notices.append(Notice("textures-left-out", part.object, message))
        return Worn(own, tuple(variants))

    by_part = {part.key: tuple(worn(part, dress) for dress in part.dresses) for part in parts}
    return Wardrobe(glb, tuple(names.values()), by_part), notices


def _fits(glb: Glb, material: int, dress: Dress) -> bool:
    return all(uv_index(info) < len(dress.uv_shifts) for info in textures_of(glb.json["materials"][material]))
