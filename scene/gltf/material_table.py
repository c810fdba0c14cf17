"""Having Blender's glTF exporter write the materials, with their textures and variants."""

from collections.abc import Sequence
from typing import Any

from ...gltf.container import Glb
from ...gltf.materials import Assigned, MaterialTable, textures_of, uv_index
from ...model.asset import Part
from ...model.materials import MaterialBinding
from ...model.messages import Notice
from ..lookup import materials_by_name, objects_by_name
from ..scratch import scratch_scene
from .proxies import Layers, ProxyMeshes
from .variants import variant_names, variants_of


def read_material_table(scene: Any, parts: Sequence[Part]) -> tuple[MaterialTable, list[Notice]]:
    materials, objects, names = materials_by_name(), objects_by_name(), variant_names(scene)
    notices: list[Notice] = []
    with scratch_scene(scene) as scratch:
        proxies = ProxyMeshes(scratch)
        tags: dict[tuple[Part, MaterialBinding], list[tuple[str | None, str]]] = {}
        for part in parts:
            variants = variants_of(objects[part.names[-1]], names)
            for binding in part.material_bindings:
                choices = [(None, materials.get(part.materials[binding.slot].name)), *variants.get(binding.slot, ())]
                layers = Layers.of(part.mesh), binding.tile
                tags[part, binding] = [(name, proxies.tag(material, *layers)) for name, material in choices]
        glb, primitives = proxies.exported()

    def assigned(part: Part, binding: MaterialBinding) -> Assigned:
        (_, own), *others = ((name, primitives[tag].get("material")) for name, tag in tags[part, binding])
        variants = []
        for name, material in others:
            if name and material is not None and _fits(glb, material, binding):
                variants.append((name, material))
            else:
                message = f'the material variant "{name}" has textures, but the mesh has no UVs'
                notices.append(Notice("variant-left-out", part.object, message))
        return Assigned(own, tuple(variants))

    by_part = {part.key: tuple(assigned(part, binding) for binding in part.material_bindings) for part in parts}
    return MaterialTable(glb, tuple(names.values()), by_part), notices


def _fits(glb: Glb, material: int, binding: MaterialBinding) -> bool:
    return all(uv_index(info) < len(binding.uv_shifts) for info in textures_of(glb.json["materials"][material]))
