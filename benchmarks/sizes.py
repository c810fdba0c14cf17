"""Bytes beside gltfpack's, with the same attributes on both sides and no larger error in any check.

gltfpack's result is decoded and measured by VertPack's own checks. Its figures for each object are then that object's
budgets in a fit.
"""

import statistics
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .. import api
from ..analysis.checks import CHECKS
from ..analysis.measuring import MeasuredPart, measure
from ..analysis.verify import verify
from ..encoding.parts import PackedMesh, PackedPart
from ..jobs.session import Session
from ..model.asset import Asset
from ..model.job import run
from ..model.units import BYTES, figure
from ..targets.formats import FORMATS
from . import gltfpack
from .alone import JOBS, alone
from .measuring import Inputs, Row, medians

_FITTED = ("dense", "flex")
_SHOWN = ("position_error_m", "normal_error_deg", "tangent_error_deg", "uv_error_texels", "posed_error_m")
Figures = dict[str, dict[str, float]]  # by object, then by check


def rows(inputs: Inputs) -> Iterator[Row]:
    ratios: dict[str, list[float]] = {name: [] for name in _FITTED}
    for name, scene in _scenes(inputs):
        session = Session()
        asset = run(session.read(scene, api.Settings(), compare=True))
        peer_bytes, peer = _peer(asset, inputs.folder)
        row = {"Mesh": name, "gltfpack": BYTES.show(peer_bytes)}
        for packed_format, own in ratios.items():
            size = _fitted_bytes(asset, packed_format, peer)
            own.append(size / peer_bytes)
            row[f"`{packed_format}`"] = f"{BYTES.show(size)} ({own[-1]:.3f})"
        for check in map(CHECKS.__getitem__, _SHOWN):
            found = [figures[check.key] for figures in peer.values() if check.key in figures]
            row[check.label] = check.unit.show(max(found)) if found else ""
        yield row
    means = {f"`{name}`": f"{statistics.geometric_mean(own):.3f}" for name, own in ratios.items()}
    yield dict.fromkeys(row, "") | {"Mesh": "Geometric mean"} | means


def fitting(inputs: Inputs) -> Iterator[Row]:
    """A fitted export to `dense` at the default limits, beside Blender's glTF exporter."""
    for name, _ in inputs.scenes():
        fit, gltf = medians(inputs.runs, *(partial(JOBS[job], inputs.folder) for job in ("fit", "gltf")))
        (_, peak), (_, peer_peak) = alone(inputs.folder, "fit", "gltf")
        yield {
            "Scene": name,
            "Fit and export": str(fit),
            "glTF exporter": str(gltf),
            "Ratio": fit.over(gltf),
            "Peak memory": f"{BYTES.show(peak)} / {BYTES.show(peer_peak)} ({figure(peak / peer_peak)})",
        }


def _scenes(inputs: Inputs) -> Iterator[tuple[str, Any]]:
    """The files that were given, or else the large mesh."""
    files = [*inputs.meshes, *filter(None, [inputs.character])]
    return ((path.name, api.open_file(path)) for path in files) if files else inputs.scenes()


def _peer(asset: Asset, folder: Path) -> tuple[int, Figures]:
    firsts = list({part.mesh: part for part in reversed(asset.parts)}.values())
    decoded = zip(firsts, gltfpack.decoded(firsts, folder), strict=True)
    meshes = {part.mesh: PackedMesh(part.mesh, encoded) for part, encoded in decoded}
    packed = [PackedPart(part, meshes[part.mesh], FORMATS["gltf"], None, part.mesh) for part in asset.parts]
    return gltfpack.geometry_bytes(firsts, folder), _figures(run(measure(packed, asset, api.Settings())))


def _fitted_bytes(asset: Asset, packed_format: str, limits: Figures) -> int:
    rules = [api.Rule(name, {CHECKS[key].budget: value for key, value in own.items()}) for name, own in limits.items()]
    settings = api.Settings().updated(format=packed_format, fit=True).with_rules(rules)
    analysis = run(verify(asset, settings, Session().packer))
    for name, own in _figures(analysis.parts).items():
        if worse := [key for key, value in own.items() if value > limits[name].get(key, 0)]:
            raise SystemExit(f"{packed_format} is worse than gltfpack on {name}, in {', '.join(worse)}")
    return analysis.report.totals.packed_bytes


def _figures(parts: Sequence[MeasuredPart]) -> Figures:
    figures: Figures = {}
    for part in parts:
        own = figures.setdefault(part.packed.part.object, {})
        own |= {check.key: max(errors.figure, own.get(check.key, 0)) for check, errors in part.errors.items()}
    return figures
