"""Measuring each level of detail, and each mesh that has lost triangles, against the scene's own mesh."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..model.arrays import Floats, digest_of
from ..model.asset import Asset, Part
from ..model.departure import Departure
from ..model.job import Job
from ..model.mesh import Mesh
from ..surface.appearance import Look
from ..surface.distance import departures
from ..surface.matching import Pair
from ..surface.motion import Motion, end_to_end
from .checks.gloss import blur_deg, tangent_blur_deg
from .checks.posed import clip_palettes, rounded


def with_departures(asset: Asset) -> Job[Asset]:
    """With the `departure` of each level that has other triangles than the scene's mesh."""
    levels = [(own, part) for part in asset.parts for own in part.levels if own.level or _has_other_triangles(own.mesh)]
    if not levels:
        return asset
    found = dict(zip((own for own, _ in levels), (yield from departures_of(levels, asset)), strict=True))

    def measured(level: Part) -> Part:
        lower = tuple(map(measured, level.lower))
        return replace(level, lower=lower, departure=found.get(level)) if lower or level in found else level

    return replace(asset, parts=tuple(map(measured, asset.parts)))


def departures_of(levels: Sequence[tuple[Part, Part]], asset: Asset) -> Job[list[Departure]]:
    """Of each level, from the scene's mesh of the drawn part that is beside it."""
    keys, wanted = [], dict[Hashable, tuple[Pair, Look]]()
    for level, drawn in levels:
        mesh, reference = level.shaped, drawn.shaped.reference or drawn.shaped
        motion, look = motion_of(drawn, asset), look_of(drawn, reference, asset)
        if mesh.tangents is None:
            look = look._replace(tangent_blur_deg=None)
        keys.append(("departure", mesh.own_digest, reference.digest, motion and motion.digest, look.digest))
        wanted[keys[-1]] = Pair(mesh, reference, motion), look
    found: dict[Hashable, Departure] = yield from asset.cache.get_all(
        wanted, lambda missing: departures([pair for pair, _ in missing], [look for _, look in missing])
    )
    return [found[key] for key in keys]


def look_of(part: Part, mesh: Mesh, asset: Asset) -> Look:
    """Of `mesh`, with the materials of this part."""
    first = mesh.ranked_uv_maps[0] if mesh.uvs else ""
    palettes = (own.palette for own in part.materials)
    ranges = tuple(asset.color_ranges.get(own.image) if own and own.uses(mesh, first) else None for own in palettes)
    colors = tuple(name for name in mesh.colors if any(own.shows_color(mesh, name) for own in part.materials))
    look = Look(blur_deg(mesh, part.materials), mesh.sampled_uv_maps, colors, ranges)
    uses_tangents = np.array([own.needs_tangents for own in part.materials])
    if mesh.tangents is None or not uses_tangents.any():
        return look
    return look._replace(tangent_blur_deg=np.where(uses_tangents[mesh.materials], tangent_blur_deg(look.blur_deg), 180))


def motion_of(part: Part, asset: Asset) -> Motion | None:
    """That of all who have its mesh, end to end, so that one simplified mesh serves a whole crowd."""
    if "motions" not in asset.derived:
        users: dict[Hashable, dict[bytes, Motion]] = {}
        for each in asset.parts:
            if own := _own_motion(each, asset):
                users.setdefault(_sharing(each, own), {})[own.digest] = own
        asset.derived["motions"] = {
            key: asset.cache.get(("motions", *own), partial(end_to_end, list(own.values())))
            for key, own in users.items()
        }
    motion = _own_motion(part, asset)
    return motion and asset.derived["motions"][_sharing(part, motion)]


def _sharing(part: Part, motion: Motion) -> Hashable:
    """Motions with as many bones, and the same shape keys, can be joined."""
    return (part.shaped.reference or part.shaped).digest, motion.palettes.shape[1], motion.keys


def _own_motion(part: Part, asset: Asset) -> Motion | None:
    """Every frame of the clips, or without any the pose on show, and each shape key at full weight."""
    keys = part.shaped.morphs.names if part.shaped.morphs else ()
    bones = asset.bone_motions.get(part.rig.armature) if part.rig and part.binding else None
    if not keys and part.palette is None:
        return None
    by_clip = dict(_key_weights(part, asset, keys))
    shown = np.array([0 if by_clip else part.weights.get(key, 0) for key in keys], np.float32)
    posed = (bones.digest, rounded(part.binding.mesh_to_armature)) if bones and part.binding else part.palette
    key = "motion", digest_of(posed, keys, shown, list(by_clip), *by_clip.values())
    return asset.cache.get(key, partial(_motion, part, asset, keys, shown, by_clip))


def _has_other_triangles(mesh: Mesh) -> bool:
    return bool(mesh.reference) and mesh.compared_with is mesh


def _key_weights(part: Part, asset: Asset, keys: tuple[str, ...]) -> Iterator[tuple[str, Floats]]:
    """(F, K) for each clip that sets any."""
    for clip in asset.clips if keys else ():
        for source, track in clip.tracks.items():
            if source.object == part.deformed_object and track.weights.any() and set(keys) <= source.weights.keys():
                yield clip.name, track.weights[:, [list(source.weights).index(key) for key in keys]]


def _motion(part: Part, asset: Asset, keys: tuple[str, ...], shown: Floats, by_clip: dict[str, Floats]) -> Motion:
    bones = asset.bone_motions.get(part.rig.armature) if part.rig and part.binding else None
    still = np.eye(3, 4)[None] if part.palette is None else part.palette
    frames = [(still[None], shown[None])]
    if bones:
        still = np.broadcast_to(np.eye(3, 4), still.shape)
        palettes, clips = clip_palettes(part, bones), np.array([moment.clip for moment in bones.moments])
        frames = [(palettes[clips == name], by_clip.get(name, shown)) for name in dict.fromkeys(clips.tolist())]
        by_clip = {name: weights for name, weights in by_clip.items() if name not in clips}
    frames += [(np.repeat(still[None], len(own), axis=0), own) for own in (*by_clip.values(), np.eye(len(keys)))]
    weights = np.concatenate([np.broadcast_to(own, (len(palettes), len(keys))) for palettes, own in frames])
    parents = part.rig.parents if part.rig and part.palette is not None else np.empty(0, np.intp)
    return Motion(
        np.concatenate([own for own, _ in frames], dtype=np.float32), parents, keys, weights.astype(np.float32)
    )
