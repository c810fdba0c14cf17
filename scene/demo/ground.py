"""One mesh 400 m across, from bevelled paving stones to hills: too much range for 16 bits."""

import bpy
import numpy as np

from .materials import mottled, plain
from .shapes import SQUARE, Floats, Patch, build_mesh, lathe

RADIUS_M = 200
TILE_M = 0.5
STONE_M = 0.3
RINGS = 22
FLOOR_RINGS = 4  # that the dance floor takes the place of
PAINT_M = 0.00015  # above the floor: less than a step of a 16-bit grid that also spans the hills


def height_m(x: Floats, y: Floats) -> Floats:
    """The grass: level around the plaza, then rolling up into hills."""
    rise = np.clip((np.hypot(x, y) - 52) / (RADIUS_M - 52), 0, 1)
    hills: Floats = rise * (23 + 7 * np.sin(x / 17 + 2.2) * np.cos(y / 23) + 6 * np.sin(x / 37 + y / 13))
    return hills - 0.025


def build_ground() -> bpy.types.Mesh:
    """A round plaza, a path leading away from it, and the land around."""
    sand, clay = mottled("Sandstone", "c9ae86", "f2e0bd"), mottled("Clay", "b9694a", "e39f78")
    slate, grass = mottled("Slate", "66808f", "a0b6bf"), mottled("Grass", "6ba447", "92c25a")
    ochre = mottled("Ochre", "b39468", "dcc298")
    rng = np.random.default_rng(7)
    patches = [lathe([(RINGS * STONE_M + 0.2, -0.02), (0, -0.02)], plain("Joints", "6f604f"), 48)]
    patches += _dance_floor(slate)

    # Each stone is its outline at four levels: foot, shoulder, top and centre.
    outlines = SQUARE * np.array([0.475, 0.45, 0.4, 0])[:, None, None]
    levels = np.array([-0.03, -0.012, 0, 0])[:, None]
    for ring in range(FLOOR_RINGS, RINGS + 1):
        count = 6 * ring + 6
        radius = (ring + 0.5 + outlines[..., 0]) * STONE_M
        angle = (np.arange(count)[:, None, None] + rng.random() + outlines[..., 1]) * 2 * np.pi / count
        z = levels - rng.uniform(0, 0.005, (count, 1, 1))
        stones = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), -1)
        material = {4: clay, 9: slate, 14: clay, 15: clay, RINGS: slate}.get(ring, sand)
        assigned = (rng.random(count) < 0.35) & (material == sand)
        patches += [
            Patch(s, s[..., :2], m) for s, m in [(stones[assigned], ochre), (stones[~assigned], material)] if len(s)
        ]

    row, column = np.mgrid[:60, -1:2].reshape(2, -1, 1, 1)
    y = 6.5 + 0.75 * (row + column % 2 / 2 + outlines[..., 1])
    slabs = np.stack(np.broadcast_arrays(0.7 * (column + outlines[..., 0]) + 0.25 * y + 1, y, levels - 0.006), -1)
    patches.append(Patch(slabs, slabs[..., :2], sand))

    land = lathe([(radius, 0) for radius in (*np.linspace(RADIUS_M, 10, 39), 0)], grass, 128)
    land.points[..., 2] = height_m(land.points[..., 0], land.points[..., 1])
    tiled = [Patch(patch.points, patch.points[..., :2] / TILE_M, patch.material) for patch in (*patches, land)]
    return build_mesh("Ground", tiled, sharp_deg=20)


def _dance_floor(stone: bpy.types.Material) -> list[Patch]:
    """A disc with two rings and a star painted on it, as decals."""
    edge, paint = FLOOR_RINGS * STONE_M, plain("Paint", "fff3c4")
    floor = lathe([(edge, -0.02), (edge - 0.02, 0), (edge / 2, 0), (0, 0)], stone, 29)
    rings = [lathe([(outer, PAINT_M), (outer - 0.06, PAINT_M)], paint, 64) for outer in (edge - 0.08, edge - 0.2)]
    star = lathe([(edge - 0.32, PAINT_M), (0, PAINT_M)], paint, 24)
    star.points[0, 1::2, :2] *= 0.45
    return [floor, *rings, star]
