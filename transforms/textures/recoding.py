"""Finding the smallest file for one image that is still safe."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...analysis.search.bisection import first_passing
from ...gltf.textures.difference import TILE, Gains, Reference, by_tile, reference_of
from ...gltf.textures.pixels import clear_unread, has_few_colors, mip_level, resized, size_of
from ...gltf.textures.slots import ALPHA
from ...model.arrays import Ints, golden_samples
from ...model.images import ImageFile
from ...model.job import Job
from ...scene.images.codec import LOSSLESS, decode, encode
from .needs import Needs

QUALITIES = (20, 30, 40, 50, 60, 70, 75, 80, 84, 88, 91, 94, 97)
_LONGEST_WEBP = 16383  # texels along a side
_FEW_COLORS = 64  # in flat artwork or a palette, where any new colour would be wrong
_LOSSLESS_MAY_WIN = 3  # if a PNG is less than this many times the size of a lossy file
_BLOCK, _BLOCKS = 64, 8  # a sample has 8 x 8 blocks of 64 x 64 texels, so that they suit either format's own blocks
_COARSEST_JUDGED = 3  # mip levels under the stored one: a block is then one tile


class Recoded(NamedTuple):
    image: ImageFile
    quality: int | None = None  # None if it is lossless, or the source itself
    reason: str = ""  # why it is the source, or lossless
    is_blurred: bool = False  # whether it has lost detail that shows from the closest view


@dataclass(frozen=True, eq=False)
class _Trial:
    """Pixels to encode, and how to judge the result."""

    name: str
    pixels: Ints
    level: int  # of those, that the closest view samples
    is_srgb: bool
    reference: Reference

    def run(self, kind: str, quality: int) -> Job[tuple[ImageFile, float]]:
        """The file, and its error ratio."""
        image, decoded = yield from encode(self.name, self.pixels, kind, quality)
        seen = yield from mip_level(decoded, self.level, self.is_srgb)
        return image, (yield from self.reference.error_ratio(seen))


def recode(source: ImageFile, needs: Needs, wanted: str) -> Job[Recoded]:
    """`wanted` is a choice of the option `textures`. Only a cap on a lossless image can make it larger."""
    pixels = yield from decode(source)
    clear_unread(pixels, list(needs.gains))
    exact = needs.exact
    if needs.is_srgb and not exact and (yield from has_few_colors(pixels, _FEW_COLORS)):
        exact = "it has only a few colours"
    pixels, is_blurred = yield from _reduced(pixels, needs)
    kind = source.kind if wanted == "keep" else wanted
    if kind == "webp" and max(size_of(pixels)) > _LONGEST_WEBP:
        kind = "jpeg"

    has_loss = not exact and (kind == "webp" or (kind == "jpeg" and pixels[..., ALPHA].min() == 255))
    lossy = (yield from _lowest_quality(source.name, pixels, needs, kind)) if has_loss else None
    found = [lossy] if lossy else []
    if (needs.level and not lossy) or (source.kind != "jpeg" and _lossless_may_win(source, lossy, needs)):
        for own in _lossless_kinds(kind, needs):
            if lossless := (yield from _lossless(source.name, pixels, needs, own)):
                found.append(Recoded(lossless, reason=exact))
                break
    best = min(found, key=lambda own: len(own.image.content), default=None)
    if best and len(best.image.content) < len(source.content):
        return best._replace(is_blurred=is_blurred)
    if not (best and needs.is_capped):
        return Recoded(source, reason=exact or "nothing smaller is safe")
    if has_loss and (smaller := (yield from _best_within(source, pixels, kind))):
        return smaller._replace(is_blurred=True)
    return best._replace(is_blurred=is_blurred)


def _best_within(source: ImageFile, pixels: Ints, kind: str) -> Job[Recoded | None]:
    """The highest quality that takes fewer bytes than the source, though it is not safe."""
    for quality in reversed(QUALITIES):
        image, _ = yield from encode(source.name, pixels, kind, quality)
        if len(image.content) < len(source.content):
            return Recoded(image, quality)
    return None


def _reduced(pixels: Ints, needs: Needs) -> Job[tuple[Ints, bool]]:
    """The first level that is stored, and whether it lacks detail that shows."""
    if needs.level <= needs.finest_level:
        return (yield from mip_level(pixels, needs.level, needs.is_srgb)), False
    seen = yield from mip_level(pixels, needs.finest_level, needs.is_srgb)
    stored = yield from mip_level(seen, needs.level - needs.finest_level, needs.is_srgb)
    reference = yield from reference_of(seen, by_tile(needs.gains, seen))
    magnified = yield from resized(stored, size_of(seen), needs.is_srgb)
    return stored, (yield from reference.error_ratio(magnified)) > 1


def _lossless_may_win(source: ImageFile, lossy: Recoded | None, needs: Needs) -> bool:
    return not lossy or len(source.content) / 4**needs.level < _LOSSLESS_MAY_WIN * len(lossy.image.content)


def _lossless_kinds(kind: str, needs: Needs) -> Iterator[str]:
    if kind == "webp":
        yield "webp"
    if needs.level:
        yield "png"


def _lossless(name: str, pixels: Ints, needs: Needs, kind: str) -> Job[ImageFile | None]:
    """None if it is not: Blender's WebP loses the colour of clear texels, which filtering mixes into those beside."""
    image, decoded = yield from encode(name, pixels, kind, LOSSLESS)
    if np.array_equal(decoded, pixels):
        return image
    if needs.exact:
        return None
    reference = yield from reference_of(pixels, by_tile(needs.gains, pixels))
    return image if (yield from reference.error_ratio(decoded)) <= 1 else None


