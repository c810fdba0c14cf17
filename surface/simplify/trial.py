"""What collapses would really cost: how far the new faces are from the source, both ways, in shape and in looks."""

from collections.abc import Iterator

import numpy as np

from ...encoding import runs
from ...model.arrays import Bools, Floats, Ints, pair_keys
from ...model.columns import dot
from ..appearance import widths_of
from ..nearest import BLOCK, Nearest, blocks
from ..projection import Projection, frames_of, longest_side_first, normals_of
from .fans import Fans
from .level import Level
from .source import PLACE, SHADING, TEXTURE

_ALONG = (0.27, 0.73)  # where a new side is sampled
_LEAST_COSINE = 0.1  # between a new face and its shading normal, where the source's agree
_CONTACT = 32  # times its width is what a crack costs: half a pixel then allows the 1/64 that the background shows in


class Trial:
    """`costs` has a length for each collapse. Once that is over its limit, the rest of it is not measured."""

    def __init__(self, level: Level, fans: Fans, limits: Floats) -> None:
        self._level, self._source, self._fans, self._limits = level, level.source, fans, limits
        self.costs: Floats = np.where(fans.is_sound, np.float32(0), np.float32(np.inf))
        new = np.flatnonzero(fans.is_sound.take(fans.stay_collapses))
        self._faces, self._collapses = fans.stay.take(new), fans.stay_collapses.take(new)
        self._counts = np.bincount(self._collapses, minlength=len(limits))
        corners = fans.corners.take(new, axis=2)
        # A new face begins at its target, so the side that follows is new, or was bent by the collapse.
        points = self._source.positions.take(corners[PLACE], axis=1)
        self._sides = points[:, :2]
        order = longest_side_first(points) * len(new) + np.arange(len(new))
        self._corners, self._points = (own.reshape(3, -1).take(order, axis=1) for own in (corners, points))
        self._frames, values = frames_of(self._points), self._source.appearance.values
        shading, texture = np.split(values, [self._source.appearance.directions])
        self._values = np.vstack(  # (C, 3, N)
            [shading.take(self._corners[SHADING], axis=1), texture.take(self._corners[TEXTURE], axis=1)]
        )

        of_face = np.full(level.corners.shape[2] + 1, -1)
        of_face[fans.stay], of_face[fans.go] = fans.stay_collapses, fans.go_collapses
        collapses = np.maximum(of_face.take(level.owners), fans.of_place.take(self._source.samples.places))
        self._samples = np.flatnonzero(np.append(fans.is_sound, False).take(collapses))
        self._sample_collapses = collapses.take(self._samples)
        self._owners = np.zeros(len(self._samples), np.intp)  # among the new faces
        self._to_new_faces()
        self._to_source()

    def commit(self, chosen: Bools) -> None:
        level, fans = self._level, self._fans
        samples = np.flatnonzero(chosen.take(self._sample_collapses))
        level.owners[self._samples.take(samples)] = self._faces.take(self._owners.take(samples))
        new = np.flatnonzero(chosen.take(self._collapses))
        level.corners[..., self._faces.take(new)] = self._corners.take(new, axis=2)
        level.remove(fans.go[chosen.take(fans.go_collapses)])

    def _to_new_faces(self) -> None:
        """Each sample of a fan goes to the nearest new face, or where that looks wrong, to the best one."""
        samples = self._source.samples
        for some, faces, counts in self._pairs(np.arange(len(self._samples))):
            points = samples.positions.take(self._samples.take(some), axis=1).repeat(counts, axis=1)
            squared, self._owners[some] = _least(
                Projection(points, self._frames.take(faces, axis=0)).squared, faces, counts
            )
            np.maximum.at(self.costs, self._sample_collapses.take(some), np.sqrt(squared))
        left = self._still_open(self._sample_collapses)
        errors = np.zeros(len(self._samples), np.float32)
        for some in (left[block] for block in blocks(len(left))):
            errors[some] = self._errors(self._samples.take(some), self._owners.take(some))
        for some, faces, counts in self._pairs(np.flatnonzero(errors > self._limits.take(self._sample_collapses))):
            errors[some], self._owners[some] = _least(
                self._errors(self._samples.take(some).repeat(counts), faces), faces, counts
            )
        np.maximum.at(self.costs, self._sample_collapses, errors)

    def _to_source(self) -> None:
        """From the centre of each new face, and along its new side. Samples alone would miss a face over a hollow."""
        source, surface = self._source, self._source.surface
        starts = self._faces.copy()
        starts[self._owners] = source.samples.triangles.take(self._samples)
        left = self._still_open(self._collapses)
        for new in (left[block] for block in blocks(len(left), BLOCK // 2)):
            corners, collapses = self._points.take(new, axis=2), self._collapses.take(new)
            centres, sides = (corners[:, 0] + corners[:, 1] + corners[:, 2]) / 3, self._sides.take(new, axis=2)
            along = (sides[:, 0] + share * (sides[:, 1] - sides[:, 0]) for share in _ALONG)
            points, limits = np.hstack([centres, *along]), np.tile(self._limits.take(collapses), 1 + len(_ALONG))
            found = surface.walk(points, np.tile(starts.take(new), 1 + len(_ALONG)))
            if len(far := np.flatnonzero(found.distances > limits)):
                known = Nearest(found.triangles[far], found.distances[far])
                found.triangles[far], found.distances[far] = surface.search(points[:, far], known)
            under, *crossed = found.triangles.reshape(-1, len(new))
            values = self._values.take(new, axis=2)
            ours = (values[:, 0] + values[:, 1] + values[:, 2]) / 3
            theirs = surface.interpolate(source.appearance.values, centres, under)
            errors = [
                *found.distances.reshape(-1, len(new)),
                # A side is furthest from the source where it passes from one of its triangles to the next.
                *(surface.project(sides, triangles).highest_over() for triangles in crossed),
                source.appearance.shifts(ours, theirs, under, widths_of(corners)),
            ]
            faces_away = dot(normals_of(self._frames.take(new, axis=0)), ours) < _LEAST_COSINE
            faces_away &= dot(normals_of(surface.frames.take(under, axis=0)), theirs) > 2 * _LEAST_COSINE
            self.costs[collapses[faces_away]] = np.inf
            if source.poses is not None:  # which also tells a face that has sunk into another part of the mesh
                posed = source.poses.take(source.place_vertices.take(self._corners[PLACE].take(new, axis=1)), axis=2)
                apart = posed.mean(axis=2) - surface.interpolate(source.poses, centres, under)
                errors.append(np.sqrt(dot(apart, apart).max(axis=0)))
            np.maximum.at(self.costs, collapses, np.max(errors, axis=0))

    def _still_open(self, collapses: Ints) -> Ints:
        return np.flatnonzero((self.costs <= self._limits).take(collapses))

    def _pairs(self, chosen: Ints) -> Iterator[tuple[Ints, Ints, Ints]]:
        """Batches of these samples, the new faces of the fan of each in turn, and how many those are."""
        firsts = runs.starts(self._counts)
        for some in (chosen[block] for block in blocks(len(chosen), BLOCK // 4)):
            collapses = self._sample_collapses.take(some)
            counts = self._counts.take(collapses)
            yield some, runs.spread(firsts.take(collapses), counts), counts

    def _errors(self, chosen: Ints, faces: Ints) -> Floats:
        """Of samples, each from one new face."""
        source, samples = self._source, self._source.samples
        projection = Projection(samples.positions.take(chosen, axis=1), self._frames.take(faces, axis=0))
        errors, triangles = np.sqrt(projection.squared), samples.triangles.take(chosen)
        if samples.clearances is not None:
            errors = np.maximum(errors, _CONTACT * (errors - samples.clearances.take(chosen)))
        if samples.poses is not None and source.poses is not None:
            vertices = source.place_vertices.take(self._corners[PLACE].take(faces, axis=1))
            posed = projection.blended(source.poses.take(vertices, axis=2))
            apart = posed - samples.poses.take(chosen, axis=2)
            errors = np.maximum(errors, np.sqrt(dot(apart, apart).max(axis=0)))
        ours, widths = projection.blended(self._values.take(faces, axis=2)), source.widths.take(triangles)
        shifts = source.appearance.shifts(ours, samples.values.take(chosen, axis=1), triangles, widths)
        is_other_material = source.materials.take(triangles) != source.materials.take(self._faces.take(faces))
        return np.maximum(errors, np.maximum(shifts, is_other_material * widths))


def _least(figures: Floats, faces: Ints, counts: Ints) -> tuple[Floats, Ints]:
    """The least of each run of float32 `figures`, which are not negative, and its face."""
    least = np.minimum.reduceat(pair_keys(figures.view(np.int32), faces), runs.starts(counts))
    return (least >> 32).astype(np.int32).view(np.float32), least & 0xFFFFFFFF
