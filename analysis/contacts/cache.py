"""Keeping searches. A fit tries many encodings, often of a few parts; and the live preview analyses after each edit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model.arrays import Floats
from ...model.asset import Part
from ...model.cache import Cache
from ...model.job import Job
from .search import Contacts, Search

_KEPT = 4  # searches that one mesh is in, such as one for each level of detail of its neighbours
_ROOM = 1.5  # on the errors of a second search: a finer step can round a few vertices worse than a coarser one did
_Places = list[tuple[bytes, bytes]]


def find_contacts(parts: Sequence[Part], errors: Sequence[float], cache: Cache) -> Job[Contacts]:
    """All that can be damaged if no vertex moves further than its part's error, in its mesh's own units.

    An earlier search serves if it had these parts, with errors no smaller. After objects have only moved, what each
    mesh does to itself is not looked for again.
    """
    places, needed = [(part.mesh.digest, part.matrices.tobytes()) for part in parts], np.array(errors, float)
    # The searches that each mesh is in, the least recently used first. A sweep frees one with the last of its meshes.
    by_mesh: list[dict[int, _Searched]] = [cache.get(("contacts", part.mesh.digest), dict) for part in parts]
    known = by_mesh[0]
    for key, earlier in reversed(known.items()):
        if contacts := earlier.serving(places, needed):
            known[key] = known.pop(key)
            return contacts

    key = hash(tuple((part.key, part.level) for part in parts))  # so that an edited scene takes its old one's place
    latest = yield from _searched(parts, places, needed, known.get(key))
    for known in by_mesh:
        known.pop(key, None)
        known[key] = latest
        if len(known) > _KEPT:
            del known[next(iter(known))]
    return latest.contacts


def _searched(parts: Sequence[Part], places: _Places, errors: Floats, earlier: "_Searched | None") -> Job["_Searched"]:
    covered, search = errors, None
    if earlier and earlier.contacts.complete and [own for own, _ in earlier.places] == [own for own, _ in places]:
        search = earlier.search if (errors <= earlier.errors).all() else None
        covered = np.maximum(errors, earlier.errors) * (1 if search else _ROOM)
    search = search or Search(parts, covered)
    contacts = yield from search.contacts(parts)
    if not contacts.complete and (covered > errors).any():  # a narrower search may get to the end
        covered, search = errors, Search(parts, errors)
        contacts = yield from search.contacts(parts)
    return _Searched(search, contacts, places, covered)


class _Searched:
    """A search, and the content that it holds for: each part's mesh and matrices, and its error."""

    def __init__(self, search: Search, contacts: Contacts, places: _Places, errors: Floats) -> None:
        self.search, self.contacts, self.places, self.errors = search, contacts, places, errors
        self._numbers = {place: number for number, place in enumerate(places)}

    def serving(self, places: _Places, errors: Floats) -> Contacts | None:
        if places == self.places:
            enough = errors <= self.errors if self.contacts.complete else errors == self.errors
            return self.contacts if enough.all() else None
        numbers = {self._numbers.get(place, -1): index for index, place in enumerate(places)}
        if -1 in numbers or len(numbers) < len(places) or not self.contacts.complete:
            return None
        if (errors > self.errors[list(numbers)]).any():
            return None
        by_part = [
            [
                replace(c, parts=(index, numbers[c.parts[1]]))
                for c in self.contacts.by_part[own]
                if c.parts[1] in numbers
            ]
            for own, index in numbers.items()
        ]
        return Contacts(by_part, complete=True)
