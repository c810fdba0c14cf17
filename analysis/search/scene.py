"""A search over the whole scene. What each mesh can afford alone may still crack or flicker where two of them meet."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from ...encoding.format import Candidates, Request
from ...encoding.parts import PackedPart
from ...model.asset import Asset
from ...model.job import Job
from ...model.options.view import ALL_BITS, WhatIf
from ..checks import CHECKS
from ..checks.check import Check
from ..checks.cracks import CRACK
from ..edited import remeasure
from ..measuring import MeasuredPart, measure
from ..plan import Choice, Packer, Packing, Plan, choosing, merged, pack, plan_requests
from ..settings import Settings
from .company import Company
from .group import NEAR_BEST, MeshGroup, Ranks, heeding
from .limits import ErrorRatio, Limits, Place, Reading, error_ratios, give_way, harm, limits_of, reading, worst
from .shared_steps import share_steps

Blame = dict[MeshGroup, list[ErrorRatio]]
Faults = dict[Place, dict[Check, float]]  # the figures that are over their limits, and that each has a part in
_MOST_LOOSENED = 32  # of the meshes that gain little by it. Each takes several trials, and the largest gain the most


class SceneSearch:
    """Every result here comes from packing for real and decoding the bytes."""

    def __init__(
        self, asked: Sequence[Sequence[Request]], asset: Asset, settings: Settings, scale: float, packer: Packer
    ) -> None:
        self.asked, self._asset, self._settings, self._scale, self._packer = asked, asset, settings, scale, packer
        self._limits = limits_of(asked, asset, settings, scale)
        self.users = _mesh_groups(asked, self._limits, asset, settings)
        self._group_of = {place: group for group, places in self.users.items() for place in places}
        self._place_of = {asked[part][level].part.key: (part, level) for part, level in self._limits}
        self.packing = Packing((), ())
        self.measured: Sequence[MeasuredPart] = ()
        self.at_first: Sequence[MeasuredPart] = ()  # before any mesh was changed to keep it safe
        self.faults: Faults = {}  # the first figure for which each was blamed

    def plan(self, bits: WhatIf = ALL_BITS) -> Plan:
        return plan_requests(self._chosen(range(len(self.asked)), {}), self._settings, bits)

    def _chosen(self, parts: Iterable[int], trial: Mapping[MeshGroup, Ranks]) -> list[list[Request]]:
        """The levels of these parts, each with what its group has chosen or is to try."""

        def chosen(place: Place, request: Request) -> Request:
            choice = group.choice(trial.get(group, group.ranks)) if (group := self._group_of.get(place)) else None
            return choosing(request, choice) if choice else request

        return [[chosen((part, at), request) for at, request in enumerate(self.asked[part])] for part in parts]

    def run(self, earlier: Sequence[MeasuredPart]) -> Job[None]:
        """What was measured `earlier`, under the same settings, is taken over where it still holds."""
        for group in self.users:
            if group.is_fitted:
                yield from group.search_alone(CHECKS.values())
        self.measured = earlier
        yield from self._measure()
        self.at_first = self.measured
        if not (blamed := self._blamed()):
            return
        for group, ratios in blamed.items():
            own = [ratio.check for ratio in ratios if ratio.check and ratio.check.domain != "pair"]
            if own and not group.is_fitted:
                yield from group.search_alone(own)
        yield from self._measure()
        if tightened := (yield from self._tighten()):
            safe = {group: dict(group.ranks) for group in tightened}
            yield from self._loosen(tightened)
            yield from self._measure()
            while blamed := self._blamed():  # which only the whole scene shows, such as a count that adds up
                if not (loosened := {group: ranks for group, ranks in safe.items() if group.ranks != ranks}):
                    break
                yield from self._return_to({own: loosened[own] for own in blamed if own in loosened} or loosened)

    def unsafe(self) -> Faults:
        """Those that have a part in what still fails, by the limits as they were before any gave way."""
        if not (self.faults or self._settings.fits):
            return {}
        return self._faults_of(self._blame(limits_of(self.asked, self._asset, self._settings, self._scale)))

    def _measure(self) -> Job[None]:
        self.packing = yield from pack(self.plan(), self._packer)
        self.measured = yield from remeasure(self.packing.parts, self._asset, self._settings, self.measured)

    def _return_to(self, ranks: dict[MeshGroup, dict[str, int]]) -> Job[None]:
        for group, own in ranks.items():
            group.ranks = own
        yield from self._measure()

    def _tighten(self) -> Job[list[MeshGroup]]:
        """Climb until all passes. Where nothing does, keep the best and let its limits give way. Gives who climbed."""
        tried: dict[MeshGroup, list[tuple[tuple[int, float], dict[str, int]]]] = {}
        at_top = False
        while blamed := self._blamed():
            for group, ratios in blamed.items():
                tried.setdefault(group, []).append((harm(ratios), dict(group.ranks)))
            climbed = share_steps(list(self._cracked_pairs(blamed))) or sum(
                _climb(group, ratios, [own for _, own in tried[group]]) for group, ratios in blamed.items()
            )
            if not (climbed or at_top):  # neighbours that take their few candidates in other orders never meet there
                climbed, at_top = sum(_to_top(group, ratios) for group, ratios in blamed.items()), True
            if not climbed:
                yield from self._return_to({group: min(tried[group], key=lambda each: each[0])[1] for group in blamed})
                break
            yield from self._measure()
        for place, level in _levels(self.measured):
            give_way(self._limits[place], _readings(level), NEAR_BEST)
        return [group for group in tried if any(group.ranks.values())]

    def _cracked_pairs(self, blamed: Blame) -> Iterator[tuple[MeshGroup, MeshGroup]]:
        """Of the fitted groups that are blamed for a crack, those with a gap between them."""
        cracked = {group for group in blamed if group.is_fitted and any(own.check is CRACK for own in blamed[group])}
        for group in (group for group in blamed if group in cracked):
            for part, level in self.users[group]:
                for key, width_m in self.measured[part].levels[level].errors[CRACK].partners.items():
                    if width_m and (other := self._group_of.get(self._place_of[key])) and other in cracked:
                        yield group, other

    def _loosen(self, groups: Sequence[MeshGroup]) -> Job[None]:
        """Climbing overshoots, and takes innocent neighbours along. The largest mesh comes down first."""
        company = Company([part.packed for part in self.at_first], self._asset)
        by_size = sorted(groups, key=lambda group: len(group.requests[0].part.mesh.positions), reverse=True)
        gain_little = [own for own in by_size if not own.is_fitted or _share_a_grid(self._chosen(self._parts(own), {}))]
        tried = set(by_size).difference(gain_little[_MOST_LOOSENED:])
        waiting = dict.fromkeys(group for group in by_size if group in tried)
        while waiting:
            del waiting[group := next(iter(waiting))]
            trial = partial(self._tried_among, company, self._packer.scratch(), [], group)
            if (yield from group.loosen(trial)):
                near = company.touching(company.planned_with(self._parts(group)))
                affected = (self._group_of.get((part, at)) for part in near for at in range(len(self.asked[part])))
                waiting |= dict.fromkeys(other for other in affected if other and other in tried and other is not group)

    def _parts(self, group: MeshGroup) -> set[int]:
        return {part for part, _ in self.users[group]}

    def _tried_among(
        self,
        company: Company,
        packer: Packer,
        known: list[MeasuredPart],
        group: MeshGroup,
        candidates: Candidates,
        ranks: Ranks,
    ) -> Job[ErrorRatio]:
        """The `packer` and what is `known` are those of the group's earlier trials."""
        family = company.planned_with(self._parts(group))
        planned: Sequence[int] = company.planned_with(company.touching(family))
        asked = self._chosen(planned, {group: ranks})
        if "uv" in candidates.moves or _share_a_grid(asked):  # all meshes of a material may share a box for their UVs
            asked = self._chosen(planned := range(len(self.asked)), {group: ranks})
        choices = dict(zip(planned, plan_requests(asked, self._settings, ALL_BITS).parts, strict=True))
        changed = [part for part in family if not _is_as_planned(self.packing.parts[part], choices[part])]

        def ratio_of(parts: Sequence[int], between_meshes: bool) -> Job[ErrorRatio]:
            checks = [check for check in heeding(candidates) if (check.domain == "pair") == between_meshes]
            if not (parts and checks):
                return ErrorRatio(0)
            packing = yield from pack(Plan(tuple(choices[part] for part in parts), ()), packer)
            earlier = () if between_meshes else known
            measured = yield from measure(packing.parts, self._asset, self._settings, earlier, checks)
            known.extend(() if between_meshes else measured)
            return worst(
                ratio
                for (index, at), level in _levels(measured)
                for ratio in error_ratios(_readings(level), self._limits[parts[index], at])
            )

        ratio = yield from ratio_of(company.touching(changed), between_meshes=True)
        return ratio if ratio.times > 1 else worst([ratio, (yield from ratio_of(changed, between_meshes=False))])

    def _blamed(self) -> Blame:
        blamed = self._blame(self._limits)
        for place, figures in self._faults_of(blamed).items():
            self.faults[place] = figures | self.faults.get(place, {})
        return blamed

    def _faults_of(self, blamed: Blame) -> Faults:
        faults: Faults = {}
        for group, ratios in blamed.items():
            worst_last = sorted(ratios, key=lambda ratio: ratio.times)
            figures = {own.check: own.figure for own in worst_last if own.check}
            faults |= dict.fromkeys(self.users[group], figures)
        return faults

    def _blame(self, limits: dict[Place, Limits]) -> Blame:
        """Damage between two meshes is blamed on both."""
        blamed: Blame = {}
        for place, level in _levels(self.measured):
            for ratio in (ratio for ratio in error_ratios(_readings(level), limits[place]) if ratio.times > 1):
                assert ratio.check
                partners = level.judged[ratio.check].errors.partners
                over = [key for key, figure in partners.items() if figure > limits[place][ratio.check]]
                places = [place, *(self._place_of[key] for key in over or partners)]
                for group in filter(None, dict.fromkeys(map(self._group_of.get, places))):
                    blamed.setdefault(group, []).append(ratio)
        return blamed


