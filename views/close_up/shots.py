"""Choosing the view of a problem. Show and the page both come here, and no verdict depends on it.

Rays tell from where the worst place is in sight. Small trial pictures tell from which of those it shows best.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...analysis.checks.fighting import FIGHTING
from ...analysis.verify import Analysis
from ...gpu_draw.pair import Aim, Pair, Patch
from ...gpu_draw.pairs import NEAR_M, PairOnGpu
from ...gpu_draw.surfaces import Images
from ...model.arrays import Floats, Ints, dot, length, normalized
from ...model.camera import looking
from ...model.job import Job, Progress
from ...model.units import DISTANCE, LENGTH
from .looks import Look, looks_at
from .places import Place, Staging, worst_places
from .surroundings import patches

# In radii of the picture.
_REACH = 4.0  # of the triangles that are drawn, and of the room that is kept before the spot
_BEHIND = 1.5  # of the spot, where a crack's bright background begins
_SKIN = 0.02  # a ray starts this far over the surface
_DISTANCES = 6.0, 10_000.0  # of the eye, unless depth matters

_CHOOSING = Progress("Choosing a view", 0, 1)
_TRIAL = (64, 64)
_LEVELS = 24  # by which a trial's pixels must differ
_ENOUGH = 0.004  # of a trial's pixels
_LIT = 85  # a level that no dark surface reaches
_STEP, _STEPS = 1.3, 10  # by which the eye steps back for flicker, and how often


@dataclass(frozen=True, eq=False)
class Shot:
    """All that decides a close-up but the meshes, so that it can be drawn again once they are packed otherwise."""

    place: Place
    look: Look
    aim: Aim
    is_faint: bool = False  # whether even the best view shows next to nothing

    @property
    def staging(self) -> Staging:
        return self.place.staging

    @property
    def caption(self) -> str:
        moment, weights = self.staging.moment, self.staging.weights
        words = [self.look.says, f"{LENGTH.show(2 * self.aim.radius_m)} across"]
        if self.aim.coarse_depth:
            words.append(f"from {DISTANCE.show(self.aim.distance_m)} away")
        if moment and (moment.clip or self.place.measured.packed.part.rig):
            words.append(f"at frame {moment.frame:g}" + (f' of "{moment.clip}"' if moment.clip else ""))
        words += [f'with the shape key "{name}" at full weight' for name in weights]
        if self.aim.front_m < _REACH * self.aim.radius_m:
            words.append("with what hides it cut away")
        if self.is_faint:
            words.append("though no view shows it clearly")
        elif self.place.vertex != self.place.judged.vertex:
            words.append("where it shows better than at its largest")
        return ", ".join(words)

    def fits(self, analysis: Analysis) -> bool:
        """Whether its part is still there, and stands where it did."""
        own = self.place.measured.packed.part
        parts = (level.packed.part for measured in analysis.parts for level in measured.levels)
        return any(part.key == own.key and np.array_equal(part.matrices, own.matrices) for part in parts)

    def pair(self, analysis: Analysis, reach: float = _REACH) -> Pair:
        """With the triangles within this many radii of the picture."""
        sides = patches(analysis, self.staging, self.look, reach * self.aim.radius_m)
        return Pair(*sides, self.look.light, self.aim)


def shot_of(analysis: Analysis, name: str | None, check: str, images: Images | None) -> Job[Shot | None]:
    """Of an object's problem with this check, if that has a place. Without `images` there is no GPU to try views on."""
    best: tuple[float, Shot] | None = None
    for shot in _candidates(worst_places(analysis, name, check)):
        yield _CHOOSING
        pair = shot.pair(analysis)
        yield _CHOOSING
        in_sight, hidden = _aims(shot, pair.source)
        if not images:
            return replace(shot, aim=(in_sight or hidden)[0])
        on_gpu = PairOnGpu(pair, images)
        for aims in filter(None, (in_sight, hidden)):
            share, aim = yield from _best(on_gpu, aims, shot.place)
            if share >= _ENOUGH:
                return replace(shot, aim=aim)
            if not best or share > max(best[0], 0):
                best = share, replace(shot, aim=aim, is_faint=True)
    return best[1] if best else None


def _candidates(places: Iterable[Place]) -> Iterator[Shot]:
    """Every place under its best look, and only then under the others."""
    later = []
    for place in places:
        first, *others = (Shot(place, look, _head_on(place, look)) for look in looks_at(place))
        yield first
        later += others
    yield from later


def _head_on(place: Place, look: Look) -> Aim:
    radius_m, check = look.radius_m, place.staging.check
    distance_m = float(np.clip(place.measured.settings.verdict.closest_view_m, *np.multiply(_DISTANCES, radius_m)))
    aim = Aim(look.spot_m, place.facing, radius_m, distance_m, _REACH * radius_m, coarse_depth=check is FIGHTING)
    return replace(aim, behind_m=_BEHIND * radius_m) if look.light.kind == "backlit" else aim


def _aims(shot: Shot, source: Sequence[Patch]) -> tuple[list[Aim], list[Aim]]:
    """Those from which the spot is in sight, and those that must cut something away. The most head-on come first."""
    aim = shot.aim
    # A crack may open under something that stands on a surface, or beside a face that looks the other way.
    tilts = (12, 40, 65, 90, 135) if shot.look.light.kind == "backlit" else (12, 35, 60)
    directions = _around(aim.back, tilts)
    corners = np.concatenate([patch.positions for patch in source]).reshape(-1, 3, 3)
    room_m = _room(corners - _SKIN * aim.radius_m * aim.back, directions)
    aims = [
        replace(aim, back=_upright(back), front_m=min(0.9 * float(room), aim.front_m))
        for back, room in zip(directions, room_m, strict=True)
    ]
    is_free = np.isinf(room_m)
    return list(compress(aims, is_free)), list(compress(aims, ~is_free))


