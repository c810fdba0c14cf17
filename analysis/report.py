"""From a stage to its report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from ..encoding.options import ALL_BITS, WhatIf
from ..model.job import Job, Progress
from ..model.messages import Notice, counted
from ..model.skin import Pose
from ..model.stage import Part, Stage
from .advice import Advice
from .budgets import Excess, over_budget
from .checks.cracks import Cracks, find_cracks
from .checks.measures import CRACK, measure
from .figures import Figures, MeasuredPart, ObjectFigures, object_figures, total_figures
from .memory.account import Memory
from .plan import PackedPart, Packer, pack_parts, packing_notices
from .settings import Settings

Poses = Mapping[str, Sequence[Pose]]  # by skinned object


@dataclass(frozen=True)
class FormatFigures:
    """The figures with every object in one format."""

    objects: tuple[ObjectFigures, ...]
    totals: Figures


@dataclass(frozen=True, kw_only=True)
class Report:
    """What packing a scene costs and saves. Field names are the JSON keys."""

    schema: int = 1
    objects: tuple[ObjectFigures, ...]  # worst first
    totals: Figures
    over_budget: tuple[Excess, ...]
    warnings: tuple[Notice, ...]
    advice: tuple[Advice, ...] = ()
    comparison: Mapping[str, FormatFigures] | None = None  # by format
    memory: Memory | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    """A report, and the arrays behind it."""

    stage: Stage
    parts: tuple[MeasuredPart, ...]
    cracks: Cracks
    report: Report


def analyze_stage(
    stage: Stage, poses: Poses, settings: Settings, packer: Packer, bits: WhatIf = ALL_BITS
) -> Job[Analysis]:
    packed_parts = yield from pack_parts(stage.parts, settings, packer, bits)
    own_errors = []
    for done, packed in enumerate(packed_parts):
        yield Progress("Measuring", done, len(packed_parts))
        own_errors.append(measure(packed, stage.camera, comparable_poses(packed.part, poses)))
    yield Progress("Looking for cracks", 0, 1)
    cracks = find_cracks(packed_parts)

    levels = [level for packed in reversed(packed_parts) for level in reversed(packed.levels)]
    first_users = {level.storage: level for level in levels}
    first_sources = {level.part.mesh: level for level in levels}
    parts = tuple(
        MeasuredPart(
            packed,
            {**errors, CRACK: crack},
            first_users[packed.storage],
            tuple(level for level in packed.levels if first_users[level.storage] is level),
            tuple(level.part.mesh for level in packed.levels if first_sources[level.part.mesh] is level),
        )
        for packed, errors, crack in zip(packed_parts, own_errors, cracks.errors, strict=True)
    )
    objects: list[ObjectFigures] = []
    for _, of_object in groupby(parts, key=lambda part: part.packed.part.object):
        yield Progress("Summing up", len(objects), len(parts))
        objects.append(object_figures(list(of_object), stage.camera))
    totals = total_figures(parts, stage.camera)
    excesses = tuple(over_budget(objects, packed_parts, totals, settings))
    failing = {excess.object for excess in excesses}
    objects.sort(key=lambda figures: (figures.name not in failing, -(figures.max_position_error_m or 0)))
    notices = (*stage.notices, *packing_notices(packed_parts), *cracks.notices, *_notices(packed_parts, poses))
    report = Report(objects=tuple(objects), totals=totals, over_budget=excesses, warnings=tuple(dict.fromkeys(notices)))
    return Analysis(stage, parts, cracks, report)


def comparable_poses(part: Part, poses: Poses) -> list[Pose]:
    """Blender's deformed meshes, where they have the vertices of the bind mesh."""
    sampled = poses.get(part.rig.object, ()) if part.rig else ()
    return [pose for pose in sampled if len(pose.positions) == part.mesh.blender_vertex_count]


def _notices(parts: Sequence[PackedPart], poses: Poses) -> Iterator[Notice]:
    if not parts:
        yield Notice("nothing-to-pack", None, "there is nothing to pack: no visible object has faces")
    for packed in parts:
        part = packed.part
        if flat := packed.mesh.damaged[2]:
            yield Notice(
                "zero-area-triangles", part.mesh.name, f"{counted(flat, 'triangle')} without area in the source"
            )
        if part.rig and len(comparable_poses(part, poses)) < len(poses.get(part.rig.object, ())):
            message = (
                "its modifiers change the number of vertices when it is posed; posed error leaves out those frames"
            )
            yield Notice("posed-error-partly-measured", part.rig.object, message)
