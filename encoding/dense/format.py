"""The dense format's entry in the table of formats."""

from ..format import Format, Holds
from .encoder import encode
from .layout import MAX_ATTRIBUTES, MAX_INFLUENCES
from .rehearsal import rehearse
from .steps import ladders, plan

DENSE = Format(
    name="dense",
    label="Dense",
    help="Bit-packed clusters of up to 128 triangles, for the least video memory",
    holds=Holds(
        uv_maps="four UV maps",
        colors="two colours",
        attributes=f"{MAX_ATTRIBUTES} attributes",
        influences=MAX_INFLUENCES,
        morphs=True,
    ),
    plan=plan,
    encode=encode,
    ladders=ladders,
    rehearse=rehearse,
    clustered=True,
)
