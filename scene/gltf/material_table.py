"""Having Blender's glTF exporter write the materials, with their textures and variants."""

import copy
import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from ...gltf.container import Json
from ...gltf.materials import WEBP, textures_of, uv_index
from ...model.asset import Asset, Part
from ...model.job import Job, Progress
from ...model.material_table import Assigned, MaterialTable, SampledImage
from ...model.materials import MaterialBinding
from ...model.messages import Notice
from ..images.sizes import image_size
from ..lookup import materials_by_name, objects_by_name
from ..read.materials import images_of
from ..read.states import material_state
from ..scratch import scratch_scene
from .proxies import Layers, ProxyMeshes
from .variants import variant_names, variants_of

_LARGE = 1 << 21  # texels in a material's images, from which it gets a run of the exporter to itself


class _Question(NamedTuple):
    material: str  # its name; empty for none
    layers: Layers
    tile: tuple[int, int] | None


class _Run(NamedTuple):
    """What the exporter wrote for some questions."""

    generator: str
    extensions: Sequence[str]
    materials: Sequence[Json]
    textures: Sequence[SampledImage]
    answers: dict[_Question, int | None]  # into `materials`
    is_painted: bool  # whether an image had unsaved changes


_Choices = dict[tuple[Part, MaterialBinding], list[tuple[str | None, _Question]]]  # its own, then by variant


class MaterialReader:
    """Remembers each run of the exporter, so that an edit to one material leaves the large images of the others be."""

    def __init__(self) -> None:
        self._runs: dict[Hashable, _Run] = {}

    def forget_painted(self) -> None:
        self._runs = {key: own for key, own in self._runs.items() if not own.is_painted}

    def with_table(self, scene: Any, asset: Asset) -> Job[Asset]:
        """The parts must have their material bindings."""
        levels = [level for part in asset.parts for level in part.levels]
        choices = _choices(scene, levels)
        groups = _grouped(question for own in choices.values() for _, question in own)
        for done, (key, questions) in enumerate(groups.items()):
            if key not in self._runs:
                yield Progress("Exporting materials", done, len(groups))
                self._runs[key] = _run(scene, questions)
                yield Progress("Exporting materials", done + 1, len(groups))
        self._runs = {key: self._runs[key] for key in groups}
        table, answers = _joined(list(self._runs.values()))
        notices: list[Notice] = []

        def assigned(part: Part, binding: MaterialBinding) -> Assigned:
            (_, own), *others = ((name, answers[question]) for name, question in choices[part, binding])
            variants = []
            for name, material in others:
                if name and material is not None and _fits(table.materials[material], binding):
                    variants.append((name, material))
                else:
                    message = f'the material variant "{name}" has textures, but the mesh has no UVs'
                    notices.append(Notice("variant-left-out", part.object, message))
            return Assigned(own, tuple(variants))

        by_part = {part.key: tuple(assigned(part, own) for own in part.material_bindings) for part in levels}
        table = replace(table, variants=tuple(variant_names(scene).values()), assigned=by_part)
        return replace(asset, material_table=table, notices=(*asset.notices, *notices))


def materials_state(asset: Asset) -> Hashable:
    """It changes with any edit to one of the asset's materials."""
    materials = materials_by_name()
    return tuple(material_state(materials.get(name)) for name in asset.materials)


def _choices(scene: Any, parts: Sequence[Part]) -> _Choices:
    objects, names, choices = objects_by_name(), variant_names(scene), _Choices()
    for part in parts:
        variants, layers = variants_of(objects[part.names[-1]], names), Layers.of(part.mesh)
        for binding in part.material_bindings:
            named: list[tuple[str | None, str]] = [(None, part.materials[binding.slot].name)]
            named += [(name, material.name_full) for name, material in variants.get(binding.slot, ())]
            choices[part, binding] = [(name, _Question(own, layers, binding.tile)) for name, own in named]
    return choices


def _grouped(questions: Iterable[_Question]) -> dict[Hashable, list[_Question]]:
    """Those of each run, by all that its answers depend on."""
    materials, groups = materials_by_name(), dict[frozenset[Any], list[_Question]]()
    state_of = cache(lambda name: material_state(materials.get(name)))
    for question in dict.fromkeys(questions):
        images = _images(materials.get(question.material))
        is_large = sum(math.prod(image_size(image)) for image in images) >= _LARGE
        groups.setdefault(images if is_large else frozenset(), []).append(question)
    return {tuple((own, state_of(own.material)) for own in group): group for group in groups.values()}


def _images(material: Any) -> frozenset[Any]:
    return frozenset(images_of(material.node_tree if material else None))


def _run(scene: Any, questions: Sequence[_Question]) -> _Run:
    materials = materials_by_name()
    with scratch_scene(scene) as scratch:
        proxies = ProxyMeshes(scratch)
        tags = {own: proxies.tag(materials.get(own.material), own.layers, own.tile) for own in questions}
        glb, primitives = proxies.exported()
        textures = proxies.stand_ins.textures(glb)
    return _Run(
        glb.json["asset"]["generator"],
        glb.json.get("extensionsUsed", ()),
        glb.json.get("materials", ()),
        textures,
        {question: primitives[tag].get("material") for question, tag in tags.items()},
        any(image.is_dirty for own in questions for image in _images(materials.get(own.material))),
    )


def _joined(runs: Sequence[_Run]) -> tuple[MaterialTable, dict[_Question, int | None]]:
    materials: list[Json] = []
    textures: list[SampledImage] = []
    answers: dict[_Question, int | None] = {}
    for run in runs:
        answers |= {question: None if own is None else len(materials) + own for question, own in run.answers.items()}
        for material in map(copy.deepcopy, run.materials):
            for info in textures_of(material):
                info["index"] += len(textures)
            materials.append(material)
        textures += run.textures
    files = {texture.image.digest: texture.image for texture in reversed(textures)}
    distinct = tuple(texture._replace(image=files[texture.image.digest]) for texture in textures)
    extensions = frozenset(name for run in runs for name in run.extensions) - {WEBP}
    return MaterialTable(runs[0].generator if runs else "", extensions, tuple(materials), distinct, (), {}), answers


def _fits(material: Json, binding: MaterialBinding) -> bool:
    return all(uv_index(info) < len(binding.uv_shifts) for info in textures_of(material))
