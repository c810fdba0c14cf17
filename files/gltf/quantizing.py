"""From an outline to a quantized file and its figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

from ...analysis.deviation import PackedMesh
from ...analysis.plan import Packer, Recipe
from ...analysis.report import Poses, analyze_stage
from ...analysis.settings import Settings
from ...model.job import Job, Progress
from ...model.mesh import Mesh
from ...model.options.export import GltfOptions
from ...model.stage import Stage
from .assembly import assemble
from .container import Glb
from .dress import Layout, dress
from .outline import Outline, Piece
from .quantized import Quantized, encode
from .result import GltfResult


class _GltfPacker(Packer):
    """Stands in for the formats' packer, so that the report's own code measures the file."""

    def __init__(self, pieces: Mapping[Mesh, tuple[Piece, tuple[Layout, ...]]], normal_bits: int) -> None:
        super().__init__()
        self._pieces, self._normal_bits = pieces, normal_bits
        self._done: dict[tuple[Mesh, Recipe], PackedMesh] = {}

    def pack(self, mesh: Mesh, recipe: Recipe) -> PackedMesh:
        if (mesh, recipe) not in self._done:
            encoded = encode(*self._pieces[mesh], self._normal_bits, recipe.options.weight_bytes, recipe.shared_step)
            self._done[mesh, recipe] = PackedMesh(mesh, encoded)
        return self._done[mesh, recipe]


def quantize(
    outline: Outline, stage: Stage, poses: Poses, settings: Settings, options: GltfOptions
) -> Job[tuple[bytes, GltfResult]]:
    """`stage` gives the camera and the warnings so far. `settings` are for vertex20, without a box."""
    source = Glb.parse(outline.glb)
    dresses, notices = dress(source, outline.pieces, options.uv_precision_texels)

    # Users of a mesh share its buffers unless their materials need other attributes.
    variants: dict[object, Mesh] = {}
    originals: set[Mesh] = set()
    pieces, parts = {}, []
    for piece, worn in zip(outline.pieces, dresses, strict=True):
        mesh, layouts = piece.part.mesh, tuple(dress.layout for dress in worn)
        key = (mesh, layouts, *((swatch.slot, swatch.tile) for swatch in piece.swatches))
        if key not in variants:
            variants[key] = replace(mesh) if mesh in originals else mesh
            pieces[variants[key]] = (piece, layouts)
            originals.add(mesh)
        parts.append(replace(piece.part, mesh=variants[key]))

    stage = replace(stage, parts=tuple(parts), notices=(*stage.notices, *outline.notices, *notices))
    analysis = yield from analyze_stage(stage, poses, settings, _GltfPacker(pieces, options.normal_bits))
    yield Progress("Writing", 0, 1)
    glb = assemble(source, outline, dresses, [cast(Quantized, part.packed.mesh.packed) for part in analysis.parts])
    content, report = glb.content(), analysis.report
    return content, GltfResult(
        file_bytes=len(content),
        objects=tuple(replace(figures, format="glb") for figures in report.objects),
        totals=report.totals,
        materials=len(glb.json.get("materials", ())),
        animations=tuple(clip["name"] for clip in glb.json["animations"]),
        over_budget=report.over_budget,
        warnings=report.warnings,
    )
