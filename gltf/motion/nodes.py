"""An asset as glTF's nodes and channels.

A node has a translation, a rotation and a scale, never a shear. What shears gets further nodes above its own.
Objects turn to glTF's axes with their meshes. Bones, cameras and lamps keep theirs, as in Blender's own export.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...model.animation.clips import Clip
from ...model.animation.hierarchy import Source
from ...model.animation.matrices import IDENTITY, PATHS, alike, compose, decompose_motion, unsheared
from ...model.arrays import Bools, Floats, Ints, length
from ...model.asset import Asset
from ...model.levels import level_name
from ...model.mesh import Weights
from ..container import Json, shortest
from .channels import Channel, NodeTree

Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_UNTURNED = np.eye(4)
_LEAST_SHEAR = 1e-4  # that is worth a further node in motion: a long chain of bones rounds to about a tenth of it
_STILL = 1e-6  # the most that rounding changes a component of a rotation, or a scale or translation of about one


def axes_of(source: Source) -> Floats:
    """From a source's own axes to those of its node."""
    return _UNTURNED if source.is_bone or source.optics else Y_UP


def morph_weights(source: Source, own: Weights, played: Floats | None = None) -> Floats:
    """(F, K) for a mesh's `own` targets, from the (F, keys) values of the source's shape keys, or those at rest.

    A target that only a lower level of detail has keeps its own value.
    """
    played = np.array([list(source.weights.values())]) if played is None else played
    by_name = dict(zip(source.weights, played.T, strict=True))
    return np.column_stack([by_name.get(name, np.full(len(played), value)) for name, value in own.items()])


class _Link(NamedTuple):
    """One of the nodes that make up a source's transform."""

    rest: Floats  # (10,)
    played: dict[Clip, Floats]  # (F, 10) each

    def moved(self, played: Floats) -> Bools:
        """(10,) which components these transforms change."""
        return ~_same(played, self.rest, 2 * _STILL).all(axis=0)


