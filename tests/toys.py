"""The `vertpack` command, with a format, a check and a transform from outside: one line in a table each."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from vertpack.analysis.checks import CHECKS
from vertpack.analysis.checks.check import Check, each
from vertpack.analysis.checks.findings import Errors
from vertpack.encoding.codecs.codec import DIRECTION8, FLOAT32, Field
from vertpack.encoding.format import Format, Holds
from vertpack.encoding.indexed import slots
from vertpack.encoding.indexed.buffers import Indexed, Submesh, encode_streams
from vertpack.encoding.indexed.layout import Layout
from vertpack.encoding.packed import Encoded
from vertpack.model.job import Progress
from vertpack.model.units import LENGTH
from vertpack.targets.formats import FORMATS

LAYOUT = Layout.aligned((Field("position", FLOAT32, 3), Field("normal", DIRECTION8, 3)))


@dataclass(frozen=True, eq=False)
class Terraces(Indexed):
    pieces: tuple

    @property
    def submeshes(self):
        return self.pieces


def encode(mesh, bits):
    """Heights are rounded down to whole metres."""
    positions = np.column_stack([mesh.positions[:, :2], np.floor(mesh.positions[:, 2])])
    pieces, submeshes = slots.split(mesh.positions, mesh.triangles, mesh.materials, lambda _: True), []
    for slot in pieces:
        values = {"position": positions[slot.vertices], "normal": mesh.normals[slot.vertices]}
        submeshes.append(Submesh(slot.material, LAYOUT, encode_streams(LAYOUT, values, {}, bits), slot.indices))
    return Encoded(Terraces(tuple(submeshes)), *slots.origins(pieces))


FORMATS["terraces"] = Format(
    name="terraces",
    label="Terraces",
    help="Whole metres of height",
    holds=Holds(uv_maps="no UV map", colors="no colours", attributes="no attributes"),
    plan=lambda requests, bits: ([bits] * len(requests), []),
    encode=encode,
)
CHECKS["sag_m"] = Check(
    key="sag_m",
    label="Sag",
    unit=LENGTH,
    mode="sag",
    help="How far each vertex has sunk",
    symptom="sags by {}",
    budget_help="The most sag allowed",
    suggested=0.1,
    noticeable=lambda _: None,
    measure=each(lambda packed, _: Errors(np.maximum(-packed.mesh.displacement[:, 2], 0))),
)


def lift(asset, settings):
    """Whatever is named Lifted goes up by a metre."""
    yield Progress("Lifting", 0, 1)

    def lifted(part):
        return replace(part, mesh=replace(part.mesh, positions=part.mesh.positions + np.float32([0, 0, 1])))

    return replace(asset, parts=tuple(lifted(part) if part.object == "Lifted" else part for part in asset.parts))


if __name__ == "__main__":
    # Not above: the settings are made from the table of checks when they are first imported.
    from vertpack.cli import main
    from vertpack.transforms import TRANSFORMS

    TRANSFORMS["lift"] = lift
    sys.exit(main(sys.argv[1:]))
