"""What a .vpack file holds, as plain data and as text. Field names are the JSON keys."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.budgets import Excess
from ..analysis.verdict import Problem, headline
from ..files.vpack import layout
from ..files.vpack.formats import STORAGES
from ..files.vpack.layout import NONE, Vpack
from ..model.messages import Notice, counted
from ..model.units import BYTES
from .table import paragraphs, printable, section, some, table, warnings_text

_DXR2 = [name for storage in STORAGES for name in storage.dxr2_sections]
_PACKED = [name for storage in STORAGES for name in storage.sections if name not in _DXR2]


@dataclass(frozen=True, kw_only=True)
class Totals:
    """As in a report, triangles are counted as drawn. Vertices and bytes are as stored, with every level of detail."""

    objects: int
    instances: int
    meshes: int
    triangles: int
    packed_vertices: int
    packed_bytes: int
    dxr2_bytes: int


@dataclass(frozen=True, kw_only=True)
class VpackResult:
    """A finished export."""

    schema: int = 1
    verdict: str | None  # None where nothing asked for the checks, and nothing is missing
    verdict_message: str | None
    file_bytes: int
    totals: Totals
    problems: tuple[Problem, ...]
    over_budget: tuple[Excess, ...]
    warnings: tuple[Notice, ...]


def totals_of(content: Vpack) -> Totals:
    objects, meshes = content["objects"], content["meshes"]
    finest = meshes["triangle_count"][content["levels"]["mesh"][objects["levels"]["first"]]]
    return Totals(
        objects=len(objects),
        instances=len(content["instances"]),
        meshes=len(meshes),
        triangles=int(finest.astype(np.int64) @ objects["instances"]["count"]),
        packed_vertices=int(meshes["vertex_count"].sum(dtype=np.int64)),
        packed_bytes=sum(content[name].nbytes for name in _PACKED),
        dxr2_bytes=sum(content[name].nbytes for name in _DXR2),
    )


def export_text(result: VpackResult) -> str:
    unchecked = "Not checked for damage: `report` does that, and so does an export with a budget or --strict"
    return paragraphs(
        printable(headline(result.verdict, result.verdict_message or "")) if result.verdict else unchecked,
        _totals_text(result.totals),
        warnings_text(result.warnings),
        section("Over budget", (excess.message for excess in result.over_budget)),
    )


def listing_json(content: Vpack, file_bytes: int) -> dict[str, Any]:
    """Levels give their mesh, materials and skeleton as places in those lists: names need not be unique."""
    return {
        "schema": 1,
        "version": content.version,
        "file_bytes": file_bytes,
        "axes": content.axes,
        "metres_per_unit": content.metres_per_unit,
        "totals": vars(totals_of(content)),
        "objects": [_object(content, obj) for obj in content["objects"]],
        "meshes": [_mesh(content, mesh) for mesh in content["meshes"]],
        "materials": [content.name(material) for material in content["materials"]],
        "skeletons": [
            {"name": content.name(skeleton), "joints": [*map(content.name, content.of(skeleton, "joints"))]}
            for skeleton in content["skeletons"]
        ],
        "section_bytes": {name: records.nbytes for name, records in content.sections.items()},
    }


def listing_text(listing: dict[str, Any]) -> str:
    return paragraphs(
        f"A valid .vpack file of version {listing['version']}: {BYTES.show(listing['file_bytes'])}, "
        f"{listing['axes']}, {listing['metres_per_unit']:g} m a unit\n{_totals_text(Totals(**listing['totals']))}",
        table(["Object", "Instances", "Level", "Mesh", "Skeleton", "Materials"], _object_rows(listing)),
        table(
            ["Mesh", "Format", "Triangles", "Vertices", "Pieces", "Packed", "Channels"],
            map(_mesh_row, listing["meshes"]),
        ),
        section("Skeletons", (f"{s['name']}: {counted(len(s['joints']), 'joint')}" for s in listing["skeletons"])),
    )


def _totals_text(totals: Totals) -> str:
    drawn = f"{counted(totals.triangles, 'triangle')} in {counted(totals.instances, 'instance')}"
    stored = f"{counted(totals.meshes, 'mesh', 'meshes')} of {counted(totals.packed_vertices, 'vertex', 'vertices')}"
    blocks = f", and {BYTES.show(totals.dxr2_bytes)} of DXR2 blocks" if totals.dxr2_bytes else ""
    return f"{drawn}; {stored}, packed into {BYTES.show(totals.packed_bytes)}{blocks}"


def _object(content: Vpack, obj: Any) -> dict[str, Any]:
    levels = [
        {
            "name": content.name(level),
            "mesh": int(level["mesh"]),
            "materials": content.of(level, "bindings").tolist(),
            "skeleton": None if level["skin"] == NONE else int(content["skins"]["skeleton"][level["skin"]]),
        }
        for level in content.of(obj, "levels")
    ]
    return {"name": content.name(obj), "instances": int(obj["instances"]["count"]), "levels": levels}


def _mesh(content: Vpack, mesh: Any) -> dict[str, Any]:
    storage = layout.storage_of(mesh)
    return {
        "name": content.name(mesh),
        "format": storage.name,
        "triangles": int(mesh["triangle_count"]),
        "packed_vertices": int(mesh["vertex_count"]),
        **{"slots": None, "clusters": None, storage.pieces: len(content.packed(mesh).piece_vertices)},
        "packed_bytes": sum(content.of(mesh, name).nbytes for name in _PACKED),
        "channels": {channel: layer.name for channel, layer in content.layers(mesh).items()},
    }


def _object_rows(listing: dict[str, Any]) -> Iterator[list[str]]:
    for obj in listing["objects"]:
        for index, level in enumerate(obj["levels"]):
            skeleton = "-" if level["skeleton"] is None else listing["skeletons"][level["skeleton"]]["name"]
            materials = some([listing["materials"][material] or "-" for material in level["materials"]])
            mesh = listing["meshes"][level["mesh"]]["name"]
            yield [level["name"], f"{obj['instances']:,}", str(index), mesh, skeleton, materials]


def _mesh_row(mesh: dict[str, Any]) -> list[str]:
    pieces = counted(mesh["slots"], "slot") if mesh["slots"] else counted(mesh["clusters"], "cluster")
    channels = ", ".join(f"{name}={channel}" for channel, name in mesh["channels"].items()) or "-"
    counts = (f"{mesh[key]:,}" for key in ("triangles", "packed_vertices"))
    return [mesh["name"], mesh["format"], *counts, pieces, BYTES.show(mesh["packed_bytes"]), channels]
