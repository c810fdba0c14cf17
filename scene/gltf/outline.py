"""Having Blender's exporter write all of a glTF file but its vertices.

It is not given the real meshes: it drops some instances and kinds of object, writes broken tangents or none, cannot
take shape keys through modifiers, and rounds normals. The triangles come from the stage, as the report's do.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...files.gltf.outline import Morphs, Outline, Piece, Placement
from ...model.arrays import Floats
from ...model.mesh import Mesh
from ...model.messages import Notice
from ...model.stage import Part, Stage
from ..lookup import depsgraph_of, view_layer_of
from ..read.morphs import read_morphs, shape_keys
from ..read.survey import Use, survey
from ..scratch import scratch_scene
from .exporter import run_exporter
from .frozen import frozen_motion
from .stand_ins import StandIns, has_clips
from .swatches import Swatches, left_out_of_materials

_Morphed = tuple[Mesh, Morphs] | None


def read_outline(scene: Any, stage: Stage, names: Collection[str] | None, animations: bool) -> Outline:
    depsgraph = depsgraph_of(scene)
    by_key = {use.identity: use for use in survey(depsgraph, names)}
    uses = {part: by_key[part.key] for part in stage.parts}
    markers = [
        obj
        for obj in scene.objects
        if obj.type in ("EMPTY", "ARMATURE")
        and (obj.visible_get(view_layer=view_layer_of(scene)) if names is None else obj.name_full in names)
    ]
    morphed: dict[Mesh, _Morphed] = {}
    for part, use in uses.items():
        if part.mesh not in morphed:
            morphed[part.mesh] = _morphed(scene, part, use)
    notices = frozen_motion(scene, dict.fromkeys(use.source for use in uses.values() if animations))

    with scratch_scene(scene) as scratch:
        stand_ins = StandIns(scratch, depsgraph)
        stand_ins.tag(scratch.scene, scene.name)
        stand_ins.add(list({*markers, *(use.owner for use in uses.values())}))
        swatches = Swatches(stand_ins)
        notices += stand_ins.settle(scene.frame_float)
        worlds = stand_ins.at_rest(scene.frame_float)

        pieces = []
        for part, use in uses.items():
            piece = _piece(part, use, stand_ins, worlds, morphed[part.mesh], swatches)
            pieces.append(piece)
            notices += [*left_out_of_materials(part.object, use.materials), *_left_out(piece, part, use, animations)]
        tags = frozenset(stand_ins.of_owner[obj][0].copy.name for obj in markers)
        glb = run_exporter(scratch.scene, animations)
    return Outline(glb, stand_ins.names, tags, tuple(pieces), stage.metres_per_unit, tuple(notices))


def _morphed(scene: Any, part: Part, use: Use) -> _Morphed:
    found = read_morphs(scene, use.source, use.armature, part.mesh.attributes) if shape_keys(use.source) else None
    # Geometry that an object's nodes instance is not the mesh that has its keys.
    return found if found and len(found[0].triangles) == len(part.mesh.triangles) else None


def _piece(
    part: Part,
    use: Use,
    stand_ins: StandIns,
    worlds: Mapping[Any, Floats],
    morphed: _Morphed,
    swatches: Swatches,
) -> Piece:
    """Each instance hangs from the stand-in of the object that has its geometry, or else from its instancer's."""
    own = stand_ins.of_owner[use.owner]
    alike = [s for s in own if s.original == use.source or (not part.rig and s.original.data == use.source.data)]
    matrices = np.array([stand_in.matrix for stand_in in alike])
    placements, to_armature = [], np.eye(3)
    for matrix in np.array(use.matrices):
        carrier = alike[np.abs(matrices - matrix).sum(axis=(1, 2)).argmin()] if alike else own[0]
        stands = stand_ins.astray.get(carrier, carrier.matrix)
        local = np.eye(4) if np.array_equal(stands, matrix) else np.linalg.pinv(stands) @ matrix
        world, armature = worlds[carrier.copy] @ local, carrier.group[use.armature] if alike and part.rig else None
        placements.append(Placement(carrier.copy.name, local, world, armature and armature.name))
        if armature:
            to_armature = (np.linalg.pinv(worlds[armature]) @ world)[:3, :3]

    mesh, morphs = morphed if alike and morphed else (part.mesh, None)
    if part.rig and not alike:
        mesh, part = replace(mesh, skin=None), replace(part, rig=None, palette=None)
    worn, triangle_swatches = swatches.of(mesh, use.materials or [None])
    return Piece(replace(part, mesh=mesh, lower=()), worn, triangle_swatches, tuple(placements), morphs, to_armature)


def _left_out(piece: Piece, part: Part, use: Use, animations: bool) -> Iterator[Notice]:
    source = use.source
    if part.rig and not piece.part.rig:
        yield Notice("skin-left-out", part.object, f'its instances of "{source.name_full}" are written in bind pose')
    if piece.part.rig and _posed(part) and not (animations and has_clips(use.armature)):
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
    keys = piece.morphs and source.data.shape_keys.animation_data
    if keys and keys.drivers and not (source.parent and source.parent.type == "ARMATURE"):
        message = "has driven shape keys, which play only on the child of an armature"
        yield Notice("motion-left-out", source.name_full, message)
    if part.rig and use.armature.animation_data and (not source.parent or has_clips(source)):
        message = "is skinned but does not simply follow its armature as a child; in glTF only bones move it"
        yield Notice("motion-left-out", source.name_full, message)


def _posed(part: Part) -> bool:
    return part.palette is not None and not np.allclose(part.palette, np.eye(3, 4), atol=1e-4)
