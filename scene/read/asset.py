"""Reading a scene as the viewport shows it. The user's data is left exactly as it was."""

import time
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import repeat
from typing import Any

import numpy as np

from ...model.animation.skin import Rig
from ...model.arrays import Floats
from ...model.asset import Asset, Part
from ...model.job import Job, Progress
from ...model.materials import Material
from ...model.mesh import Usage
from ...model.messages import InputError, Notice, listed
from ..animation.relations import with_carriers
from ..animation.visibility import vanishing
from ..copies import unposed
from ..gltf.variants import variant_names, variants_of
from ..images.sizes import image_size, is_known
from ..lookup import depsgraph_of
from ..missing import file_notices
from ..rigs import read_binding, read_palette, read_rig
from ..scratch import is_edited, scratch_scene
from .cameras import read_camera
from .key_weights import read_weights
from .levels import find_families, lower_levels
from .materials import images_of, missing_images, read_details, read_material
from .meshes import Geometry, Unwelded, read_geometry, read_unwelded, welded
from .morphs import has_animated_keys, shape_keys, with_morphs
from .not_held import of_materials, of_optics
from .survey import (
    OFFSTAGE,
    Key,
    Use,
    drawn,
    hidden_uses,
    is_scattered,
    not_meshes,
    renderable,
    require_few_instances,
    require_few_triangles,
    survey,
)
from .thumbnails import Thumbnails
from .usage import UsageReader

_SLICE_S = 0.25  # of reading between two chances to redraw the window
_LARGE_IMAGE = 1024  # texels along a side
_TOGETHER, _LARGE_MESH = 64, 1000  # meshes are welded so many at a time, or up to one of so many triangles

Known = dict[Key, Geometry]


def read_asset(
    scene: Any,
    names: Collection[str] | None = None,
    attributes: Collection[str] = (),
    known: Known | None = None,
    morphs: bool = False,
    renderable_only: bool = False,
    animated: bool = False,
    thumbnails: Thumbnails | None = None,
) -> Job[Asset]:
    """The objects with these `names`, or all that are visible, with the user's own `attributes` where they have them.

    With `morphs`, the parts that have shape keys get them as morph targets too. With `animated`, the objects count
    that only their animation hides just now.
    A mesh's lower levels of detail are not parts of the asset, but of its most detailed one.
    `known` keeps geometry between calls; its owner deletes what the user has edited. Nothing of Blender's is held
    across a step, since the scene may change there.
    """
    known, thumbnails = {} if known is None else known, thumbnails or Thumbnails()
    with_images: set[int] = set()
    while True:
        depsgraph = depsgraph_of(scene)
        require_few_instances(depsgraph)
        uses = survey(depsgraph, names)
        uses = renderable(scene, uses) if renderable_only else uses
        uses += hidden_uses(scene, depsgraph, names) if animated else []
        require_few_triangles(uses)
        wanted = {use.key: use for use in uses}
        deadline = time.monotonic() + _SLICE_S * (1 + len(uses) / 500)  # a longer survey must come round less often
        material_of = cache(partial(read_material, thumbnails=thumbnails))
        rig_of = cache(read_rig)
        usage_of = UsageReader(material_of).read
        if not _read_images_until(deadline, uses, material_of, with_images):
            yield Progress("Reading images", 0, 1)
            continue
        if _read_until(deadline, scene, depsgraph, uses, attributes, known, usage_of):
            families = find_families(scene, uses, _triangles(known))
            levels = [use for candidates in families.values() for use in candidates]
            wanted |= {use.key: use for use in levels}
            if _read_until(deadline, scene, depsgraph, [*uses, *levels], attributes, known, usage_of):
                break
        yield Progress("Reading meshes", len(wanted.keys() & known.keys()), len(wanted))
    for key in known.keys() - wanted.keys():
        del known[key]
    for key, use in wanted.items() if morphs else ():
        if known[key].mesh and not known[key].morphed and shape_keys(use.source):
            known[key] = with_morphs(known[key], depsgraph, use.source, use.armature, attributes)

    metres = scene.unit_settings.scale_length
    triangles = _triangles(known)
    parts, packed, of_levels = [], [], []
    for use, candidates in families.items():
        lower, about_lower = lower_levels(use, candidates, triangles)
        packed += [use, *lower]
        of_levels += about_lower
        if triangles[use.key]:
            parts.append(_part(use, lower, known, depsgraph, metres, material_of, rig_of))
    # A scatter that is all instances has no faces of its own, and loses nothing.
    owners = {part.object for part in parts}
    read = (use for use in packed if triangles[use.key] or use.source.name_full not in owners)
    on_faces = _materials_on_faces(packed, known)
    needed = {data for use, materials in on_faces.items() for data in (use.source, *materials)}
    notices = [
        *file_notices(depsgraph, names, renderable_only, needed),
        *not_meshes(depsgraph, names),
        *(notice for use in read for notice in known[use.key].notices),
        *_image_notices(scene, on_faces),
        *of_materials(on_faces),
        *of_optics(depsgraph, names),
        *of_levels,
    ]
    camera = read_camera(scene.camera and scene.camera.evaluated_get(depsgraph), scene)
    assigned = dict.fromkeys(material for use in packed for material in use.materials if material)
    return Asset(
        tuple(sorted(parts, key=lambda part: part.object)),
        camera,
        metres,
        tuple(dict.fromkeys(notices)),
        materials={own.name_full: read_details(own) for own in assigned},
    )


