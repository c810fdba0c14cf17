"""The actions that an object can play, and making it play them."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import bpy

from ...model.messages import InputError, listed

_MOST_REPEATS = 1000  # Blender's limit for a strip


class SlotAction(NamedTuple):
    """The part of an action that one object, or one mesh's shape keys, play."""

    action: Any
    slot: Any  # None before Blender 4.4

    @classmethod
    def of(cls, player: Any) -> "SlotAction":
        """That of a strip, or the active one of some animation data."""
        return cls(player.action, getattr(player, "action_slot", None))

    @property
    def length(self) -> float:
        start, end = self.action.frame_range
        return end - start or 1.0

    @property
    def curves(self) -> Any:
        return next((curves for slot, curves in _channels(self.action) if slot == self.slot), ())


def clips_of(armature: Any) -> dict[str, SlotAction]:
    """The actions that move its bones, and the one it is playing, by name."""
    bones = bone_paths(armature)
    animation = armature.animation_data
    # Before 4.4 the glTF importer appends the armature's name to an action, and gives the clip's own to a track.
    tracks = animation.nla_tracks if animation else ()
    names = {f"{track.name}_{armature.name}": track.name for track in tracks}
    clips = {}
    for action in bpy.data.actions:
        moved, _, slot = fit_of(action, armature, bones)
        if moved or (animation and action == animation.action):
            clips[names.get(action.name, action.name_full)] = SlotAction(action, slot)
    return clips


def named_clips(armature: Any, names: Sequence[str]) -> list[SlotAction]:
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


def add_strip(track: Any, clip: SlotAction, start: float, repeats: float = 1) -> Any:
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
    return {curve.data_path for curve in animation_curves(obj)}


def animation_curves(obj: Any) -> list[Any]:
    if not (animation := obj.animation_data):
        return []
    curves = list(animation.drivers)
    for player in (animation, *(strip for track in animation.nla_tracks for strip in track.strips)):
        curves += SlotAction.of(player).curves if player.action else ()
    return curves


def curves_for(block: Any, path: str) -> list[Any]:
    """Those of `animation_curves` that set one property. A character's many others are not looked at."""
    if not (animation := block.animation_data):
        return []
    players = (animation, *(strip for track in animation.nla_tracks for strip in track.strips))
    lists = (animation.drivers, *(SlotAction.of(player).curves for player in players if player.action))
    return [curve for curves in lists if curves and (curve := curves.find(path))]


def playing(animation: Any) -> list[Any]:
    """What the scene plays of some animation data: its strips that are not muted, and itself if it has an action."""
    tracks = [track for track in animation.nla_tracks if animation.use_nla and not track.mute]
    tracks = [track for track in tracks if track.is_solo] or tracks
    strips = [strip for track in tracks for strip in track.strips if not strip.mute]
    return [*strips, animation] if animation.action else strips


def fit_of(action: Any, armature: Any, bones: Collection[str]) -> tuple[int, bool, Any]:
    """Of its best slot: how many of the `bones` it moves, whether it has the armature's name, and the slot."""
    fits = []
    for slot, curves in _channels(action):
        if not slot or slot.target_id_type in ("OBJECT", "UNSPECIFIED"):
            moved = {curve.data_path.rpartition(".")[0] for curve in curves}.intersection(bones)
            fits.append((len(moved), _is_for(slot, armature), slot))
    return max(fits, key=lambda fit: fit[:2], default=(0, False, None))


def bone_paths(armature: Any) -> dict[str, str]:
    """Each bone's name, by the path that a curve has to it."""
    return {bone.path_from_id(): bone.name for bone in armature.pose.bones}


def _channels(action: Any) -> Iterator[tuple[Any, Any]]:
    """Each slot, with its curves."""
    if bpy.app.version < (4, 4, 0):
        yield None, action.fcurves
        return
    for layer in action.layers:
        for strip in layer.strips:
            yield from ((bag.slot, bag.fcurves) for bag in strip.channelbags)


def _is_for(slot: Any, armature: Any) -> bool:
    return bool(slot) and slot.name_display == armature.name
