"""Generated levels of detail, and how far a level lies from the drawn one. Each is worked out once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..analysis.settings import Settings
from ..encoding.parts import PackedMesh, PackedPart
from ..model.asset import Asset, Part
from ..model.job import Job, Progress
from ..model.mesh import Mesh
from ..scene.write.surfaces import decimated, surface_distance

_FEWEST_TRIANGLES = 32  # a level any smaller saves less than its tables cost, and has lost its shape


class Levels:
    def __init__(self) -> None:
        self._meshes: dict[tuple[bytes, float], Mesh | None] = {}  # by the source's content and the ratio
        self._named: dict[tuple[bytes, float, str], Mesh] = {}  # separate sources get separate levels
        self._distances: dict[tuple[PackedMesh, PackedMesh], float] = {}

    def generate(self, scene: Any, asset: Asset, settings: Settings) -> Job[Asset]:
        """`asset`, with the levels that `settings` ask for on the parts that have none."""
        digests = {part.mesh.digest for part in asset.parts} if self._meshes else set()
        self._meshes = {key: mesh for key, mesh in self._meshes.items() if key[0] in digests}
        self._named = {key: mesh for key, mesh in self._named.items() if key[0] in digests}
        parts: list[Part] = []
        for part in asset.parts:
            options, mesh = settings.for_object(*part.names).memory, part.mesh
            lower: list[Part] = []
            for step in range(1, 1 + (0 if part.lower else options.generated_levels)):
                ratio = options.level_ratio**step
                if ratio * len(mesh.triangles) < _FEWEST_TRIANGLES:
                    break
                if (mesh.digest, ratio) not in self._meshes:
                    yield Progress("Decimating", len(parts), len(asset.parts))
                    self._meshes[mesh.digest, ratio] = decimated(scene, mesh, ratio)
                level = self._meshes[mesh.digest, ratio]
                if not level or len(level.triangles) >= len([part, *lower][-1].mesh.triangles):
                    break
                name = f"{mesh.name}_LOD{step}"
                level = self._named.setdefault((mesh.digest, ratio, name), replace(level, name=name))
                lower.append(replace(part, mesh=level, key=(part.key, step), level=step, morphed=None))
            parts.append(replace(part, lower=tuple(lower)) if lower else part)
        return replace(asset, parts=tuple(parts))

    def distances_m(self, scene: Any, pairs: Sequence[tuple[PackedPart, PackedPart]]) -> Job[list[float]]:
        """Between the decoded surfaces of each part and a level of it, in the largest instance."""
        keys = [(drawn.mesh, level.mesh) for drawn, level in pairs]
        self._distances = {key: self._distances[key] for key in keys if key in self._distances}
        for done, (a, b) in enumerate(keys):
            if (a, b) not in self._distances:
                yield Progress("Comparing levels", done, len(keys))
                self._distances[a, b] = surface_distance(scene, a.decoded, b.decoded)
        return [self._distances[a.mesh, b.mesh] * float(a.part.stretch.max()) for a, b in pairs]