def _mesh_groups(
    asked: Sequence[Sequence[Request]], limits: dict[Place, Limits], asset: Asset, settings: Settings
) -> dict[MeshGroup, list[Place]]:
    """Objects that share a mesh are searched as one, so that they go on sharing it."""
    requests = dict(zip(limits, merged([request for levels in asked for request in levels], settings), strict=True))
    groups: dict[tuple[bool, Hashable], dict[Place, Settings]] = {}
    for (index, level), (part, options, _) in requests.items():
        own = settings.for_object(*asked[index][0].part.names, *part.names)  # a level is under the drawn one's rules
        if own.is_fitted or own.pack.keep_safe:
            target = settings.for_object(*part.names).pack.format
            groups.setdefault((own.is_fitted, (part.mesh, options, target)), {})[index, level] = own
    users = {}
    for (is_fitted, _), by_place in groups.items():
        places, each = list(by_place), list(by_place.values())
        group = MeshGroup([requests[at] for at in places], each, [limits[at] for at in places], is_fitted, asset)
        users[group] = places
    return users


def _share_a_grid(asked: Iterable[Sequence[Request]]) -> bool:
    """Whether any is on the shared grid, whose step depends on all the others that are."""
    return any("shared" in (options.grid, *choice.values()) for levels in asked for _, options, choice in levels)


