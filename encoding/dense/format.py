"""The dense format's entry in the table of formats."""

from ..format import Format, Holds, Remedy
from .encoder import encode
from .layout import MAX_ATTRIBUTES, MAX_UV_MAPS
from .steps import candidates, plan
from .trial import quantize

DENSE = Format(
    name="dense",
    label="Dense",
    help="Bit-packed clusters of up to 128 triangles, for the least video memory",
    holds=Holds(
        uv_maps="four UV maps",
        colors="two colours",
        attributes=f"{MAX_ATTRIBUTES} attributes",
        morphs=True,
    ),
    plan=plan,
    encode=encode,
    uv_room=lambda _: MAX_UV_MAPS,
    remedies=(
        Remedy(
            "A finer precision",
            ("position_error_m", "posed_error_m", "crack_m", "fighting_triangles"),
            lambda options, limit_m: {"precision_m": max(min(options.precision_m / 8, limit_m or 1), 1e-9)},
        ),
    ),
    candidates=candidates,
    quantize=quantize,
    clustered=True,
)
