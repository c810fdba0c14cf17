"""Skeletons, and the skins that bind meshes to them."""

from typing import Any

import numpy as np

from ...model.arrays import Floats
from ...model.asset import Part
from ...model.unpacked import Skeleton
from . import layout
from .layout import Vpack
from .sections import Sections


def write(sections: Sections, skeleton: Skeleton) -> int:
    """With one joint more than it has bones: the one that holds unweighted vertices still."""

    def add() -> int:
        joints = np.zeros(len(skeleton.bones) + 1, layout.JOINT)
        joints["rest"], joints["pose"] = _with_identity(skeleton.rest)[:, :3], _with_identity(skeleton.pose)[:, :3]
        joints["name"][:-1], joints["length"][:-1] = [*map(sections.name, skeleton.bones)], skeleton.lengths
        joints["parent"] = np.r_[skeleton.parents, -1].astype(np.uint32)
        return sections.row("skeletons", sections.name(skeleton.name), sections.array("joints", joints))

    return sections.once(add, "skeleton", skeleton.name)


def write_skin(sections: Sections, part: Part, at_rest: Floats | None) -> int:
    """`at_rest` takes the mesh to its armature even where that has no size at the current frame."""
    rig, binding = part.rig, part.binding
    assert rig
    assert binding
    skeleton = write(sections, Skeleton(rig.armature, rig.bones, rig.parents, rig.rest, binding.pose, binding.lengths))
    to_armature = binding.mesh_to_armature
    if at_rest is not None and np.linalg.matrix_rank(to_armature[:3, :3]) < 3:
        to_armature = at_rest
    inverse_binds = (np.linalg.pinv(_with_identity(rig.rest)) @ to_armature)[:, :3].astype("<f4")
    span = sections.array("inverse_binds", inverse_binds.ravel().view(layout.INVERSE_BIND))
    return sections.row("skins", np.linalg.pinv(to_armature)[:3], skeleton, span, 0)


def read(content: Vpack, record: Any) -> Skeleton:
    joints = content.of(record, "joints")
    return Skeleton(
        name=content.name(record),
        bones=tuple(map(content.name, joints)),
        parents=joints["parent"].astype(np.int32),
        rest=layout.square(joints["rest"]),
        pose=layout.square(joints["pose"]),
        lengths=joints["length"],
    )


def _with_identity(matrices: Floats) -> Floats:
    return np.concatenate([matrices, np.eye(4)[None]])
