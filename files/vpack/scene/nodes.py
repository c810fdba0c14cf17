"""The tree of nodes, and where the instances hang in it. An armature's bones are the nodes that follow it."""

from collections.abc import Sequence

import numpy as np

from ....encoding import runs
from ....model.animation.hierarchy import Node, bones_of
from ....model.animation.matrices import alike, chained
from ....model.arrays import Floats
from ....model.asset import Asset, Part
from ....model.unpacked import Skeleton, UnpackedNode
from .. import layout, skeletons
from ..layout import NONE, SECTIONS, Vpack
from ..sections import Sections
from ..storage import require
from . import poses
from .records import AT_NODE


def write(sections: Sections, asset: Asset, parts: Sequence[Part], to_file: Floats) -> Floats:
    """`to_file` takes the scene's space to the file's world. Returns the nodes' (N, 16) poses."""
    nodes = asset.nodes
    records = np.zeros(len(nodes), SECTIONS["nodes"])
    parents, locals_ = np.array([node.parent for node in nodes]), np.array([node.source.shown for node in nodes])
    locals_[parents < 0] = to_file @ locals_[parents < 0]
    records["pose"], records["parent"] = poses.encode(locals_), parents.astype(np.uint32)
    records["name"] = [sections.name(node.source.name) for node in nodes]
    records["properties"] = [sections.properties(node.source.properties) for node in nodes]
    records["skeleton"] = NONE
    is_bone = np.array([node.source.is_bone for node in nodes])
    for armature in np.flatnonzero(~is_bone[:-1] & is_bone[1:]).tolist():
        records["skeleton"][armature] = skeletons.write(sections, _skeleton(nodes, armature))
    sections.array("nodes", records)
    sections.row("scenes", sections.name(asset.name), sections.properties(asset.properties))

    placements = [asset.placements[part.key] for part in parts]
    details = np.zeros(sections.counts["instances"], SECTIONS["instance_details"])
    details["node"] = np.concatenate([each.nodes for each in placements])
    details["armature"] = np.concatenate(
        [[NONE] * len(each.nodes) if each.armatures is None else each.armatures for each in placements]
    )
    details["placement"] = AT_NODE * alike(np.concatenate([each.locals for each in placements]), np.eye(4))
    sections.array("instance_details", details)
    return records["pose"]


def check(content: Vpack) -> None:
    nodes, instances = content["nodes"], content["instances"]
    require(len(content["scenes"]) <= 1, "it has more than one scene")
    require((nodes["parent"] == NONE) | (nodes["parent"] < np.arange(len(nodes))), "a node comes before its parent")
    _check_bones(content)
    placed = len(content.sections["instance_details"])
    require(placed == (len(instances) if len(nodes) else 0), "an instance's node is missing")
    if not placed:
        return
    require(instances["node"] < len(nodes), "an instance's node is missing")
    posed = instances[instances["armature"] != NONE]
    require(posed["armature"] < len(nodes), "an instance's armature is missing")
    skeleton, levels = nodes["skeleton"][posed["armature"]], content["objects"]["levels"][posed["object"]]
    require(skeleton != NONE, "an instance's armature is missing")
    for number in range(levels["count"].max(initial=0)):
        skins = content["levels"]["skin"][levels["first"] + np.minimum(number, levels["count"] - 1)]
        assigned = content["skins"]["skeleton"][skins[skins != NONE]]
        require(assigned == skeleton[skins != NONE], "an instance's armature has another skeleton")


def read(content: Vpack, of_file: Sequence[Skeleton], to_blender: Floats) -> tuple[UnpackedNode, ...]:
    nodes = content["nodes"]
    locals_, parents = poses.decode(nodes["pose"]), nodes["parent"].astype(np.int32)
    locals_[parents < 0] = to_blender @ locals_[parents < 0]
    layout.require_finite("a node", locals_)
    rigs = (None if skeleton == NONE else of_file[skeleton] for skeleton in nodes["skeleton"].tolist())
    return tuple(
        UnpackedNode(content.name(node), parent, local, skeleton, content.properties(node))
        for node, parent, local, skeleton in zip(nodes, parents.tolist(), locals_, rigs, strict=True)
    )


def _check_bones(content: Vpack) -> None:
    """Each joint of an armature's skeleton but the last has its node, under that of the joint's parent."""
    nodes = content["nodes"]
    armatures = np.flatnonzero(nodes["skeleton"] != NONE)
    require(nodes["skeleton"][armatures] < len(content["skeletons"]), "a skeleton is missing")
    joints = content["skeletons"]["joints"][nodes["skeleton"][armatures]]
    counts = joints["count"].astype(np.int64) - 1
    require(armatures + counts < np.append(armatures[1:], len(nodes)), "an armature's bones differ from its skeleton")
    parents = content["joints"]["parent"][runs.spread(joints["first"].astype(np.int64), counts)].astype(np.int32)
    expected = np.repeat(armatures, counts) + 1 + parents
    require(
        nodes["parent"][runs.spread(armatures + 1, counts)] == expected, "an armature's bones differ from its skeleton"
    )


def _skeleton(nodes: Sequence[Node], armature: int) -> Skeleton:
    bones = bones_of(nodes, armature)
    parents = np.array([bone.parent for bone in bones]) - armature - 1
    return Skeleton(
        name=nodes[armature].source.object or "",
        bones=tuple(bone.source.name for bone in bones),
        parents=parents,
        rest=chained(np.array([bone.source.rest for bone in bones]), parents),
        pose=chained(np.array([bone.source.shown for bone in bones]), parents),
        lengths=np.array([bone.source.length for bone in bones]),
    )
