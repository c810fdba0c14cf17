"""Which actions become which clips."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import bpy

from ...model.messages import InputError, listed
from .actions import SlotAction, bone_paths, clips_of, fit_of
from .relations import is_object

_PATHS = {"location": "translation", "rotation": "rotation", "scale": "scale", "value": "weights", "eval": "weights"}
_UNNAMED_TRACKS = ("NlaTrack", "[Action Stash]")


class ActionBinding(NamedTuple):
    """An action as an object, or a mesh's shape keys, play it."""

    player: Any
    action: Any
    slot: Any  # None before Blender 4.4

    @property
    def curves(self) -> Any:
        return SlotAction(self.action, self.slot).curves


def find_clips(players: Sequence[Any], armatures: Sequence[Any]) -> dict[str, list[ActionBinding]]:
    """By name. Each player's action and strips count, and so does a saved action that is for one of them."""
    named = [pair for player in players for pair in _assigned(player)]
    if len(armatures) == 1:
        named += [(name, ActionBinding(armatures[0], *clip)) for name, clip in clips_of(armatures[0]).items()]
    named += _saved(players, armatures, {binding.action for _, binding in named})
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


def chosen_clips(clips: Collection[str], patterns: Sequence[str]) -> list[str]:
    """Those with these names, in any case and with wildcards; all if none is given."""
    chosen = set() if patterns else set(clips)
    for pattern in patterns:
        if not (found := matching(clips, pattern)):
            raise InputError(f'there is no clip "{pattern}" to export; the clips: {listed(clips) or "none"}')
        chosen |= found
    return [name for name in clips if name in chosen]


def matching(names: Collection[str], pattern: str) -> set[str]:
    return {pattern}.intersection(names) or {name for name in names if fnmatchcase(name.casefold(), pattern.casefold())}


def active_binding(player: Any) -> ActionBinding | None:
    animation = player.animation_data
    return animation and animation.action and ActionBinding(player, *SlotAction.of(animation))


def keyed_paths(binding: ActionBinding) -> set[tuple[str, str]]:
    """What it sets: the path to a bone, which is empty for the player itself, and the path of a track."""
    keyed = set()
    for data_path in {curve.data_path for curve in binding.curves}:
        owner, _, name = data_path.rpartition(".")
        if path := _PATHS.get(name.removeprefix("delta_").partition("_")[0]):
            keyed.add(("" if owner.startswith("key_blocks") else owner, path))
    return keyed


def _saved(players: Sequence[Any], armatures: Sequence[Any], taken: Collection[Any]) -> list[tuple[str, ActionBinding]]:
    """An action that nothing plays is for the armature that it fits best, and for what its slots are named after."""
    if not (actions := [action for action in bpy.data.actions if action not in taken]):
        return []
    bones = {armature: bone_paths(armature) for armature in armatures}
    # Of a crowd's copies, the first stands for all.
    firsts = {frozenset(paths): armature for armature, paths in reversed(bones.items())}.values()
    by_slot = {("OB" if is_object(own) else "KE") + own.name: own for own in players}
    found = []
    for action in actions:
        slots = {own: slot for slot in getattr(action, "slots", ()) if (own := by_slot.get(slot.identifier))}
        fits = {own: fit_of(action, own, bones[own]) for own in (*(own for own in slots if own in bones), *firsts)}
        # Of two that it moves as many bones of, it suits the one that has fewer others.
        best = max(fits, key=lambda own: (*fits[own][:2], -len(bones[own])), default=None)
        own_slots = slots if action.use_fake_user else {}
        own_slots |= {best: fits[best][2]} if best and fits[best][0] else {}
        found += [(action.name_full, ActionBinding(player, action, slot)) for player, slot in own_slots.items()]
    return found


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
