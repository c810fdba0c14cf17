"""A scene as plain data: its meshes and materials, the nodes that they hang from, and the clips that move them."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .animation.clips import BoneMotion, Clip, KeyGap, Moment
from .animation.hierarchy import Node, Placements, Properties, Source
from .animation.skin import Binding, Pose, Rig
from .arrays import Floats, Ints
from .cache import Cache
from .camera import Camera
from .departure import Departure
from .images import ImageFigures
from .material_table import MaterialTable
from .materials import Blur, Material, MaterialBinding, MaterialDetails
from .mesh import Mesh, Weights
from .messages import Notice


@dataclass(frozen=True, eq=False)
class Growth:
    """Where the instances of a part are, at a moment when a clip has made it longer than it is now."""

    moment: Moment
    matrices: Floats  # (N, 4, 4)


@dataclass(frozen=True)
class Join:
    """Parts that a .glb holds as one mesh. They are in one space."""

    key: Hashable  # that of one of them
    name: str
    box: tuple[float, ...] | None = None  # around all of them: least x, y, z, then greatest. None if they are skinned


@dataclass(frozen=True, eq=False)
class Part:
    """One mesh as one object draws it. An object that instances several meshes has several parts."""

    object: str  # the object one would select: for an instance, its instancer
    mesh: Mesh  # the same Mesh wherever Blender shares the geometry
    materials: tuple[Material, ...]  # by material slot; at least one
    matrices: Floats  # (N, 4, 4) float64, mesh space to world metres, one an instance
    key: Hashable = None  # the same from one reading of a scene to the next
    rig: Rig | None = None
    palette: Floats | None = None  # the rig's current pose
    lower: tuple["Part", ...] = ()  # its further levels of detail, by falling triangle count; placed and posed as it is
    level: int = 0  # of detail: 0 is the one that is drawn
    inner: tuple[str, ...] = ()  # the objects that have the mesh, where `object` only instances them
    binding: Binding | None = None
    weights: Weights = field(default_factory=dict)  # of its shape keys, which `mesh` has applied
    moves: bool = False  # whether a clip may move it, or what it hangs from
    animated_keys: bool = False  # whether an action or a driver moves those
    growths: tuple[Growth, ...] = ()  # at its longest along each of its axes
    key_gap: KeyGap | None = None  # the largest in any clip
    is_hidden: bool = False  # just now, by its animation
    departure: Departure | None = None  # of `shaped` from the scene's most detailed mesh, if it has other triangles
    # The rest is read only for formats that need it.
    morphed: Mesh | None = None  # the mesh with its shape keys as morph targets
    material_bindings: tuple[MaterialBinding, ...] = ()
    blurs: tuple[Blur, ...] = ()
    scattered: bool = False  # placed by nodes or particles, so that no skeleton of its own can carry each instance
    # These are set by merging.
    join: Join | None = None
    to_object: Floats | None = None  # (4, 4) from the space of its join, which `mesh` is in, to its object's
    is_instanced: bool = False  # whether a .glb lists its instances on one node

    @property
    def names(self) -> tuple[str, ...]:
        """Those by which a rule can mean it."""
        return (self.object, *self.inner)

    @property
    def label(self) -> str:
        """What a message calls it."""
        return f"{self.object}, LOD {self.level}" if self.level else self.object

    @property
    def deformed_object(self) -> str:
        """The object that has its weights and shape keys."""
        return self.rig.object if self.rig else self.names[-1]

    @property
    def shaped(self) -> Mesh:
        """The mesh that can take all of its shapes."""
        return self.morphed or self.mesh

    @property
    def levels(self) -> tuple["Part", ...]:
        return (self, *self.lower)

    def placed(self, matrices: Floats, palette: Floats | None, weights: Weights) -> "Part":
        matrices = matrices if self.to_object is None else matrices @ self.to_object
        lower = tuple(level.placed(matrices, palette, weights) for level in self.lower)
        return replace(self, matrices=matrices, palette=palette, weights=weights, lower=lower)

    @cached_property
    def scales(self) -> Floats:
        """(N, 3) the metres that one unit of the mesh becomes along each instance's own three axes, largest first."""
        return np.linalg.svd(self.matrices[:, :3, :3], compute_uv=False)

    @cached_property
    def size_m(self) -> list[float]:
        """Along the world's three axes, in its largest instance."""
        low, high = self.mesh.box
        return (np.abs(self.matrices[:, :3, :3]) @ (high - low)).max(axis=0).tolist()

    @cached_property
    def fingerprint(self) -> Hashable:
        """All of it that a report depends on, but for its poses."""
        content = self.mesh.name, self.mesh.digest, self.morphed and self.morphed.digest, self.materials
        placing = self.matrices.tobytes(), self.moves, self.animated_keys
        return self.key, self.object, content, placing, tuple(level.fingerprint for level in self.lower)

    @property
    def stretch(self) -> Floats:
        """(N,) the most metres that one unit of the mesh can become, in each instance."""
        return self.scales[:, 0]

    @cached_property
    def grown(self) -> dict[Moment, "Part"]:
        """It, placed as at each of its `growths`, the largest first."""
        placed = [(growth.moment, replace(self, matrices=growth.matrices, growths=())) for growth in self.growths]
        return dict(sorted(placed, key=lambda pair: -pair[1].stretch.max()))

    @property
    def most_stretch(self) -> float:
        """Of any instance, now or in any clip."""
        return max(float(part.stretch.max()) for part in (self, *self.grown.values()))


