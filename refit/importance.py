"""How much an avatar matters in a frame, judged from its box, the camera and the sun."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ..model.animation.crowd import EYE_HEIGHT_M
from ..model.arrays import Bools, Floats, Ints, Records, dot, length
from ..model.camera import Camera
from ..model.options.refit import AvatarOptions, RefitOptions

# `refit_view` of refit.h, which explains the fields.
VIEW = np.dtype(
    [
        *(("eye", "<f4", 3), ("up", "<f4", 3), ("planes", "<f4", (5, 4)), ("sun", "<f4", 3)),
        *((name, "<f4") for name in ("focal_px", "height_px", "near_m")),
        *((name, "<u4") for name in ("orthographic", "up_axis", "cut")),
    ]
)


class Tier(IntEnum):
    """The first rule that holds for an avatar."""

    OWN = 0
    PINNED = 1
    NEAR = 2
    LARGE = 3
    SHADOW = 4
    MID = 5
    FAR = 6


@dataclass(frozen=True, eq=False)
class Sight:
    """What the camera makes of each group. All are (F, G); the first three are its whole avatar's."""

    distance_m: Floats  # to the nearest point of the box
    screen_share: Floats  # of the screen's height; -1 off screen
    shadow_distance_m: Floats  # to the nearest part of the shadow that is in view; infinite where none is
    pixels_per_metre: Floats  # float32, at the nearest point of the group's own box


def views_of(cameras: Sequence[Camera], sun: Floats, cuts: Bools) -> Records:
    """(F,) of `VIEW`."""
    views, matrices = np.zeros(len(cameras), VIEW), np.array([camera.matrix for camera in cameras])
    views["eye"], views["up"], views["sun"] = matrices[:, :3, 3], matrices[:, :3, 1], sun
    clip = world_to_clip(cameras)
    planes = clip[:, 3:] + clip[:, [0, 0, 1, 1, 2]] * np.array([1, -1, 1, -1, 1])[:, None]
    views["planes"] = planes / np.maximum(length(planes[..., :3]), 1e-12)[..., None]
    lenses = [(camera.focal_px, camera.resolution[1], camera.clip_m[0], camera.orthographic) for camera in cameras]
    views["focal_px"], views["height_px"], views["near_m"], views["orthographic"] = zip(*lenses, strict=True)
    views["up_axis"], views["cut"] = 2, cuts
    return views


def world_to_clip(cameras: Sequence[Camera]) -> Floats:
    """(F, 4, 4) to OpenGL's clip space."""
    return np.array([camera.projection for camera in cameras]) @ np.linalg.pinv([camera.matrix for camera in cameras])


def look(views: Records, boxes: Floats, avatar_boxes: Floats) -> Sight:
    """Both kinds of box are (F, G, 2, 3): least corner, then greatest."""
    eyes, ups, sun, focal_px, height_px, near_m = (
        views[name][:, None].astype(np.float64) for name in ("eye", "up", "sun", "focal_px", "height_px", "near_m")
    )
    planes, avatar_boxes = views["planes"].swapaxes(1, 2).astype(np.float64), avatar_boxes.astype(np.float64)
    distance_m = _distance_m(eyes, avatar_boxes)
    low, high = avatar_boxes[:, :, 0], avatar_boxes[:, :, 1]
    centres, halves = (low + high) / 2, (high - low) / 2
    on_screen = (_heights(planes, centres) + halves @ np.abs(planes[:, :3]) >= 0).all(axis=2)

    def pixels_per_metre(distances: Floats) -> Floats:
        return focal_px / np.where(views["orthographic"][:, None], 1, np.maximum(distances, near_m))

    share = 2 * dot(halves, np.abs(ups)) / height_px * pixels_per_metre(distance_m)
    return Sight(
        distance_m=distance_m,
        screen_share=np.where(on_screen, share, -1),
        shadow_distance_m=_shadow_distance_m(eyes, planes, sun, centres, halves),
        pixels_per_metre=pixels_per_metre(_distance_m(eyes, boxes)).astype(np.float32),
    )


def tiers_of(sight: Sight, options: RefitOptions, avatars: Sequence[AvatarOptions]) -> Ints:
    """(F, G). `avatars` has an entry for each group."""
    rules = {
        Tier.OWN: np.array([avatar.own_avatar for avatar in avatars], bool),
        Tier.PINNED: np.array([avatar.pinned_period is not None for avatar in avatars], bool),
        Tier.NEAR: sight.distance_m <= options.near_m,
        Tier.LARGE: sight.screen_share >= options.large_share,
        Tier.SHADOW: sight.shadow_distance_m <= options.near_m,
        Tier.MID: sight.distance_m <= options.far_m,
    }
    return np.select(list(rules.values()), list(rules), Tier.FAR).astype(np.int8)


def periods_of(tiers: Ints, options: RefitOptions, avatars: Sequence[AvatarOptions]) -> Ints:
    """(F, G) frames between refits."""
    pinned = np.array([avatar.pinned_period or 1 for avatar in avatars], int)
    rules = [tiers == Tier.PINNED, tiers == Tier.MID, tiers == Tier.FAR]
    periods = np.select(rules, [pinned, options.mid_period, options.far_period], 1)
    return np.minimum(periods, options.max_staleness + 1)


def _distance_m(eyes: Floats, boxes: Floats) -> Floats:
    return length(np.clip(eyes, boxes[:, :, 0], boxes[:, :, 1]) - eyes)


def _heights(planes: Floats, points: Floats) -> Floats:
    """(F, G, 5) how far inside each plane the (F, G, 3) points lie."""
    return points @ planes[:, :3] + planes[:, 3:]


def _shadow_distance_m(eyes: Floats, planes: Floats, sun: Floats, centres: Floats, halves: Floats) -> Floats:
    """The shadow is a thick line on level ground: at the avatar's feet, or at the viewer's if those are lower."""
    falling = sun[..., 2] < -1e-6
    per_metre = sun / np.where(falling, -sun[..., 2], 1)[..., None]
    rise = halves * (0, 0, 1)
    ground = np.minimum((centres - rise)[..., 2:], eyes[..., 2:] - EYE_HEIGHT_M)
    feet, head = (point + per_metre * (point[..., 2:] - ground) for point in (centres - rise, centres + rise))
    radius = halves[..., :2].max(axis=2)

    # The part of the line in view, from `enters` to `leaves` of its length.
    a, b = (_heights(planes, point) + radius[..., None] for point in (feet, head))
    crossing = a / np.where(a == b, 1, a - b)
    enters, leaves = np.where(a < 0, crossing, 0).max(axis=2), np.where(b < 0, crossing, 1).min(axis=2)
    seen = falling & (enters <= leaves) & (np.maximum(a, b) >= 0).all(axis=2)

    line = head - feet
    along = np.clip(dot(eyes - feet, line) / np.maximum(dot(line, line), 1e-12), enters, leaves)
    towards = feet + along[..., None] * line - eyes
    return np.where(seen, np.hypot(np.maximum(length(towards[..., :2]) - radius, 0), towards[..., 2]), np.inf)
