"""Shared by the tests: where the real files are, and meshes made from arrays."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from vertpack import cli
from vertpack.analysis.plan import Packer, pack, plan
from vertpack.analysis.settings import Settings
from vertpack.model.animation.skin import Skin
from vertpack.model.asset import Part
from vertpack.model.job import run
from vertpack.model.materials import Material
from vertpack.model.mesh import Mesh

ROOT = Path(__file__).parents[1]
ASSETS = Path(os.environ.get("VERTPACK_ASSETS", ROOT.parent / "shared" / "assets"))
MANNEQUIN = "rigged/UniversalAnimationLibrary/AnimationLibrary_Godot_Standard.gltf"
CHAIR = "static/SheenChair/SheenChair.gltf"


def unavailable(reason):
    """A skip on a developer's machine; a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def sample_asset(name):
    if not ASSETS.is_dir():
        unavailable(f"no sample assets in {ASSETS}; set VERTPACK_ASSETS")
    return ASSETS / name


def extension_zip():
    if not (archive := ROOT / "dist" / "vertpack.zip").exists():
        unavailable("build the zip first: python tools/run.py zip")
    return archive


def command_line(*arguments):
    """As users run it: through Blender's own binary if that is what runs the tests."""
    import bpy  # not above, since the tests of pure numpy use this file too

    blender = bpy.app.binary_path
    start = [blender, "--background", "--command"] if blender else [sys.executable, "-P", "-m"]
    return [*start, "vertpack", *map(str, arguments)]


def vertpack(*arguments, **keywords):
    """In a process of its own, which takes two seconds to start: see `vertpack_here`."""
    return subprocess.run(command_line(*arguments), capture_output=True, text=True, timeout=600, **keywords)


def vertpack_here(*arguments):
    """The same command in this process, where what is tested is not the process. It replaces the open scene."""
    with ExitStack() as stack:
        files = {descriptor: stack.enter_context(tempfile.TemporaryFile()) for descriptor in (1, 2)}
        for descriptor, file in files.items():
            stack.callback(os.close, kept := os.dup(descriptor))
            stack.callback(os.dup2, kept, descriptor)
            os.dup2(file.fileno(), descriptor)
        stack.callback(vars(sys).update, stdout=sys.stdout, stderr=sys.stderr)
        status = cli.main(list(map(str, arguments)))
        for file in files.values():
            file.seek(0)
        return subprocess.CompletedProcess(arguments, status, *(file.read().decode() for file in files.values()))


def left_out(mesh, **options):
    """The warnings of packing a mesh alone, by their code."""
    part = Part("Mesh", mesh, (Material(),), np.eye(4)[None])
    packing = run(pack(plan([part], Settings().updated(**{"format": "vertex20"} | options)), Packer()))
    return {notice.code: notice.message for notice in packing.notices}


def unit_vectors(rng, count):
    vectors = rng.normal(size=(count, 3))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def random_skin(rng, count, joints=20, influences=4):
    weights = -np.sort(-rng.dirichlet(np.ones(influences), count), axis=1)
    chosen = np.argsort(rng.random((count, joints)), axis=1)[:, :influences]
    return Skin(chosen.astype(np.int32), weights.astype(np.float32))


def array_mesh(positions, triangles=None, seed=0, **fields):
    """A Mesh with random normals, tangents and UVs. Without `triangles`, a strip through all the vertices."""
    rng = np.random.default_rng(seed)
    count = len(positions)
    triangles = np.arange(count - 2)[:, None] + np.arange(3) if triangles is None else np.asarray(triangles)
    defaults = {
        "name": "Mesh",
        "normals": unit_vectors(rng, count),
        "tangents": np.column_stack([unit_vectors(rng, count), rng.choice(np.float32([-1, 1]), count)]),
        "materials": np.zeros(len(triangles), np.int32),
        "uvs": {"UVMap": rng.random((count, 2), np.float32)},
    }
    return Mesh(positions=np.asarray(positions, np.float32), triangles=triangles.astype(np.int32), **defaults | fields)
