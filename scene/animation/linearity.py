"""Where linear skinning, which engines use and the simulation measures, is not what Blender shows."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...model.animation.crowd import Group
from ...model.animation.skin import Pose, Rig
from ...model.arrays import Floats, length
from ...model.asset import Part
from ...model.job import Job
from ...model.mesh import Mesh
from ...model.messages import Notice
from ...model.units import LENGTH
from ..lookup import objects_by_name
from ..rigs import nonlinear_causes
from .poses import departure, sample_poses, sampled_frames

_TOLERANCE = 1e-4  # of the mesh's size: well above float32 rounding


def linearity_notices(scene: Any, groups: Sequence[Group]) -> Job[list[Notice]]:
    """Of groups that are deformed alike, as in a crowd, only the first is compared."""
    objects = objects_by_name()
    alike: dict[tuple[Any, tuple[str, ...]], list[Group]] = {}
    for group in groups:
        alike.setdefault((group.mesh.digest, tuple(nonlinear_causes(objects[group.rig.object]))), []).append(group)
    rigs = list(dict.fromkeys(first.rig for first, *_ in alike.values()))
    poses = yield from sample_poses(scene, rigs, sampled_frames(scene))

    notices = list(_unposed_notices(group.rig for group in groups))
    for (_, causes), (first, *others) in alike.items():
        gap = _gap(first.mesh, first.matrices[0], poses[first.rig.object])
        if gap or first.reshaped.any():
            because = f" ({', '.join(causes)})" if causes else ""
            shared = f' (compared on "{first.name}")' if others else ""
            message = f"{gap or 'changes shape'}{because}, so its stale error is not guaranteed{shared}"
            notices += [Notice("not-linear-skinning", group.object, message) for group in (first, *others)]
    return list(dict.fromkeys(notices))


def posed_error_notices(parts: Sequence[Part], poses: Mapping[str, Sequence[Pose]]) -> Iterator[Notice]:
    """Posed error is measured against what Blender shows, so it holds whatever an engine's skinning cannot do."""
    objects = objects_by_name()
    yield from _unposed_notices(part.rig for part in parts if part.rig)
    for part in parts:
        causes = part.rig and ", ".join(nonlinear_causes(objects[part.rig.object]))
        if part.rig and causes and (gap := _gap(part.morphed or part.mesh, part.matrices[0], poses[part.rig.object])):
            yield Notice("not-linear-skinning", part.object, f"{gap} ({causes}), which no packing can follow")


def _unposed_notices(rigs: Iterable[Rig]) -> Iterator[Notice]:
    objects = objects_by_name()
    for name in dict.fromkeys(rig.armature for rig in rigs):
        data = objects[name].data
        if data.is_editmode or data.pose_position == "REST":
            state = "Edit Mode" if data.is_editmode else "Rest Position"
            yield Notice("armature-not-posed", name, f"is in {state}, so the scene shows none of its poses")


def _gap(mesh: Mesh, matrix: Floats, poses: Sequence[Pose]) -> str | None:
    linear = matrix[:3, :3]
    if (gap_m := max((departure(mesh, pose, linear) for pose in poses), default=0.0)) == math.inf:
        return "has another number of vertices than in bind pose"
    low, high = mesh.box
    if gap_m <= _TOLERANCE * length(np.maximum(high - low, np.abs(high) / 10) @ linear.T):
        return None
    return f"Blender shows it up to {LENGTH.show(gap_m)} from linear skinning"
