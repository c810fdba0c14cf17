"""Running the simplifier on the parts of an asset, each with its materials, its motion and its neighbours."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..analysis.departures import look_of, motion_of
from ..model.arrays import digest_of, normalized
from ..model.asset import Asset, Part
from ..model.cache import Cache
from ..model.job import Job, Progress
from ..model.mesh import Mesh, Weights
from ..surface.simplify import Goal, simplified
from ..surface.simplify.clearances import clearances
from ..surface.simplify.source import Task


def simplified_parts(asset: Asset, goals: Mapping[Part, Sequence[Goal]]) -> Job[dict[Part, list[Mesh]]]:
    """The `shaped` mesh of each part that has goals, at each of them. Parts that share a mesh go on sharing it."""
    if not (parts := [part for part in goals if goals[part]]):
        return {}
    yield Progress("Finding what touches", 0, 1)
    users: dict[Mesh, list[Part]] = {}
    for part in asset.parts:
        users.setdefault(part.shaped, []).append(part)
    matrices = [np.concatenate([part.matrices for part in own]) for own in users.values()]
    placed = digest_of(*(mesh.digest for mesh in users), *matrices)
    room = dict(
        zip(users, asset.cache.get(("clearances", placed), partial(clearances, list(users), matrices)), strict=True)
    )

    keys: dict[Part, Hashable] = {}
    wanted: dict[Hashable, tuple[Task, Sequence[Goal]]] = {}
    for part in parts:
        mesh, motion = part.shaped, motion_of(part, asset)
        look = look_of(part, mesh, asset)._replace(uv_maps=mesh.ranked_uv_maps)  # an engine may add textures
        clearance = room[mesh]
        if goals[part][0].triangles:  # for a count, the outline comes before highlights. The switch distance heeds both
            look = look._replace(highlights=False, tangent_blur_deg=None)
        elif clearance is not None:  # packing may take all that a decal can lose of its gap
            clearance = np.where(np.isfinite(clearance), np.float32(0), clearance)
        keys[part] = (
            "simplified",
            mesh.digest,
            motion and motion.digest,
            look.digest,
            digest_of(clearance),
            *goals[part],
        )
        wanted[keys[part]] = Task(mesh, look, motion, clearance), goals[part]
    made: dict[Hashable, list[Mesh]] = yield from asset.cache.get_all(
        wanted, lambda missing: simplified([task for task, _ in missing], [own for _, own in missing])
    )
    return {part: made[keys[part]] for part in parts}


def with_mesh(part: Part, shaped: Mesh, name: str, cache: Cache) -> Part:
    """Separate sources get separate meshes, even if their content is equal."""
    named = cache.get(("named", shaped.digest, shaped.usage, name), partial(replace, shaped, name=name))
    if not part.morphed:
        return replace(part, mesh=named)
    key = "shown", shaped.digest, shaped.usage, name, *part.weights.items()
    return replace(part, mesh=cache.get(key, partial(_as_shown, named, part.weights)), morphed=named)


def _as_shown(mesh: Mesh, weights: Weights) -> Mesh:
    """With its shape keys applied."""
    if not mesh.morphs:
        return mesh
    offsets, turns = mesh.morphs.mixed(weights)
    return replace(
        mesh, positions=mesh.positions + offsets, normals=normalized(mesh.normals + turns), morphs=None, morph_gaps={}
    )
