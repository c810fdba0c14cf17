"""Having Blender's exporter write all of a glTF file but its vertices.

It is not given the real meshes: it drops some instances and kinds of object, writes broken tangents or none, cannot
take shape keys through modifiers, and rounds normals. The triangles come from the stage, as the report's do.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...analysis.packed import PackedPart
from ...files.gltf.outline import Outline, Piece, Placement
from ...model.arrays import Floats
from ...model.messages import Notice
from ...model.stage import Part
from ..lookup import depsgraph_of, view_layer_of
from ..read.survey import Use, survey
from ..scratch import scratch_scene
from .exporter import run_exporter
from .frozen import frozen_motion
from .stand_ins import StandIns, has_clips
from .swatches import Swatches, left_out_of_materials


def read_outline(scene: Any, parts: Sequence[PackedPart], names: Collection[str] | None, animations: bool) -> Outline:
    depsgraph = depsgraph_of(scene)
    by_key = {use.identity: use for use in survey(depsgraph, names)}
    uses = {packed: by_key[packed.part.key] for packed in parts}
    markers = [
        obj
        for obj in scene.objects
        if obj.type in ("EMPTY", "ARMATURE")
        and (obj.visible_get(view_layer=view_layer_of(scene)) if names is None else obj.name_full in names)
    ]
    notices = frozen_motion(scene, dict.fromkeys(use.source for use in uses.values() if animations))

    with scratch_scene(scene) as scratch:
        stand_ins = StandIns(scratch, depsgraph)
        stand_ins.tag(scratch.scene, scene.name)
        stand_ins.add(list({*markers, *(use.owner for use in uses.values())}))
        swatches = Swatches(stand_ins)
        notices += stand_ins.settle(scene.frame_float)
        worlds = stand_ins.at_rest(scene.frame_float)

        pieces = []
        for packed, use in uses.items():
            piece = _piece(packed, use, stand_ins, worlds, swatches)
            pieces.append(piece)
            notices += [*left_out_of_materials(packed.part.object, use.materials), *_left_out(piece, use, animations)]
        tags = frozenset(stand_ins.of_owner[obj][0].copy.name for obj in markers)
        glb = run_exporter(scratch.scene, animations)
    return Outline(glb, stand_ins.names, tags, tuple(pieces), scene.unit_settings.scale_length, tuple(notices))


def _piece(
    packed: PackedPart, use: Use, stand_ins: StandIns, worlds: Mapping[Any, Floats], swatches: Swatches
) -> Piece:
    """Each instance hangs from the stand-in of the object that has its geometry, or else from its instancer's."""
    part, own = packed.part, stand_ins.of_owner[use.owner]
    alike = [s for s in own if s.original == use.source or (not part.rig and s.original.data == use.source.data)]
    matrices = np.array([stand_in.matrix for stand_in in alike])
    placements = []
    for matrix in np.array(use.matrices):
        carrier = alike[np.abs(matrices - matrix).sum(axis=(1, 2)).argmin()] if alike else own[0]
        stands = stand_ins.astray.get(carrier, carrier.matrix)
        local = np.eye(4) if np.array_equal(stands, matrix) else np.linalg.pinv(stands) @ matrix
        world, armature = worlds[carrier.copy] @ local, carrier.group[use.armature] if alike and part.rig else None
        placements.append(Placement(carrier.copy.name, local, world, armature and armature.name))
    materials, layers = use.materials or [None], (tuple(part.mesh.uvs), tuple(part.mesh.colors))
    tags = tuple(swatches.tag(materials[dress.slot], *layers, dress.tile) for dress in part.dresses)
    return Piece(packed, tags, tuple(placements))


def _left_out(piece: Piece, use: Use, animations: bool) -> Iterator[Notice]:
    part, source = piece.packed.part, use.source
    if part.rig and not part.scattered and _posed(part) and not (animations and has_clips(use.armature)):
        yield Notice("pose-left-out", part.object, "is written in bind pose, and no clip holds the pose on show")
    if not animations:
        return
    if any(not np.allclose(placement.local, np.eye(4), atol=1e-5) for placement in piece.placements):
        yield Notice(
            "motion-left-out", part.object, "what its nodes, particles or physics place is written where it is now"
        )
    animation = source.animation_data
    if not has_clips(source) and (source.constraints or (animation and animation.drivers)):
        message = "has constraints or drivers but no action, so they are applied at the current frame only"
        yield Notice("motion-left-out", source.name_full, message)
    keys = part.mesh.morphs and source.data.shape_keys.animation_data
    if keys and keys.drivers and not (source.parent and source.parent.type == "ARMATURE"):
        message = "has driven shape keys, which play only on the child of an armature"
        yield Notice("motion-left-out", source.name_full, message)
    if part.rig and use.armature.animation_data and (not source.parent or has_clips(source)):
        message = "is skinned but does not simply follow its armature as a child; in glTF only bones move it"
        yield Notice("motion-left-out", source.name_full, message)


def _posed(part: Part) -> bool:
    return part.palette is not None and not np.allclose(part.palette, np.eye(3, 4), atol=1e-4)
