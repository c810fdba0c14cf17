"""Asking Blender's glTF exporter which UV maps and colours each material needs, as the gltf format must know."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ...gltf.container import Glb, Json
from ...gltf.materials import textures_of, uv_index
from ...gltf.packing.uvs import tiles_of
from ...model.asset import Asset, Part
from ...model.materials import Material, MaterialBinding
from ..lookup import materials_by_name, objects_by_name
from ..read.materials import read_textures
from ..scratch import scratch_scene
from .proxies import COLOR_STEP, UV_MARK, Layers, ProxyMeshes, is_tiled
from .variants import variant_names, variants_of


class _Question(NamedTuple):
    material: Material
    layers: Layers
    tile: tuple[int, int] | None


class MaterialBinder:
    """Remembers the answers, so that the exporter runs again only for a material that has changed."""

    def __init__(self) -> None:
        self._answers: dict[_Question, MaterialBinding] = {}

    def bound(self, scene: Any, asset: Asset) -> Asset:
        materials = materials_by_name()
        tiled = {
            name for name in {m.name for part in asset.parts for m in part.materials} if is_tiled(materials.get(name))
        }
        asked = {level: _questions(level, tiled) for part in asset.parts for level in part.levels}
        if new := list(dict.fromkeys(q for own in asked.values() for _, q in own if q not in self._answers)):
            with scratch_scene(scene) as scratch:
                proxies = ProxyMeshes(scratch, with_pixels=False)
                tags = [proxies.tag(materials.get(q.material.name), q.layers, q.tile) for q in new]
                glb, primitives = proxies.exported()
            self._answers |= {q: _read(glb, primitives[tag], q) for q, tag in zip(new, tags, strict=True)}

        objects, names, turns = objects_by_name(), variant_names(scene), cache(_turns_a_texture)

        def bound(part: Part) -> Part:
            variants, material_bindings = variants_of(objects[part.names[-1]], names), []
            for slot, question in asked[part]:
                assigned = [
                    materials.get(question.material.name),
                    *(material for _, material in variants.get(slot, ())),
                ]
                material_bindings.append(
                    replace(self._answers[question], slot=slot, turned=any(map(turns, filter(None, assigned))))
                )
            return replace(part, material_bindings=tuple(material_bindings), lower=tuple(map(bound, part.lower)))

        return replace(asset, parts=tuple(map(bound, asset.parts)))


def _turns_a_texture(material: Any) -> bool:
    return any(texture.uv_transform[1] for texture in read_textures(material))


def _questions(part: Part, tiled: set[str]) -> list[tuple[int, _Question]]:
    """One for each material slot in use, or for each UDIM tile of it."""
    mesh, questions = part.mesh, []
    for slot in mesh.material_slots:
        material = part.materials[slot]
        tiles: list[Any] = [None]
        if material.name in tiled:
            tiles = sorted(map(tuple, np.unique(tiles_of(mesh)[mesh.materials == slot], axis=0).tolist()))
        questions += [(slot, _Question(material, Layers.of(mesh), tile)) for tile in tiles]
    return questions


def _read(glb: Glb, primitive: Json, question: _Question) -> MaterialBinding:
    """A proxy's UVs and colours are marks, which show what the exporter did with each layer."""
    marks = {name: glb.values(index)[0] for name, index in primitive.get("attributes", {}).items()}
    textured = frozenset(
        map(uv_index, textures_of(glb.json["materials"][primitive["material"]] if "material" in primitive else None))
    )
    u, v = np.add(question.tile or (0, 0), UV_MARK)
    given = np.array([u, 1 - v])
    count = max([len(question.layers.uvs), *(index + 1 for index in textured)])
    shifts = (np.rint(marks.get(f"TEXCOORD_{index}", given) - given) for index in range(count))
    colors = (marks[name] for index in range(len(marks)) if (name := f"COLOR_{index}") in marks)

    def layer(mark: float) -> int | None:
        return None if mark == 1 else round(mark / COLOR_STEP) - 1

    sources = [(layer(float(color[0])), layer(float(color[3])) if len(color) == 4 else None) for color in colors]
    return MaterialBinding(0, question.tile, tuple((int(u), int(v)) for u, v in shifts), textured, tuple(sources))
