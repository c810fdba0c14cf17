"""A scene as plain data: meshes, where they stand and their materials."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .animation.skin import Binding, Clip, Pose, Rig
from .arrays import Floats
from .cache import Cache
from .camera import Camera
from .mesh import Mesh, Weights
from .messages import Notice

ASSUMED_TEXELS = (2048, 2048)  # the size of the image on a UV map that no texture uses


@dataclass(frozen=True)
class Texture:
    image: str  # the image's name
    uv_transform: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # two rows of a 2D affine matrix
    size: tuple[int, int] = ASSUMED_TEXELS
    tiling: tuple[float, float] = (1.0, 1.0)  # how often the image repeats in one unit of UV
    uv_map: str = ""  # empty for the render map
    closest: bool = False  # whether it is sampled without filtering

    def uses(self, mesh: Mesh, uv_map: str) -> bool:
        """Like Blender's glTF exporter, it takes the render map in place of one that the mesh lacks."""
        return uv_map == (self.uv_map if self.uv_map in mesh.uvs else next(iter(mesh.uvs), None))


@dataclass(frozen=True)
class Material:
    name: str = ""
    color: tuple[float, ...] = (0.8, 0.8, 0.8)  # linear; multiplies the base colour texture
    base_color: Texture | None = None
    normal_map: Texture | None = None
    normal_strength: float = 1.0
    textures: tuple[Texture, ...] = ()  # every image that it samples
    layers: frozenset[str] = frozenset()  # the UV maps, colours and attributes that it reads; "" is the render colour
    needs_tangents: bool = False  # for a normal map, or for anisotropy

    def texels_per_uv(self, mesh: Mesh, uv_map: str) -> tuple[float, ...]:
        """The unit of UV error: along u and v, the texels of the finest texture on that map."""
        sizes = (np.multiply(t.size, t.tiling).tolist() for t in self.textures if t.uses(mesh, uv_map))
        return tuple(max(sizes, key=math.prod, default=ASSUMED_TEXELS))


@dataclass(frozen=True)
class MaterialBinding:
    """What Blender's glTF exporter makes of one material slot of a mesh, or of one UDIM tile of it."""

    slot: int
    tile: tuple[int, int] | None  # None unless the material has tiles
    uv_shifts: tuple[tuple[int, int], ...]  # for each UV set, what brings the tile to the first
    textured: frozenset[int]  # the UV sets that its textures use
    colors: tuple[tuple[int | None, int | None], ...]  # the mesh's layers that give RGB and alpha; None gives ones
    turned: bool = False  # whether it, or a variant of it, rotates a texture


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
    # The rest is read only for formats that need it.
    morphed: Mesh | None = None  # the mesh with its shape keys as morph targets
    material_bindings: tuple[MaterialBinding, ...] = ()
    scattered: bool = False  # placed by nodes or particles, so that no skeleton of its own can carry each instance

    @property
    def names(self) -> tuple[str, ...]:
        """Those by which a rule can mean it."""
        return (self.object, *self.inner)

    @property
    def levels(self) -> tuple["Part", ...]:
        return (self, *self.lower)

    def placed(self, matrices: Floats, palette: Floats | None, weights: Weights) -> "Part":
        lower = tuple(level.placed(matrices, palette, weights) for level in self.lower)
        return replace(self, matrices=matrices, palette=palette, weights=weights, lower=lower)

    @cached_property
    def scales(self) -> Floats:
        """(N, 3) the metres that one unit of the mesh becomes along each instance's own three axes, largest first."""
        return np.linalg.svd(self.matrices[:, :3, :3], compute_uv=False)

    @property
    def stretch(self) -> Floats:
        """(N,) the most metres that one unit of the mesh can become, in each instance."""
        return self.scales[:, 0]


@dataclass(frozen=True, eq=False)
class Asset:
    parts: tuple[Part, ...]
    camera: Camera | None
    metres_per_unit: float
    notices: tuple[Notice, ...]
    poses: Mapping[str, Sequence[Pose]] = field(default_factory=dict)  # by skinned object, over the scene's frames
    clips: Mapping[str, Sequence[Clip]] = field(default_factory=dict)  # by armature
    cache: Cache = field(default_factory=Cache)  # a session hands it on from one reading of a scene to the next


@dataclass(frozen=True, eq=False)
class CameraPath:
    cameras: tuple[Camera, ...]  # by frame
    moves: Mapping[str, Floats]  # by object that may move: (F, 4, 4) from where it stands now, in world metres
