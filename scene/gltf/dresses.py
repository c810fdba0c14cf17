"""Asking Blender's glTF exporter which UV maps and colours each material needs, as the gltf format must know."""

from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...encoding.indexed.gltf_uvs import tiles_of
from ...files.gltf.container import Glb, as_floats
from ...files.gltf.textures import textures_of, uv_index
from ...model.stage import Dress, Material, Part, Stage
from ..lookup import depsgraph_of
from ..scratch import scratch_scene
from .exporter import run_exporter
from .stand_ins import StandIns
from .swatches import COLOR_STEP, UV_MARK, Swatches, is_tiled


class _Question(NamedTuple):
    material: Material
    uvs: tuple[str, ...]
    colors: tuple[str, ...]
    tile: tuple[int, int] | None


class Dresser:
    """Remembers the answers, so that the exporter runs again only for a material that has changed."""

    def __init__(self) -> None:
        self._answers: dict[_Question, Dress] = {}

    def dressed(self, scene: Any, stage: Stage) -> Stage:
        materials = {material.name_full: material for material in bpy.data.materials}
        tiled = {
            name for name in {m.name for part in stage.parts for m in part.materials} if is_tiled(materials.get(name))
        }
        asked = {level: _questions(level, tiled) for part in stage.parts for level in part.levels}
        if new := list(dict.fromkeys(q for own in asked.values() for _, q in own if q not in self._answers)):
            with scratch_scene(scene) as scratch:
                swatches = Swatches(StandIns(scratch, depsgraph_of(scene)), with_pixels=False)
                tags = [swatches.tag(materials.get(q.material.name), q.uvs, q.colors, q.tile) for q in new]
                glb = Glb.parse(run_exporter(scratch.scene, animations=False))
            meshes = {node["name"]: node["mesh"] for node in glb.json["nodes"] if "mesh" in node}
            self._answers |= {q: _read(glb, meshes.get(tag), q) for q, tag in zip(new, tags, strict=True)}

        def dressed(part: Part) -> Part:
            dresses = tuple(replace(self._answers[question], slot=slot) for slot, question in asked[part])
            return replace(part, dresses=dresses, lower=tuple(map(dressed, part.lower)))

        return replace(stage, parts=tuple(map(dressed, stage.parts)))


def _questions(part: Part, tiled: set[str]) -> list[tuple[int, _Question]]:
    """One for each material slot in use, or for each UDIM tile of it."""
    mesh, questions = part.mesh, []
    for slot in np.flatnonzero(np.bincount(mesh.materials)).tolist():
        material = part.materials[slot]
        tiles: list[Any] = [None]
        if material.name in tiled:
            tiles = sorted(map(tuple, np.unique(tiles_of(mesh)[mesh.materials == slot], axis=0).tolist()))
        questions += [(slot, _Question(material, tuple(mesh.uvs), tuple(mesh.colors), tile)) for tile in tiles]
    return questions


def _read(glb: Glb, mesh: int | None, question: _Question) -> Dress:
    """A swatch's UVs and colours are marks, which show what the exporter did with each layer."""
    primitive = {} if mesh is None else glb.json["meshes"][mesh]["primitives"][0]
    marks = {name: as_floats(glb.read(index))[0] for name, index in primitive.get("attributes", {}).items()}
    textured = frozenset(map(uv_index, textures_of(glb, primitive.get("material"))))
    u, v = np.add(question.tile or (0, 0), UV_MARK)
    given = np.array([u, 1 - v])
    count = max([len(question.uvs), *(index + 1 for index in textured)])
    shifts = (np.rint(marks.get(f"TEXCOORD_{index}", given) - given) for index in range(count))
    colors = (marks[name] for index in range(len(marks)) if (name := f"COLOR_{index}") in marks)

    def layer(mark: float) -> int | None:
        return None if mark == 1 else round(mark / COLOR_STEP) - 1

    sources = [(layer(float(color[0])), layer(float(color[3])) if len(color) == 4 else None) for color in colors]
    return Dress(0, question.tile, tuple((int(u), int(v)) for u, v in shifts), textured, tuple(sources))