def _is_as_planned(packed: PackedPart, choices: Sequence[Choice]) -> bool:
    return all(level.spec == choice.spec for level, choice in zip(packed.levels, choices, strict=True))


def _climb(group: MeshGroup, ratios: Collection[ErrorRatio], tried: Sequence[Ranks]) -> bool:
    """For each attribute that could help: to another of a few candidates, and in growing strides up a long list."""
    climbed, checks = False, {ratio.check for ratio in ratios}
    for candidates in (own for own in group.offered if checks & set(heeding(own))):
        rank, last = group.rank(candidates), len(candidates.encodings) - 1
        known = {ranks.get(candidates.name, 0) for ranks in tried}
        untried = (other for other in range(last + 1) if other not in known)
        group.ranks[candidates.name] = next(untried, rank) if candidates.short else min(rank + 2 ** len(tried), last)
        climbed |= group.rank(candidates) != rank
    return climbed


def _to_top(group: MeshGroup, ratios: Collection[ErrorRatio]) -> bool:
    """To the last candidate of each attribute that could help. Says whether that changed anything."""
    before, checks = dict(group.ranks), {ratio.check for ratio in ratios}
    group.ranks |= {own.name: len(own.encodings) - 1 for own in group.offered if checks & set(heeding(own))}
    return group.ranks != before


def _levels(parts: Sequence[MeasuredPart]) -> Iterator[tuple[Place, MeasuredPart]]:
    return (((index, at), level) for index, part in enumerate(parts) for at, level in enumerate(part.levels))


def _readings(level: MeasuredPart) -> dict[Check, Reading]:
    return {own: reading(own, errors, level.seen.get(own), level.settings) for own, errors in level.errors.items()}
