"""Z-fighting: triangles that lay just over a surface, and after packing have lost more than half of that gap."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...encoding.parts import PackedPart
from ...encoding.topology.weld import distinct
from ...model.arrays import Bools, Records, pair_keys
from ...model.asset import Asset
from ...model.units import TRIANGLES
from ..contacts.layers import slack_taken
from ..contacts.search import Contact
from .alike import look_alike
from .check import Check
from .findings import Counted, Errors, Judged
from .marks import ALL, counted_triangles
from .nearby import contacts_of, together
from .sight import Sight, while_harmless

_SUNKEN = np.dtype([("triangle", "i8"), ("instance", "i8"), ("taken", "f4"), ("differs", "?"), ("spot", "f4", 3)])


def _find(parts: Sequence[PackedPart], asset: Asset) -> Iterator[Errors]:
    contacts, partly = contacts_of(parts, asset, "fighting-partly-measured", "z-fighting")
    for packed, own in zip(parts, contacts.by_part, strict=True):
        yield replace(_fighting(packed, own, parts), partly=partly)


def _fighting(packed: PackedPart, contacts: Iterable[Contact], parts: Sequence[PackedPart]) -> Errors:
    """The triangles of one part that sink into what is under them."""
    found, partners = [], Counter[Hashable]()
    for contact in contacts:
        if together(contact, parts) and contact.found.layers.counts[contact.directed_pairs].any():
            found.append(own := _sunken(contact, parts))
            partners[parts[contact.parts[1]].part.key] += len(own)
    every = np.concatenate([np.empty(0, _SUNKEN), *found])
    every = every[np.lexsort([-every["taken"], ~every["differs"]])]
    triangles, instances = every["triangle"], every["instance"]
    if len(every):  # a triangle that sinks into two things counts once
        kept = np.sort(np.unique(pair_keys(instances, triangles), return_index=True)[1])
        in_all = triangles[(instances == ALL) & every["differs"]], triangles[instances == ALL]
        is_covered = np.where(
            every["differs"][kept], np.isin(triangles[kept], in_all[0]), np.isin(triangles[kept], in_all[1])
        )
        every = every[kept[(instances[kept] == ALL) | ~is_covered]]
    counted = Counted(every["triangle"], every["instance"], every["spot"], every["differs"])
    return replace(counted_triangles(packed, *counted[:2]), counted=counted, partners=+partners)


def _sunken(contact: Contact, parts: Sequence[PackedPart]) -> Records:
    """Each source triangle that fights, once for each instance in which it does so."""
    probes, directed_pairs = contact.found.layers.of(contact.directed_pairs)
    upper, lower = (parts[index] for index in contact.parts)
    moves = (
        mesh.displacement.take(mesh.decoded_corners.take(probes["triangles"][:, side], axis=0), axis=0)
        for side, mesh in enumerate((upper.mesh, lower.mesh))
    )
    taken = slack_taken(probes, *moves)
    if not (taken > 1).any():
        return np.empty(0, _SUNKEN)
    # The probes are the corners of an overlap, so two triangles look alike if they do so at all of them.
    _, overlaps = distinct([np.column_stack([directed_pairs, probes["triangles"]]).astype(np.int32)])
    asked = np.flatnonzero(np.isin(overlaps, overlaps[taken > 1]))
    instances = contact.instances[:, directed_pairs[asked]]
    linear = np.array([upper.part.matrices[instances[0], :3, :3], lower.part.matrices[instances[1], :3, :3]])
    differs = np.isin(overlaps, overlaps[asked[~look_alike((upper.part, lower.part), linear, probes[asked])]])

    worst = np.flatnonzero(taken > 1)
    worst = worst[np.lexsort([-taken[worst], ~differs[worst]])]
    worst = worst[np.unique(pair_keys(directed_pairs[worst], probes["triangles"][worst, 0]), return_index=True)[1]]
    rows, users = contact.in_every_instance(directed_pairs[worst])
    worst, sunken = worst[rows], np.empty(len(rows), _SUNKEN)
    sunken["triangle"], sunken["instance"] = probes["triangles"][worst, 0], ALL if contact.within else users
    sunken["taken"], sunken["differs"] = taken[worst], differs[worst]
    corners = upper.part.mesh.positions[upper.part.mesh.triangles[sunken["triangle"]]]
    sunken["spot"] = np.einsum("nc,nci->ni", probes["weights"][worst, 0], corners)
    return sunken


def _in_sight(packed: PackedPart, errors: Errors, asset: Asset, pixel_m: float) -> Judged:
    """Without the triangles that look like what is under them, and those that are shut in."""
    if not (errors.count and errors.counted):
        return Judged(errors)
    triangles, instances, spots, differs = errors.counted
    triangles, instances, spots = triangles[differs], instances[differs], spots[differs]
    mesh, sight = packed.part.mesh, Sight(packed.part, asset, pixel_m)

    def shut_in(some: slice) -> Bools:
        """The worst spot, the corners, and the middle."""
        corners = mesh.positions[mesh.triangles[triangles[some]].T]
        points = np.vstack([spots[some], *corners, corners.mean(axis=0)])
        return sight.shut_in(points, np.tile(np.arange(corners.shape[1]), 5))

    shows = ~while_harmless(len(triangles), shut_in)
    if len(shows) == len(errors.counted.triangles) and shows.all():
        return Judged(errors)
    left = counted_triangles(packed, triangles[shows], instances[shows])
    return Judged(replace(left, clip=errors.clip, frame=errors.frame, partners=errors.partners))


FIGHTING: Check = Check(
    key="fighting_triangles",
    label="Fighting",
    unit=TRIANGLES,
    mode="fighting",
    help="Decals, trims and cloth that have sunk into the surface under them, and will flicker",
    symptom="{} will flicker",
    budget_help="The most triangles that may sink into the surface under them",
    suggested=0.0,
    noticeable=lambda _: 0,
    on_surface=_in_sight,
    note=lambda _, errors: f"{FIGHTING.said(errors.figure)} where they are shut in, or between layers that look alike",
    measure=_find,
    reads=("position",),
    domain="pair",
)
