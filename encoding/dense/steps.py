"""How finely each attribute is stored: safe defaults, and the candidates from which a fit chooses instead."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...model.arrays import Floats
from ...model.messages import InputError, Notice
from ...model.options.view import ALL_BITS, WhatIf
from ...model.units import LENGTH
from ..codecs.srgb import to_srgb
from ..codecs.texels import plan_palettes
from ..format import Attribute, Candidates, Request, Words, precisions
from ..uv_maps import coarsest_step, data_maps, is_left_alone
from .attributes import finest_step
from .fields import MAX_CODE
from .layout import MAX_ATTRIBUTES, MAX_COLORS, MAX_STEP, MAX_UV_MAPS
from .spec import Spec

_UV_STEP = 2.0**-16
_COLOR_STEP = 1 / 255 / 4  # byte colours lie on it
_NORMAL_SCALE, _TANGENT_SCALE = 1023, 1024  # at most 0.08 and 0.1 degrees off
_WEIGHT_SCALE = 8192
_MORPH_NORMAL_STEP = 2.0**-10
_MAX_SCALE = 2**16 - 1


def plan(requests: Sequence[Request], bits: WhatIf) -> tuple[list[Spec], list[Notice]]:
    notices: list[Notice] = []
    palettes = plan_palettes(request.part for request in requests)
    specs = [
        replace(_spec(request, precision, bits, notices), palettes=palettes[request.part.mesh])
        for request, precision in zip(requests, precisions(requests), strict=True)
    ]
    return specs, list(dict.fromkeys(notices))


def _spec(request: Request, precision: float, bits: WhatIf, notices: list[Notice]) -> Spec:
    """`precision` is in the mesh's own units. Steps that have to be coarser than asked add to the `notices`."""
    mesh, choice = request.part.mesh, request.choice

    def held(values: Floats, wanted: float, what: str, most: float = MAX_STEP) -> float:
        step = wanted * 2.0 ** max(math.ceil(math.log2(finest_step(values) / wanted)), 0)
        if step > most:
            raise InputError(f'"{mesh.name}" has {what} that are too large for the dense format')
        if step > wanted:
            message = f"{what} are rounded {step / wanted:,.0f} times as coarsely as asked: they lie too far from 0"
            notices.append(Notice("precision-coarsened", mesh.name, message))
        return step

    def usual_uv_step(name: str) -> float:
        return finest_step(mesh.uvs[name]) if name in data_maps(mesh) else _UV_STEP

    # Rounding moves a vertex by at most half the diagonal of a cell.
    step = 2.0 ** math.floor(math.log2(precision * 2 / math.sqrt(3)))
    position_step = _what_if(mesh.positions, choice.get("position", step), bits.position_bits)
    uvs, colors, custom = (list(layers.items()) for layers in (mesh.uvs, mesh.colors, mesh.attributes))
    tangent_scale = _what_if_scale(choice.get("tangent", _TANGENT_SCALE), bits.tangent_bits)
    return Spec(
        position_step=held(mesh.positions, position_step, "positions"),
        normal_scale=_what_if_scale(choice.get("normal", _NORMAL_SCALE), bits.normal_bits),
        tangent_scale=0 if mesh.tangents is None else tangent_scale,
        uv_steps=tuple(
            held(uv, _what_if(uv, choice.get(f"uv{index}", usual_uv_step(name)), bits.uv_bits), f'UVs in "{name}"')
            for index, (name, uv) in enumerate(uvs[:MAX_UV_MAPS])
        ),
        color_steps=tuple(
            held(_curved_extremes(rgba), choice.get(f"color{index}", _COLOR_STEP), f'colours in "{name}"', most=1)
            for index, (name, rgba) in enumerate(colors[:MAX_COLORS])
        ),
        # Nothing says how exact these must be, so they keep the 24 bits of their largest value.
        attribute_steps=tuple(
            held(values, finest_step(values), f'values in "{name}"') for name, values in custom[:MAX_ATTRIBUTES]
        ),
        weight_scale=choice.get("weights", _WEIGHT_SCALE),
        morph_step=held(mesh.morphs.positions, choice.get("morph", step), "shape keys") if mesh.morphs else 1.0,
        morph_normal_step=_MORPH_NORMAL_STEP,
    )


