"""What any packed mesh is on the GPU: some draws, and a pass that decodes it into a table of posed vertices."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import gpu
import numpy as np

from ..model.arrays import Floats
from . import tables
from .programs import Typed

PRESKIN = ("decode_types", "decode_posed20", "tables", "preskin")
OUT = (("u_out", "RGBA32F"),)
_GROUPS_A_ROW = 32768  # a dispatch may be only 65,535 groups wide


@dataclass(frozen=True)
class Fetch:
    """Where a vertex shader gets its packed vertex from. See `shaders/fetch.glsl`."""

    defines: tuple[tuple[str, int], ...]
    files: tuple[str, ...] = ()
    attributes: Typed = ()  # none where it reads the table of vertices


FROM_TABLE = Fetch((("FETCH_ATTRIBUTES", 0), ("FETCH_CLUSTERS", 0)))
FROM_CLUSTERS = Fetch((("FETCH_ATTRIBUTES", 0), ("FETCH_CLUSTERS", 1)))


@dataclass(frozen=True)
class Draw:
    """One draw call: a slot, or one material's clusters."""

    batch: Any
    slot: Any  # a SlotBlock
    material: int
    fetch: Fetch  # while it is neither morphed nor skinned


class Posing:
    """The inputs with which a pre-skin pass morphs and skins. `offsets` are (V, 3) for positions and for normals.

    The decoders give the first UV map. (V, 2) `uvs` take its place.
    """

    TABLES = ("u_palette", "u_offsets", "u_uvs")

    def __init__(
        self,
        palette: Floats | None,
        offsets: tuple[Floats, Floats] | None,
        vertex_bytes: int = 48,
        uvs: Floats | None = None,
    ) -> None:
        self.skinned = palette is not None
        self.defines = (
            ("POSED", int(self.skinned)),
            ("MORPHED", int(offsets is not None)),
            ("OTHER_UVS", int(uvs is not None)),
            ("PRESKIN_BYTES", vertex_bytes),
        )
        texels = np.zeros(4) if offsets is None else np.pad(np.stack(offsets, axis=1), ((0, 0), (0, 0), (0, 1)))
        self.inputs = {
            "u_palette": tables.floats(np.eye(3, 4) if palette is None else palette),
            "u_offsets": tables.floats(texels),
            "u_uvs": tables.floats(np.zeros(4) if uvs is None else np.pad(uvs, ((0, 0), (0, 2)))),
        }


class Geometry(Protocol):
    @property
    def draws(self) -> Sequence[Draw]: ...

    @property
    def indices(self) -> Any:
        """The table of corners that `preskin` writes, or None."""

    def preskin(self, posing: Posing, out: Any) -> None:
        """Decode into the vertex table `out`."""


def unread_vertices(count: int) -> Any:
    """A shader that pulls its vertices reads no buffer, but Blender takes their number from one."""
    layout = gpu.types.GPUVertFormat()
    layout.attr_add(id="a_unused", comp_type="U8", len=4, fetch_mode="INT")
    return gpu.types.GPUVertBuf(layout, count)


def dispatch(shader: Any, groups: int) -> None:
    gpu.compute.dispatch(shader, min(groups, _GROUPS_A_ROW), -(-groups // _GROUPS_A_ROW), 1)
