"""What a job tells its user besides the result."""

from collections.abc import Iterable
from dataclasses import dataclass

# The warnings that say that part of the input is missing, or that a budget could not be checked.
INCOMPLETE = frozenset(
    {
        "missing-library",
        "missing-file",
        "damaged-file",
        "scripts-not-run",
        "driver-failed",
        "nothing-to-pack",
        "budget-not-checked",
    }
)


class InputError(ValueError):
    """A file, scene or option that cannot be used. The message is one line and names the cause."""


class IncompleteError(InputError):
    """A strict export has written nothing, since part of its input is missing."""


@dataclass(frozen=True)
class Notice:
    """A warning. `code` is stable, for programs; `object` is None where it concerns the whole scene."""

    code: str
    object: str | None
    message: str


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
