"""Deciding how every level of every part is packed, and packing each distinct mesh only once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any, NamedTuple

from ..encoding.format import Format, Request
from ..encoding.parts import PackedMesh, PackedPart
from ..encoding.topology.weld import without_tangents
from ..encoding.uv_maps import UV_BUDGET, with_room_for
from ..model.asset import Part
from ..model.job import Job, Progress
from ..model.mesh import Mesh
from ..model.messages import Notice
from ..model.options.view import ALL_BITS, WhatIf
from ..targets.formats import FORMATS
from ..targets.options import PackOptions
from ..targets.table import Target
from .left_out import left_out_notices
from .measuring import MeasuredPart
from .settings import OPTIONS, Settings

_SMALL, _TOGETHER = 2048, 64  # meshes of up to so many vertices are packed together, so many at a time


class Choice(NamedTuple):
    """How one level is packed."""

    part: Part  # with the mesh that its format takes
    format: Format[Any]
    spec: Hashable
    stored: Mesh  # the first mesh of equal content, where those are stored once; otherwise its own
    target: Target


@dataclass(frozen=True)
class Plan:
    """All that settings and rules have to say about packing."""

    parts: tuple[tuple[Choice, ...], ...]  # the levels of each, the drawn one first
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class Cure:
    """How a mesh differs from the usual encoding, so that it is safe. Field names are the JSON keys."""

    object: str
    mesh: str
    level: int
    format: str
    encodings: tuple[str, ...]  # in words; none if only its format has changed
    checks: tuple[str, ...]  # that it would fail otherwise, as a problem names them
    message: str


@dataclass(frozen=True)
class Packing:
    parts: tuple[PackedPart, ...]
    notices: tuple[Notice, ...]
    measured: tuple[MeasuredPart, ...] = ()  # these parts, if a search has measured them
    at_first: tuple[MeasuredPart, ...] = ()  # the same, from before any mesh was changed to keep it safe
    cures: tuple[Cure, ...] = ()


class _Packed(NamedTuple):
    choices: tuple[Choice, ...]
    part: PackedPart
    notices: list[Notice]
    uses: list[Part | PackedMesh]  # what a sweep must keep for it


class Packer:
    """Packs a mesh unless it has already packed one of the same content in the same way."""

    def __init__(self, by_content: bool = True) -> None:
        """Where meshes are packed only once, it is quicker to go by what object each is."""
        self._key: Callable[[Mesh], Hashable] = attrgetter("digest") if by_content else lambda mesh: mesh
        self._packed: dict[Hashable, PackedMesh] = {}
        self._used: set[PackedMesh | Part] = set()
        self._parts: dict[Part, _Packed] = {}  # as each was last packed
        self._requests: dict[Part, list[Request]] = {}
        self._requested_with: Settings | None = None

    def requests(self, parts: Sequence[Part], settings: Settings) -> list[list[Request]]:
        """`requests_of`, which it remembers for the latest parts."""
        known = self._requests if settings == self._requested_with else {}
        asked = [known.get(part) or requests_of([part], settings)[0] for part in parts]
        self._requests, self._requested_with = dict(zip(parts, asked, strict=True)), settings
        return asked

    def part(self, choices: tuple[Choice, ...]) -> _Packed:
        """A part that is packed as it was the last time stays the same object."""
        if not (known := self.known(choices)):
            levels, notices = [], list[Notice]()
            for part, packed_format, spec, stored, target in choices:
                levels.append(PackedPart(part, self.pack(stored, packed_format, spec), packed_format, spec, stored))
                notices += left_out_notices(levels[-1], target)
            packed = replace(levels[0], lower=tuple(levels[1:])) if levels[1:] else levels[0]
            uses: list[Part | PackedMesh] = [packed.part, *(level.mesh for level in levels)]
            known = self._parts[packed.part] = _Packed(choices, packed, notices, uses)
        self._used.update(known.uses)
        return known

    def known(self, choices: tuple[Choice, ...]) -> _Packed | None:
        known = self._parts.get(choices[0].part)
        return known if known and known.choices == choices else None

    def pack(self, mesh: Mesh, packed_format: Format[Any], spec: Hashable) -> PackedMesh:
        key = (self._key(mesh), packed_format, spec)
        if key not in self._packed:
            self._packed[key] = PackedMesh.of(mesh, packed_format.encode(mesh, spec))
        self._used.add(self._packed[key])
        return self._packed[key]

    def prepare(self, choices: Iterable[Choice]) -> None:
        """Pack those that are small together, where their format can."""
        groups: dict[tuple[Format[Any], Hashable], dict[Hashable, Mesh]] = {}
        for _, own, spec, mesh, _ in choices:
            if len(mesh.positions) <= _SMALL and (self._key(mesh), own, spec) not in self._packed:
                groups.setdefault((own, spec), {}).setdefault(self._key(mesh), mesh)
        for (own, spec), by_key in groups.items():
            if own.encode_together:
                meshes = list(by_key.values())
                for mesh, encoded in zip(meshes, own.encode_together(meshes, spec), strict=True):
                    self._packed[self._key(mesh), own, spec] = PackedMesh.of(mesh, encoded)

    def scratch(self) -> "Packer":
        """One for trials: it knows all that this one does, which learns nothing from it."""
        other = Packer()
        other._key, other._packed, other._parts = self._key, dict(self._packed), dict(self._parts)
        return other

    def keep(self, parts: Iterable[PackedPart]) -> None:
        """Take over what a scratch packer has packed."""
        kept = {(self._key(own.stored), own.format, own.spec): own.mesh for packed in parts for own in packed.levels}
        self._packed.update(kept.items())
        self._used.update(kept.values())

    def sweep(self) -> None:
        """Forget what has not been asked for since the last sweep."""
        self._parts = {part: known for part, known in self._parts.items() if part in self._used}
        for key in [key for key, mesh in self._packed.items() if mesh not in self._used]:
            del self._packed[key]
        self._used = set()


def plan(parts: Sequence[Part], settings: Settings, bits: WhatIf = ALL_BITS) -> Plan:
    """With the usual bits."""
    return plan_requests(requests_of(parts, settings), settings, bits)


def requests_of(parts: Sequence[Part], settings: Settings) -> list[list[Request]]:
    """For each part its levels, each in the first format that it may have."""
    return [[request_for(own, settings, formats_for(own, settings)[0]) for own in part.levels] for part in parts]


def formats_for(level: Part, settings: Settings) -> tuple[Format[Any], ...]:
    """Those of its target that are open to it. An option that only the first one reads leaves no other."""
    options = settings.for_object(*level.names).pack
    formats = options.target.formats
    if len(formats) == 1 or options.box or options.uv_box or (options.weight_bytes and level.mesh.skin):
        return formats[:1]
    if settings.budgets.fit_bytes is not None:  # a vertex of a fixed size cannot be fitted to one
        return formats[-1:]
    return (*(own for own in formats[:-1] if not own.lacks(level)), formats[-1])


def request_for(level: Part, settings: Settings, packed_format: Format[Any]) -> Request:
    own = settings.for_object(*level.names)
    options = own.pack.encoding
    mesh = level.morphed if packed_format.holds.morphs and level.morphed else level.mesh
    bare = options.tangents != "always" and OPTIONS["tangents"].has_effect([packed_format.name], "")
    if bare and not any(material.needs_tangents for material in level.materials):
        mesh = without_tangents(mesh)
    if options.format != packed_format.name:
        options = replace(options, format=packed_format.name)
    if options.uncut and settings.in_vpack:  # which has only 16-bit indices
        options = replace(options, uncut=False)
    if getattr(own.budgets, UV_BUDGET) is not None:
        options = replace(options, named=options.named | {UV_BUDGET})
    mesh = with_room_for(mesh, packed_format.uv_room(Request(level, options)))
    return Request(level if mesh is level.mesh else replace(level, mesh=mesh), options)


def choosing(request: Request, choice: Mapping[str, Any]) -> Request:
    options = {name: candidate for name, candidate in choice.items() if name in OPTIONS}
    return Request(request.part, replace(request.options, **options) if options else request.options, choice)


def merged(requests: Sequence[Request], settings: Settings) -> Sequence[Request]:
    """Each with the first mesh of equal content, where those are stored once."""
    if not settings.memory.merge_identical:
        return requests
    firsts: dict[bytes, Mesh] = {}
    meshes = (firsts.setdefault(request.part.mesh.digest, request.part.mesh) for request in requests)
    return [own._replace(part=replace(own.part, mesh=mesh)) for own, mesh in zip(requests, meshes, strict=True)]


def plan_requests(asked: Sequence[Sequence[Request]], settings: Settings, bits: WhatIf) -> Plan:
    requests = [request for levels in asked for request in levels]
    by_format: dict[str, dict[Part, Request]] = {name: {} for name in FORMATS}
    for request, stored in zip(requests, merged(requests, settings), strict=True):
        by_format[request.options.format][request.part] = stored
    notices = list(_without_effect(requests, settings))
    choices: dict[Part, Choice] = {}
    for packed_format, own in zip(FORMATS.values(), by_format.values(), strict=True):
        specs, about = packed_format.plan(list(own.values()), bits) if own else ([], [])
        notices += about
        for (part, request), spec in zip(own.items(), specs, strict=True):
            target = (settings.for_object(*part.names) if settings.rules else settings).pack.target
            choices[part] = Choice(part, packed_format, spec, request.part.mesh, target)
    return Plan(tuple([tuple([choices[own.part] for own in levels]) for levels in asked]), tuple(notices))


def pack(planned: Plan, packer: Packer) -> Job[Packing]:
    parts: list[PackedPart] = []
    notices: list[Notice] = []
    for start in range(0, len(planned.parts), _TOGETHER):
        some = planned.parts[start : start + _TOGETHER]
        new = {choices[0].part: choices for choices in some if not packer.known(choices)}
        packer.prepare(level for choices in new.values() for level in choices)
        for choices in some:
            for level in choices if choices[0].part in new else ():
                yield Progress("Packing", len(parts), len(planned.parts))
                packer.pack(level.stored, level.format, level.spec)
            packed = packer.part(choices)
            parts.append(packed.part)
            notices += packed.notices
    return Packing(tuple(parts), (*notices, *planned.notices))


def _without_effect(requests: Sequence[Request], settings: Settings) -> Iterator[Notice]:
    """An object's own settings that its format ignores, and attributes that were asked for in vain."""
    own = {part: settings.for_object(*part.names).pack for part, *_ in (requests if settings.rules else requests[:1])}
    unused: Mapping[PackOptions, str] = {
        options: ", ".join(
            option.key
            for option in PackOptions.declared()
            if getattr(options, option.name) not in (option.default, getattr(settings.pack, option.name))
            and not option.has_effect([own.name for own in options.target.formats], settings.refit.policy)
        )
        for options in set(own.values())
    }
    for part, options in own.items():
        if keys := unused[options]:
            yield Notice("settings-not-used", part.object, f"{options.target.label} does not use its {keys}")
    wanted = {name for options in unused for name in options.channels.values()}
    for name in sorted(wanted):
        if not any(name in request.part.mesh.attributes for request in requests):
            yield Notice("attribute-not-found", None, f'no mesh has an attribute "{name}"')
