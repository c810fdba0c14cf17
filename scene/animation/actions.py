"""The actions that an armature can play, and making it play them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from ...model.messages import InputError, listed

_MOST_REPEATS = 1000  # Blender's limit for a strip


class Clip(NamedTuple):
    action: Any
    slot: Any  # None before Blender 4.4

    @property
    def length(self) -> float:
        start, end = self.action.frame_range
        return end - start or 1.0

    @property
    def curves(self) -> Any:
        return next((curves for slot, curves in _channels(self.action) if slot == self.slot), ())


def clips_of(armature: Any) -> dict[str, Clip]:
    """The actions that move its bones, and the one it is playing, by name."""
    bones = {bone.path_from_id() for bone in armature.pose.bones}
    animation = armature.animation_data
    # Before 4.4 the glTF importer appends the armature's name to an action, and gives the clip's own to a track.
    tracks = animation.nla_tracks if animation else ()
    names = {f"{track.name}_{armature.name}": track.name for track in tracks}
    clips = {}
    for action in bpy.data.actions:
        fits = [
            (len(bones & {curve.data_path.rpartition(".")[0] for curve in curves}), slot)
            for slot, curves in _channels(action)
        ]
        moved, slot = max(fits, key=lambda fit: (fit[0], _is_for(fit[1], armature)), default=(0, None))
        if moved or (animation and action == animation.action):
            clips[names.get(action.name, action.name_full)] = Clip(action, slot)
    return clips


def named_clips(armature: Any, names: Sequence[str]) -> list[Clip]:
    clips = clips_of(armature)
    known = {clip.action.name_full: clip for clip in clips.values()} | clips
    known = {name.casefold(): clip for name, clip in known.items()} | known
    for name in names:
        if name not in known and name.casefold() not in known:
            raise InputError(f'"{armature.name_full}" has no clip "{name}"; its clips: {listed(clips) or "none"}')
    return [known.get(name) or known[name.casefold()] for name in names]


def clear_tracks(armature: Any) -> Any:
    """Stop whatever it plays. Its drivers stay."""
    animation = armature.animation_data_create()
    animation.use_tweak_mode = False
    animation.action, animation.use_nla = None, True
    for track in list(animation.nla_tracks):
        animation.nla_tracks.remove(track)
    return animation


def add_strip(track: Any, clip: Clip, start: float, repeats: float = 1) -> Any:
    """After the track's other strips."""
    # A new strip starts on a whole frame, and may not overlap another.
    strip = track.strips.new(clip.action.name, int(start) + 2, clip.action)
    if clip.slot:
        strip.action_slot = clip.slot
    strip.frame_start_ui = start
    strip.repeat = min(repeats, _MOST_REPEATS)
    return strip


def has_clips(block: Any) -> bool:
    animation = block and block.animation_data
    return bool(animation and (animation.action or animation.nla_tracks))


def animated_paths(obj: Any) -> set[str]:
    """Of the object's properties that a driver, its action or one of its strips sets."""
    if not (animation := obj.animation_data):
        return set()
    curves = list(animation.drivers)
    for player in (animation, *(strip for track in animation.nla_tracks for strip in track.strips)):
        for slot, channels in _channels(player.action) if player.action else ():
            curves += channels if slot == getattr(player, "action_slot", None) else ()
    return {curve.data_path for curve in curves}


def _channels(action: Any) -> Iterator[tuple[Any, Any]]:
    """Each slot that can animate an object, with its curves."""
    if bpy.app.version < (4, 4, 0):
        yield None, action.fcurves
        return
    for layer in action.layers:
        for strip in layer.strips:
            for bag in strip.channelbags:
                if bag.slot.target_id_type in ("OBJECT", "UNSPECIFIED"):
                    yield bag.slot, bag.fcurves


def _is_for(slot: Any, armature: Any) -> bool:
    return bool(slot) and slot.name_display == armature.name
