"""Deciding how every level of every part is packed, and packing each distinct mesh only once."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..encoding.format import Format, Request
from ..encoding.formats import FORMATS
from ..encoding.options import PackOptions
from ..model.job import Job, Progress
from ..model.mesh import Mesh
from ..model.messages import Notice, listed
from ..model.options.view import ALL_BITS, WhatIf
from ..model.stage import Part
from .left_out import left_out_notices
from .packed import PackedMesh, PackedPart
from .settings import Settings


class Choice(NamedTuple):
    """How one level is packed."""

    part: Part  # with the mesh that its format takes
    format: Format[Any]
    spec: Hashable
    stored: Mesh  # the first mesh of equal content, where those are stored once; otherwise its own


@dataclass(frozen=True)
class Plan:
    """All that settings and rules have to say about packing."""

    parts: tuple[tuple[Choice, ...], ...]  # the levels of each, the drawn one first
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class Packing:
    parts: tuple[PackedPart, ...]
    notices: tuple[Notice, ...]


class Packer:
    """Packs a mesh unless it has already packed one of the same content in the same way."""

    def __init__(self) -> None:
        self._packed: dict[Hashable, PackedMesh] = {}
        self._used: set[Hashable] = set()

    def pack(self, mesh: Mesh, packed_format: Format[Any], spec: Hashable) -> PackedMesh:
        key = (mesh.digest, packed_format, spec)
        if key not in self._packed:
            self._packed[key] = PackedMesh(mesh, packed_format.encode(mesh, spec))
        self._used.add(key)
        return self._packed[key]

    def sweep(self) -> None:
        """Forget what has not been asked for since the last sweep."""
        self._packed, self._used = {key: self._packed[key] for key in self._used}, set()


def plan(parts: Sequence[Part], settings: Settings, bits: WhatIf = ALL_BITS) -> Plan:
    asked = [list(_requests(part, settings)) for part in parts]
    requests = [request for levels in asked for request in levels]
    firsts = _first_alike([part.mesh for part, _ in requests]) if settings.memory.merge_identical else {}
    notices = [*_without_effect(requests, settings), *_levels_left_out(parts, asked)]
    choices: dict[Part, Choice] = {}
    for packed_format in FORMATS.values():
        own = [request for request in requests if request.options.format == packed_format.name]
        merged = [Request(replace(part, mesh=firsts[part.mesh]), options) for part, options in own] if firsts else own
        specs, about = packed_format.plan(merged, bits) if own else ([], [])
        notices += about
        for (part, _), spec in zip(own, specs, strict=True):
            choices[part] = Choice(part, packed_format, spec, firsts.get(part.mesh, part.mesh))
    return Plan(tuple(tuple(choices[part] for part, _ in levels) for levels in asked), tuple(notices))


def pack(planned: Plan, packer: Packer) -> Job[Packing]:
    parts: list[PackedPart] = []
    for choices in planned.parts:
        levels = []
        for part, packed_format, spec, stored in choices:
            yield Progress("Packing", len(parts), len(planned.parts))
            levels.append(PackedPart(part, packer.pack(stored, packed_format, spec), packed_format, spec, stored))
        parts.append(replace(levels[0], lower=tuple(levels[1:])))
    notices = (notice for packed in parts for level in packed.levels for notice in left_out_notices(level))
    return Packing(tuple(parts), (*notices, *planned.notices))


def _requests(part: Part, settings: Settings) -> Iterator[Request]:
    for level in part.levels:
        options = settings.for_object(*level.names).pack
        holds = FORMATS[options.format].holds
        yield Request(replace(level, mesh=level.morphed) if holds.morphs and level.morphed else level, options)
        if not holds.levels:
            return


def _first_alike(meshes: Sequence[Mesh]) -> dict[Mesh, Mesh]:
    firsts: dict[bytes, Mesh] = {}
    return {mesh: firsts.setdefault(mesh.digest, mesh) for mesh in meshes}


def _levels_left_out(parts: Sequence[Part], asked: Sequence[Sequence[Request]]) -> Iterator[Notice]:
    for part, levels in zip(parts, asked, strict=True):
        if lost := listed(level.mesh.name for level in part.levels[len(levels) :]):
            label = FORMATS[levels[-1].options.format].label
            yield Notice("levels-left-out", part.object, f"{label} has no levels of detail; left out: {lost}")


def _without_effect(requests: Sequence[Request], settings: Settings) -> Iterator[Notice]:
    """An object's own settings that its format ignores, and attributes that were asked for in vain."""
    unused: Mapping[PackOptions, str] = {
        options: ", ".join(
            option.key
            for option in PackOptions.declared()
            if getattr(options, option.name) not in (option.default, getattr(settings.pack, option.name))
            and not option.has_effect([options.format], settings.refit.policy)
        )
        for options in {options for _, options in requests}
    }
    for part, options in requests:
        if keys := unused[options]:
            yield Notice("settings-not-used", part.object, f"the {options.format} format does not use its {keys}")
    wanted = {name for options in unused for name in options.channels.values()}
    for name in sorted(wanted - {name for part, _ in requests for name in part.mesh.attributes}):
        yield Notice("attribute-not-found", None, f'no mesh has an attribute "{name}"')
