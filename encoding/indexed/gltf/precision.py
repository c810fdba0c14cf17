"""How finely a .glb stores each attribute of a mesh."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from ....model.mesh import Mesh
from ...format import Request


class Directions(NamedTuple):
    """Normals or tangents."""

    scalar: str  # of each component, as a GPU fetches it
    octahedral_bits: int | None = None  # of the two numbers that a compressed file has in their place


@dataclass(frozen=True)
class Precision:
    position_bits: float | None  # None for floats. Part of a bit counts, since compression gains by any coarser step
    uv_step: float | None  # None for the most that 16 bits give; 0 for floats
    normals: Directions
    tangents: Directions
    color_bits: int
    weight_bits: int
    integer_morphs: bool

    def of_fields(self, mesh: Mesh, skinned: bool) -> "Precision":
        """Without what the plan has turned into grids, and what makes no difference to this mesh."""
        return replace(
            self,
            position_bits=None,
            uv_step=None,
            color_bits=self.color_bits if mesh.colors else 16,
            weight_bits=self.weight_bits if skinned else 16,
            integer_morphs=self.integer_morphs and bool(mesh.morphs),
        )


def precision_of(request: Request) -> Precision:
    options = request.options
    directions = Directions("i1" if options.normal_bits == 8 else "<i2")
    return Precision(16, None, directions, directions, 16, options.weight_bytes, options.compress)
