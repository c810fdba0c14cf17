"""Images averaged down to a small size. Reading a large one takes a second, so they are kept from edit to edit."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from ...encoding.codecs.srgb import to_linear
from ...model.arrays import Floats
from ...model.finish import CELLS
from ..images.sizes import borrowed, image_size
from .states import image_state

SIDE = 4 * CELLS  # a glossy speck that is smaller than one of these pixels reflects nothing
_LARGE = 1024  # texels along a side


class SecondImageError(Exception):
    """It would take too long for one step."""


def is_large(image: Any) -> bool:
    return max(image_size(image)) > _LARGE


class Thumbnails:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Hashable, Floats | None]] = {}
        self._may_make: int | None = None

    @contextmanager
    def one_at_most(self) -> Iterator[None]:
        """Raises `SecondImageError` where a second large image would be read. The first is kept for the next try."""
        self._may_make = 1
        try:
            yield
        finally:
            self._may_make = None

    def of(self, image: Any) -> Floats | None:
        """(SIDE, SIDE, 4) linear, from the bottom; None unless it has four channels.

        An image with unsaved paint is read each time.
        """
        state, known = image_state(image), self._known.get(image.session_uid)
        if image.is_dirty or not known or known[0] != state:
            if self._may_make is not None and not image.is_dirty and is_large(image):
                if not self._may_make:
                    raise SecondImageError
                self._may_make -= 1
            with borrowed(image):
                known = self._known[image.session_uid] = state, _averaged(image) if image.channels == 4 else None
        return known[1]


def _averaged(image: Any) -> Floats:
    width, height = image.size
    pixels = np.empty((height, width, 4), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    for _ in range(2):  # the rows, then the columns
        starts = np.arange(SIDE + 1) * len(pixels) // SIDE
        rows = [pixels[start : max(end, start + 1)].mean(axis=0) for start, end in pairwise(starts)]
        pixels = np.array(rows).swapaxes(0, 1)
    if not (image.is_float or image.colorspace_settings.is_data):
        pixels[..., :3] = to_linear(pixels[..., :3])
    return pixels
