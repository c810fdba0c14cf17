"""The sRGB curve, along which equal steps of a colour are about equally visible."""

import numpy as np

from ...model.arrays import Floats


def to_linear(curved: Floats) -> Floats:
    return np.where(curved > 0.04045, ((np.maximum(curved, 0) + 0.055) / 1.055) ** 2.4, curved / 12.92)


def to_srgb(colors: Floats) -> Floats:
    """The curve goes on above one, and its straight part below zero. Alpha is linear."""
    curved = colors.astype(np.float64)
    linear = curved[:, :3]
    curved[:, :3] = np.where(linear > 0.0031308, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055, 12.92 * linear)
    return curved
