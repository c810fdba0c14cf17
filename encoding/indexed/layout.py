"""A vertex as data: its fields, from which its bytes and the shader that fetches it follow.

A field's *semantic* is position, normal, tangent, flags (the bitangent's sign, where the tangent has no room for it),
uv0, uv1..., color0..., joints or weights. Those two hold the four strongest influences, joints1 and weights1 the next
four, and so on. Any other is an attribute of the user's own.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...model.animation.skin import Skin
from ...model.arrays import Floats
from ..codecs.codec import Codec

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
class Field:
    semantic: str
    codec: Codec
    width: int  # the components of its value
    stream: int = 0

    @property
    def dtype(self) -> np.dtype[Any]:
        count = self.codec.components or self.width
        return np.dtype((self.codec.scalar, (count,) if count > 1 else ()))


@dataclass(frozen=True)
class Layout:
    fields: tuple[Field, ...]
    alignment: int = 4  # of each field, in bytes. A whole vertex is always a multiple of four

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
        return tuple(self._dtype([f for f in self.fields if f.stream == stream]) for stream in range(count))

    @cached_property
    def field_bytes(self) -> dict[str, int]:
        """By semantic, with the padding that follows each."""
        sizes: dict[str, int] = {}
        for dtype in self.dtypes:
            starts = [offset for _, offset, *_ in (dtype.fields or {}).values()]
            sizes |= dict(zip(dtype.names or (), np.diff([*starts, dtype.itemsize]).tolist(), strict=True))
        return sizes

    def offset(self, field: Field) -> int:
        """In bytes, within its stream's vertex."""
        return int(dict(self.dtypes[field.stream].fields or {})[field.semantic][1])

    def glsl(self, semantics: tuple[str, ...], word: Word) -> str:
        """For each of `semantics` that it has: `HAS_POSITION` and `vec4 vp_position(int index)`, and so on."""
        lines = []
        for field in (field for field in self.fields if field.semantic in semantics):
            codes = [*self._components(field, word)]
            codes += ["0.0", "0.0", "0.0", "1.0"][len(codes) :]
            lines += [
                f"#define HAS_{field.semantic.upper()}",
                f"vec4 vp_{field.semantic}(int index) {{",
                f"  vec4 c = vec4({', '.join(codes)});",
                f"  return {field.codec.glsl};",
                "}",
            ]
        return "\n".join([*lines, ""])

    def _dtype(self, fields: list[Field]) -> np.dtype[Any]:
        offsets, end = [], 0
        for field in fields:
            offsets.append(end + -end % max(self.alignment, field.dtype.base.itemsize))
            end = offsets[-1] + field.dtype.itemsize
        names, formats = [field.semantic for field in fields], [field.dtype for field in fields]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": end + -end % 4})

    def _components(self, field: Field, word: Word) -> Iterator[str]:
        scalar, first = field.dtype.base, self.offset(field)
        for at in range(first, first + field.dtype.itemsize, scalar.itemsize):
            stored, spare = word(field.stream, at // 4), 32 - 8 * scalar.itemsize
            highest = f"({stored} << {spare - 8 * (at % 4)})"  # shifted back down, a signed code keeps its sign
            yield {
                "f": f"uintBitsToFloat({stored})",
                "i": f"float(int{highest} >> {spare})",
                "u": f"float({highest} >> {spare})",
            }[scalar.kind]
