"""Gaps that open where the source has none: at seams, at T-junctions, and at vertex-face contacts.

They are looked for across slots, instances and objects, and within one character in all of its poses.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...encoding.parts import PackedPart
from ...encoding.topology.weld import distinct
from ...model.animation.clips import Moment
from ...model.arrays import FLOAT32_EPSILON, Floats, Ints, length
from ...model.asset import Asset, Part
from ...model.messages import Notice
from ...model.units import LENGTH
from ..contacts.poses import Poses
from ..contacts.search import Contact, Rows
from ..contacts.touches import Gaps, Touches, at_junctions, at_seams, at_vertex_faces
from .check import Check, lengths_in_world
from .findings import Errors
from .hairlines import PIXELS, in_sight
from .marks import MOST, marked
from .nearby import contacts_of, together
from .posed import clip_palettes
from .slits import slits_m

MOST_POSED = 400_000_000  # touching vertices times frames, between two parts: about a minute
_KEPT = 128  # parts whose palettes are kept for their next contact

_PosesOf = Callable[[PackedPart], tuple[Poses, list[Moment]]]


class _Opened(NamedTuple):
    """Some of a part's decoded vertices that touch something in the source."""

    vertices: Ints
    widths_m: Floats  # 0 where they still do
    instances: Ints | None  # None where it is so in all
    slits_m: Floats | float = 0.0  # how much of those widths is an opening through the surface
    at_junctions: bool = False
    moment: Moment | None = None  # of the widest, if that is in a pose
    partly: Notice | None = None


def _find(parts: Sequence[PackedPart], asset: Asset) -> Iterator[Errors]:
    contacts, partly = contacts_of(parts, asset, "cracks-partly-measured", "cracks")

    @lru_cache(_KEPT)
    def poses_of(packed: PackedPart) -> tuple[Poses, list[Moment]]:
        palettes, moments = _poses(packed.part, asset)
        return Poses(packed, palettes), moments

    for packed, own in zip(parts, contacts.by_part, strict=True):
        errors = _cracks(packed, own, parts, poses_of)
        yield replace(errors, partly=partly) if partly else errors


def _cracks(packed: PackedPart, contacts: Iterable[Contact], parts: Sequence[PackedPart], poses_of: _PosesOf) -> Errors:
    """The widest gap at each vertex of one part, between its own slots and at its contacts."""
    part, mesh = packed.part, packed.mesh
    found, partners = list(_between_slots(packed)), dict[Hashable, float]()
    for contact in contacts:
        kinds: list[tuple[Rows, Gaps]] = [(contact.found.seams, at_seams)]
        if together(contact, parts):
            kinds += (contact.found.junctions, at_junctions), (contact.found.vertex_faces, at_vertex_faces)
        for rows, gaps in kinds:
            if rows.counts[contact.directed_pairs].any():
                own = list(_opened(contact, Touches.of(contact, rows, gaps, parts), poses_of))
                key = parts[contact.parts[1]].part.key
                partners[key] = max(partners.get(key, 0), float(own[0].widths_m.max()))
                found += own
    widths, among = np.zeros(len(mesh.positions)), np.zeros(len(mesh.positions), bool)
    for opened in found:
        among[opened.vertices] = True
    if not (found := [opened for opened in found if opened.widths_m.any() or opened.partly]):
        return Errors(widths, among=among, partners=partners)

    marks, sizes, slits, at_junction = [], [], np.zeros_like(widths), np.zeros_like(among)
    for opened in found:
        np.maximum.at(widths, opened.vertices, opened.widths_m)
        np.maximum.at(slits, opened.vertices, opened.slits_m)
        at_junction[opened.vertices[opened.widths_m > 0]] |= opened.at_junctions
        cracked = np.argsort(-opened.widths_m, kind="stable")[: np.count_nonzero(opened.widths_m)]
        instances = None if opened.instances is None else opened.instances[cracked]
        marks.append(marked(part, mesh.positions[opened.vertices[cracked]], instances))
        sizes.append(opened.widths_m[cracked].repeat(len(part.matrices) if instances is None else 1)[:MOST])
    worst = max(found, key=lambda opened: opened.widths_m.max())
    instance = part.stretch.argmax() if worst.instances is None else worst.instances[worst.widths_m.argmax()]
    clip, frame = worst.moment or (None, None)
    places = np.vstack(marks)[np.argsort(-np.concatenate(sizes), kind="stable")]
    places = places[distinct([places.astype(np.float32)])[0]]
    partly = next((opened.partly for opened in found if opened.partly), None)
    return Errors(
        widths,
        int(instance),
        frame,
        clip,
        among=among,
        marks_m=places,
        slits=slits,
        at_junction=at_junction,
        partly=partly,
        partners=partners,
    )