def read_placements(depsgraph: Any, parts: Iterable[Part]) -> dict[Hashable, Part]:
    """By key, those of `parts` that are still drawn, where they stand and as they are posed now. Reads no geometry."""
    by_key = {part.key: part for part in parts}
    metres = depsgraph.scene.unit_settings.scale_length
    placed: dict[Hashable, Part] = {}
    for use in survey(depsgraph, None):
        part = by_key.get(use.identity)
        if part and (not part.rig or len(part.rig.bones) == len(use.armature.pose.bones)):
            palette = _palette(part.rig, use, depsgraph) if part.rig else None
            placed[part.key] = part.placed(matrices_m(use, metres), palette, read_weights(use.source, depsgraph))
    return placed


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


def _read_images_until(
    deadline: float, uses: Sequence[Use], material_of: Callable[[Any], Material], done: set[int]
) -> bool:
    """Whether all that takes long about their large images is known by the deadline. `done` are materials."""
    for material in {own for use in uses for own in use.materials if own and own.session_uid not in done}:
        images = list(images_of(material.node_tree))
        for image in (image for image in images if not is_known(image)):
            image_size(image)
            if time.monotonic() > deadline:
                return False
        done.add(material.session_uid)
        if any(max(image_size(image)) > _LARGE_IMAGE for image in images):
            material_of(material)  # which makes the thumbnails
            if time.monotonic() > deadline:
                return False
    return True


def _read_until(
    deadline: float,
    scene: Any,
    depsgraph: Any,
    uses: Sequence[Use],
    attributes: Collection[str],
    known: Known,
    usage_of: Callable[[Iterable[tuple[int, Any]]], Usage],
) -> bool:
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
        read: dict[Key, Unwelded] = {}
        for key, instance, _ in drawn(depsgraph):
            if key in missing and key not in known and key not in copied and key not in read:
                read[key] = read_unwelded(instance.object, missing[key].source.name_full, attributes, None, usages[key])
                if len(read) == _TOGETHER or missing[key].triangles > _LARGE_MESH:
                    known.update(zip(read, welded(list(read.values())), strict=True))
                    read = {}
                    if time.monotonic() > deadline:
                        return False
        known.update(zip(read, welded(list(read.values())), strict=True))
    if copied:
        geometries = read_bind_poses(scene, list(copied.values()), attributes, [usages[key] for key in copied])
        for key, geometry in zip(copied, geometries, strict=True):
            known[key] = geometry
            if time.monotonic() > deadline:
                return False
    return True


