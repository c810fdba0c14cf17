"""One packed vertex: its bytes, and what they decode to beside what they were made from."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.checks.check import Check
from ..analysis.checks.findings import Errors
from ..analysis.verify import Analysis
from ..encoding.parts import PackedMesh
from ..gpu_draw import offscreen
from ..gpu_draw.picture import Picture, View
from ..gpu_draw.renderer import Renderer
from ..model.arrays import Floats, Ints, angle_deg, bounds, length, transformed
from ..model.asset import Part
from ..model.units import DEGREES, LENGTH, figure


@dataclass(frozen=True, eq=False)
class Picked:
    object: str
    key: Hashable  # of its part
    mesh: PackedMesh
    instance: int
    vertex: int  # of the decoded mesh
    stretch: Floats  # (3, 3) mesh space to world metres

    @property
    def blender_vertex(self) -> int:
        return int(self.mesh.source.blender_vertices[self.mesh.encoded.source_vertices[self.vertex]])

    @property
    def where(self) -> str:
        piece = int(self.mesh.pieces[self.vertex])
        local = self.vertex - int(self.mesh.packed.piece_vertices[:piece].sum())
        return f"{'Cluster' if self.mesh.packed.clusters else 'Submesh'} {piece}, vertex {local}"

    @property
    def attributes(self) -> list[tuple[str, Floats, Floats, str]]:
        """Name, source, decoded and the error between them."""
        mesh, at, origin = self.mesh, self.vertex, self.mesh.encoded.source_vertices[self.vertex]
        source, decoded = mesh.source, mesh.decoded
        moved = LENGTH.show(float(length(self.stretch @ mesh.displacement[at])))
        rows = [("Position", source.positions[origin], decoded.positions[at], moved)]
        for name, before, after in (
            ("Normal", source.normals, decoded.normals),
            ("Tangent", source.tangents, decoded.tangents),
        ):
            if before is not None and after is not None:
                rows.append(
                    (name, before[origin], after[at], DEGREES.show(float(angle_deg(before[origin, :3], after[at, :3]))))
                )
        if source.uvs and decoded.uvs:
            uv = decoded.uvs.get(mesh.uv_channel, decoded.uv)[at]
            rows.append(("UV", source.uv[origin], uv, figure(float(length(uv - source.uv[origin])))))
        return rows

    @property
    def neighbourhood_m(self) -> float:
        """A distance from which the triangles around it fill a good part of the view."""
        decoded = self.mesh.decoded
        around = decoded.triangles[(decoded.triangles == self.vertex).any(axis=1)].ravel()
        reach = length((decoded.positions[around] - decoded.positions[self.vertex]) @ self.stretch.T).max()
        low, high = bounds(decoded.positions)
        return float(min(12 * reach, length(self.stretch @ (high - low))))

    def locate(self, part: Part) -> Floats:
        """(2, 3) its position in world metres and the direction of its normal, as `part` stands and is posed."""
        return _placed(self.mesh, part, self.instance, np.array([self.vertex]))[:, 0]


def picked_at(renderer: Renderer, picture: Picture, view: View, pixel: tuple[float, float]) -> Picked | None:
    """The corner nearest on screen, of the triangle that is drawn at `pixel`."""
    hit = None if picture.pair else offscreen.pick(renderer, picture, view, pixel)
    if hit is None:
        return None
    part, corners = hit.item.part, hit.item.mesh.decoded.triangles[hit.triangle]
    positions = _placed(hit.item.mesh, part, hit.instance, corners)[0]
    clip = np.pad(positions, ((0, 0), (0, 1)), constant_values=1) @ (view.projection @ view.matrix).T
    on_screen = (clip[:, :2] / np.maximum(clip[:, 3:], 1e-9) + 1) / 2 * view.size
    return picked_vertex(part, hit.item.mesh, hit.instance, int(corners[length(on_screen - pixel).argmin()]))


def worst_vertex(analysis: Analysis, check: Check, name: str | None) -> tuple[Picked, Errors] | None:
    """Among the drawn levels of the object with this `name`, or of all."""
    parts = (part for part in analysis.parts if check in part.errors and name in (None, part.packed.part.object))
    worst = max(parts, key=lambda part: part.errors[check].figure, default=None)
    if not worst or not (errors := worst.errors[check]).values.any():
        return None
    vertex = errors.values.argmax() if errors.vertex is None else errors.vertex
    return picked_vertex(worst.packed.part, worst.packed.mesh, errors.instance, int(vertex)), errors


def picked_vertex(part: Part, mesh: PackedMesh, instance: int, vertex: int) -> Picked:
    return Picked(part.object, part.key, mesh, instance, vertex, part.matrices[instance, :3, :3])


def _placed(mesh: PackedMesh, part: Part, instance: int, vertices: Ints) -> Floats:
    """(2, N, 3) positions and normal directions."""
    decoded = mesh.decoded
    stepped = replace(decoded, positions=decoded.positions + decoded.normals.astype(np.float64))
    ends = [points.posed(part.palette, part.weights, vertices) for points in (decoded, stepped)]
    base, tip = (transformed(part.matrices[min(instance, len(part.matrices) - 1)], points) for points in ends)
    return np.array([base, tip - base])
