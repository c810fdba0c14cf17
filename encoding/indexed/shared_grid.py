"""One step for the positions of many meshes, so that where they meet they round alike."""

from collections.abc import Sequence

from ...model.mesh import Mesh
from ...model.messages import Notice
from ..codecs.grid import shared_step
from ..format import Remedy

_NOTABLE_LOSS = 8  # times coarser than a mesh's own grid
_ROUNDING = ("position_error_m", "screen_error_px", "posed_error_m", "crack_m", "fighting_triangles")
REMEDIES = (
    Remedy("The mesh's own grid", _ROUNDING, lambda *_: {"grid": "mesh"}),
    Remedy("The shared grid", ("crack_m", "fighting_triangles"), lambda *_: {"grid": "shared"}),
)


def plan_step(meshes: Sequence[Mesh], bits: int) -> tuple[float | None, list[Notice]]:
    """The step, and a warning for each mesh that loses much by it."""
    if not meshes:
        return None, []
    extents = {mesh: _extent(mesh) for mesh in dict.fromkeys(meshes)}
    largest, notices = max(extents, key=extents.__getitem__), []
    for mesh, extent in extents.items():
        if extent and (loss := extents[largest] / extent) >= _NOTABLE_LOSS:
            message = (
                f'the shared grid must span "{largest.name}", so it is at least {loss:,.0f} times coarser than its own'
            )
            notices.append(Notice("shared-grid-loss", mesh.name, message))
    return shared_step([mesh.positions for mesh in extents], bits), notices


def _extent(mesh: Mesh) -> float:
    low, high = mesh.box
    return float((high - low).max())
