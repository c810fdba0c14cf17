"""How far vertex colours have changed, in the 8-bit sRGB levels of a screen."""

from collections.abc import Iterator

import numpy as np

from ...encoding.codecs.srgb import to_srgb
from ...encoding.parts import PackedPart
from ...model.arrays import Floats
from ...model.asset import Asset
from ...model.units import LEVELS
from .check import Check, each
from .findings import Errors, Judged
from .surface import least_around

_SHOWS = 4.0  # levels. A smaller change is only found by flipping between two pictures


def levels(colors: Floats) -> Floats:
    """(V, 3 or 4) linear colours from 0 to 255, not rounded. Alpha has no curve, and a screen ends at white."""
    return 255 * to_srgb(colors.clip(0, 1))


def _by_layer(packed: PackedPart) -> Iterator[tuple[str, Floats]]:
    """(V,) the changes on each. A decoded NaN is a vertex whose material has no use for the layer."""
    for name, source, decoded in packed.mesh.layers("colors"):
        yield name, np.abs(np.nan_to_num(levels(decoded) - levels(source))).max(axis=1)


def _changed(packed: PackedPart, _asset: Asset) -> Errors | None:
    by_layer = [changes for _, changes in _by_layer(packed)]
    return Errors(np.max(by_layer, axis=0)) if by_layer else None


def _where_shown(packed: PackedPart, errors: Errors, _asset: Asset, _pixel_m: float) -> Judged:
    mesh, shown = packed.mesh, np.zeros_like(errors.values)
    for name, changes in _by_layer(packed):
        hides = np.array([not own.shows_color(mesh.source, name) for own in packed.part.materials], np.float32)
        shown = np.maximum(shown, changes * (least_around(mesh, hides.take(mesh.source.materials)) == 0))
    return Judged(Errors(shown), _SHOWS)


def _unseen(_packed: PackedPart, errors: Errors) -> str:
    why = "where no material shows them" if errors.figure > _SHOWS else "which is too little to see"
    return f"{COLOR.said(errors.figure)}, {why}"


COLOR: Check = Check(
    key="color_error_levels",
    label="Colour",
    unit=LEVELS,
    mode="color-error",
    help="How far each vertex colour has changed, in 8-bit sRGB levels",
    symptom="vertex colours change by up to {} of 255",
    budget_help="The largest change of a vertex colour allowed, in 8-bit sRGB levels",
    suggested=1.0,
    noticeable=lambda _: 1.0,
    on_surface=_where_shown,
    note=_unseen,
    may_be_data=True,
    measure=each(_changed),
    reads=("color",),
)
