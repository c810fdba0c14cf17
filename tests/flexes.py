"""Meshes, layouts and files for the tests of the flex format."""

from dataclasses import replace

import numpy as np

from vertpack.analysis.plan import Packer, pack, plan
from vertpack.analysis.settings import Settings
from vertpack.files.vpack.writer import assemble, write_vpack
from vertpack.model.animation.skin import Binding, Rig, Skin
from vertpack.model.asset import Part
from vertpack.model.job import run
from vertpack.model.materials import Material
from vertpack.model.mesh import Mesh, Morphs
from vertpack.model.options.export import VpackOptions
from vertpack.targets.alone import encode_alone
from vertpack.targets.options import PackOptions

# Between them they have every kind of field, both floats, several streams, and components that straddle two words.
LAYOUTS = (
    "",
    "normal=oct9, tangent=angle11, uv=unorm13, uv2=unorm24, color=srgb5, attribute=unorm7, weights=implied9",
    "position=half / normal=unorm10, tangent=unorm10 / uv=half, color=unorm16, attribute=half / weights=unorm8",
    "position=unorm16, normal=snorm16, tangent=snorm8, uv1=constant, color=constant, joints=uint9, influences=6",
    "position=float32, normal=half, tangent=none, uv=float32, uv3=none, color=float32, weights=float32, influences=3",
    "unreal",
    "godot",
)
SAMPLE_LAYOUT = "normal=oct5, tangent=angle6, uv=unorm4, color=srgb8 / joints=uint2, weights=implied4"


def flex(mesh, layout="", **options):
    return encode_alone(mesh, PackOptions(format="flex", layout=layout, **options))


def file_of(mesh, layout, path):
    """The bytes of a .vpack that holds only this mesh."""
    part = Part(mesh.name, mesh, (Material(),) * (int(mesh.materials.max()) + 1), np.eye(4)[None])
    if mesh.skin:
        count = int(mesh.skin.joints.max()) + 1
        rest = np.tile(np.eye(4), (count, 1, 1))
        rig = Rig("Rig", mesh.name, tuple(f"bone{index}" for index in range(count)), np.full(count, -1), rest)
        part = replace(part, rig=rig, binding=Binding(np.eye(4), rest, np.ones(count)))
    parts = run(pack(plan([part], Settings().updated(format="flex", layout=layout)), Packer())).parts
    write_vpack(path, assemble(parts, VpackOptions()))
    return path.read_bytes()


def sample():
    """The mesh of docs/formats/flex.md. All of its values can be stored exactly."""

    def rows(*values):
        return np.array(values, np.float32)

    return Mesh(
        name="Sample",
        positions=rows((-1, 0, 2), (1, 0, 2), (0, 4, 2)),
        normals=rows((0, 0, 1), (0, 0, -1), (1, 0, 0)),
        tangents=rows((1, 0, 0, 1), (0, 1, 0, -1), (0, 0, 1, 1)),
        triangles=np.int32([(0, 1, 2)]),
        materials=np.int32([0]),
        uvs={"UVMap": rows((0, 1), (3.75, 1), (0.5, 8.5))},
        colors={"Tint": rows((1, 0, 0, 1), (0, 1, 0, 0.2), (0, 0, 1, 0))},
        skin=Skin(np.int32([(2, 0), (1, 2), (0, 1)]), rows((1, 0), (0.8, 0.2), (0.6, 0.4))),
        morphs=Morphs(("Lift",), rows([(0, 0, 0), (0, 0, 0.5), (0, 0, 0)]), np.zeros((1, 3, 3), np.float32)),
    )
