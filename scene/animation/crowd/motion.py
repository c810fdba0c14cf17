"""Sampling a scene's animation at an engine's rate. The user's scene, frame and unkeyed poses are left as they were."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....model.animation.crowd import Avatar, Group, Motion
from ....model.animation.skin import Rig, palette_of
from ....model.arrays import FLOAT32_EPSILON, Bools, Floats, Ints, length
from ....model.job import Job, Progress
from ....model.limits import MOST_AVATARS, MOST_FRAMES, require_within
from ....model.mesh import Mesh
from ....model.messages import InputError, Notice, listed
from ....model.units import LENGTH
from ...lookup import depsgraph_of, objects_by_name
from ...missing import emptiness, file_notices
from ...read.in_steps import read_bind_poses
from ...read.levels import most_detailed
from ...read.survey import bind_identity, require_few_instances
from ...rigs import armature_of, read_rig
from ...scratch import scratch_scene
from ..actions import clips_of
from ..linearity import linearity_notices
from .avatars import find_armature, skinned_by_owner
from .solo import solo_poses
from .tracks import Recorder, Recording, only_posing, require_room
from .viewpoint import Viewpoint, default_camera

_NAMED_CLIPS = 60
LARGEST_AVATAR_M = 30  # a larger one was most likely made in centimetres


class _Poses:
    """One armature's, and the palettes made of them, which meshes share that are placed alike on it."""

    def __init__(self, recorded: Floats) -> None:
        self._recorded, self.is_finite = recorded, np.isfinite(recorded).all(axis=1)
        self._palettes: dict[tuple[bytes, bytes], Floats] = {}

    def palettes(self, rig: Rig, held: Ints, to_armature: Floats) -> Floats:
        key = held.tobytes(), to_armature.tobytes()
        if key not in self._palettes:
            frames, joints = len(held), len(rig.bones)
            poses = self._recorded[held].reshape(frames, joints, 4, 4)
            rows = poses.transpose(1, 0, 3, 2).astype(np.float64, order="C")
            from_rest = np.linalg.pinv(rig.rest)  # `inv` wakes OpenBLAS's threads, which then spin for a while
            deformations = (rows.reshape(joints, 4 * frames, 4) @ from_rest).reshape(rows.shape)
            self._palettes[key] = palette_of(deformations.swapaxes(0, 1), to_armature).astype(np.float32, order="C")
        return self._palettes[key]


def sample_motion(scene: Any, rate_hz: float, armature: str | None = None) -> Job[Motion]:
    """Over the scene's frame range: every avatar, or those of one `armature`."""
    scene_frames = _scene_frames(scene, rate_hz)
    yield Progress("Sampling poses", 0, len(scene_frames))
    require_few_instances(depsgraph_of(scene))
    only = None if armature is None else find_armature(scene, armature)
    drawn = {
        owner: [source for source in sources if only in (None, armature_of(source))]
        for owner, sources in skinned_by_owner(scene).items()
    }
    avatars_found = {(owner != source and owner, armature_of(source)) for owner in drawn for source in drawn[owner]}
    require_within(MOST_AVATARS, len(avatars_found), "avatars", "hide some, or choose one armature")
    skins = _read_skins(scene, (source for sources in drawn.values() for source in sources))
    drawn = most_detailed(drawn, {name: len(mesh.triangles) for name, (mesh, _) in skins.items()})

    require_room(drawn, len(scene_frames))
    known = yield from solo_poses(scene, only_posing(drawn), scene_frames)
    with scratch_scene(scene) as scratch:
        recorder = Recorder(scratch, drawn, len(scene_frames), known)
        viewpoint = Viewpoint(scratch, scene, scene_frames)
        for frame, scene_frame in enumerate(scene_frames.tolist()):
            yield Progress("Sampling poses", frame, len(scene_frames))
            depsgraph = scratch.evaluate(scene_frame)
            recorder.record(depsgraph, frame)
            viewpoint.record(depsgraph, frame)

    avatars, groups = yield from _assemble(recorder, skins, scene.unit_settings.scale_length)
    notices = [
        *file_notices(depsgraph_of(scene)),
        *emptiness(depsgraph_of(scene)),
        *_idle_notices(groups),
        *_size_notices(groups),
        *(yield from linearity_notices(scene, groups)),
    ]
    copy, notice = default_camera(groups)
    if groups and None in viewpoint.cameras:
        notices.append(notice)
    cameras = tuple(camera or copy for camera in viewpoint.cameras)
    return Motion(rate_hz, scene_frames, cameras, viewpoint.cuts, viewpoint.sun, avatars, groups, tuple(notices))


def _scene_frames(scene: Any, rate_hz: float) -> Floats:
    """The range lasts until its last frame ends: 240 frames at 24 a second are 600 at 60."""
    step = scene.render.fps / scene.render.fps_base / rate_hz
    count = max(math.ceil((scene.frame_end + 1 - scene.frame_start) / step - 1e-3), 1)
    remedy = f"shorten the frame range ({scene.frame_start} to {scene.frame_end}) or lower the rate"
    require_within(MOST_FRAMES, count, "simulated frames", remedy)
    return (scene.frame_start + step * np.arange(count)).round(6)  # so that whole frames are whole


def _read_skins(scene: Any, sources: Iterable[Any]) -> dict[str, tuple[Mesh, Rig]]:
    """By name, for those that have faces. Geometry that objects share is read once."""
    identities = {source: bind_identity(source, armature_of(source)) for source in sources}
    readers = {identity: (source, armature_of(source)) for source, identity in reversed(identities.items())}
    geometries = dict(zip(readers, read_bind_poses(scene, list(readers.values()), ()), strict=True))
    return {
        source.name_full: (mesh, replace(read_rig(armature_of(source)), object=source.name_full))
        for source, identity in identities.items()
        if (mesh := geometries[identity].mesh)
    }


