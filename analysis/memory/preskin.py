"""What the 20-byte pre-skin vertex does to posed normals and tangents. It keeps positions and UVs as they are."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...encoding.codecs.octahedral import on_octahedron
from ...encoding.parts import PackedPart
from ...model.arrays import Floats, angle_deg, length, normalized

NORMAL_STEPS, TANGENT_STEPS = 32767, 16383  # as in decode_posed20.glsl


def rounded(directions: Floats, steps: int) -> Floats:
    """(N, 3) as the shader packs and unpacks them: to the nearest code on an octahedron, without a search."""
    points = directions / np.abs(directions).sum(axis=1, keepdims=True)
    flat, below = points[:, :2], points[:, 2:] < 0
    unfolded = np.where(below, (1 - np.abs(flat[:, ::-1])) * np.where(flat < 0, -1, 1), flat)
    return normalized(np.column_stack(on_octahedron(np.floor(unfolded * steps + 0.5), steps)))


def preskin_errors_deg(parts: Sequence[PackedPart]) -> Iterator[tuple[float, str]]:
    """For each skinned part, the most that a normal or a tangent turns in its current pose, and its object."""
    for packed in parts:
        mesh, palette = packed.mesh.decoded, packed.part.palette
        if not mesh.skin or palette is None:
            continue
        x, y, z = rows = np.einsum("vi,vijk->jvk", mesh.skin.weights, palette[mesh.skin.joints, :, :3])
        cofactors = np.cross([y, z, x], [z, x, y])
        turns = [_turn_deg(np.einsum("jvk,vk->vj", cofactors, mesh.normals), NORMAL_STEPS)]
        if mesh.tangents is not None:
            turns.append(_turn_deg(np.einsum("jvk,vk->vj", rows, mesh.tangents[:, :3]), TANGENT_STEPS))
        yield max(turns), packed.part.object


def _turn_deg(vectors: Floats, steps: int) -> float:
    directions = normalized(vectors[length(vectors) > 0])  # a bone that is scaled to nothing leaves none
    return float(angle_deg(rounded(directions, steps), directions).max(initial=0))
