"""Against Blender's own `calc_tangents`."""

import bpy
import numpy as np
import pytest
from builders import add_mesh, add_sheet, only_mesh
from support import sample_asset

from vertpack import api
from vertpack.encoding.topology import mikktspace
from vertpack.encoding.topology.weld import weld
from vertpack.scene.bulk import read, read_positions


def disagreements(mesh):
    """For each corner, whether its tangent is over 0.001 degrees from Blender's or has the other sign."""
    positions, vertices = read_positions(mesh), read(mesh.loops, "vertex_index", np.int32)
    normals, uv = read(mesh.corner_normals, "vector", np.float32, 3), read(mesh.uv_layers[0].uv, "vector", "f4", 2)
    sizes, triangles = read(mesh.polygons, "loop_total", np.int32), read(mesh.loop_triangles, "loops", np.int32, 3)
    corners, vertex_of = weld(vertices, [positions], [normals, uv])
    tangents, origins, finer = mikktspace.tangents(
        positions[vertices[corners]], normals[corners], uv[corners], vertex_of, sizes, triangles
    )
    assert np.array_equal(origins[finer], vertex_of)
    assert len(np.unique(finer)) == len(tangents) == len(np.unique(np.column_stack([origins, tangents]), axis=0))
    mesh.calc_tangents(uvmap=mesh.uv_layers[0].name)
    apart = np.linalg.norm(tangents[finer, :3] - read(mesh.loops, "tangent", np.float32, 3), axis=1)
    return (apart > np.radians(1e-3)) | (tangents[finer, 3] != read(mesh.loops, "bitangent_sign", np.float32))


@pytest.mark.parametrize("name", ["static/zdm2.glb", "static/NormalTangentMirrorTest.glb", "rigged/Knight.glb"])
def test_real_files(name):
    api.open_file(sample_asset(name))
    meshes = [mesh for mesh in bpy.data.meshes if mesh.uv_layers]
    assert meshes
    assert not any(disagreements(mesh).any() for mesh in meshes)


@pytest.mark.parametrize("smooth", [True, False])
def test_suzanne(smooth):
    bpy.ops.mesh.primitive_monkey_add()
    (bpy.ops.object.shade_smooth if smooth else bpy.ops.object.shade_flat)()
    assert not disagreements(bpy.context.object.data).any()


def damaged_sheet(seed, damage):
    rng, side = np.random.default_rng(seed), 12
    index = np.arange(side * side).reshape(side, side)
    quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1).reshape(-1, 4).tolist()
    positions = np.column_stack([*np.divmod(index.ravel(), side), 0 * index.ravel()]) + rng.normal(
        0, 0.15, (side**2, 3)
    )
    uvs = positions[:, :2] + rng.normal(0, 0.6 if damage == "folds" else 0.1, (side**2, 2))
    faces = [
        face for a, b, c, d in quads for face in ([[a, b, c, d]] if rng.random() < 0.5 else [[a, b, c], [a, c, d]])
    ]
    some = rng.choice(index[:, :-1].ravel(), 8, replace=False)
    if damage == "holes":  # leaves vertices where two fans touch
        faces = [face for face in faces if rng.random() < 0.6]
    elif damage == "doubles":
        faces += [face for face in faces if rng.random() < 0.4]
    elif damage == "collapsed edges":
        positions[some] = positions[some + 1]
    elif damage == "collapsed UVs":
        uvs[some] = uvs[some + 1]
    return add_mesh("Sheet", positions, faces, uvs).data


@pytest.mark.parametrize("damage", ["folds", "holes", "doubles", "collapsed edges", "collapsed UVs"])
def test_damaged_meshes(damage):
    assert not any(disagreements(damaged_sheet(seed, damage)).any() for seed in range(30))


def test_two_closed_fans_on_one_vertex_stay_apart():
    ring = np.column_stack([np.cos(np.arange(4) * np.pi / 2), np.sin(np.arange(4) * np.pi / 2)])
    positions = np.pad(np.vstack([(0, 0), ring, 2 * ring]), ((0, 0), (0, 1)))
    faces = [(0, first + i, first + (i + 1) % 4) for first in (1, 5) for i in range(4)]
    assert not disagreements(
        add_mesh("Fans", positions, faces, np.vstack([(0, 0), ring, np.roll(ring, 1, 0)])).data
    ).any()


def test_a_mesh_with_no_sound_triangle():
    assert not disagreements(add_mesh("Point", np.zeros((4, 3)), [(0, 1, 2, 3)], np.eye(4, 2)).data).any()


def test_a_large_mesh_gets_the_same_tangents_every_time():
    """Blender's differ in their last bits once it takes several threads."""
    steps = np.linspace(0, 1, 200)
    mesh = add_sheet("Sheet", steps, steps, lambda x, y: np.sin(9 * x) * np.cos(7 * y)).data
    corners = read(mesh.loops, "vertex_index", np.int32).reshape(-1, 4)
    shuffled = np.random.default_rng(0).permutation(corners)  # so that threads meet at every vertex
    positions = read_positions(mesh)
    bpy.data.meshes.remove(mesh)
    add_mesh("Shuffled", positions, shuffled, positions[:, :2])
    assert len({only_mesh().tangents.tobytes() for _ in range(5)}) == 1