def _around(axis: Floats, tilts_deg: Sequence[float]) -> Floats:
    """(N, 3) directions in rings around an axis."""
    right, up, _ = looking(np.zeros(3), _upright(axis))[:3, :3].T
    right = normalized(right - axis * dot(right, axis))
    up = np.cross(axis, right)
    rings = []
    for tilt in np.radians(tilts_deg):
        turns = np.linspace(0, 2 * np.pi, round(8 * np.sin(tilt)), endpoint=False)[:, None] + np.pi / 2
        rings.append(np.cos(tilt) * axis + np.sin(tilt) * (np.cos(turns) * right + np.sin(turns) * up))
    return np.concatenate(rings)


def _upright(direction: Floats) -> Floats:
    """Never quite vertical, where a camera has no up."""
    return normalized(direction - (0, 1e-3, 0)) if np.hypot(*direction[:2]) < 1e-4 else direction


def _room(corners: Floats, directions: Floats) -> Floats:
    """(N,) how far rays from the origin get among triangles with these (T, 3, 3) corners."""
    a, b, c = corners.swapaxes(0, 1)
    edges = np.array([np.cross(b, c), np.cross(c, a), np.cross(a, b)])
    volumes, room = dot(a, edges[0]), []
    for direction in directions:
        weights = edges @ direction * np.sign(volumes)
        hits = (weights >= 0).all(axis=0) & weights.any(axis=0)
        room.append((np.abs(volumes[hits]) / weights[:, hits].sum(axis=0)).min(initial=np.inf))
    return np.array(room)


def _best(on_gpu: PairOnGpu, aims: Sequence[Aim], place: Place) -> Job[tuple[float, Aim]]:
    """The share of pixels that show the problem, and from where. One that slants or cuts close must be far better."""
    tried = []
    for aim in aims[: 4 if aims[0].coarse_depth else None]:
        for found in _trials(on_gpu, aim):
            tried.append(found)
            yield _CHOOSING

    def merit(found: tuple[float, Aim]) -> tuple[bool, float]:
        share, aim = found
        return share >= _ENOUGH, float(share * (1.5 + dot(aim.back, place.facing)) ** 2 * aim.front_m**2)

    return max(tried, key=merit)


def _trials(on_gpu: PairOnGpu, aim: Aim) -> Iterator[tuple[float, Aim]]:
    if aim.coarse_depth:
        yield from _stepping_back(on_gpu, aim)
        return
    source, packed = (picture.astype(np.int16) for picture in on_gpu.pictures(aim, _TRIAL))
    if on_gpu.pair.light.kind == "backlit":
        yield _light_through(source, packed), aim
    else:
        yield _share(np.abs(packed - source)), aim


def _light_through(source: Ints, packed: Ints) -> float:
    """Thin lines of light about the middle, where there was none nearby: an outline that has moved is no crack."""
    without_lines = _brightest(_darkest(packed, 4), 4)
    gained = (packed - np.maximum(without_lines, _brightest(source, 2))).clip(0) * (packed > _LIT)
    margin = len(gained) // 4
    return float(gained[margin:-margin, margin:-margin].mean() / _LIT)


def _stepping_back(on_gpu: PairOnGpu, aim: Aim) -> Iterator[tuple[float, Aim]]:
    """How much more of the upper layer the packed mesh loses than the source, until the source's flickers too."""

    def upper_layer(picture: Ints) -> Ints:
        return picture[..., :1].astype(np.int16) - picture[..., 2:]  # it is the only thing that is more red than blue

    exact = upper_layer(on_gpu.pictures(replace(aim, coarse_depth=False), _TRIAL)[0])
    inside, whole = _darkest(exact, 2), _share(exact)
    nearer: tuple[float, Aim] | None = None
    for distance_m in _distances_m(on_gpu.pair, aim):
        far = replace(aim, distance_m=distance_m)
        source, packed = (_share(inside - upper_layer(picture)) for picture in on_gpu.pictures(far, _TRIAL))
        # Near its limit the source is whole or not by luck, so a view counts only if it is so a step further back too.
        if nearer:
            yield nearer[0] - 10 * source, nearer[1]
            if source >= whole / 10:
                return
        nearer = packed - 10 * source, far


def _distances_m(pair: Pair, aim: Aim) -> list[float]:
    """The aim's own, and then up to where the depth buffer's steps are far larger than any error."""
    sides = zip(pair.source, pair.packed, strict=True)
    moved_m = max(float(length(packed.positions - source.positions).max()) for source, packed in sides)
    furthest_m = max(math.sqrt(4 * moved_m * NEAR_M * 2**24), aim.distance_m * _STEP)
    further = furthest_m / _STEP ** np.arange(_STEPS)[::-1]
    return [aim.distance_m, *further[further > aim.distance_m].tolist()]


def _brightest(picture: Ints, within: int) -> Ints:
    """For each pixel, of those that are `within` this many."""
    padded, width = np.pad(picture, ((within, within), (within, within), (0, 0)), "edge"), 2 * within + 1
    return sliding_window_view(sliding_window_view(padded, width, 0).max(axis=-1), width, 1).max(axis=-1)


def _darkest(picture: Ints, within: int) -> Ints:
    return -_brightest(-picture, within)


def _share(differences: Ints) -> float:
    """Of the pixels, those that differ clearly."""
    return float((differences > _LEVELS).any(axis=2).mean())
