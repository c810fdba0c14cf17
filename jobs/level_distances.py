"""How far a level of detail lies from the drawn one."""

from collections.abc import Sequence
from functools import partial

from ..encoding.parts import PackedPart
from ..model.cache import Cache
from ..model.job import Job, Progress
from ..scene.write.surfaces import surface_distance


def level_distances(pairs: Sequence[tuple[PackedPart, PackedPart]], cache: Cache) -> Job[dict[PackedPart, float]]:
    """By level: between its decoded surface and that of its part, in the mesh's own units."""
    distances: dict[PackedPart, float] = {}
    for drawn, level in pairs:
        yield Progress("Comparing levels", len(distances), len(pairs))
        ours, theirs = drawn.mesh.decoded, level.mesh.decoded
        distances[level] = cache.get(("distance", ours.digest, theirs.digest), partial(surface_distance, ours, theirs))
    return distances
