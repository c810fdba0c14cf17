"""What earlier searches have found of a mesh. After an edit, only the meshes that it touched are tried again."""

from collections.abc import Hashable, Sequence

from ...encoding.format import Request
from ...model.asset import Asset, Part
from .limits import Reading

Trials = dict[Hashable, list[Reading | None]]  # by a check and all that it depends on: each user's


def known_trials(requests: Sequence[Request], asset: Asset) -> Trials:
    """For the users of one mesh under the same options, to be added to."""
    camera = asset.camera and asset.camera.digest
    users = (_circumstances(request.part, asset) for request in requests)
    return asset.cache.get(("trials", requests[0].part.mesh.digest, requests[0].options, camera, *users), dict)


def _circumstances(part: Part, asset: Asset) -> Hashable:
    """All but its mesh that a format or a check can see of it."""
    motion = part.rig and asset.bone_motions.get(part.rig.armature)
    return (
        (part.level, part.materials, part.material_bindings, part.scattered),
        tuple(placed.matrices.tobytes() for placed in (part, *part.grown.values())),
        (part.morphed and part.morphed.digest, *part.weights.items()),
        (motion and motion.digest, *(pose.digest for pose in asset.poses.get(part.deformed_object, ()))),
        part.binding and part.binding.mesh_to_armature.tobytes(),
    )
