"""Material variants, as Blender's glTF add-on keeps them. It has them only while its preference for them is on."""

from collections.abc import Mapping
from typing import Any


def variant_names(scene: Any) -> dict[int, str]:
    return {each.variant_idx: each.name for each in getattr(scene, "gltf2_KHR_materials_variants_variants", ())}


def variants_of(obj: Any, names: Mapping[int, str]) -> dict[int, list[tuple[str, Any]]]:
    """By material slot: the name of each variant, and its material."""
    found: dict[int, list[tuple[str, Any]]] = {}
    for entry in getattr(obj.data, "gltf2_variant_mesh_data", ()):
        for number in (each.variant.variant_idx for each in entry.variants):
            if entry.material and number in names:
                found.setdefault(entry.material_slot_index, []).append((names[number], entry.material))
    return found
