"""The most that VertPack takes on. Far above real scenes: they stop a mistake before it has used all the memory."""

from .messages import InputError

MOST_TRIANGLES = 50_000_000  # as stored: geometry that instances share counts once
MOST_INSTANCES = 5_000_000
MOST_FRAMES = 250_000  # simulated: over an hour at 60 Hz
MOST_CLIP_FRAMES = 100_000  # of one action that is exported: over an hour at 24 a second
MOST_AVATARS = 2000


def require_within(limit: int, count: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"there are {count:,} {what}, more than the limit of {limit:,}: {remedy}")
