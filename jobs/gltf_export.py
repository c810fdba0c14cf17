"""Exporting a quantized .glb."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.settings import Settings
from ..files import output
from ..files.gltf.outline import Piece
from ..files.gltf.quantizing import quantize
from ..files.gltf.result import GltfResult
from ..files.gltf.skinning import unstretched, without_morphs
from ..model.job import Job, Progress
from ..model.messages import InputError, Notice, listed
from ..model.options.export import GltfOptions
from ..model.stage import Stage
from ..scene.animate.poses import sample_poses
from ..scene.gltf.outline import read_outline
from ..scene.read.morphs import sample_weights
from .session import Session

__all__ = ["GltfResult", "export_gltf_job"]


def export_gltf_job(
    scene: Any, settings: Settings, path: Path, options: GltfOptions, names: Collection[str] | None = None
) -> Job[GltfResult]:
    """The objects with these `names`, or all that are visible. The file appears in the last step, or not at all."""
    usable = settings.updated(format="vertex20", box=None, uv_box=None, merge_identical=False, generated_levels=0)
    stage = yield from Session().read(scene, usable, names)
    if not stage.parts:
        raise InputError("there is nothing to export: no visible object has faces")
    poses = yield from sample_poses(
        scene, list({part.rig.object: part.rig for part in stage.parts if part.rig}.values())
    )
    yield Progress("Exporting materials and clips", 0, 1)
    outline = read_outline(scene, stage, names, options.animations)

    pieces, comparable = [], {}
    for piece in outline.pieces:
        if rig := piece.part.rig:
            sampled = poses[rig.object]
            if piece.morphs:
                weights = sample_weights(scene, rig.object, piece.morphs.names, [pose.frame for pose in sampled[1:]])
                sampled = [without_morphs(piece, *pair) for pair in zip(sampled, weights, strict=False)]
            piece, comparable[rig.object] = unstretched(piece, sampled)
        pieces.append(piece)

    stage = replace(stage, notices=tuple(_notices(stage, pieces, settings)))
    content, result = yield from quantize(replace(outline, pieces=tuple(pieces)), stage, comparable, usable, options)
    output.write(Path(path), content)
    return result


def _notices(stage: Stage, pieces: Sequence[Piece], settings: Settings) -> Iterator[Notice]:
    morphed = {name for piece in pieces if piece.morphs for name in (piece.part.object, piece.part.mesh.name)}
    for notice in stage.notices:
        if notice.code != "missing-image" and not (notice.code == "shape-keys-left-out" and notice.object in morphed):
            yield notice
    for part in stage.parts:
        if part.lower:
            levels = listed(level.mesh.name for level in part.lower)
            yield Notice("levels-left-out", part.object, f"glTF has no levels of detail; left out: {levels}")
        chosen = settings.for_object(part.object)
        unusable = {
            "format": chosen.pack.format != "vertex20",
            "grid": chosen.pack.grid == "slot",
            "box": chosen.pack.box,
            "uv-box": chosen.pack.uv_box,
            "merge-identical": chosen.memory.merge_identical,
            "generated-levels": chosen.memory.generated_levels,
        }
        if keys := [key for key, is_set in unusable.items() if is_set]:
            yield Notice("settings-not-used", None, f"these settings do not apply to a .glb: {', '.join(keys)}")
