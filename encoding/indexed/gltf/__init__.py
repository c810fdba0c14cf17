"""A mesh as the primitives of a .glb, with `KHR_mesh_quantization` unless they hold floats."""

from ...format import Format, Holds, Remedy
from .. import shared_grid
from .primitives import encode
from .spec import plan

GLTF = Format(
    name="gltf",
    label="glTF",
    help="Exactly what a .glb export holds",
    holds=Holds(
        uv_maps="every UV map",
        colors="the colours that Blender's exporter writes",
        attributes="the attributes that are asked for",
        influences=4,
        morphs=True,
        levels=False,
    ),
    plan=plan,
    encode=encode,
    remedies=(
        *shared_grid.REMEDIES,
        Remedy("16-bit normals", ("normal_error_deg", "tangent_error_deg"), lambda *_: {"normal_bits": 16}),
        Remedy("Keeping its UVs as floats", ("uv_error_texels",), lambda *_: {"uv_precision_texels": 0.0}),
        Remedy("16-bit weights", ("posed_error_m",), lambda *_: {"weight_bytes": 16}),
        Remedy("8-bit weights", ("packed_bytes",), lambda *_: {"weight_bytes": 8}),
        Remedy("8-bit normals", ("packed_bytes",), lambda *_: {"normal_bits": 8}),
    ),
    file=".glb",
    dressed=True,
)
