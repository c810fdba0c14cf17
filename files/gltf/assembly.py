"""Putting quantized meshes into the exporter's document, in the place of its stand-ins' and swatches'."""

from functools import cache
from typing import cast

import numpy as np

from ...analysis.packed import PackedPart
from ...encoding.indexed.gltf import Primitives, Spec
from ...model.arrays import Floats
from .container import Glb, Json
from .nodes import node_transforms, prune, world_matrices, y_up_matrix
from .outline import Outline, Piece, Placement
from .textures import fit_to_uvs

_REWRITTEN = ("accessors", "bufferViews", "meshes", "skins")
_NOISE = 4e-6  # relative, of transforms that have been through float32 a few times


def assemble(outline: Outline) -> Glb:
    assembly = _Assembly(Glb.parse(outline.glb), outline)
    for piece in outline.pieces:
        materials = assembly.materials(piece)
        for placement in piece.placements:
            assembly.place(piece, placement, materials)
    return assembly.finish()


class _Assembly:
    def __init__(self, source: Glb, outline: Outline) -> None:
        self.source, self.outline = source, outline
        self.glb = Glb({key: value for key, value in source.json.items() if key not in _REWRITTEN})
        self.nodes: list[Json] = source.json["nodes"]
        self.worlds = world_matrices(self.nodes)
        self.by_tag = {node["name"]: index for index, node in enumerate(self.nodes)}
        self.joints = {skin["name"]: skin["joints"] for skin in source.json.get("skins", ())}
        self.stand_in_meshes = {node["name"]: node.pop("mesh") for node in self.nodes if "mesh" in node}
        self.wanted = {self.by_tag[tag] for tag in outline.markers}
        self.morphed: dict[int, list[int]] = {}  # a stand-in's node -> those that now have its morph targets
        self.meshes: dict[object, int] = {}
        self.geometries: dict[object, list[Json]] = {}
        self.fitted: set[int | None] = set()
        self.neutral_joint = cache(lambda armature: self._node(armature, {"name": "neutral_bone"}))

    def materials(self, piece: Piece) -> tuple[int | None, ...]:
        """Those of its dresses, made to read its UVs."""
        meshes = self.source.json.get("meshes", ())
        found = tuple(meshes[self.stand_in_meshes[tag]]["primitives"][0].get("material") for tag in piece.swatches)
        for material, uvs in zip(found, cast(Spec, piece.packed.spec).uvs, strict=True):
            if material not in self.fitted:
                self.fitted.add(material)
                fit_to_uvs(self.glb, material, uvs)
        return found

    def place(self, piece: Piece, placement: Placement, materials: tuple[int | None, ...]) -> None:
        mesh = cast(Primitives, piece.packed.mesh.packed)
        carrier, name = self.by_tag[placement.tag], self.outline.names[placement.tag]
        world = y_up_matrix(placement.world)
        if placement.armature:
            # Skinning ignores the node's transform, so decoding goes into the inverse bind matrices.
            skin = self._skin(piece, placement.armature, world @ mesh.matrix)
            index = self._node(self.by_tag[placement.armature], {"name": name, "skin": skin})
        else:
            local, above = y_up_matrix(placement.local), self.worlds[carrier]
            if not _alike(above @ local, world):  # the exporter drops shear, and turns cameras and lights
                local = np.linalg.pinv(above) @ world
            index = carrier
            for transform in node_transforms(local @ mesh.matrix):
                index = self._node(index, {"name": f"{name}_mesh", **transform})
        self.nodes[index]["mesh"] = self._mesh(piece.packed, placement.tag, materials)
        self.wanted.add(index)
        if piece.packed.part.mesh.morphs:
            self.morphed.setdefault(carrier, []).append(index)

    def finish(self) -> Glb:
        document, scene = self.glb.json, self.glb.json["scenes"][0]
        for clip in document.get("animations", ()):
            clip["channels"] = [moved for channel in clip["channels"] for moved in self._retargeted(channel)]
        for tag in self.outline.markers & self.joints.keys():
            self.wanted.update(self.joints[tag])
        if (metres := self.outline.metres_per_unit) != 1:
            scene["nodes"] = [
                self.glb.add("nodes", {"name": "Units", "scale": [metres] * 3, "children": scene["nodes"]})
            ]
        prune(document, self.wanted)
        self._copy_clips()
        for image in document.get("images", ()):
            image["bufferView"] = self.glb.add_view(self.source.view(image["bufferView"]))
        for kind in ("scenes", "nodes", "materials", "animations"):
            for item in document.get(kind, ()):
                item["name"] = self._untagged(item["name"])

        self.glb.require("KHR_mesh_quantization")
        document["asset"]["generator"] = f"VertPack, with {document['asset']['generator']}"
        return self.glb

    def _node(self, parent: int, node: Json) -> int:
        index = self.glb.add("nodes", node)
        self.nodes[parent].setdefault("children", []).append(index)
        return index

    def _mesh(self, packed: PackedPart, tag: str, materials: tuple[int | None, ...]) -> int:
        mesh, morphs = cast(Primitives, packed.mesh.packed), packed.part.mesh.morphs
        weights = self.source.json["meshes"][self.stand_in_meshes[tag]]["weights"] if morphs else []
        key = (packed.storage, materials, *weights)
        if packed.storage not in self.geometries:
            self.geometries[packed.storage] = self._geometry(mesh)
        if key not in self.meshes:
            primitives = [
                geometry | ({} if materials[dress] is None else {"material": materials[dress]})
                for geometry, dress in zip(self.geometries[packed.storage], mesh.dresses, strict=True)
            ]
            keys = {"weights": weights, "extras": {"targetNames": morphs.names}} if morphs else {}
            self.meshes[key] = self.glb.add("meshes", {"name": packed.part.mesh.name, "primitives": primitives, **keys})
        return self.meshes[key]

    def _geometry(self, mesh: Primitives) -> list[Json]:
        geometries = []
        for primitive in mesh.primitives:
            attributes = {mesh.shown_name(name): at for name, at in self.glb.add_vertices(primitive).items()}
            geometries.append({"attributes": attributes, "indices": self.glb.add_indices(primitive.indices)})
            if morphs := primitive.morphs:
                geometries[-1]["targets"] = [
                    {
                        "POSITION": self.glb.add_offsets(moved / np.float32(mesh.span)),
                        "NORMAL": self.glb.add_offsets(turned),
                    }
                    for moved, turned in zip(morphs.positions, morphs.normals, strict=True)
                ]
        return geometries

    def _skin(self, piece: Piece, armature: str, bind: Floats) -> int:
        """The exporter's joints in the order of the rig, with `bind` taking codes to the world."""
        rig, skin = piece.packed.part.rig, piece.packed.part.mesh.skin
        assert rig
        assert skin
        by_name = {self.nodes[joint]["name"]: joint for joint in self.joints.get(armature, ())}
        joints = [by_name[bone] for bone in rig.bones]
        rests = [self.worlds[joint] for joint in joints]
        if skin.joints.max() == len(joints):  # vertices that no bone deforms follow the armature
            joints.append(self.neutral_joint(self.by_tag[armature]))
            rests.append(self.worlds[self.by_tag[armature]])
        self.wanted.update(joints)
        # The exporter's own matrices are for wherever its last clip left the armature.
        matrices = (np.linalg.pinv(rests) @ bind).astype("<f4")
        matrices[:, 3] = (0, 0, 0, 1)
        accessor = self.glb.add_array(matrices.transpose(0, 2, 1).reshape(-1, 16))
        return self.glb.add("skins", {"name": rig.armature, "joints": joints, "inverseBindMatrices": accessor})

    def _retargeted(self, channel: Json) -> list[Json]:
        if channel["target"]["path"] != "weights":
            return [channel]
        nodes = self.morphed.get(channel["target"]["node"], ())
        return [{**channel, "target": {"node": node, "path": "weights"}} for node in nodes]

    def _copy_clips(self) -> None:
        @cache
        def copied(accessor: int, bounded: bool) -> int:
            return self.glb.add_array(self.source.read(accessor), bounded=bounded)

        # Before 4.4, the exporter makes a clip for each user of an action.
        clips: dict[str, Json] = {}
        for given in self.glb.json.get("animations", ()):
            for channel in given["channels"]:
                clip = clips.setdefault(given["name"], {"name": given["name"], "channels": [], "samplers": []})
                sampler = given["samplers"][channel["sampler"]]
                keys = {"input": copied(sampler["input"], True), "output": copied(sampler["output"], False)}
                clip["channels"].append({**channel, "sampler": len(clip["samplers"])})
                clip["samplers"].append(sampler | keys)
        self.glb.json["animations"] = list(clips.values())

    def _untagged(self, name: str) -> str:
        """The exporter adds the number of a UDIM tile to its material's name."""
        tag, dot, tile = name.partition(".")
        return self.outline.names[tag] + dot + tile if tag in self.outline.names else name


def _alike(a: Floats, b: Floats) -> bool:
    size = np.abs(b[:3, :3]).max()
    return bool((np.abs(a - b) <= _NOISE * np.array([size, size, size, size + np.abs(b[:3, 3]).max()])).all())