def candidates(request: Request) -> Iterator[Candidates]:
    mesh, stretch = request.part.mesh, request.part.most_stretch
    [usual], _ = plan([request], ALL_BITS)

    def lengths(name: Attribute, what: str, values: Floats, usual_step: float) -> Candidates:
        def words(step: float) -> str:
            return f"{what} in steps of {LENGTH.show(step * stretch)}"

        return replace(_of_steps(name, name, _steps(values), usual_step, words), option="precision_m")

    yield lengths("position", "positions", mesh.positions, usual.position_step)
    # A tangent is stored as an angle about the decoded normal, so it shares that normal's error.
    yield _of_scales("normal", ("normal", "tangent"), 4, _NORMAL_SCALE, lambda n: f"{_bits(4 * n**2)}-bit normals")
    if mesh.tangents is not None:
        yield _of_scales("tangent", ("tangent",), 4, _TANGENT_SCALE, lambda n: f"{_bits(4 * n)}-bit tangents")
    for index, ((name, uv), step) in enumerate(zip(mesh.uvs.items(), usual.uv_steps, strict=False)):
        coarsest = step if is_left_alone(request, name) else coarsest_step(request)
        steps = [own for own in _steps(uv) if own <= coarsest]
        yield _of_steps(f"uv{index}", "uv", steps or [step], step, partial(_in_steps, name))
    for index, (name, step) in enumerate(zip(mesh.colors, usual.color_steps, strict=False)):
        steps = [1 / round(scale * 255 / 256) for scale in _scales(4)]  # byte colours lie on every fourth from 255 on
        yield _of_steps(f"color{index}", "color", steps, step, partial(_in_steps, name))
    if mesh.skin:  # never coarser than 8 bits, since an engine plays clips that nothing here has measured
        yield _of_scales("weights", ("weights",), 256, _WEIGHT_SCALE, lambda n: f"{_bits(n)}-bit weights")
    if mesh.morphs:
        yield lengths("morph", "shape keys", mesh.morphs.positions, usual.morph_step)


def _of_steps(name: str, moves: Attribute, steps: list[float], usual: float, words: Words) -> Candidates:
    return Candidates(name, (moves,), steps, words, cures=[step for step in steps if step < usual])


def _of_scales(name: str, moves: tuple[Attribute, ...], least: int, usual: int, words: Words) -> Candidates:
    return Candidates(name, moves, _scales(least), words, cures=_scales(usual + 1))


@cache
def _scales(least: int, most: int = _MAX_SCALE) -> list[int]:
    """Four to a bit: 4, 5, 6, 7, 8, 10, 12 and so on."""
    return [n << shift for shift in range(most.bit_length()) for n in range(4, 8) if least <= n << shift <= most]


def _steps(values: Floats) -> list[float]:
    """Each divides a power of two, so that pieces which stand on a grid of whole metres round alike under each."""
    finest = finest_step(values)
    return [min(finest * (MAX_CODE / scale), MAX_STEP) for scale in _scales(4, MAX_CODE)]


def _bits(count: int) -> str:
    return f"{math.log2(count):.1f}".removesuffix(".0")


def _in_steps(name: str, step: float) -> str:
    return f'"{name}" in steps of ' + (f"1/{1 / step:,.0f}" if step < 1 / 3 else f"{step:.3g}")


def _curved_extremes(colors: Floats) -> Floats:
    return to_srgb(np.repeat([[colors.min()], [colors.max()]], 4, axis=1))


def _what_if(values: Floats, step: float, bits: int) -> float:
    """The step, or the power of two at which fewer `bits` span the values."""
    if bits == ALL_BITS.position_bits:
        return step
    return max(2.0 ** math.ceil(math.log2(float(np.ptp(values, axis=0).max()) / (2**bits - 1) or step)), step)


def _what_if_scale(scale: int, bits: int) -> int:
    return scale if bits == ALL_BITS.normal_bits else min(scale, 2 ** (bits - 1) - 1)
