"""Summing up thousands of parts after an edit to a few: what was found for each block of them is kept with it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from .measuring import MeasuredPart

T = TypeVar("T")
Block = Sequence[MeasuredPart]
_PARTS = 48  # in a block: about the square root of their number in a large scene


def blocks_of(parts: Sequence[MeasuredPart]) -> list[Block]:
    """The parts of one object follow one another, and stay in one block."""
    starts = range(_PARTS, len(parts), _PARTS)
    borders = [at for at in starts if parts[at].packed.part.object != parts[at - 1].packed.part.object]
    return [parts[start:end] for start, end in pairwise([0, *borders, len(parts)])]


def of_block(derive: Callable[..., Iterable[T]], block: Block, *arguments: Any) -> list[T]:
    """All that `derive(block, *arguments)` gives, which must depend on nothing else. It is kept with the first part."""
    if len(block) < _PARTS // 2:
        return list(derive(block, *arguments))
    asked, summed = (*block[1:], *arguments), block[0].summed
    if derive not in summed or summed[derive][0] != asked:
        for part in block[1:]:  # which may have been first, and would keep parts that are gone
            part.summed.pop(derive, None)
        summed[derive] = asked, list(derive(block, *arguments))
    found: list[T] = summed[derive][1]
    return found


def in_blocks(derive: Callable[..., Iterable[T]], parts: Sequence[MeasuredPart], *arguments: Any) -> list[T]:
    """`of_block` for each, end to end."""
    return [found for block in blocks_of(parts) for found in of_block(derive, block, *arguments)]
