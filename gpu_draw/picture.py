"""A description of what to draw, in world metres."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..encoding.parts import PackedMesh, PackedPart
from ..model.arrays import Floats, normalized
from ..model.asset import Part
from ..model.lights import Lights
from ..model.materials import Material
from ..model.mesh import Weights
from ..model.units import Unit
from .colors import Color
from .pair import Pair


@dataclass(frozen=True, eq=False)
class Item:
    part: Part  # where it stands, how it is posed and its materials
    mesh: PackedMesh
    preskin_bytes: int = 48  # of a posed vertex
    plain: bool = False  # the mode has nothing to show of it
    values: Floats | None = None  # (V,) by decoded vertex, for the shadings "values" and "marked"
    tint: Color | None = None
    snapshot: Floats | None = None  # the palette that rays still see, if they lag
    pixels_per_metre: float = 0.0  # of its stale error
    traced: PackedPart | None = None  # the level of detail that rays see, if not the drawn one
    scheduled: PackedPart | None = None  # the one that they see in its place if they lag, under ray LODs
    level_distance_m: float = 0.0  # of that one from the drawn one

    @property
    def pose(self) -> tuple[Floats | None, Weights | None]:
        """The palette and the values of the shape keys, as far as the packed mesh can follow them."""
        decoded, part = self.mesh.decoded, self.part
        return part.palette if decoded.skin else None, part.weights if decoded.morphs and any(
            part.weights.values()
        ) else None

    @property
    def lags(self) -> bool:
        """Whether rays see it otherwise than under every-frame refits."""
        if self.scheduled and self.scheduled.mesh is not self.traced_mesh(lagging=False):
            return True
        return self.snapshot is not None and bool((self.snapshot != self.part.palette).any())

    def traced_mesh(self, lagging: bool) -> PackedMesh:
        return self._traced(lagging).mesh

    def traced_materials(self, lagging: bool) -> tuple[Material, ...]:
        return self._traced(lagging).part.materials

    def _traced(self, lagging: bool) -> "PackedPart | Item":
        return self.scheduled if lagging and self.scheduled else self.traced or self


@dataclass(frozen=True, eq=False)
class Marks:
    """Dots, or pairs of points joined by lines."""

    points: Floats  # (N, 3)
    color: Color


@dataclass(frozen=True)
class Legend:
    title: str
    top: float | None = None  # what the end of the ramp stands for; None where there is no ramp
    unit: Unit | None = None
    shows_over: bool = False  # whether anything can lie beyond the ramp
    proxies: tuple[tuple[Color, str], ...] = ()
    notes: tuple[str, ...] = ()
    caution: str | None = None  # that the picture is not of what would be exported


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    color: Color
    x: Floats  # from 0 to 1
    y: Floats


@dataclass(frozen=True)
class Plot:
    title: str
    series: tuple[Series, ...]
    top: float
    unit: Unit
    x_labels: tuple[str, str, str] = ("", "", "")
    cursor: float | None = None
    mark: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class Setting:
    """What the lighting modes need besides the items."""

    technique: Literal["shadow", "probe", "ray-shadow", "ray-reflection"]
    lights: Lights
    corners: Floats  # (8, 3) of a box about every item, as it is posed
    floor: tuple[float, ...] | None  # its centre, and the radius of what stands on it
    ab: str = "off"  # how it is compared with its baseline, as in the view options
    line: float = 0.5  # where the baseline ends, if `ab` is "split"

    @property
    def is_traced(self) -> bool:
        return self.technique.startswith("ray")

    @property
    def baseline(self) -> str:
        return "every-frame refits" if self.is_traced else "the source"


@dataclass(frozen=True)
class Look:
    """How the items are drawn."""

    shading: str = "shaded"  # see `surfaces.py`
    exaggeration: float = 1.0  # of the way from the source to the packed mesh
    split: float | None = None  # the share of the width, from the left, that shows the source
    sides: tuple[str, str] = ("Source", "Packed")  # what is written left and right of that line
    pane: float = 0.5  # the share of the width that each side of a close-up has
    gain: float | None = None  # show how the picture differs from the source's, times this
    ghosts: float | None = None  # also draw the snapshots, with their lag times this
    boxes: bool = False  # of the clusters


@dataclass(frozen=True, eq=False)
class FromAfar:
    """How a game's camera sees the picture's one item, and the `source` that is drawn beside it."""

    source: Item
    centre_m: Floats
    radius_m: float
    distance_m: float  # of the eye from the centre
    focal_px: float


@dataclass(frozen=True, eq=False)
class Picture:
    items: tuple[Item, ...]
    look: Look
    legend: Legend
    dots: tuple[Marks, ...] = ()
    lines: tuple[Marks, ...] = ()
    probes: tuple[Floats, Floats] | None = None  # a few positions and their errors, to scale the ramp to a view
    setting: Setting | None = None
    pair: Pair | None = None  # a close-up, which is drawn in place of the items
    from_afar: FromAfar | None = None
    by_view: Callable[["View"], "Picture"] | None = None  # what to draw in its place, where that depends on the view

    def seen_from(self, view: "View") -> "Picture":
        return self.by_view(view) if self.by_view else self


@dataclass(frozen=True, eq=False)
class View:
    matrix: Floats  # (4, 4) world to camera
    projection: Floats
    size: tuple[int, int]  # of the target
    pixel_size: float = 1.0  # pixels of the target to one of the result

    @property
    def eye(self) -> Floats:
        """(4,) the camera's position and 1; or the direction towards an orthographic one, and 0."""
        to_world = np.linalg.inv(self.matrix)
        return np.r_[normalized(to_world[:3, 2]), 0] if self.projection[3, 3] else to_world[:, 3]

    @property
    def focal_px(self) -> float:
        """As `Camera.focal_px`, in pixels of the result."""
        scale = np.linalg.norm(self.matrix[1, :3]) if self.projection[3, 3] else 1
        return float(self.projection[1, 1] * scale * self.size[1] / 2 / self.pixel_size)

    @property
    def rays(self) -> tuple[Floats, Floats]:
        """Two (4, 4) matrices from a pixel's (x, y, 0, 1) in clip space: to its point on the near plane; its way."""
        to_world, to_camera = np.linalg.inv(self.matrix), np.linalg.inv(self.projection)
        near = np.column_stack([*to_camera.T[:2], np.zeros(4), to_camera[:, 3] - to_camera[:, 2]])
        near /= near[3, 3]
        ways = np.outer((0, 0, -1, 0), (0, 0, 0, 1)) if self.projection[3, 3] else near * [[1], [1], [1], [0]]
        return to_world @ near, to_world @ ways

    @property
    def light(self) -> Floats:
        """Towards a light over the viewer's left shoulder."""
        return normalized(np.array([-0.45, 0.65, 0.6]) @ self.matrix[:3, :3])
