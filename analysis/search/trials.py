"""What earlier fits have found of a mesh. After an edit, only the meshes that it touched are tried again."""

from collections.abc import Hashable, Sequence
from weakref import WeakKeyDictionary

from ...encoding.format import Request
from ...encoding.options import PackOptions
from ...model.mesh import Mesh
from ...model.stage import Part, Stage

Trials = dict[Hashable, list[float | None]]  # by a check and the rungs that it depends on: each user's figure
_KNOWN: WeakKeyDictionary[Mesh, dict[PackOptions, tuple[object, Trials]]] = WeakKeyDictionary()


def known_trials(requests: Sequence[Request], stage: Stage) -> Trials:
    """For the users of one mesh under the same options, to be added to. They go when the mesh does."""
    by_options, camera = _KNOWN.setdefault(requests[0].part.mesh, {}), stage.camera
    circumstances = (
        [_circumstances(request.part, stage) for request in requests],
        camera and (camera.matrix.tobytes(), camera.projection.tobytes(), camera.resolution),
    )
    if by_options.get(options := requests[0].options, (None,))[0] != circumstances:
        by_options[options] = circumstances, {}
    return by_options[options][1]


def _circumstances(part: Part, stage: Stage) -> object:
    """All but its mesh that a format or a check can see of it."""
    motion = part.rig and (tuple(stage.poses.get(part.rig.object, ())), tuple(stage.clips.get(part.rig.armature, ())))
    return (
        (part.level, part.materials, part.dresses, part.scattered, part.matrices.tobytes()),
        (part.morphed and part.morphed.digest, dict(part.weights)),
        (motion, part.binding and part.binding.mesh_to_armature.tobytes()),
    )