def _between_slots(packed: PackedPart) -> Iterator[_Opened]:
    """Copies of one position that lie on different grids."""
    mesh = packed.mesh
    if not mesh.packed.piece_grids.any():
        return
    one_each, place_of = mesh.places
    _, points = distinct([mesh.positions[one_each]])
    order = np.argsort(points, kind="stable")
    points, decoded, widest = points[order], mesh.decoded.positions[one_each[order]], np.zeros((len(order), 3))
    ahead, shared = 1, np.zeros(len(order), bool)
    while len(copies := np.flatnonzero(points[ahead:] == points[:-ahead])):
        gaps = decoded[copies] - decoded[copies + ahead]
        for places in (order[copies], order[copies + ahead]):
            wider = length(gaps) > length(widest[places])
            widest[places[wider]], shared[places] = gaps[wider], True
        ahead += 1
    widest[length(widest) <= 2 * FLOAT32_EPSILON * np.abs(mesh.positions).max()] = 0
    if len(vertices := np.flatnonzero(shared[place_of])):
        widths_m = lengths_in_world(packed.part, widest[place_of[vertices]]).values
        yield _Opened(vertices, widths_m, None, slits_m=widths_m)


def _opened(contact: Contact, touches: Touches, poses_of: _PosesOf) -> Iterator[_Opened]:
    instances = None if contact.within else contact.instances[0, touches.directed_pairs]
    opened = _in_poses(_Opened(touches.vertices[0, 0], touches.in_bind_pose(), instances), touches, poses_of)
    if touches.gaps is at_junctions:
        opened = opened._replace(slits_m=opened.widths_m, at_junctions=True)
    elif touches.gaps is at_seams:  # a pose or a shape key may turn a gap any way
        is_rigid = not any(packed.part.rig or packed.part.weights for packed in touches.sides)
        opened = opened._replace(slits_m=slits_m(touches, opened.widths_m) if is_rigid else opened.widths_m)
    yield opened
    users, pairs = contact.users.shape[1], len(contact.directed_pairs)
    if users > pairs and len(cracked := np.flatnonzero(opened.widths_m)[: MOST * pairs // users + 1]):
        which, instances = contact.in_every_instance(touches.directed_pairs[cracked])  # so that all of them are marked
        yield _Opened(opened.vertices[cracked[which]], opened.widths_m[cracked[which]], instances)


def _in_poses(opened: _Opened, touches: Touches, poses_of: _PosesOf) -> _Opened:
    """Widened by what the poses open, if both sides are skinned meshes of one character."""
    armatures = {p.part.rig.armature if p.part.rig and p.mesh.decoded.skin else None for p in touches.sides}
    if len(armatures) > 1 or None in armatures:
        return opened
    (first, moments), (second, others) = map(poses_of, touches.sides)
    if not moments or moments != others:
        return opened
    stride = -(-len(touches.directed_pairs) * len(moments) // MOST_POSED)
    widths, by_pose = touches.in_poses([first, second], stride)
    is_wider = by_pose.max() > opened.widths_m.max() + touches.noise_m.max()
    message = (
        f"so many of its vertices touch that cracks were looked for in one frame out of {stride}; "
        "join the meshes that touch, or choose fewer clips"
    )
    return opened._replace(
        widths_m=np.maximum(opened.widths_m, widths),
        moment=moments[stride * int(by_pose.argmax())] if is_wider else None,
        partly=Notice("cracks-partly-measured", touches.sides[0].part.object, message) if stride > 1 else None,
    )


def _poses(part: Part, asset: Asset) -> tuple[Floats, list[Moment]]:
    """(F, J + 1, 3, 4) the palettes of a skinned part in the pose on show and in its clips, and when each is."""
    assert part.rig
    shown = [pose for pose in asset.poses.get(part.rig.object, ()) if not pose.moment.clip]
    palettes = np.reshape(np.array([pose.palette for pose in shown]), (-1, len(part.rig.bones) + 1, 3, 4))
    moments = [pose.moment for pose in shown]
    if (motion := asset.bone_motions.get(part.rig.armature)) and part.binding:
        return np.concatenate([palettes, clip_palettes(part, motion)]), [*moments, *motion.moments]
    return palettes, moments


CRACK: Check = Check(
    key="crack_m",
    label="Crack",
    unit=LENGTH,
    mode="cracks",
    help="Gaps that have opened, and triangles that have collapsed or flipped",
    symptom="cracks open up to {} wide",
    budget_help="The widest crack allowed",
    suggested=0.0,
    noticeable=lambda pixel_m: PIXELS * pixel_m,
    on_surface=in_sight,
    note=lambda _, errors: f"{CRACK.said(errors.figure)}, where they are shut in, closed or too narrow to show",
    fit_share=1,  # no other error widens a slit
    measure=_find,
    reads=("position", "weights"),
    domain="pair",
)
