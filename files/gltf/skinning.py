"""Preparing skinned pieces, and Blender's poses of them, for glTF's way of skinning."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...model.arrays import Floats, normalized
from ...model.skin import Pose
from .outline import Piece


def without_morphs(piece: Piece, pose: Pose, weights: Floats) -> Pose:
    """Less what the piece's morph targets add to it at these `weights`, so that it compares with skinning alone."""
    mesh = piece.part.mesh
    assert mesh.skin
    assert piece.morphs
    if len(pose.positions) != mesh.blender_vertex_count:
        return pose
    turning = pose.palette * (1, 1, 1, 0)
    positions = pose.positions.copy()
    positions[mesh.blender_vertices] -= mesh.skin.deform(np.tensordot(weights, piece.morphs.positions, 1), turning)
    return replace(pose, positions=positions)


def unstretched(piece: Piece, poses: Sequence[Pose]) -> tuple[Piece, list[Pose]]:
    """With any uneven or mirroring scale between mesh and armature applied to the vertices.

    In an inverse bind matrix, it would bend the normals or turn the faces inside out.
    """
    part, mesh, linear = piece.part, piece.part.mesh, piece.to_armature
    least, *_, most = sorted(np.linalg.svd(linear, compute_uv=False))
    sign = np.sign(np.linalg.det(linear))
    if sign == 0 or (sign > 0 and most < least * (1 + 1e-5)):
        return piece, list(poses)
    assert mesh.tangents is not None
    assert mesh.corner_vertices is not None
    forward = np.eye(4)
    forward[:3, :3] = linear
    back = np.linalg.inv(forward)

    def moved(vectors: Floats) -> Floats:
        return (vectors @ linear.T).astype(np.float32)

    def turned(normals: Floats) -> Floats:
        return normalized(normals @ back[:3, :3]).astype(np.float32)

    winding = slice(None, None, int(sign))
    baked = replace(
        mesh,
        positions=moved(mesh.positions),
        normals=turned(mesh.normals),
        tangents=np.column_stack([normalized(moved(mesh.tangents[:, :3])), mesh.tangents[:, 3] * int(sign)]),
        triangles=mesh.triangles[:, winding],
        corner_vertices=mesh.corner_vertices[:, winding],
    )
    morphs = piece.morphs and replace(
        piece.morphs,
        positions=moved(piece.morphs.positions),
        normals=turned(mesh.normals + piece.morphs.normals) - baked.normals,
    )
    placements = tuple(replace(placement, world=placement.world @ back) for placement in piece.placements)
    part = replace(part, mesh=baked, matrices=part.matrices @ back)
    posed = [Pose(pose.frame, linear @ pose.palette @ back, moved(pose.positions)) for pose in poses]
    return replace(piece, part=part, morphs=morphs, placements=placements, to_armature=np.eye(3)), posed
