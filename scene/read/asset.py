"""Reading a scene as the viewport shows it. The user's data is left exactly as it was."""

import time
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import bpy
import numpy as np

from ...model.animation.skin import Rig
from ...model.arrays import Floats
from ...model.asset import Asset, Part
from ...model.job import Job, Progress
from ...model.materials import Material
from ...model.messages import InputError, Notice, listed
from ..animation.relations import with_carriers
from ..animation.visibility import vanishing
from ..gltf.variants import variant_names, variants_of
from ..lookup import depsgraph_of
from ..missing import file_notices
from ..rigs import read_binding, read_palette, read_rig
from .cameras import read_camera
from .in_steps import Known, read_images_until, read_until
from .key_weights import read_weights
from .levels import find_families, lower_levels
from .materials import missing_images, read_details, read_material
from .morphs import has_animated_keys, shape_keys, with_morphs
from .not_held import of_materials, of_optics
from .survey import (
    Key,
    Use,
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

# Of reading, in one step. Each step must survey the scene again, so without a window to answer they are long.
WINDOW_SLICE_S = 0.06
_SLICE_S = 2.0 if bpy.app.background else WINDOW_SLICE_S
_SURVEYS = 2  # a step takes at least as long as so many, since a longer survey must come round less often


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
        depsgraph, start = depsgraph_of(scene), time.monotonic()
        require_few_instances(depsgraph)
        uses = survey(depsgraph, names)
        uses = renderable(scene, uses) if renderable_only else uses
        uses += hidden_uses(scene, depsgraph, names) if animated else []
        require_few_triangles(uses)
        wanted = {use.key: use for use in uses}
        now = time.monotonic()
        deadline = now + max(_SLICE_S, _SURVEYS * (now - start))
        material_of = cache(partial(read_material, thumbnails=thumbnails))
        rig_of = cache(read_rig)
        usage_of = UsageReader(material_of).read
        if not read_images_until(deadline, uses, material_of, thumbnails, with_images):
            yield Progress("Reading images", 0, 1)
            continue
        if (yield from read_until(deadline, scene, depsgraph, uses, attributes, known, usage_of)):
            families = find_families(scene, uses, _triangles(known))
            levels = [use for candidates in families.values() for use in candidates]
            wanted |= {use.key: use for use in levels}
            if (yield from read_until(deadline, scene, depsgraph, [*uses, *levels], attributes, known, usage_of)):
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
