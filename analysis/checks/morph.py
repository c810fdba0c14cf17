"""How far each shape key, at full weight, puts the vertices that it moves from where they should be."""

from ...encoding.parts import PackedPart
from ...model.asset import Asset
from ...model.units import LENGTH
from .check import Check, each, lengths_in_world, worst_of
from .findings import Errors


def _misplaced(packed: PackedPart, _asset: Asset) -> Errors | None:
    mesh = packed.mesh
    if beside := packed.side_morphs:
        keys = zip(beside.source.positions, beside.decoded.positions, strict=True)
    elif mesh.source.morphs and mesh.decoded.morphs:
        keys = zip(map(mesh.original, mesh.source.morphs.positions), mesh.decoded.morphs.positions, strict=True)
    else:
        return None
    by_key = []
    for offsets, decoded in keys:
        moves = (offsets.any(axis=1) | decoded.any(axis=1))[:, None]
        by_key.append(lengths_in_world(packed.part, (mesh.displacement + decoded - offsets) * moves))
    return worst_of(by_key)


MORPH = Check(
    key="morph_error_m",
    label="Morph",
    unit=LENGTH,
    mode="morph-error",
    help="How far each vertex is off with a shape key at full weight",
    symptom="a shape key puts vertices up to {} off",
    budget_help="The largest error allowed with a shape key at full weight",
    suggested=5e-4,
    noticeable=lambda pixel_m: pixel_m,
    measure=each(_misplaced),
    reads=("position", "morph"),
)
