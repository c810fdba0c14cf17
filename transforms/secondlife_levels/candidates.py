"""The meshes that one part's lower levels are chosen from, with what each would weigh and how far off it would be.

Measuring a candidate costs far more than making it. So those of one *series*, which are the same mesh in ever fewer
triangles, are estimated from the few that have been measured.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...analysis.secondlife.uploads import Upload
from ...analysis.secondlife.viewer import weight_alone
from ...model.arrays import Floats
from ...model.asset import Part
from ...model.cache import Cache
from ...model.mesh import Mesh
from ..fewer_triangles import with_mesh

_CODES = 65535  # across a box, by which the uploader's truncation adds to an error


class Candidates:
    """The first is the part's own mesh."""

    def __init__(self, part: Part, series: Sequence[Sequence[Mesh]], cache: Cache) -> None:
        self.part, self.upload, self._cache = part, Upload(part), cache
        self.meshes, self._series = [part.mesh], list[range]()
        for meshes in series:
            first, most = len(self.meshes), len(part.mesh.triangles)
            for mesh in meshes:
                if len(mesh.triangles) < most:
                    self.meshes.append(mesh)
                    most = len(mesh.triangles)
            if len(self.meshes) > first:
                self._series.append(range(first, len(self.meshes)))
        self._triangles = np.array([len(mesh.triangles) for mesh in self.meshes])
        self.errors = {0: 0.0}  # of those that have been measured, in the mesh's units

    @property
    def first_measured(self) -> set[int]:
        return {own[index] for own in self._series for index in (len(own) // 2, -1)}

    def with_next(self, chosen: Sequence[int]) -> set[int]:
        """These, and the one after each, which an estimate may have done wrong."""
        return {*chosen, *(min(number + 1, len(self.meshes) - 1) for number in chosen)}

    def in_order(self, chosen: Sequence[int]) -> list[int]:
        """Each moved on until it has no more triangles than the one before."""
        moved = [0]
        for number in chosen:
            fitting = np.flatnonzero(self._triangles[number:] <= self._triangles[moved[-1]])
            moved.append(number + int(fitting[0]) if len(fitting) else moved[-1])
        return moved[1:]

    def level(self, number: int, level: int = 1) -> Part:
        named = with_mesh(self.part, self.meshes[number], f"{self.part.mesh.name}_LOD{level}", self._cache)
        return replace(named, key=(self.part.key, level), level=level)

    def levels(self, chosen: Sequence[int]) -> Iterator[Part]:
        """Those at the end that repeat a finer one are left out, since a missing level is the next finer one."""
        numbers = [0, *chosen]
        for level, number in enumerate(chosen, 1):
            if len(set(numbers[level - 1 :])) > 1:
                yield self.level(number, level)

    def estimates(self) -> tuple[Floats, Floats]:
        """(3, candidates) the weights, and the errors in pixels. They are exact for those that have been measured."""
        sizes = {number: self.upload.compressed_bytes(self.meshes[number]) for number in self.errors}
        weights = weight_alone(self._filled_in(sizes, self._triangles))
        errors = self._filled_in(self.errors, 1 / self._triangles - 1 / self._triangles[0])
        errors += np.linalg.norm(np.ptp(self.part.mesh.box, axis=0)) / _CODES
        return np.outer(self.upload.area_shares[1:], weights), np.outer(self.upload.errors_px(1).max(axis=0), errors)

    def _filled_in(self, known: Mapping[int, float], trend: Floats) -> Floats:
        """For every candidate, something that goes roughly with the `trend` within a series."""
        found, along = np.zeros(len(self.meshes)), -np.log(self._triangles)
        for series in self._series:
            measured = [number for number in series if number in known]
            ratios = [known[number] / trend[number] for number in measured]
            found[series] = trend[series] * np.interp(along[series], along[measured], ratios)
        found[list(known)] = list(known.values())
        return found
