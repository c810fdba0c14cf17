"""Which actions become which clips. The rules are those of Blender's glTF exporter."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...model.arrays import Floats
from ...model.limits import MOST_CLIP_FRAMES, require_within
from ...model.messages import InputError, listed
from .actions import SlotAction, clips_of

_PATHS = {"location": "translation", "rotation": "rotation", "scale": "scale", "value": "weights", "eval": "weights"}
_UNNAMED_TRACKS = ("NlaTrack", "[Action Stash]")
_SLIVER = 0.01  # of a frame: the end of a range that is this near a whole frame stands for it


class ActionBinding(NamedTuple):
    """An action as an object, or a mesh's shape keys, play it."""

    player: Any
    action: Any
    slot: Any  # None before Blender 4.4

    @property
    def curves(self) -> Iterable[Any]:
        return SlotAction(self.action, self.slot).curves


def find_clips(players: Iterable[Any], armatures: Sequence[Any]) -> dict[str, list[ActionBinding]]:
    """By name. Each player's action and strips count, and for a lone armature every action that fits its bones."""
    named = [pair for player in players for pair in _assigned(player)]
    if len(armatures) == 1:
        named += [(name, ActionBinding(armatures[0], *clip)) for name, clip in clips_of(armatures[0]).items()]
    clips: dict[str, dict[Any, ActionBinding]] = {}
    seen = set()
    for name, binding in named:
        if (binding.player, binding.action) not in seen and binding.curves:
            seen.add((binding.player, binding.action))
            taken = binding.player in clips.get(name, ())
            clips.setdefault(binding.action.name_full if taken else name, {})[binding.player] = binding
    # A linked action's library is in its name only where that is needed to tell it from another.
    plain = {binding.action.name_full: binding.action.name for _, binding in named}
    users = Counter(plain.get(name, name) for name in clips)
    labels = {name: plain[name] for name in clips if name in plain and users[plain[name]] == 1}
    return {labels.get(name, name): list(clips[name].values()) for name in sorted(clips)}


def chosen_clips(clips: Mapping[str, list[ActionBinding]], patterns: Sequence[str]) -> dict[str, list[ActionBinding]]:
    """Those with these names, in any case and with wildcards; all if none is given."""
    chosen = set() if patterns else set(clips)
    for pattern in patterns:
        if not (found := matching(clips, pattern)):
            raise InputError(f'there is no clip "{pattern}" to export; the clips: {listed(clips) or "none"}')
        chosen |= found
    return {name: bindings for name, bindings in clips.items() if name in chosen}


def matching(names: Collection[str], pattern: str) -> set[str]:
    return {pattern}.intersection(names) or {name for name in names if fnmatchcase(name.casefold(), pattern.casefold())}


def active_binding(player: Any) -> ActionBinding | None:
    animation = player.animation_data
    return animation and animation.action and ActionBinding(player, *SlotAction.of(animation))


def frames_of(bindings: Sequence[ActionBinding]) -> Floats:
    starts, ends = zip(*(binding.action.frame_range for binding in bindings), strict=True)
    start, end = min(starts), max(ends)
    longest = max(bindings, key=lambda binding: np.ptp(binding.action.frame_range)).action.name_full
    what = f'frames in the action "{longest}", from {start:,.0f} to {end:,.0f}'
    remedy = "delete its stray keys, give it a Manual Frame Range, or leave it out of the clips to export"
    require_within(MOST_CLIP_FRAMES, math.ceil(end - start) + 1, what, remedy)
    return np.unique([start, *range(math.ceil(start + _SLIVER), math.ceil(end - _SLIVER)), end])


def keyed_paths(binding: ActionBinding) -> dict[tuple[str, str], bool]:
    """Whether each jumps from key to key: by the path to its bone, which is empty for the player, and its own."""
    stepped: dict[tuple[str, str], bool] = {}
    for curve in binding.curves:
        owner, _, name = curve.data_path.rpartition(".")
        if path := _PATHS.get(name.removeprefix("delta_").partition("_")[0]):
            key = ("" if owner.startswith("key_blocks") else owner, path)
            jumps = stepped.get(key, True) and all(point.interpolation == "CONSTANT" for point in curve.keyframe_points)
            stepped[key] = jumps and not curve.modifiers
    return stepped


def _assigned(player: Any) -> Iterator[tuple[str, ActionBinding]]:
    for track in player.animation_data.nla_tracks if player.animation_data else ():
        # Before actions had slots, tracks of one name were how several objects came to share a clip.
        names_clip = bpy.app.version < (4, 4) and len(track.strips) == 1 and not track.name.startswith(_UNNAMED_TRACKS)
        for strip in track.strips:
            if strip.action and not strip.mute:
                binding = ActionBinding(player, *SlotAction.of(strip))
                yield track.name if names_clip else strip.action.name_full, binding
    if active := active_binding(player):
        yield active.action.name_full, active
