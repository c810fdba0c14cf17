"""Adding the scene's sections to a file that has its objects and meshes."""

from collections.abc import Sequence

import numpy as np

from ....encoding.parts import PackedPart
from ....model.animation.bones import bone_boxes
from ....model.arrays import Floats
from ....model.asset import Asset
from ....model.materials import MaterialDetails
from ..layout import Vpack
from ..sections import Sections
from ..storage import require, rising
from . import clips, morphs, nodes, optics


def write_meshes(sections: Sections, meshes: Sequence[tuple[PackedPart, PackedPart]], asset: Asset | None) -> None:
    """`meshes` has, for each of the file's, a level that has it and that level's part."""
    for level, drawn in meshes:
        own = asset.placements[drawn.part.key].properties if asset and level is drawn else {}
        skinned = level.part.mesh.skin
        bones = sections.array("bones", bone_boxes(level.mesh.decoded)) if skinned else sections.nothing("bones")
        sections.row("mesh_details", sections.properties(own), morphs.write(sections, level), bones)


def write_scene(
    sections: Sections,
    parts: Sequence[PackedPart],
    materials: Sequence[str],
    asset: Asset,
    from_metres: Floats,
) -> None:
    """`materials` are the names of the file's."""
    for name in materials:
        details = asset.materials.get(name, MaterialDetails())
        images = sections.rows("images", [tuple(map(sections.name, image)) for image in details.images])
        sections.row("material_details", sections.properties(details.properties), images)

    to_file = from_metres @ np.diag([*[asset.metres_per_unit] * 3, 1])
    poses = nodes.write(sections, asset, [packed.part for packed in parts], to_file)
    optics.write(sections, asset.nodes)
    targets: dict[int, set[str]] = {}
    for packed in parts:
        if names := {name for level in packed.levels for name in level.morph_names}:
            for node in asset.placements[packed.part.key].nodes.tolist():
                targets.setdefault(node, set()).update(names)
    clips.write(sections, asset, poses, targets, to_file)


def check(content: Vpack) -> None:
    """All else has been checked."""
    counts = content["meshes"]["bones"]["count"]
    joints = content["bones"]["joint"]
    in_range = joints < np.repeat(content["meshes"]["joint_count"], counts)
    require(in_range.all() and rising(joints, counts), "a bone's joint is out of range or order")
    nodes.check(content)
    optics.check(content)
    clips.check(content)
    morphs.check(content)