def _lowest_quality(name: str, pixels: Ints, needs: Needs, kind: str) -> Job[Recoded | None]:
    """A large image is searched on a sample. The whole of it then has to pass, at that quality or a higher one."""
    level = min(max(needs.finest_level - needs.level, 0), _COARSEST_JUDGED)
    seen = yield from mip_level(pixels, level, needs.is_srgb)
    gains = by_tile(needs.gains, seen)
    whole = _Trial(name, pixels, level, needs.is_srgb, (yield from reference_of(seen, gains)))
    lowest = 0
    if sample := (yield from _sample(whole, gains)):
        lowest, _ = yield from _search(sample, kind, 0)
        if lowest == len(QUALITIES):
            return None
        image, ratio = yield from whole.run(kind, QUALITIES[lowest])
        if ratio <= 1:
            return Recoded(image, QUALITIES[lowest])
        lowest += 1
    rank, passed = yield from _search(whole, kind, lowest, is_near=bool(sample))
    return Recoded(passed, QUALITIES[rank]) if passed else None


def _search(trial: _Trial, kind: str, lowest: int, is_near: bool = False) -> Job[tuple[int, ImageFile | None]]:
    """The first rank from the `lowest` on that passes, and its file."""
    files = {}

    def error_ratio(step: int) -> Job[float]:
        files[step], ratio = yield from trial.run(kind, QUALITIES[lowest + step])
        return ratio

    step = yield from first_passing(len(QUALITIES) - lowest, error_ratio, one_by_one=is_near)
    return lowest + step, files.get(step)


def _sample(whole: _Trial, gains: Gains) -> Job[_Trial | None]:
    """Blocks from all over the part that is used, side by side. None where that would save little."""
    tiles = _BLOCK // TILE >> whole.level  # along a block
    rows, columns = whole.pixels.shape[0] // _BLOCK, whole.pixels.shape[1] // _BLOCK
    if not gains or rows * columns < 2 * _BLOCKS**2:
        return None

    def blocks(values: NDArray[Any], side: int) -> NDArray[Any]:
        return values[: rows * side, : columns * side].reshape(rows, side, columns, side, -1).swapaxes(1, 2)

    used = np.argwhere(np.any([blocks(own, tiles).any(axis=(2, 3, 4)) for own in gains.values()], axis=0))
    if not len(used):
        return None
    row, column = used[golden_samples(len(used), _BLOCKS**2)].T

    def mosaic(values: NDArray[Any], side: int) -> NDArray[Any]:
        chosen = blocks(values, side)[row, column].reshape(_BLOCKS, _BLOCKS, side, side, -1)
        return chosen.swapaxes(1, 2).reshape(_BLOCKS * side, _BLOCKS * side, *values.shape[2:])

    pixels = mosaic(whole.pixels, _BLOCK)
    seen = yield from mip_level(pixels, whole.level, whole.is_srgb)
    # The seams between the blocks are edges that the image does not have, so the tiles along them do not count.
    is_inner = np.isin(np.arange(_BLOCKS * tiles) % tiles, (0, tiles - 1), invert=True) | (tiles < 4)
    inner = {reading: mosaic(own, tiles) * np.outer(is_inner, is_inner) for reading, own in gains.items()}
    reference = yield from reference_of(seen, inner)
    return _Trial(whole.name, pixels, whole.level, whole.is_srgb, reference)
