"""How far vertex colours have changed, in the 8-bit sRGB levels of a screen."""

import numpy as np

from ...encoding.codecs.srgb import to_srgb
from ...encoding.parts import PackedPart
from ...model.arrays import Floats
from ...model.asset import Asset
from ...model.units import LEVELS
from .check import Check, each
from .findings import Errors


def levels(colors: Floats) -> Floats:
    """(V, 3 or 4) linear colours from 0 to 255, not rounded. Alpha has no curve, and a screen ends at white."""
    return 255 * to_srgb(colors.clip(0, 1))


def _changed(packed: PackedPart, _asset: Asset) -> Errors | None:
    # A decoded NaN is a vertex whose material has no use for the layer.
    changes = [np.nan_to_num(levels(decoded) - levels(source)) for _, source, decoded in packed.mesh.layers("colors")]
    return Errors(np.abs(np.hstack(changes)).max(axis=1)) if changes else None


COLOR = Check(
    key="color_error_levels",
    label="Colour",
    unit=LEVELS,
    mode="color-error",
    help="How far each vertex colour has changed, in 8-bit sRGB levels",
    symptom="vertex colours change by up to {} of 255",
    budget_help="The largest change of a vertex colour allowed, in 8-bit sRGB levels",
    suggested=1.0,
    noticeable=lambda _: 1.0,
    measure=each(_changed),
    reads=("color",),
)
