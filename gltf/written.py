"""Where a .glb has each part."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..encoding.parts import PackedPart
from ..model.animation.hierarchy import Placements, Source
from ..model.animation.probes import Probes, probes_of
from ..model.animation.skin import Rig
from ..model.arrays import Ints, length
from ..model.asset import Asset
from ..model.mesh import Weights
from .motion.nodes import axes_of


@dataclass(frozen=True, eq=False)
class Written:
    """One level of a part, and where the file has it."""

    asset: Asset
    packed: PackedPart
    placed: Placements
    nodes: Sequence[int]  # that carry its mesh, by instance
    vertices: Ints  # (V,) for each decoded vertex, which of the file's it is
    rows: Ints | None = None  # by instance: its place among the copies that its node lists, if that lists any
    decoding: Container[int] = ()  # the asset's nodes whose transform in the file also decodes their mesh

    @property
    def rig(self) -> Rig | None:
        """If it is written with a skin."""
        return self.packed.part.rig if self.placed.armatures is not None else None

    @property
    def source(self) -> Source:
        return self.asset.nodes[self.placed.nodes[0]].source

    @property
    def is_deformed(self) -> bool:
        return self.rig is not None or bool(self.packed.mesh.source.morphs)

    @cached_property
    def probes(self) -> Probes:
        """In the axes of the file's nodes. One that decodes has no motion of its own, so its parent has its box."""
        nodes, corners = probes_of(self.placed, self.packed.mesh.source, self.rig)
        for row, node in enumerate(nodes.tolist()):
            source, parent, _ = self.asset.nodes[node]
            if node in self.decoding and parent >= 0:
                nodes[row], corners[row] = parent, source.local @ corners[row]
        return Probes(nodes, np.array([axes_of(self.asset.nodes[node].source) for node in nodes.tolist()]) @ corners)

    @cached_property
    def morph_reach_m(self) -> float:
        """The furthest that its morph targets together could move a vertex, for one unit of their weights."""
        morphs = self.packed.mesh.source.morphs
        return float(length(length(morphs.positions).T).max() * self.packed.part.most_stretch) if morphs else 0.0


def own_weights(packed: PackedPart) -> Weights:
    """Of its morph targets, in their order."""
    return {name: packed.part.weights.get(name, 0) for name in packed.morph_names}
