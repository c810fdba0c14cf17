"""The gaps that one packing opens where a contact's vertices touch, in bind pose and in other poses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...encoding.parts import PackedPart
from ...encoding.topology.weld import distinct
from ...model.arrays import FLOAT32_EPSILON, Floats, Ints, Records
from ...model.columns import cross, dot, length, unit
from .poses import Poses
from .search import Contact, Rows

_BLOCK = 16384  # gaps at a time: the temporaries then stay in the cache

# From n records and their source and decoded corners, each (2 sides, 3 axes, corners, n) in metres: how far each vertex
# is from its place in the source, and how wide the gap is after packing.
Gaps = Callable[[Records, Floats, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Touches:
    """n places of one kind where the first of two packed parts touches the second."""

    sides: tuple[PackedPart, PackedPart]
    records: Records
    gaps: Gaps
    directed_pairs: Ints  # (n,) of the contact's, ascending
    vertices: Ints  # (2 sides, corners, n) decoded; the one that touches comes first
    matrices: Floats  # (2 sides, n, 3, 4)
    noise_m: Floats  # (n,) of decoding in float32

    @classmethod
    def of(cls, contact: Contact, rows: Rows, gaps: Gaps, parts: Sequence[PackedPart]) -> "Touches":
        records, directed_pairs = rows.of(contact.directed_pairs)
        sides = parts[contact.parts[0]], parts[contact.parts[1]]
        corners = (3 * records["triangles"][..., None] + records["corners"]).transpose(1, 2, 0)
        vertices = np.array([own.mesh.decoded_corners.take(at) for own, at in zip(sides, corners, strict=True)])
        kept, _ = distinct([np.vstack([*vertices, directed_pairs]).T.astype(np.int32, order="C")])
        records, directed_pairs, vertices = records.take(kept), directed_pairs.take(kept), vertices.take(kept, axis=2)
        matrices = np.array([own.part.matrices[at, :3] for own, at in zip(sides, contact.instances, strict=True)])
        noise_m = 2 * FLOAT32_EPSILON * contact.found.size_m[contact.directed_pairs // 2].take(directed_pairs)
        return cls(sides, records, gaps, directed_pairs, vertices, matrices.take(directed_pairs, axis=1), noise_m)

    def in_bind_pose(self) -> Floats:
        """(n,) widths."""
        meshes = (packed.mesh for packed in self.sides)
        still = np.array(
            [
                [mesh.positions.take(at, axis=0), mesh.decoded.positions.take(at, axis=0)]
                for mesh, at in zip(meshes, self.vertices, strict=True)
            ]
        )
        return np.concatenate([self._widths(some, still[:, :, :, some, None])[:, 0] for some in self._blocks(1)])

    def offsets_m(self) -> Floats:
        """(n, 3) in the world and the bind pose: from each decoded vertex to the first corner of what it touches."""
        points = [own.mesh.decoded.positions[at[0]] for own, at in zip(self.sides, self.vertices, strict=True)]
        first, second = np.einsum("snij,snj->sni", self.matrices[..., :3], points) + self.matrices[..., 3]
        return second - first

    def in_poses(self, poses: Sequence[Poses], stride: int) -> tuple[Floats, Floats]:
        """(n,) the widest of each, and (F,) the widest in each pose out of `stride`. `poses` are by side."""
        widest, by_pose = np.empty(len(self.directed_pairs)), np.zeros(-(-len(poses[0]) // stride))
        for some in self._blocks(len(by_pose)):
            posed = np.array([own.of(at, stride) for own, at in zip(poses, self.vertices[..., some], strict=True)])
            widths = self._widths(some, posed)
            widest[some], by_pose = widths.max(axis=1), np.maximum(by_pose, widths.max(axis=0))
        return widest, by_pose

    def _blocks(self, poses: int) -> Iterator[slice]:
        step = -(-_BLOCK // poses)
        return (slice(start, start + step) for start in range(0, len(self.directed_pairs), step))

    def _widths(self, some: slice, positions: Floats) -> Floats:
        """(n, F) from positions by side, source or decoded, corner, place, pose and axis."""
        corners, count, poses = positions.shape[2:5]
        if self.directed_pairs[0] == self.directed_pairs[-1]:  # all stand alike, and one product places them
            matrices, columns = self.matrices[:, :1], positions.reshape(2, 2, -1, 3).swapaxes(2, 3)
            placed = matrices[..., :3] @ columns + matrices[..., 3:]
        else:
            matrices = self.matrices[:, None, None, some]
            placed = np.moveaxis(positions @ matrices[..., :3].swapaxes(-1, -2) + matrices[..., None, :, 3], -1, 2)
        source, decoded = placed.reshape(2, 2, 3, corners, count * poses).swapaxes(0, 1)
        before, after = np.reshape(self.gaps(self.records[some].repeat(poses), source, decoded), (2, count, poses))
        # Where the source has half of the gap already, as under weights that differ, packing is not its cause.
        return np.where(after > 2 * before + self.noise_m[some, None], after, 0)


def at_seams(_seams: Records, source: Floats, decoded: Floats) -> tuple[Floats, Floats]:
    return length(source[0, :, 0] - source[1, :, 0]), length(decoded[0, :, 0] - decoded[1, :, 0])


def at_vertex_faces(contacts: Records, source: Floats, decoded: Floats) -> tuple[Floats, Floats]:
    """Sliding over a face opens no gap, and nor does sinking into it."""
    _, up = _face_axes(source)
    return length(_offsets(contacts, source)), np.maximum(dot(_offsets(contacts, decoded), up), 0)


def at_junctions(junctions: Records, source: Floats, decoded: Floats) -> tuple[Floats, Floats]:
    """Seen along the edge, the face is a ray along +x, and the other surface a ray from (x, y). They may cross."""
    axes, own = _face_axes(source), source[0]
    x, y = (dot(_offsets(junctions, decoded), axis) for axis in axes)
    heading = np.arctan2(np.abs(dot(own[:, 2] - own[:, 0], axes[1])), dot(own[:, 2] - own[:, 0], axes[0]))
    along, beside = x * np.cos(heading) + y * np.sin(heading), x * np.sin(heading) - y * np.cos(heading)
    between = np.minimum(np.hypot(np.minimum(x, 0), y), np.hypot(np.maximum(along, 0), beside))
    return length(_offsets(junctions, source)), np.where((y < 0) & (beside > 0), 0, between)


def _offsets(contacts: Records, corners: Floats) -> Floats:
    """(3, n) from each vertex's place on the face to the vertex."""
    own, face = corners
    _, second, third = contacts["weights"].T
    return own[:, 0] - face[:, 0] - second * (face[:, 1] - face[:, 0]) - third * (face[:, 2] - face[:, 0])


def _face_axes(corners: Floats) -> tuple[Floats, Floats]:
    """(3, n) each: across the face from its first edge, and out of it on the side where the other triangle is."""
    own, face = corners
    edge = unit(face[:, 1] - face[:, 0])
    up = unit(cross(edge, face[:, 2] - face[:, 0]))
    return cross(up, edge), np.where(dot(up, own[:, 1] + own[:, 2] - 2 * own[:, 0]) < 0, -up, up)