def _assemble(
    recorder: Recorder, skins: dict[str, tuple[Mesh, Rig]], metres: float
) -> Job[tuple[tuple[Avatar, ...], tuple[Group, ...]]]:
    placements = _placements(recorder.tracks.values())
    tracks = sorted(placements, key=lambda track: (track.owner, placements[track], track.source))
    users = Counter(skins[track.source][1].armature for track in tracks)
    by_armature = {name: _Poses(recorder.poses.pop(name)) for name in users}
    places: dict[object, int] = {}
    avatars: list[Avatar] = []
    groups: list[Group] = []
    avatar_names, group_names = Counter[str](), Counter[str]()
    for track in tracks:
        yield Progress("Posing characters", len(groups), len(tracks))
        mesh, rig = skins[track.source]
        instanced = track.owner != track.source
        prefix, selectable = (f"{track.owner}/", track.owner) if instanced else ("", rig.armature)
        avatar = places.setdefault((prefix, placements[track], rig.armature), len(avatars))
        if avatar == len(avatars):
            avatars.append(Avatar(_numbered(prefix + rig.armature, avatar_names), rig.armature, selectable))
        users[rig.armature] -= 1  # the last user frees the poses, which are as large as the palettes
        poses = by_armature[rig.armature] if users[rig.armature] else by_armature.pop(rig.armature)
        groups.append(_group(_numbered(prefix + track.source, group_names), avatar, track, mesh, rig, poses, metres))
    return tuple(avatars), tuple(groups)


def _placements(tracks: Collection[Recording]) -> dict[Recording, tuple[int, ...]]:
    """What tells an instancer's characters apart.

    The first number of an id counts the objects of an instanced collection, which belong together; but where an object
    is itself scattered, it counts the copies.
    """
    copies = Counter((track.owner, track.source, track.placement[1:]) for track in tracks)
    return {t: t.placement if copies[t.owner, t.source, t.placement[1:]] > 1 else t.placement[1:] for t in tracks}


def _numbered(name: str, seen: Counter[str]) -> str:
    seen[name] += 1
    return name if seen[name] == 1 else f"{name} #{seen[name]}"


def _group(name: str, avatar: int, track: Recording, mesh: Mesh, rig: Rig, poses: _Poses, metres: float) -> Group:
    held = _held(track.visible)
    recorded = track.matrices[held].astype(np.float64)
    if not (np.isfinite(recorded).all() and poses.is_finite[held].all()):
        raise InputError(f'"{name}" has a NaN or infinite transform or pose')
    matrices, own, armature = recorded.swapaxes(0, 1)
    moving = slice(None if (recorded != recorded[0]).any() else 1)
    to_armature = _mesh_to_armature(own[moving], armature[moving])
    heads = (rig.rest[:, :, 3] @ np.linalg.pinv(to_armature[0]).T)[:, :3]
    return Group(
        name=name,
        object=track.owner,
        avatar=avatar,
        mesh=mesh,
        rig=rig,
        heads=np.vstack([heads, np.zeros(3)]),
        palettes=poses.palettes(rig, held, to_armature),
        matrices=matrices * np.array([metres, metres, metres, 1])[:, None],
        visible=track.visible,
        reshaped=track.reshaped,
    )


def _mesh_to_armature(own: Floats, armature: Floats) -> Floats:
    """(F, 4, 4) from the two world matrices, or (1, 4, 4) where the mesh only rides on its armature."""
    held = _held(np.linalg.det(armature) != 0)  # a character may pop in from a scale of zero
    own, inverse = own[held], np.linalg.pinv(armature[held])
    matrices = inverse @ own
    # The rounding of a moving object's world matrices must not pass for a change of pose.
    rounding = 4 * FLOAT32_EPSILON * (np.abs(inverse) @ np.abs(own)).max(axis=(0, 1))
    return matrices[:1] if (np.abs(matrices - matrices[0]) <= rounding).all() else matrices


def _held(usable: Bools) -> Ints:
    """For each frame, the last usable one up to it; the first usable one before there is any."""
    return np.maximum.accumulate(np.where(usable, np.arange(len(usable)), usable.argmax()))


def _size_notices(groups: Sequence[Group]) -> Iterator[Notice]:
    for group in {group.mesh: group for group in reversed(groups)}.values():  # one for a whole crowd
        low, high = group.mesh.box
        size_m = float((length(group.matrices[0, :3, :3].T) * (high - low)).max())
        if size_m > LARGEST_AVATAR_M:
            message = f"is {LENGTH.show(size_m)} across, and bands and jumps are in metres: check its scale"
            yield Notice("large-avatar", group.object, message)


def _idle_notices(groups: Sequence[Group]) -> Iterator[Notice]:
    if not groups:
        yield Notice("no-skinned-meshes", None, "no visible mesh is deformed by an armature, so nothing is refitted")
    elif not any(group.reshaped.any() or np.ptp(group.palettes, axis=0).max() > 1e-5 for group in groups):
        clips = list(clips_of(objects_by_name()[groups[0].rig.armature]))
        more = ", ..." if len(clips) > _NAMED_CLIPS else ""
        advice = f"; choose clips with --clips: {listed(clips[:_NAMED_CLIPS])}{more}" if clips else ""
        yield Notice("nothing-moves", None, f"no pose changes in the frame range, so nothing gets stale{advice}")
