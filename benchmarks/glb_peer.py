"""`gltfpack -cc -kv -kn`, a peer: its file, and the errors that it makes."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..gltf.container import Glb, Json, add
from ..gltf.motion.player import Player
from ..model.arrays import Floats, Ints, angle_deg, length, normalized
from ..model.job import run
from ..scene.read.asset import read_asset
from .meshopt import decompressed


def packed(path: Path, scene: Any) -> tuple[bytes, dict[str, float]]:
    """From a file of floats. The errors are by the names of our budgets, from a second run with numbered vertices."""
    rate = scene.render.fps  # at its own 30 Hz it would be larger, and further off at Blender's frames
    content, source = _run(path, rate), _numbered(Glb.parse(path.read_bytes()))
    path.write_bytes(source.content())
    numbered = _run(path, rate)
    result = Glb.parse(numbered, decompressed(Glb.parse(numbered)))
    position_m, *posed_m = _distances(source, result, rate)
    errors = {"max_position_error_m": position_m, "max_posed_error_m": max([position_m, *posed_m])}
    return content, errors | _of_attributes(source, result, scene)


def _run(path: Path, rate: int) -> bytes:
    out = path.with_name("gltfpack.glb")
    subprocess.run(["gltfpack", "-cc", "-kv", "-kn", "-af", str(rate), "-i", path, "-o", out], check=True)
    return out.read_bytes()


def _primitives(glb: Glb) -> list[Json]:
    return [primitive for mesh in glb.json["meshes"] for primitive in mesh["primitives"]]


def _numbered(glb: Glb) -> Glb:
    buffer, first = glb.buffers[0], 0
    for attributes in (primitive["attributes"] for primitive in _primitives(glb)):
        count = glb.json["accessors"][attributes["POSITION"]]["count"]
        view = add(glb.json, "bufferViews", {"buffer": 0, "byteOffset": len(buffer), "byteLength": 4 * count})
        accessor = {"bufferView": view, "componentType": 5126, "count": count, "type": "SCALAR"}
        attributes["_ID"] = add(glb.json, "accessors", accessor)
        buffer += np.arange(first, first := first + count, dtype="<f4").tobytes()
    glb.json["buffers"][0]["byteLength"] = len(buffer)
    return Glb(glb.json, (buffer,))


def _numbers(glb: Glb, primitives: list[Json]) -> Ints:
    return np.concatenate([glb.values(each["attributes"]["_ID"])[:, 0] for each in primitives]).astype(int)


def _distances(source: Glb, result: Glb, rate: int) -> Iterator[float]:
    """With no clip playing, and then at each frame of each clip. No mesh may have two instances."""
    players = Player(source), Player(result)
    for clip in ["", *(clip["name"] for clip in source.json.get("animations", ()))]:
        keys = np.concatenate([[0], *(channel.seconds for channel in players[0].channels(clip))])
        seconds = np.arange(round(keys.max() * rate) + 1) / rate
        (numbers, exact), (others, played) = (
            _played(*pair, clip, seconds) for pair in zip((source, result), players, strict=True)
        )
        yield float(length(played - exact[:, np.argsort(numbers)[others]]).max())


def _played(glb: Glb, player: Player, clip: str, seconds: Floats) -> tuple[Ints, Floats]:
    """The numbers of all vertices, and their (F, V, 3) places."""
    numbers, places, channels = [], [], player.channels(clip)
    for index, node in enumerate(glb.json["nodes"]):
        if "mesh" in node:
            numbers.append(_numbers(glb, glb.json["meshes"][node["mesh"]]["primitives"]))
            worlds = player.tree.worlds(np.array(player.movers(index)), channels, seconds)
            places.append([player.vertices(index, pose, None) for pose in worlds.swapaxes(0, 1)])
    return np.concatenate(numbers), np.concatenate(places, axis=1)


def _of_attributes(source: Glb, result: Glb, scene: Any) -> dict[str, float]:
    def exact(name: str, primitive: Json) -> Floats:
        own = next(each for each in _primitives(source) if _numbers(result, [primitive])[0] in _numbers(source, [each]))
        return source.values(own["attributes"][name])[_numbers(result, [primitive]) - _numbers(source, [own])[0]]

    def degrees(name: str) -> float:
        pairs = ((result.values(each["attributes"][name]), exact(name, each)) for each in _primitives(result))
        return max(float(angle_deg(normalized(a[:, :3]), normalized(b[:, :3])).max()) for a, b in pairs)

    parts = run(read_asset(scene)).parts
    texels = {
        m.name: [m.texels_per_uv(part.mesh, name) for name in part.mesh.uvs] for part in parts for m in part.materials
    }
    uv_errors = []
    for primitive in _primitives(result):
        for index, size in enumerate(texels[result.json["materials"][primitive["material"]]["name"]]):
            name = f"TEXCOORD_{index}"
            # The best decoding that there could be, since gltfpack keeps its own in textures' transforms only.
            columns = zip(result.values(primitive["attributes"][name]).T, exact(name, primitive).T, strict=True)
            gaps = [np.polyval(np.polyfit(codes, uv, 1), codes) - uv for codes, uv in columns]
            uv_errors.append(float(length(np.transpose(gaps) * size).max()))
    return {
        "max_normal_error_deg": degrees("NORMAL"),
        "max_tangent_error_deg": degrees("TANGENT"),
        "max_uv_error_texels": max(uv_errors),
    }
