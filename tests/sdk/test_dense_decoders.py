"""The dense format's decoders for engines, compiled and run. tests/test_gpu_checks.py runs the GLSL."""

import os
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from denses import JOINTS, dense, sheet, tangle, with_everything
from support import ROOT, unavailable
from toolchain import STRICT, compiled, tool

from vertpack.encoding import runs
from vertpack.encoding.dense import layout
from vertpack.encoding.dense.packed import Dense
from vertpack.files.vpack import dense_checks
from vertpack.model.arrays import normalized
from vertpack.model.messages import InputError

pytestmark = pytest.mark.once
HERE, SDK = Path(__file__).parent, ROOT / "sdk"
C_VERTEX = np.dtype(
    [
        *(("positions", "f4", 3), ("normals", "f4", 3), ("tangents", "f4", 4)),
        *(("uvs", "f4", (4, 2)), ("colors", "f4", (2, 4)), ("attributes", "f4", (16, 4))),
        *(("joints", "i4", 8), ("weights", "f4", 8), ("moves", "f4", (3, 2, 3))),
    ]
)


@pytest.fixture(scope="module")
def c_reader(tmp_path_factory):
    return compiled(HERE / "decode_dense.c", SDK, tmp_path_factory.mktemp("c"), "-O0")


def stream(packed, joints):
    return struct.pack("<II", joints, len(packed.headers)) + packed.headers.tobytes() + packed.data.tobytes()


def require_dump(dump, packed):
    mesh, counts = packed.decode(), packed.counts
    clusters = [
        (np.fromfile(dump, "f4", 10), np.fromfile(dump, C_VERTEX, v), np.fromfile(dump, "3u1", t))
        for v, t in zip(counts.vertices, counts.triangles, strict=True)
    ]
    bounds, found, triangles = map(np.concatenate, zip(*clusters, strict=True))
    firsts = np.repeat(runs.starts(counts.vertices), counts.triangles)[:, None]
    np.testing.assert_array_equal(triangles + firsts, mesh.triangles)
    cones = packed.headers["cone"] / 127
    culling = np.column_stack([packed.boxes.reshape(-1, 6), normalized(cones[:, :3]), cones[:, 3]])
    np.testing.assert_allclose(bounds.reshape(-1, 10), culling, rtol=3e-7)

    expected = np.zeros(len(mesh.positions), C_VERTEX)
    expected["positions"], expected["normals"] = mesh.positions, mesh.normals
    expected["tangents"] = 0 if mesh.tangents is None else mesh.tangents
    for field in ("uvs", "colors", "attributes"):
        for index, values in enumerate(getattr(mesh, field).values()):
            expected[field][:, index, : values.shape[1]] = values
    for field, values in vars(mesh.skin).items() if mesh.skin else ():
        expected[field][:, : values.shape[1]] = values
    if mesh.morphs:
        expected["moves"] = np.stack([mesh.morphs.positions, mesh.morphs.normals]).transpose(2, 1, 0, 3)
    for field in C_VERTEX.names:
        slack = 1e-6 * (field in ("normals", "tangents", "colors"))
        np.testing.assert_allclose(found[field], expected[field], rtol=slack, atol=slack, err_msg=field)


def test_c_decodes_as_numpy_does(c_reader, tmp_path):
    meshes = [with_everything(sheet(25)), with_everything(tangle(0)), replace(sheet(9), tangents=None, uvs={})]
    packed = [dense(mesh).packed for mesh in meshes]
    assert c_reader(map(stream, packed, [JOINTS, JOINTS, 0]), tmp_path / "dump") == ["ok"] * 3
    with (tmp_path / "dump").open("rb") as dump:
        for each in packed:
            require_dump(dump, each)
        assert not dump.read()


def mutants(rng, packed, count):
    """With a word changed, most often one that says where things are; or cut short."""
    places, header_words = packed.places, 6 * len(packed.headers)
    tables = np.concatenate([np.arange(24), places.field_words.ravel(), places.flag_words])
    pools = np.arange(header_words), header_words + tables, header_words + np.arange(places.fields_at[0])
    for _ in range(count):
        words = np.concatenate([packed.headers.view("<u4"), packed.data])
        at = rng.choice(pools[kind]) if (kind := rng.integers(4)) < 3 else rng.integers(len(words))
        word = int(words[at])
        words[at] = rng.choice([word ^ 1 << int(rng.integers(32))] * 4 + [word + 1, word - 1, 0, -1]) & 0xFFFFFFFF
        end = header_words + rng.integers(len(packed.data)) // rng.choice([1, 30]) if rng.random() < 0.05 else None
        yield Dense(words[:header_words].view(layout.HEADER), packed.ranges, words[header_words:end])


def test_both_readers_judge_mutants_alike_and_survive_what_they_accept(c_reader):
    """For a longer run, set VERTPACK_MUTANTS."""
    count, refusals = int(os.environ.get("VERTPACK_MUTANTS", "1000")) // 2, []
    for mesh, joints in ((with_everything(sheet(8)), JOINTS), (tangle(1, 150, 200), 0)):
        damaged = list(mutants(np.random.default_rng(0), dense(mesh).packed, count))
        for number, (each, said) in enumerate(zip(damaged, c_reader(stream(d, joints) for d in damaged), strict=True)):
            try:
                dense_checks.check(each, joints)
            except InputError as error:
                refusals.append(str(error))
                refused = True
            else:
                refused = False
            assert refused == (said != "ok"), (number, said)
            if not refused and each.descriptor.morph_targets < 100:
                decoded = each.decode()
                layers = (*decoded.uvs.values(), *decoded.colors.values(), *decoded.attributes.values())
                assert all(np.isfinite(values).all() for values in (decoded.positions, decoded.normals, *layers))
                assert decoded.triangles.max() < len(decoded.positions)
    assert 0.3 < len(refusals) / count / 2 < 0.8
    assert len(set(refusals)) >= 15


def test_the_c_structs_are_the_dtypes(tmp_path):
    lines = ['#include "vpack.h"']
    for name in ("header", "descriptor", "layer", "morph"):
        kind, dtype = f"vpack_dense_{name}", getattr(layout, name.upper())
        lines.append(f"static_assert(sizeof({kind}) == {dtype.itemsize});")
        lines += [f"static_assert(offsetof({kind}, {field}) == {at});" for field, (_, at) in dtype.fields.items()]
    (tmp_path / "layout.cpp").write_text("\n".join(lines))
    tool("g++", "-std=c++17", *STRICT, "-fsyntax-only", f"-I{SDK}", tmp_path / "layout.cpp")


# In a process of its own: Blender may hold this one's GL context.
CHECK = """
import sys, moderngl
from vertpack.benchmarks import gpu_dense
gpu_dense.check(moderngl.create_standalone_context(require=430, backend="egl"), sys.stdin.read())
"""


def test_the_hlsl_decodes_as_numpy_does(kit, tmp_path):
    """Through glslang and SPIRV-Cross, on OpenGL."""
    if subprocess.run([sys.executable, "-c", "import moderngl"], capture_output=True).returncode:
        unavailable("no moderngl")
    flags = ["-V", "-D", "-S", "comp", "-e", "main", f"-I{kit}"]
    tool("glslangValidator", *flags, HERE / "decode_dense.hlsl", "-o", tmp_path / "a.spv")
    tool(sys.executable, "-P", "-c", CHECK, input=tool("spirv-cross", "--version", "430", tmp_path / "a.spv"))
