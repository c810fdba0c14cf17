"""Which parts a change to one mesh can reach. A trial plans and measures those, and not the whole scene."""

from collections.abc import Collection, Hashable, Iterator, Sequence

import numpy as np

from ...encoding.parts import PackedPart
from ...encoding.topology.connected import components
from ...model.asset import Asset
from ...model.job import run
from ..checks.nearby import contacts_among
from ..measuring import by_depth


class Company:
    """Parts are given by their places in the asset."""

    def __init__(self, parts: Sequence[PackedPart], asset: Asset) -> None:
        """The `parts` are packed as coarsely as any trial will have them, so that no contact is missed."""
        firsts: dict[Hashable, int] = {}
        links = [(index, firsts.setdefault(tie, index)) for index, own in enumerate(parts) for tie in _ties(own)]
        self._family = components(np.array(links), len(parts)).tolist()
        self._members: dict[int, list[int]] = {}
        for index, family in enumerate(self._family):
            self._members.setdefault(family, []).append(index)
        self._touching = [{index} for index in range(len(parts))]
        for levels in by_depth(parts):
            for first, second in (own.parts for some in run(contacts_among(levels, asset)).by_part for own in some):
                self._touching[first].add(second)
                self._touching[second].add(first)

    def planned_with(self, parts: Collection[int]) -> list[int]:
        """These, and those that a format rounds in step with them. The shared grid is left aside."""
        return sorted(index for family in {self._family[part] for part in parts} for index in self._members[family])

    def touching(self, parts: Collection[int]) -> list[int]:
        """These, and those that they could crack or fight against."""
        return sorted(set[int]().union(*(self._touching[part] for part in parts)))


def _ties(packed: PackedPart) -> Iterator[Hashable]:
    part = packed.part
    yield from (level.stored for level in packed.levels)
    yield from filter(None, (part.rig and part.rig.armature, part.join))
