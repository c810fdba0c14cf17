"""What earlier fits have found of a mesh. After an edit, only the meshes that it touched are tried again."""

from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from ...encoding.format import Encoding, Request
from ...model.asset import Asset, Part
from ...model.mesh import Mesh

Trials = dict[Hashable, list[float | None]]  # by a check and the ranks that it depends on: each user's figure
_KNOWN: WeakKeyDictionary[Mesh, dict[Encoding, tuple[object, Trials]]] = WeakKeyDictionary()


def known_trials(requests: Sequence[Request], asset: Asset) -> Trials:
    """For the users of one mesh under the same options, to be added to. They go when the mesh does."""
    by_options, camera = _KNOWN.setdefault(requests[0].part.mesh, {}), asset.camera
    circumstances = (
        [_circumstances(request.part, asset) for request in requests],
        camera and (camera.matrix.tobytes(), camera.projection.tobytes(), camera.resolution),
    )
    if by_options.get(options := requests[0].options, (None,))[0] != circumstances:
        by_options[options] = circumstances, {}
    return by_options[options][1]


def _circumstances(part: Part, asset: Asset) -> object:
    """All but its mesh that a format or a check can see of it."""
    motion = part.rig and (tuple(asset.poses.get(part.rig.object, ())), tuple(asset.clips.get(part.rig.armature, ())))
    return (
        (part.level, part.materials, part.material_bindings, part.scattered, part.matrices.tobytes()),
        (part.morphed and part.morphed.digest, dict(part.weights)),
        (motion, part.binding and part.binding.mesh_to_armature.tobytes()),
    )