@dataclass(frozen=True, eq=False)
class Asset:
    """All that is exported. It holds no reference to Blender's data."""

    parts: tuple[Part, ...]
    camera: Camera | None
    metres_per_unit: float
    notices: tuple[Notice, ...]  # among them, what the scene has that it could not take
    name: str = ""  # the scene's
    properties: Properties = field(default_factory=dict)
    materials: Mapping[str, MaterialDetails] = field(default_factory=dict)  # by name
    material_table: MaterialTable | None = None  # read only for a .glb
    images: tuple[ImageFigures, ...] = ()  # the largest first
    nodes: tuple[Node, ...] = ()
    placements: Mapping[Hashable, Placements] = field(default_factory=dict)  # by the key of a part
    clips: tuple[Clip, ...] = ()  # the chosen ones
    bone_motions: Mapping[str, BoneMotion] = field(default_factory=dict)  # the same clips, by armature
    poses: Mapping[str, Sequence[Pose]] = field(default_factory=dict)  # by deformed object
    # By image, for some: (CELLS, CELLS, 2, 4) the least and the greatest level of each channel, from the bottom row.
    color_ranges: Mapping[str, Ints] = field(default_factory=dict)
    cache: Cache = field(default_factory=Cache)  # a session hands it on from one reading of a scene to the next

    @property
    def texture_bytes(self) -> int:
        return sum(image.video_bytes for image in self.images)

    def sources_above(self, nodes: Iterable[int]) -> Iterator[Source]:
        """Those of these nodes, and of whatever holds the instanced collections that they are in."""
        for index in nodes:
            while index >= 0:
                source, _, index = self.nodes[index]
                yield source

    @cached_property
    def derived(self) -> dict[Hashable, Any]:
        """For what follows from the whole scene. Unlike `cache`, a changed copy starts without it."""
        return {}

    @cached_property
    def boxes_m(self) -> Floats:
        """(P, 2, 3) a box in the world around the first instance of each part, and what only touches it."""
        boxes = np.empty((len(self.parts), 2, 3))
        for box, part in zip(boxes, self.parts, strict=True):
            (low, high), matrix = part.mesh.box, part.matrices[0, :3]
            centre, half = matrix[:, :3] @ (low + high) / 2 + matrix[:, 3], np.abs(matrix[:, :3]) @ (high - low) / 2
            half += 1e-6 * (np.abs(centre) + half).max()
            box[:] = centre - half, centre + half
        return boxes


@dataclass(frozen=True, eq=False)
class CameraPath:
    cameras: tuple[Camera, ...]  # by frame
    moves: Mapping[str, Floats]  # by object that may move: (F, 4, 4) from where it stands now, in world metres
