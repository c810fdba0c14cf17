"""Z-fighting: triangles that lay just over a surface, and after packing have lost more than half of that gap."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...encoding.parts import PackedPart
from ...model.arrays import Floats, Ints, pair_keys
from ...model.asset import Asset
from ...model.units import TRIANGLES
from ..contacts.layers import slack_taken
from ..contacts.search import Contact
from .check import Check
from .findings import Errors
from .marks import ALL, counted_triangles
from .nearby import contacts_of, together


def _find(parts: Sequence[PackedPart], asset: Asset) -> Iterator[Errors]:
    contacts, partly = contacts_of(parts, asset, "fighting-partly-measured", "z-fighting")
    for packed, own in zip(parts, contacts.by_part, strict=True):
        yield replace(_fighting(packed, own, parts), partly=partly)


def _fighting(packed: PackedPart, contacts: Iterable[Contact], parts: Sequence[PackedPart]) -> Errors:
    """The triangles of one part that sink into what is under them."""
    found = [np.empty((3, 0))]  # rows of source triangles, of their instances, and of how badly
    partners: Counter[Hashable] = Counter()
    for contact in contacts:
        if together(contact, parts) and contact.found.layers.counts[contact.directed_pairs].any():
            triangles, directed_pairs, taken = _sunken(contact, parts)
            rows, instances = contact.in_every_instance(directed_pairs)
            found.append(np.array([triangles[rows], np.where(contact.within, ALL, instances), taken[rows]]))
            partners[parts[contact.parts[1]].part.key] += len(rows)
    every = np.hstack(found)
    triangles, instances = every[:2, np.argsort(-every[2], kind="stable")].astype(np.intp)
    if len(triangles):  # a triangle that sinks into two things counts once
        kept = np.sort(np.unique(pair_keys(instances, triangles), return_index=True)[1])
        kept = kept[(instances[kept] == ALL) | ~np.isin(triangles[kept], triangles[instances == ALL])]
        triangles, instances = triangles[kept], instances[kept]
    return replace(counted_triangles(packed, triangles, instances), partners=+partners)


def _sunken(contact: Contact, parts: Sequence[PackedPart]) -> tuple[Ints, Ints, Floats]:
    """Each source triangle that fights, once for each of the contact's directed pairs: it, the pair, and how badly."""
    probes, directed_pairs = contact.found.layers.of(contact.directed_pairs)
    upper, lower = (
        mesh.displacement.take(mesh.decoded_corners.take(probes["triangles"][:, side], axis=0), axis=0)
        for side, mesh in enumerate(parts[part].mesh for part in contact.parts)
    )
    taken = slack_taken(probes, upper, lower)
    worst = np.flatnonzero(taken > 1)
    worst = worst[np.argsort(-taken[worst], kind="stable")]
    worst = worst[np.unique(pair_keys(directed_pairs[worst], probes["triangles"][worst, 0]), return_index=True)[1]]
    return probes["triangles"][worst, 0], directed_pairs[worst], taken[worst]


FIGHTING = Check(
    key="fighting_triangles",
    label="Fighting",
    unit=TRIANGLES,
    mode="fighting",
    help="Decals, trims and cloth that have sunk into the surface under them, and will flicker",
    symptom="{} will flicker",
    budget_help="The most triangles that may sink into the surface under them",
    suggested=0.0,
    noticeable=lambda _: 0,
    measure=_find,
    reads=("position",),
    domain="pair",
)
