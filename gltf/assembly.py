"""Putting a .glb together from packed meshes, an asset's nodes and the materials of Blender's exporter."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from ..encoding.parts import PackedPart
from ..model.animation.clips import Clip
from ..model.animation.matrices import alike
from ..model.animation.probes import Probes, joint_nodes, to_joints
from ..model.arrays import Floats
from ..model.asset import Asset
from ..model.job import Job
from .buffers import BufferWriter
from .container import Glb, Json, add, as_text, shortest, use_extension
from .geometry import WRITING, Geometry, write_geometry
from .instancing import Instances
from .joining import join_parts
from .levels import MSFT_LOD, LevelPlan, describe_levels
from .materials import Materials
from .motion.clips import write_clip
from .motion.nodes import Y_UP, Nodes, axes_of
from .motion.thinning import Thinner, as_it_is
from .optics import write_optics
from .packing.primitives import Primitives
from .written import Written, own_weights


class Assembly:
    """It starts with the nodes. The meshes are added first, and then any clips."""

    def __init__(self, asset: Asset, compress: bool, level_plan: LevelPlan) -> None:
        material_table = asset.material_table
        generator = f"VertPack, with {material_table.generator}" if material_table else "VertPack"
        self._document: Json = {"asset": {"generator": generator, "version": "2.0"}}
        self._asset, self._material_table = asset, material_table
        self._buffers, self.nodes = BufferWriter(self._document, compress), Nodes(asset)
        self._materials = material_table and Materials(material_table, self._document)
        write_optics(self._document, self.nodes.json, asset.nodes)
        self._meshes: dict[bytes, int] = {}
        self._skins: dict[int, list[tuple[Floats, int]]] = {}  # by armature: inverse bind matrices, and their skin
        self._level_plan = level_plan
        self._instances = Instances(self.nodes, self._buffers)

    def add_meshes(self, parts: Sequence[PackedPart]) -> Job[None]:
        levels, level_plan = [level for part in parts for level in part.levels], self._level_plan
        self._neutral = {own.part.rig.armature for own in levels if own.part.rig and _has_unweighted_vertices(own)}
        joins, apart = join_parts(parts, self._materials_of), [part for part in parts if not part.part.join]
        stored: dict[Hashable, Primitives] = {
            own.storage: cast(Primitives, own.mesh.packed) for own in levels if not own.part.join
        }
        stored |= {join.mesh: join.mesh for join in joins}
        finer = {
            stored[level.storage]: [stored[other.storage] for other in part.levels[:number]]
            for part in (apart if level_plan.share_vertices else ())
            for number, level in enumerate(part.lower, 1)
        }
        geometry = yield from write_geometry(self._buffers, list(stored.values()), finer)
        geometries, written = dict(zip(stored, geometry, strict=True)), dict[PackedPart, Written]()
        for part in apart:
            yield WRITING
            written |= {each.packed: each for each in self._place_levels(part, geometries)}
        for join in joins:
            whole = self._place(next(iter(join.vertices)), geometries[join.mesh], join.materials)
            for part, vertices in join.vertices.items():
                written[part] = replace(whole, packed=part, vertices=whole.vertices[vertices])
        self.written = [written[level] for level in levels]
        self._instances.write()
        self._quantized = any(mesh.is_quantized for mesh in stored.values())
        if self._quantized:
            use_extension(self._document, "KHR_mesh_quantization")

    def thinner(self, limit_m: float, is_fitted: bool) -> Thinner:
        """For clips that may move a vertex by this much."""
        probes = Probes(*(np.concatenate(parts) for parts in zip(*(each.probes for each in self.written), strict=True)))
        reaches = {node: each.morph_reach_m for each in self.written if each.is_deformed for node in each.nodes}
        return Thinner(self.nodes.tree, probes, reaches, limit_m, is_fitted, self._quantized, self._buffers.compress)

    def add_clip(self, clip: Clip, thinner: Thinner | None) -> None:
        if channels := list(self.nodes.channels(clip)):
            write_clip(self._buffers, clip, thinner.thinned(channels) if thinner else list(map(as_it_is, channels)))

    def finish(self) -> tuple[Glb, dict[str, int]]:
        """The file, and its bytes by content, but for "other"."""
        scene = {"name": self._asset.name, "nodes": self.nodes.finish(), **_extras(self._asset.properties)}
        self._document |= {"scene": 0, "scenes": [scene], "nodes": self.nodes.json}
        glb, sizes = self._buffers.finish()
        glb, sizes["textures"] = self._materials.with_images(glb) if self._materials else (glb, 0)
        for content, kind in (("geometry", "meshes"), ("clips", "animations")):
            sizes[content] += len(as_text(self._document[kind])) if kind in self._document else 0
        return glb, sizes

    def _place_levels(self, packed: PackedPart, geometries: Mapping[Hashable, Geometry]) -> list[Written]:
        finest = self._place(packed, geometries[packed.storage], self._materials_of(packed))
        lower = [self._place(own, geometries[own.storage], self._materials_of(own), finest) for own in packed.lower]
        if lower:
            by_instance = list(zip(finest.nodes, *(each.nodes for each in lower), strict=True))
            describe_levels(self.nodes.json, by_instance, packed.part, self._level_plan)
            if not self._level_plan.in_scene:
                use_extension(self._document, MSFT_LOD, required=False)
        return [finest, *lower]

    def _place(
        self, packed: PackedPart, geometry: Geometry, materials: Sequence[Json], finest: Written | None = None
    ) -> Written:
        """A lower level of detail stands beside the `finest`. They share a grid, so one transform decodes both."""
        placed = finest.placed if finest else self._asset.placements[packed.part.key]
        mesh = cast(Primitives, packed.mesh.packed)
        rig, morphs = packed.part.rig, packed.mesh.source.morphs
        to_node = Y_UP @ placed.locals @ Y_UP.T @ mesh.matrix
        written: Json = {
            "name": packed.part.join.name if packed.part.join else packed.part.mesh.name,
            "primitives": [own | material for own, material in zip(geometry.primitives, materials, strict=True)],
        }
        rows = None
        if finest:
            nodes = [self.nodes.beside(node, packed.part.level, self._level_plan.in_scene) for node in finest.nodes]
        elif packed.part.is_instanced:
            nodes, rows = self._instances.add(self._mesh_number(written), placed.nodes, to_node)
        elif placed.armatures is not None:
            pairs = zip(placed.nodes.tolist(), placed.armatures.tolist(), strict=True)
            nodes = [self.nodes.under_armature(*pair) for pair in pairs]
        else:
            nodes = self.nodes.hang(placed.nodes, to_node, as_leaves=bool(packed.lower))

        if rig and placed.armatures is not None:
            # Skinning ignores the node's transform, so decoding goes into the inverse bind matrices.
            joints = joint_nodes(placed.armatures, len(rig.bones))
            axes = np.array([axes_of(self._asset.nodes[joint].source) for joint in joints[0]])
            inverses = axes @ to_joints(rig, placed) @ Y_UP.T @ mesh.matrix
            for node, own in zip(nodes, joints.tolist(), strict=True):
                self.nodes.json[node]["skin"] = self._skin(own, inverses, rig.armature in self._neutral)
        if morphs:
            for node, owner in zip(nodes, placed.nodes.tolist(), strict=True):
                self.nodes.morph(node, self._asset.nodes[owner].source, own_weights(packed))
            written["weights"] = shortest(self.nodes.weights[nodes[0]]).tolist()
        written |= _extras({**placed.properties, **({"targetNames": morphs.names} if morphs else {})})
        number = self._mesh_number(written)
        for node in nodes:
            self.nodes.json[node]["mesh"] = number
        return Written(self._asset, packed, placed, nodes, geometry.vertices, rows, self.nodes.decoding)

    def _mesh_number(self, mesh: Json) -> int:
        if (text := as_text(mesh)) not in self._meshes:
            self._meshes[text] = add(self._document, "meshes", mesh)
        return self._meshes[text]

    def _materials_of(self, packed: PackedPart) -> list[Json]:
        """What each of its primitives says of them."""
        mesh = cast(Primitives, packed.mesh.packed)
        if not (self._material_table and self._materials):
            return [{} for _ in mesh.primitives]
        decoded_by_node = not packed.part.rig or packed.part.scattered
        assigned, scale = self._material_table.assigned[packed.part.key], mesh.span if decoded_by_node else 1
        return [
            self._materials.of_primitive(assigned[own], mesh.spec.uvs[own], scale) for own in mesh.material_bindings
        ]

    def _skin(self, joints: list[int], inverses: Floats, neutral: bool) -> int:
        """Engines build a skeleton for each skin, so all meshes of an armature share one if they can."""
        *bones, armature = joints
        known = self._skins.setdefault(armature, [])
        if (skin := next((skin for theirs, skin in known if alike(theirs, inverses).all()), None)) is not None:
            return skin
        if known:
            bones = self._document["skins"][known[0][1]]["joints"]
        elif neutral:
            bones.append(self.nodes.add({"name": "neutral_bone"}, armature))
        columns = inverses[: len(bones)].astype("<f4")
        columns[:, 3] = (0, 0, 0, 1)
        accessor = self._buffers.array("geometry", "inverses", columns.swapaxes(1, 2).reshape(-1, 16))
        name = self.nodes.json[armature]["name"]
        known.append(
            (inverses, add(self._document, "skins", {"name": name, "joints": bones, "inverseBindMatrices": accessor}))
        )
        return known[-1][1]


def _has_unweighted_vertices(packed: PackedPart) -> bool:
    rig, skin = packed.part.rig, packed.mesh.source.skin
    return bool(rig and skin and skin.joints.max() == len(rig.bones))


def _extras(properties: Any) -> Json:
    return {"extras": properties} if properties else {}
