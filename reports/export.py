"""The result of a .glb export as text."""

from ..analysis.report import Report
from ..files.gltf.result import GltfResult
from ..model.messages import counted
from ..model.units import BYTES
from .report import report_text
from .table import paragraphs


def gltf_text(result: GltfResult) -> str:
    report = Report(
        verdict=result.verdict,
        verdict_message=result.verdict_message,
        problems=result.problems,
        objects=result.objects,
        totals=result.totals,
        over_budget=result.over_budget,
        warnings=result.warnings,
    )
    contents = f"{counted(result.materials, 'material')} and {counted(len(result.animations), 'clip')}"
    return paragraphs(report_text(report), f"Quantized glTF: {BYTES.show(result.file_bytes)}, with {contents}")
