"""A mesh as the primitives of a .glb, with `KHR_mesh_quantization` unless they hold floats."""

from collections.abc import Collection
from dataclasses import replace

from ...encoding.format import Attribute, Format, Holds, Remedy, Request
from ...encoding.indexed import shared_grid
from ...encoding.packed import Encoded
from ...model.options.view import ALL_BITS
from .precision import FLOATS, candidates
from .primitives import Primitives, encode
from .spec import plan

_ROUNDED_FOR = {
    "position_bits": {"position", "morph"},  # morph targets are in steps of the positions' grid
    "uv_step_texels": {"uv"},
    "unsampled_uv_step_texels": {"uv"},
    "normal": {"normal"},
    "tangent": {"tangent"},
    "uncut": set[str](),
}


def quantize(request: Request, attributes: Collection[Attribute]) -> Encoded[Primitives]:
    """Rounding takes most of the time, so what is not asked for stays as floats. No primitive is cut, either."""
    exact = {name: FLOATS[name] for name, asked_by in _ROUNDED_FOR.items() if asked_by.isdisjoint(attributes)}
    [spec], _ = plan([request._replace(choice={**request.choice, **exact})], ALL_BITS)
    return encode(request.part.mesh, replace(spec, reorder=False))


GLTF = Format(
    name="gltf",
    label="glTF",
    help="A small .glb, for three.js, Babylon.js and other loaders that read quantized meshes",
    holds=Holds(
        uv_maps="every UV map",
        colors="the colours that Blender's exporter writes",
        attributes="the attributes that are asked for",
        morphs=True,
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
    candidates=candidates,
    quantize=quantize,
    clips_share=0.5,
    file=".glb",
)
