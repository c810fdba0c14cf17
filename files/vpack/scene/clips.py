"""Clips: for each frame, the parts of the nodes' poses and the weights of morph targets that differ from the file's."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ....model.animation.clips import Clip, Track
from ....model.animation.hierarchy import Node, Source
from ....model.animation.matrices import alike
from ....model.arrays import FLOAT32_EPSILON, Floats, Ints, dot
from ....model.asset import Asset
from ....model.unpacked import UnpackedClip
from .. import layout
from ..layout import NONE, Vpack
from ..sections import Sections
from ..storage import require, rising
from . import poses
from .records import PATHS, POSE, WIDTHS

WEIGHT = PATHS.index("weight")
_NOISE = 16 * FLOAT32_EPSILON  # of a rotation or a scale that has been taken out of a matrix


class _Found(NamedTuple):
    """A track that is yet to be written."""

    node: int
    path: int
    name: str
    stepped: bool
    values: Floats  # (F or 1, width)


def write(
    sections: Sections,
    asset: Asset,
    node_poses: Floats,
    targets: Mapping[int, set[str]],
    to_file: Floats,
) -> None:
    """`targets` has, by node, the names of the morph targets of what hangs there."""
    numbers: dict[Source, list[int]] = {}
    for number, node in enumerate(asset.nodes if asset.clips else ()):
        numbers.setdefault(node.source, []).append(number)
    for clip in asset.clips:
        nodes = {number: asset.nodes[number] for source in clip.tracks for number in numbers.get(source, ())}
        found = list(_moves(clip, nodes, node_poses, to_file))
        for number in nodes.keys() & targets.keys():
            found += _weights(number, nodes[number].source, clip, targets[number])
        tracks = [
            (node, path, sections.name(name), stepped, sections.array("values", values.ravel()))
            for node, path, name, stepped, values in sorted(found, key=lambda track: track[:2])
        ]
        about = sections.name(clip.name), sections.properties(clip.properties), clip.start, clip.frames_per_second
        times = sections.array("times", clip.seconds)
        sections.row("clips", *about, times, sections.rows("tracks", tracks))


def check(content: Vpack) -> None:
    clips, tracks = content["clips"], content["tracks"]
    require(clips["frames_per_second"] > 0, "a clip's frame rate is not above zero")
    keys = clips["times"]["count"].astype(np.int64)
    ordered = (keys > 0).all() and rising(content["times"], keys) and (content["times"] >= 0).all()
    require(ordered, "a clip's times are out of order")
    require((tracks["node"] < len(content["nodes"])) & (tracks["path"] < len(PATHS)), "a track moves nothing")
    # Only a node's weights may have several tracks.
    ranks = np.where(tracks["path"] == WEIGHT, WEIGHT + np.arange(len(tracks)), tracks["path"])
    places = tracks["node"].astype(np.uint64) << np.uint64(32) | ranks.astype(np.uint64)
    require(rising(places, clips["tracks"]["count"]), "a clip's tracks are out of order")
    widths, counts = np.take(WIDTHS, tracks["path"]), tracks["values"]["count"]
    whole = counts == widths * np.repeat(keys, clips["tracks"]["count"])
    require(whole | (counts == widths), "a track does not fit its clip")


def read(content: Vpack, clip: Any, to_blender: Floats) -> UnpackedClip:
    tracks, times = content.of(clip, "tracks"), content.of(clip, "times")
    weights, stepped = {}, set()
    moved: dict[int, dict[str, Floats]] = {}
    for track in tracks:
        node, path = int(track["node"]), PATHS[track["path"]]
        if path == "weight":
            weights[node, content.name(track)] = keys_of(content, track)[:, 0]
        else:
            moved.setdefault(node, {})[path] = keys_of(content, track)
        if track["stepped"]:
            stepped.add((node, path))
    lengths = [max(map(len, paths.values())) for paths in moved.values()]
    keys = np.repeat(content["nodes"][list(moved)], lengths)
    own = {node: slice(end - count, end) for node, count, end in zip(moved, lengths, accumulate(lengths), strict=True)}
    for node, paths in moved.items():
        for path, values in paths.items():
            keys["pose"][own[node], POSE[path]] = values
    matrices = poses.decode(keys["pose"])
    matrices[keys["parent"] == NONE] = to_blender @ matrices[keys["parent"] == NONE]
    layout.require_finite(f'the clip "{content.name(clip)}"', matrices)
    locals_ = {node: matrices[frames] for node, frames in own.items()}
    rate = float(clip["frames_per_second"])
    seconds = float(clip["first_frame"]) / rate + times.astype(np.float64)
    return UnpackedClip(content.name(clip), seconds, rate, locals_, weights, stepped, content.properties(clip))


def keys_of(content: Vpack, track: Any) -> Floats:
    """(times or 1, width)."""
    return content.of(track, "values").reshape(-1, WIDTHS[track["path"]])


def played(content: Vpack, tracks: Any, nodes: range, keys: Ints, shares: Floats) -> Floats:
    """(nodes, N, 4, 4) local matrices under these `tracks`, at N moments: each a share of the way to the next key."""
    pose = np.repeat(content["nodes"]["pose"][nodes.start : nodes.stop, None], len(keys), axis=1)
    for track in tracks[tracks["path"] != WEIGHT]:
        values = keys_of(content, track)
        here, ahead = (values.take(keys + step, axis=0, mode="clip") for step in (0, not track["stepped"]))
        pose[track["node"] - nodes.start, :, POSE[PATHS[track["path"]]]] = here + shares[:, None] * (ahead - here)
    return poses.decode(pose)


def _moves(clip: Clip, nodes: Mapping[int, Node], node_poses: Floats, to_file: Floats) -> Iterator[_Found]:
    """Of the paths that differ from the nodes' own poses. One that stays the same throughout has a single key."""
    moving = [number for number, node in nodes.items() if _is_moved(node.source, clip.tracks[node.source])]
    if not moving:
        return
    tracks, own = [clip.tracks[nodes[number].source] for number in moving], node_poses[moving, None]
    matrices, is_root = np.array([track.locals for track in tracks]), [nodes[number].parent < 0 for number in moving]
    matrices[is_root] = to_file @ matrices[is_root]
    keys, turn = poses.encode_motions(matrices), POSE["rotation"]
    keys[..., turn] *= np.where(dot(keys[:, :1, turn], own[..., turn]) < 0, -1, 1)[..., None]
    far, large = (np.abs(keys[..., POSE[path]]).max(axis=(1, 2)) for path in ("translation", "scale"))
    noises = 2 * FLOAT32_EPSILON * far, np.full(len(keys), _NOISE), _NOISE * large, _NOISE * large
    for code, (part, noise) in enumerate(zip(POSE.values(), noises, strict=True)):
        changes, differs = (np.abs(keys - other)[..., part].max(axis=(1, 2)) > noise for other in (keys[:, :1], own))
        for row in np.flatnonzero(differs).tolist():
            values = keys[row, :, part]
            yield _Found(moving[row], code, "", clip.is_stepped(values), values if changes[row] else values[:1])


def _is_moved(source: Source, track: Track) -> bool:
    """Otherwise it is only the ancestor of something that moves, and keeps the pose that it has in the file."""
    return bool(track.keyed - {"weights"}) or not alike(track.locals, source.local).all()


def _weights(node: int, source: Source, clip: Clip, targets: set[str]) -> Iterator[_Found]:
    track = clip.tracks[source]
    for (name, own), values in zip(source.weights.items(), track.weights.T, strict=True):
        if name in targets and (values != own).any():
            keys = values[:, None]
            yield _Found(node, WEIGHT, name, clip.is_stepped(keys), keys if np.ptp(keys) else keys[:1])
