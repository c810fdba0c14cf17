"""Finding the first of a ranked list of candidates that passes, in few trials."""

import math
from collections.abc import Callable

from ...model.job import Job

_GUESSES = 4  # trials that trust the trend, before plain halving takes over


def first_passing(end: int, error_ratio: Callable[[int], Job[float]], one_by_one: bool = False) -> Job[int]:
    """A rank whose `error_ratio` is at most 1, while that of the one before it is not. It is `end` if the last fails.

    Errors fall by about the same factor from rank to rank, so two trials tell where the limit will be crossed.
    """
    fails, passes = -1, end
    tried: list[tuple[int, float]] = []
    while passes - fails > 1:
        guess = _crossing(*tried[-2:]) if 2 <= len(tried) < 2 + _GUESSES else None
        rank = fails + 1 if one_by_one else (fails + passes) // 2 if guess is None else guess
        rank = min(max(rank, fails + 1), passes - 1)
        tried.append((rank, (yield from error_ratio(rank))))
        fails, passes = (fails, rank) if tried[-1][1] <= 1 else (rank, passes)
    return passes


def _crossing(one: tuple[int, float], other: tuple[int, float]) -> int | None:
    (low, worse), (high, better) = sorted([one, other])
    if not math.inf > worse > better > 0:
        return None
    return math.ceil(low + (high - low) * math.log(worse) / math.log(worse / better))