class Nodes:
    """The first nodes are the asset's, under the same numbers."""

    def __init__(self, asset: Asset) -> None:
        self.asset, nodes = asset, asset.nodes
        self.json: list[Json] = [{"name": node.source.name} for node in nodes]
        self.weights: dict[int, Floats] = {}
        self.decoding: set[int] = set()  # those of the asset whose transform also scales their mesh's grid back
        self._parents = [node.parent for node in nodes]
        self._carrying = set(self._parents)
        self._meshes_on = Counter(node for placed in asset.placements.values() for node in placed.nodes.tolist())
        self._out_of_scene: set[int] = set()  # a loader gives them their parent
        self._movers: dict[Source, list[tuple[int, _Link]]] = defaultdict(list)
        self._morphed: dict[Source, list[tuple[int, Weights]]] = defaultdict(list)

        parents = {node.source: nodes[node.parent].source if node.parent != node.space else None for node in nodes}
        chains = _chains(parents, asset.clips)
        self._transforms = [chains[node.source][-1].rest for node in nodes]
        for index, (source, parent, _) in enumerate(nodes):
            *helpers, own = chains[source]
            for link in helpers:
                parent = self.add({"name": f"{source.name}_transform"}, parent, link.rest)
                self._movers[source].append((parent, link))
            self._parents[index] = parent
            self._movers[source].append((index, own))
            if source.properties:
                self.json[index]["extras"] = source.properties
        if (metres := asset.metres_per_unit) != 1:
            roots = np.flatnonzero(np.array(self._parents) < 0).tolist()
            units = self.add({"name": "Units"}, -1, IDENTITY * np.repeat([1, metres], [7, 3]))
            for root in roots:
                self._parents[root] = units

    def add(self, node: Json, parent: int, transform: Floats = IDENTITY) -> int:
        self.json.append(node)
        self._parents.append(parent)
        self._transforms.append(transform)
        return len(self.json) - 1

    def hang(self, parents: Ints, matrices: Floats, as_leaves: bool = False) -> list[int]:
        """Nodes for a mesh, each under one of the asset's at one of (N, 4, 4) `matrices`: that one if it can be.

        A node that a level of detail replaces must be a leaf, which nothing hangs from and no clip moves.
        """
        outer, inner = unsheared(matrices)
        plain, sheared = alike(matrices, np.eye(4)).tolist(), (inner != IDENTITY).any(axis=1).tolist()
        hung = []
        for index, parent in enumerate(parents.tolist()):
            # Engines' naming rules, such as for colliders, look at the node that carries the mesh.
            name = self.json[parent]["name"]
            if sheared[index]:
                parent = self.add(
                    {"name": name}, self.add({"name": f"{name}_transform"}, parent, outer[index]), inner[index]
                )
            elif not (as_leaves or plain[index]) and (own := self._with(parent, matrices[index])) is not None:
                self._transforms[parent] = own
                self.decoding.add(parent)
            elif as_leaves or not plain[index] or "mesh" in self.json[parent]:
                parent = self.add({"name": name}, parent, outer[index])
            self.json[parent]["mesh"] = None
            hung.append(parent)
        return hung

    def _with(self, node: int, matrix: Floats) -> Floats | None:
        """The transform of one of the asset's nodes with its mesh's `matrix` in it, unless it is needed as it is."""
        source = self.asset.nodes[node].source
        if source.is_bone or source.optics or node in self._carrying or self._meshes_on[node] != 1:
            return None
        if self._has_channels(source) or (matrix[:3, 3].any() and self._has_pivot(node)):
            return None
        [outer], [inner] = unsheared(compose(self._transforms[node][None]) @ matrix)
        return outer if (inner == IDENTITY).all() else None

    def _has_channels(self, source: Source) -> bool:
        is_keyed = any(clip.tracks[source].keyed for clip in self.asset.clips if source in clip.tracks)
        links = (link for _, link in self._movers[source])
        return is_keyed or any(link.moved(played).any() for link in links for played in link.played.values())

    def _has_pivot(self, node: int) -> bool:
        """Whether its origin means something: it was put somewhere, or a clip carries it along."""
        if self.asset.nodes[node].source.local[:3, 3].any():
            return True
        while node >= 0:
            if any(self.asset.nodes[node].source in clip.tracks for clip in self.asset.clips):
                return True
            node = self.asset.nodes[node].parent
        return False

    def under_armature(self, node: int, armature: int) -> int:
        """A node for a skinned mesh, which only its bones move: the object's own, unless something hangs from that."""
        if node in self._carrying or "skin" in self.json[node]:
            return self.add({"name": self.json[node]["name"]}, armature)
        source = self.asset.nodes[node].source
        self._movers[source] = [mover for mover in self._movers[source] if mover[0] != node]
        self._parents[node], self._transforms[node] = armature, IDENTITY
        return node

    def beside(self, node: int, level: int, in_scene: bool) -> int:
        """A node for a lower level of detail of this one's mesh."""
        added = self.add(
            {"name": level_name(self.json[node]["name"], level)}, self._parents[node], self._transforms[node]
        )
        if not in_scene:
            self._out_of_scene.add(added)
        return added

    def morph(self, node: int, source: Source, own: Weights) -> None:
        """Have the morph targets of a node's mesh follow the source's shape keys of the same names as its `own`."""
        self.weights[node] = morph_weights(source, own)[0]
        self._morphed[source].append((node, own))

    @property
    def tree(self) -> NodeTree:
        transforms = np.array(self._transforms)
        return NodeTree(
            np.array(self._parents), shortest(np.where(_same(transforms, IDENTITY), IDENTITY, transforms)), self.weights
        )

    def channels(self, clip: Clip) -> Iterator[Channel]:
        """With every key of the clip, for what the clip sets and for whatever else it moves."""
        seconds = clip.seconds.astype(np.float32)
        for source, track in clip.tracks.items():
            for node, link in self._movers[source]:
                played = link.played[clip] if clip in link.played else np.tile(link.rest, (len(seconds), 1))
                moved = link.moved(played)
                for path, columns in PATHS.items():
                    if moved[columns].any() or (path in track.keyed and node < len(self.asset.nodes)):
                        yield Channel(node, path, seconds, played[:, columns], clip.is_stepped(played[:, columns]))
            for node, own in self._morphed[source]:
                played = morph_weights(source, own, track.weights)
                if "weights" in track.keyed or (played != self.weights[node]).any():
                    yield Channel(node, "weights", seconds, played, clip.is_stepped(played))

    def finish(self) -> list[int]:
        """Completes `json`, and returns the roots."""
        transforms = self.tree.transforms
        for path, columns in PATHS.items():
            changed = np.flatnonzero((transforms[:, columns] != IDENTITY[columns]).any(axis=1))
            for index, values in zip(changed.tolist(), transforms[changed, columns].tolist(), strict=True):
                self.json[index][path] = values
        roots: list[int] = []
        for index, parent in enumerate(self._parents):
            if index not in self._out_of_scene:
                (roots if parent < 0 else self.json[parent].setdefault("children", [])).append(index)
        return roots