def _needs_copy(use: Use) -> bool:
    """Sculpt Mode keeps the subdivisions of Multiresolution out of the evaluated mesh, and Edit Mode the shape keys."""
    sculpted = use.source.mode == "SCULPT" and any(modifier.type == "MULTIRES" for modifier in use.source.modifiers)
    unmixed = is_edited(use.source) and bool(use.source.data.shape_keys)
    return bool(use.armature) or use.key.ordinal == OFFSTAGE or ((sculpted or unmixed) and use.key.ordinal == 0)


def _triangles(known: Known) -> dict[Key, int]:
    return {key: len(geometry.mesh.triangles) if geometry.mesh else 0 for key, geometry in known.items()}


def _part(
    use: Use,
    lower: Sequence[Use],
    known: Known,
    depsgraph: Any,
    metres: float,
    material_of: Callable[[Any], Material],
    rig_of: Callable[[Any], Rig],
) -> Part:
    matrices = matrices_m(use, metres)
    rig = replace(rig_of(use.armature), object=use.source.name_full) if use.armature else None
    palette = _palette(rig, use, depsgraph) if rig else None

    binding = read_binding(use.source.evaluated_get(depsgraph), use.armature.evaluated_get(depsgraph)) if rig else None
    moves = any(obj.pose or obj.animation_data or obj.constraints for obj in with_carriers([use.owner, use.source]))
    is_hidden = any(getattr(use.owner, name) for name in vanishing([use.owner]).get(use.owner, ()))

    def part(level: Use, number: int, further: tuple[Part, ...] = ()) -> Part:
        geometry, weights = known[level.key], read_weights(level.source, depsgraph)
        assert geometry.mesh
        scattered = bool(rig or weights) and is_scattered(level)
        return Part(
            object=level.owner.name_full,
            mesh=geometry.mesh,
            materials=tuple(material_of(material) for material in level.materials or [None]),
            matrices=matrices,
            key=level.identity,
            rig=rig,
            palette=palette,
            lower=further,
            level=number,
            inner=tuple(level.inner),
            binding=binding,
            weights=weights,
            moves=moves,
            is_hidden=is_hidden,
            animated_keys=bool(weights) and has_animated_keys(level.source),
            morphed=None if scattered else geometry.morphed,
            scattered=scattered,
        )

    return part(use, 0, tuple(part(level, number) for number, level in enumerate(lower, 1)))


def matrices_m(use: Use, metres: float) -> Floats:
    # Several times faster than letting numpy walk through mathutils matrices.
    matrices = np.array([row[:] for matrix in use.matrices for row in matrix.row]).reshape(-1, 4, 4)
    if not np.isfinite(matrices).all():
        raise InputError(f'"{use.owner.name_full}" has a NaN or infinite transform')
    matrices[:, :3] *= metres
    return matrices


def _palette(rig: Rig, use: Use, depsgraph: Any) -> Floats:
    return read_palette(rig, use.source.evaluated_get(depsgraph), use.armature.evaluated_get(depsgraph))


def _materials_on_faces(uses: Iterable[Use], known: Known) -> dict[Use, list[Any]]:
    """A slot without faces is not exported."""
    slots = {key: each.mesh.material_slots for key, each in known.items() if each.mesh}
    return {
        use: [material for slot, material in enumerate(use.materials) if material and slot in slots.get(use.key, ())]
        for use in uses
    }


def _image_notices(scene: Any, on_faces: dict[Use, list[Any]]) -> Iterator[Notice]:
    missing_of, names = cache(missing_images), variant_names(scene)
    for use, materials in on_faces.items():
        variants = [material for of_slot in variants_of(use.source, names).values() for _, material in of_slot]
        if images := sorted({image for material in (*materials, *variants) for image in missing_of(material)}):
            yield Notice("missing-image", use.source.name_full, f"images not found: {listed(images)}")
