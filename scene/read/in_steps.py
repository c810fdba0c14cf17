"""Reading geometry and images until a deadline, after which the window must get a chance to answer."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any

from ...model.job import Job, Progress
from ...model.materials import Material
from ...model.mesh import Usage
from ..copies import unposed
from ..images.sizes import image_size, is_known
from ..scratch import is_edited, scratch_scene
from .materials import images_of
from .meshes import Geometry, Unwelded, read_geometry, read_unwelded, welded
from .survey import (
    OFFSTAGE,
    Key,
    Use,
    drawn,
)
from .thumbnails import SecondImageError, Thumbnails, is_large

_TOGETHER, _LARGE_MESH = 64, 1000  # meshes are welded so many at a time, or up to one of so many triangles

Known = dict[Key, Geometry]


def read_bind_poses(
    scene: Any, skinned: Sequence[tuple[Any, Any]], attributes: Collection[str], usages: Iterable[Usage] | None = None
) -> Iterator[Geometry]:
    """The geometry of each (object, armature) without its deformation."""
    with scratch_scene(scene) as scratch:
        made: dict[Any, Any] = {}
        copies = [unposed(scratch, obj, made) for obj, _ in skinned]
        depsgraph = scratch.evaluate(scene.frame_float)
        for copy, (obj, armature), usage in zip(copies, skinned, usages or repeat(Usage()), strict=False):
            yield read_geometry(copy.evaluated_get(depsgraph), obj.name_full, attributes, armature, usage)


def read_images_until(
    deadline: float, uses: Sequence[Use], material_of: Callable[[Any], Material], thumbnails: Thumbnails, done: set[int]
) -> bool:
    """Whether all that takes long about their large images is known by the deadline. `done` are materials."""
    for material in {own for use in uses for own in use.materials if own and own.session_uid not in done}:
        images = list(images_of(material.node_tree))
        for image in (image for image in images if not is_known(image)):
            image_size(image)
            if time.monotonic() > deadline:
                return False
        while material.session_uid not in done and any(map(is_large, images)):
            with suppress(SecondImageError), thumbnails.one_at_most():
                material_of(material)  # which makes the thumbnails
                done.add(material.session_uid)
            if time.monotonic() > deadline:
                return False
        done.add(material.session_uid)
    return True


def read_until(
    deadline: float,
    scene: Any,
    depsgraph: Any,
    uses: Sequence[Use],
    attributes: Collection[str],
    known: Known,
    usage_of: Callable[[Iterable[tuple[int, Any]]], Usage],
) -> Job[bool]:
    """Whether the geometry of all these `uses` is known by the deadline, as their materials need it now."""
    assigned: dict[Key, list[tuple[int, Any]]] = {}
    for use in uses:
        assigned.setdefault(use.key, []).extend(enumerate(use.materials))
    named = {use.key for use in uses if use.key in known and known[use.key].name == use.source.name_full}
    usages = {key: usage_of(pairs) for key, pairs in assigned.items()}
    for key in [
        key for key, usage in usages.items() if key in known and (known[key].usage != usage or key not in named)
    ]:
        del known[key]
    missing = {use.key: use for use in uses if use.key not in known}
    copied = {key: (use.source, use.armature) for key, use in missing.items() if _needs_copy(use)}
    if len(copied) < len(missing):
        wanted = {key: (use, usages[key]) for key, use in missing.items() if key not in copied}
        unwelded = _read_drawn(deadline, depsgraph, wanted, attributes, known)
        if is_late := time.monotonic() > deadline:
            yield Progress("Reading meshes", len(usages.keys() & known.keys()), len(usages))
        _weld(unwelded, known)
        if is_late:
            return False
    if copied:
        geometries = read_bind_poses(scene, list(copied.values()), attributes, [usages[key] for key in copied])
        for key, geometry in zip(copied, geometries, strict=True):
            known[key] = geometry
            if time.monotonic() > deadline:
                return False
    return True


def _read_drawn(
    deadline: float, depsgraph: Any, wanted: dict[Key, tuple[Use, Usage]], attributes: Collection[str], known: Known
) -> dict[Key, Unwelded]:
    """Into `known`, until the deadline. Gives back the last ones, whose welding may need a step of its own."""
    read: dict[Key, Unwelded] = {}
    for key, instance, _ in drawn(depsgraph):
        if key in wanted:
            use, usage = wanted.pop(key)
            read[key] = read_unwelded(instance.object, use.source.name_full, attributes, None, usage)
            if time.monotonic() > deadline:
                break
            if len(read) == _TOGETHER or use.triangles > _LARGE_MESH:
                _weld(read, known)
                read = {}
    return read


def _weld(read: dict[Key, Unwelded], known: Known) -> None:
    known.update(zip(read, welded(list(read.values())), strict=True))


def _needs_copy(use: Use) -> bool:
    """Sculpt Mode keeps the subdivisions of Multiresolution out of the evaluated mesh, and Edit Mode the shape keys."""
    sculpted = use.source.mode == "SCULPT" and any(modifier.type == "MULTIRES" for modifier in use.source.modifiers)
    unmixed = is_edited(use.source) and bool(use.source.data.shape_keys)
    return bool(use.armature) or use.key.ordinal == OFFSTAGE or ((sculpted or unmixed) and use.key.ordinal == 0)
