"""Results that outlive one analysis, so that after an edit only what has changed is worked out again."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Cache:
    """A key is made of all the content that its result depends on, so no entry is ever stale."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._used: set[Hashable] = set()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._results:
            self._results[key] = make()
        self._used.add(key)
        return self._results[key]

    def sweep(self) -> None:
        """Forget what has not been asked for since the last sweep."""
        self._results, self._used = {key: self._results[key] for key in self._used}, set()
