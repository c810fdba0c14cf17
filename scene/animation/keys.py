"""Where a clip needs keys: at its actions' own, at every frame, and between those until a player is close enough."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...model.animation.clips import Clip, KeyGap, Moment, instant
from ...model.animation.interpolation import Levers
from ...model.arrays import Floats
from ...model.job import Job, Progress
from ...model.limits import MOST_CLIP_FRAMES, require_within
from ..bulk import read_joined

FROM_GLTF = "vertpack_from_gltf"  # the property of an action whose keys are those of the glTF file that was opened
CONSTANT, LINEAR, BEZIER = 0, 1, 2  # a keyframe's interpolation
# Of an interval. A curve that eases in and out is exact in its middle, and a whole turn at any simple fraction.
_PROBES = np.array([0.13, 0.47, 0.84])
_OF_A_CURVE, _OF_ITS_PIECES = np.array([0.31, 0.66]), np.array([0.47])  # are enough where no kink can hide
_MOST_PIECES = 6  # that an interval is cut into at once: at a jump, all but one of them are wasted
_MOST_PIECES_OF_A_CURVE = 24  # the first time, where no jump is expected
_MOST_GROWTH, _SPARE_KEYS, _MOST_MATRICES = 48, 6000, 3_000_000  # in keys, for motion that never settles, such as noise


class Timing(NamedTuple):
    frames: Floats  # the first keys
    start: float
    is_linear: bool = False  # whether a player is known to be right between them
    is_smooth: bool = False  # whether its curves have no kink between them, as a bounce has


class _Probed(NamedTuple):
    clip: Clip
    gaps_m: Floats  # (tracks, frames)


def timing_of(actions: Sequence[Any], curves: Iterable[Any]) -> Timing:
    """For a clip of these `actions`, while these `curves` play."""
    whole = frames_of(actions)
    keys, jumps, roughest = _keys_of(curves)
    # A glTF file says itself how its keys are played, and when its clips begin.
    is_imported = all(FROM_GLTF in action for action in actions)
    start, is_linear = min(whole[0], 0) if is_imported else whole[0], roughest <= LINEAR and is_imported
    # Keys that were baked at a higher rate than the scene's gain nothing from one at each frame besides.
    is_baked = roughest <= LINEAR and np.diff(np.union1d(keys, whole[[0, -1]]).clip(*whole[[0, -1]])).max(initial=0) < 1
    frames = np.concatenate([[start], whole[[0, -1]] if is_linear or is_baked else whole, keys, jumps - instant(jumps)])
    return Timing(_distinct(frames[(frames >= start) & (frames <= whole[-1])]), start, is_linear, roughest <= BEZIER)


def frames_of(actions: Sequence[Any]) -> Floats:
    starts, ends = zip(*(action.frame_range for action in actions), strict=True)
    longest = max(actions, key=lambda action: np.ptp(action.frame_range)).name_full
    remedy = "delete its stray keys, give it a Manual Frame Range, or leave it out of the clips to export"
    return whole_frames(min(starts), max(ends), f'the action "{longest}"', remedy)


def whole_frames(start: float, end: float, what: str, remedy: str) -> Floats:
    """And both ends."""
    counted = f"frames in {what}, from {start:,.0f} to {end:,.0f}"
    require_within(MOST_CLIP_FRAMES, math.ceil(end - start) + 1, counted, remedy)
    return np.unique(np.array([start, *range(math.ceil(start), math.ceil(end)), end], np.float64))


def refined(
    clip: Clip, sample: Callable[[Floats], Clip], levers: Levers, tolerance_m: float, is_smooth: bool
) -> Job[Clip]:
    """With further keys wherever probes find a player further off than the tolerance. It keeps the other probes."""
    most = max(min(_MOST_GROWTH * len(clip.frames) + _SPARE_KEYS, _MOST_MATRICES // len(clip.tracks)), len(clip.frames))
    passed: list[_Probed] = []
    starts = clip.frames[:-1][~clip.jumps]  # of the intervals that are still in doubt
    while len(starts):
        yield Progress(f'Finding the keys of "{clip.name}"', 0, 1)
        spans = clip.frames[np.searchsorted(clip.frames, starts) + 1] - starts
        shares = (_OF_ITS_PIECES if passed else _OF_A_CURVE) if is_smooth else _PROBES
        probes = sample(_as_blender_has(starts[:, None] + spans[:, None] * shares).ravel())
        gaps = levers.gaps_between_keys_m(clip, probes) / (4 * shares * (1 - shares)).max()  # at a parabola's peak
        # The error of a smooth curve falls with the square of the interval.
        excess = gaps.max(axis=0).reshape(len(starts), -1).max(axis=1) / tolerance_m
        most_pieces = _MOST_PIECES_OF_A_CURVE if is_smooth and not passed else _MOST_PIECES
        pieces = np.where(excess > 1, np.ceil(1.1 * np.sqrt(excess)).clip(2, most_pieces), 1)
        worst_first = np.argsort(-excess, kind="stable")  # these get half of the keys that may still be added
        pieces[worst_first[np.cumsum(pieces[worst_first] - 1) > (most - len(clip.frames)) / 2]] = 1
        settled = np.flatnonzero((pieces == 1).repeat(len(shares)))
        passed.append(_Probed(probes.take(settled), gaps[:, settled]))
        cut = [_cuts(*own) for own in zip(starts.tolist(), spans.tolist(), pieces.tolist(), strict=True) if own[2] > 1]
        if not cut:
            break
        clip = clip.merged(sample(np.concatenate([frames[1:] for frames in cut])))
        starts = np.intersect1d(np.concatenate(cut), clip.frames[:-1][~clip.jumps])
    return _with_gaps(clip, passed) if any(own.gaps_m.size for own in passed) else clip


def with_early_jumps(clip: Clip) -> Clip:
    """Each jump ends a little before its frame, so that a player whose time is rounded is past it at that frame."""
    ends = np.flatnonzero(clip.jumps) + 1
    if not len(ends):
        return clip
    return clip.merged(replace(clip.take(ends), frames=(clip.frames[ends - 1] + clip.frames[ends]) / 2))


def _keys_of(curves: Iterable[Any]) -> tuple[Floats, Floats, float]:
    """The frames of all their keys, those that they jump to, and the roughest interpolation in between."""
    curves = list(curves)
    points = [curve.keyframe_points for curve in curves]
    frames, values = read_joined(points, "co", np.float32, 2).astype(np.float64).T
    owners = np.repeat(np.arange(len(points)), [len(own) for own in points])
    starts = np.flatnonzero(owners[1:] == owners[:-1])  # of the intervals between two keys of one curve
    kinds, changes = read_joined(points, "interpolation", np.int32)[starts, 0], values[starts + 1] != values[starts]
    is_modified = np.array([bool(curve.modifiers) for curve in curves], bool)
    may_move = is_modified.copy()
    may_move[owners[starts[changes | (kinds > LINEAR)]]] = True
    roughest = np.inf if is_modified.any() else float(kinds.max(initial=0))
    return np.unique(frames[may_move[owners]]), np.unique(frames[starts[changes & (kinds == CONSTANT)] + 1]), roughest


def _distinct(frames: Floats) -> Floats:
    """Rising, and without those that Blender could not tell from the one before."""
    frames = np.unique(frames)
    return frames[np.append(True, np.diff(frames) > instant(frames[1:]) / 4)]


def _as_blender_has(frames: Floats) -> Floats:
    return frames.astype(np.float32).astype(np.float64)


def _cuts(start: float, span: float, pieces: float) -> Floats:
    """The starts of an interval's pieces, none of which is shorter than half an instant."""
    count = min(int(pieces), int(2 * span / instant(np.array(start + span))))
    return np.append(start, _as_blender_has(start + span * np.arange(1, count) / count))


def _with_gaps(clip: Clip, passed: Sequence[_Probed]) -> Clip:
    frames, tracks = np.concatenate([own.clip.frames for own in passed]), dict(clip.tracks)
    for source, gaps in zip(clip.tracks, np.hstack([own.gaps_m for own in passed]), strict=True):
        if gaps.any():
            gap = KeyGap(float(gaps.max()), Moment(clip.name, float(frames[gaps.argmax()])))
            tracks[source] = replace(tracks[source], gap=gap)
    return replace(clip, tracks=tracks, between=Clip.merged(*(own.clip for own in passed)))
