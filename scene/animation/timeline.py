"""The scene as it plays over its frame range, where that is not simply what one of the actions does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...model.animation.clips import Clip
from ...model.animation.interpolation import Levers, interpolated, interpolated_weights
from ...model.animation.matrices import alike
from ...model.arrays import Floats
from .actions import SlotAction, playing
from .relations import constraints_of, keys_of


def may_move_otherwise(obj: Any) -> bool:
    """Whether time can reach it by another way than one action that plays at its own pace."""
    on_path = obj.parent and getattr(obj.parent.data, "use_path", False)
    if constraints_of(obj) or obj.parent_type.startswith("VERTEX") or on_path:
        return True
    blocks = (obj, keys_of(obj), obj.data if obj.pose else None)
    return any(not _plays_plainly(block.animation_data) for block in blocks if block and block.animation_data)


def _plays_plainly(animation: Any) -> bool:
    players = playing(animation)
    if animation.drivers or players[1:]:
        return False
    for player in players:
        if player == animation:
            is_plain = player.action_influence == 1 and player.action_blend_type == "REPLACE"
        else:
            is_plain = bool(player.action) and _is_plain_strip(player)
        if not is_plain or _goes_beyond_its_range(SlotAction.of(player)):
            return False
    return True


def _is_plain_strip(strip: Any) -> bool:
    is_whole = np.allclose((strip.action_frame_start, strip.action_frame_end), strip.action.frame_range)
    is_altered = strip.use_reverse or strip.use_animated_time or strip.use_animated_influence or strip.modifiers
    is_blended = strip.blend_in or strip.blend_out or strip.blend_type != "REPLACE" or strip.extrapolation == "NOTHING"
    return bool(is_whole and abs(strip.scale - 1) < 1e-6 and not is_altered and not is_blended)


def _goes_beyond_its_range(own: SlotAction) -> bool:
    is_cut = not np.allclose(own.action.frame_range, own.action.curve_frame_range, atol=1e-3)
    return is_cut or any(curve.modifiers or curve.extrapolation != "CONSTANT" for curve in own.curves)


def starts_of(player: Any) -> Iterator[tuple[Any, float]]:
    """Each action that the scene plays on it, and how many frames later than its own keys say."""
    animation = player.animation_data
    for own in playing(animation) if animation else ():
        if own.action:
            yield own.action, 0 if own == animation else own.frame_start - own.action_frame_start


def gap_from_actions_m(scene: Clip, playing_clips: Sequence[tuple[Clip, float]], levers: Levers) -> float:
    """How far the `scene` is from these clips, each with its delay. Where several move one source, the worst counts.

    An engine may hold a clip's ends or loop it, so either will do.
    """
    locals_, weights = [], {}
    for source, truth in scene.tracks.items():
        plays = [(clip, _held_and_looped(clip, scene.frames - delay)) for clip, delay in playing_clips]
        plays = [(clip, ways) for clip, ways in plays if source in clip.tracks]
        played = [
            [next(interpolated(clip, [source], frames))[0] for frames in ways]
            for clip, ways in plays
            if not alike(clip.tracks[source].locals, source.local).all()
        ]
        locals_.append(_worst(played, truth.locals, source.local))
        columns = []
        each = [[interpolated_weights(clip, source, frames) for frames in ways] for clip, ways in plays]
        for column, rest in enumerate(source.weights.values()):
            played = [[way[:, column] for way in ways] for ways in each if not np.allclose(ways[0][:, column], rest)]
            columns.append(_worst(played, truth.weights[:, column], np.array(rest)))
        if columns:
            weights[source] = np.column_stack(columns)
    return float(levers.gaps_m(scene, [np.array(locals_)], weights).max())


def _held_and_looped(clip: Clip, frames: Floats) -> tuple[Floats, Floats]:
    first, length = clip.frames[0], np.ptp(clip.frames) or 1
    return frames, first + (frames - first) % length


def _worst(by_clip: Sequence[Sequence[Floats]], truth: Floats, rest: Floats) -> Floats:
    """Of each clip's better way to play. Without a clip it is at `rest`."""

    def distance(played: Floats) -> float:
        return float(np.abs(played - truth).max())

    better = (min(ways, key=distance) for ways in by_clip)
    return max(better, key=distance, default=np.broadcast_to(rest, truth.shape))
