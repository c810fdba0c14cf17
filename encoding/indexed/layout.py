"""A vertex as data: its fields, from which its bytes and the shader that fetches it follow.

A field's *semantic* is position, normal, tangent, flags (the bitangent's sign, where the tangent has no room for it),
uv0, uv1..., color0..., joints or weights. Those two hold the four strongest influences, joints1 and weights1 the next
four, and so on. Any other is an attribute of the user's own.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats
from ..codecs.codec import Codec, Field, Kind

DRAWN = ("position", "normal", "tangent", "flags", "uv0")  # what the preview shades with

Word = Callable[[int, int], str]  # a stream, and a 32-bit word of a vertex in it -> the GLSL that reads that word


def skin_set(number: int) -> tuple[str, str]:
    """The semantics of one set of four influences."""
    return f"joints{number or ''}", f"weights{number or ''}"


def skin_values(skin: Skin) -> dict[str, Floats]:
    """By semantic, for a skin of whole sets."""
    values = {}
    for first in range(0, skin.joints.shape[1], 4):
        joints, weights = skin_set(first // 4)
        values[joints] = skin.joints[:, first : first + 4].astype(np.float32)
        values[weights] = skin.weights[:, first : first + 4]
    return values


@dataclass(frozen=True)
class Layout:
    fields: tuple[Field, ...]  # of whole bytes, in the order in which they lie in each stream

    @classmethod
    def aligned(cls, fields: Iterable[Field], alignment: int = 4) -> "Layout":
        """With each field at the next multiple of so many bytes in its stream. A vertex fills whole words."""
        placed, ends = [], dict[int, int]()
        for field in fields:
            end = ends.get(field.stream, 0)
            placed.append(replace(field, first_bit=end + -end % max(8 * alignment, field.bits[0])))
            ends[field.stream] = placed[-1].end_bit
        return cls(tuple(placed))

    @cached_property
    def by_semantic(self) -> dict[str, Field]:
        return {field.semantic: field for field in self.fields}

    @cached_property
    def skin_sets(self) -> tuple[tuple[str, str], ...]:
        """The semantics of the joints and of the weights in each."""
        return tuple(itertools.takewhile(lambda names: names[0] in self.by_semantic, map(skin_set, itertools.count())))

    @cached_property
    def skin(self) -> tuple[str, ...]:
        """The semantics of all those sets."""
        return tuple(name for names in self.skin_sets for name in names)

    @cached_property
    def dtypes(self) -> tuple[np.dtype[Any], ...]:
        """Of a vertex in each stream."""
        count = 1 + max(field.stream for field in self.fields)
        return tuple(_dtype([f for f in self.fields if f.stream == stream]) for stream in range(count))

    @cached_property
    def field_bytes(self) -> dict[str, int]:
        """By semantic, with the padding that follows each."""
        sizes: dict[str, int] = {}
        for dtype in self.dtypes:
            starts = [offset for _, offset, *_ in (dtype.fields or {}).values()]
            sizes |= dict(zip(dtype.names or (), np.diff([*starts, dtype.itemsize]).tolist(), strict=True))
        return sizes

    def glsl(self, semantics: tuple[str, ...], word: Word) -> str:
        """For each of `semantics` that it has: `HAS_POSITION` and `vec4 vp_position(int index)`, and so on."""
        lines = []
        for field in (field for field in self.fields if field.semantic in semantics):
            codes = [*_components(field, word)]
            codes += ["0.0", "0.0", "0.0", "1.0"][len(codes) :]
            lines += [
                f"#define HAS_{field.semantic.upper()}",
                f"vec4 vp_{field.semantic}(int index) {{",
                f"  vec4 c = vec4({', '.join(codes)});",
                f"  return {_glsl_value(field.codec)};",
                "}",
            ]
        return "\n".join([*lines, ""])


def _dtype(fields: list[Field]) -> np.dtype[Any]:
    return np.dtype(
        {
            "names": [field.semantic for field in fields],
            "formats": [(field.codec.scalar, (len(field.bits),) if field.bits[1:] else ()) for field in fields],
            "offsets": [field.first_bit // 8 for field in fields],
            "itemsize": 4 * math.ceil(fields[-1].end_bit / 32),
        }
    )


def _components(field: Field, word: Word) -> Iterator[str]:
    """The GLSL of each of its codes, as a float."""
    spare = 32 - field.bits[0]
    for first_bit in range(field.first_bit, field.end_bit, field.bits[0]):
        stored = word(field.stream, first_bit // 32)
        highest = f"({stored} << {spare - first_bit % 32})"  # shifted back down, a signed code keeps its sign
        if field.codec.kind == Kind.FLOAT:
            yield f"uintBitsToFloat({stored})"
        else:
            yield f"float({'int' if field.codec.is_signed else ''}{highest} >> {spare})"


def _glsl_value(codec: Codec) -> str:
    """The vec4 value, from the vec4 `c` of codes. Absent components of `c` are 0, and w is 1."""
    match codec.kind:
        case Kind.FLOAT if codec.bits[0] == 32:
            return "c"
        case Kind.UINT | Kind.SINT:
            return "c"
        case Kind.UNORM:
            return f"c / {codec.largest()}.0"
        case Kind.DIRECTION:
            return "vec4(normalize(c.xyz), sign(c.w))"
        case Kind.OCTAHEDRAL if codec.bits[0] == 16:
            return "vec4(vp_octahedral(ivec2(c.xy)), 1.0)"
        case Kind.SIGN:
            return "vec4(1.0 - 2.0 * mod(c.x, 2.0))"
    raise ValueError(f"only the flex format's shader decodes {codec}")