def _same(a: Floats, b: Floats, share: float = _STILL / 4) -> Bools:
    """Of each component of (N, 10) transforms. A translation may be in any unit, so it is compared by its size."""
    sizes = np.ones(a.shape)
    for columns in (PATHS["translation"], PATHS["scale"]):
        sizes[:, columns] = np.abs(a[:, columns]).max(axis=1, keepdims=True)
    return np.abs(a - b) <= share * sizes


def _chains(parents: dict[Source, Source | None], clips: Sequence[Clip]) -> dict[Source, list[_Link]]:
    """Outermost first."""
    into = np.array([axes_of(parent) if parent else Y_UP for parent in parents.values()])
    out_of = np.array([axes_of(source) for source in parents]).swapaxes(1, 2)
    outer, inner = unsheared(into @ np.array([source.local for source in parents]) @ out_of)
    sheared = (inner != IDENTITY).any(axis=1).tolist()
    tracked = defaultdict(list)
    for clip in clips:
        for source, track in clip.tracks.items():
            if (track.locals != source.local).any():
                tracked[source].append(clip)

    chains = {}
    for index, (source, parent) in enumerate(parents.items()):
        if source.is_bone or source in tracked:
            chains[source] = _moving(source, parent, tracked[source], into[index], out_of[index])
        else:
            chains[source] = [_Link(outer[index], {}), *([_Link(inner[index], {})] if sheared[index] else ())]
    # Blender's importer divides by the scale of an armature's own node.
    for rig in {parent for source, parent in parents.items() if source.is_bone and parent and not parent.is_bone}:
        if not chains[rig][-1].rest[PATHS["scale"]].any():
            chains[rig].append(_Link(IDENTITY, {}))
    return chains


def _moving(source: Source, parent: Source | None, clips: Sequence[Clip], into: Floats, out_of: Floats) -> list[_Link]:
    """Where no node above its own takes up the shear, the shear is left out, and the proof tells by how much."""

    def at_rest_and_played(of: Source, name: str) -> Floats:
        return np.concatenate([getattr(of, name)[None], *(getattr(clip.tracks[of], f"{name}s") for clip in clips)])

    def link(matrices: Floats) -> _Link:
        transforms = decompose_motion(matrices)
        rest, *played = np.split(transforms, np.cumsum([1, *(len(clip.frames) for clip in clips)])[:-1])
        # Of a rotation's two quaternions, a clip starts with the one nearer to that at rest.
        for each in played:
            each[:, PATHS["rotation"]] *= np.copysign(1, each[0, PATHS["rotation"]] @ rest[0, PATHS["rotation"]])
        return _Link(rest[0], dict(zip(clips, played, strict=True)))

    matrices = into @ at_rest_and_played(source, "local") @ out_of
    if parent and _shear(matrices) > _LEAST_SHEAR:
        if source.parent_inverse is not None:
            above = into @ source.parent_inverse @ out_of
            if _shear(own := np.linalg.pinv(above) @ matrices) <= _LEAST_SHEAR:
                outer, inner = unsheared(above[None])
                return [_Link(outer[0], {}), *([_Link(inner[0], {})] if (inner != IDENTITY).any() else ()), link(own)]
        for name in ("world", "local"):  # a child that does not inherit its parent's scale
            scales = length((at_rest_and_played(parent, name) @ into.T)[:, :3].swapaxes(1, 2))
            scales[:, 3], scales[scales == 0] = 1, 1
            if _shear(own := scales[:, :, None] * matrices) <= _LEAST_SHEAR:
                return [link(np.eye(4) / scales[:, None]), link(own)]
    return [link(matrices)]


def _shear(matrices: Floats) -> float:
    """The greatest cosine between two axes."""
    products = matrices[:, :3, :3].swapaxes(1, 2) @ matrices[:, :3, :3]
    sizes = np.sqrt(products.diagonal(axis1=1, axis2=2)) + 1e-30
    return float(np.abs(np.triu(products / sizes[:, None] / sizes[:, :, None], 1)).max())
