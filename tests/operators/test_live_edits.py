"""The preview reads and sums up only what an edit has changed. Its report must be that of a fresh analysis."""

import bmesh
import bpy
import pytest
from builders import add_cube, add_material, add_mesh

from vertpack import api
from vertpack.preview.live import live
from vertpack.scene.settings import saved

COUNT = 52  # more than one block of parts


def add_tile(name, place, height=0.3):
    tile = add_mesh(name, [(0, 0, 0), (1, 0, 0), (1, 1, height), (0, 1, 0), (0.37, 1.7, 0)], [(0, 1, 2), (0, 2, 3, 4)])
    tile.location = place
    return tile


def tiles():
    """The last shares the mesh of the first, and one has a hidden level with more triangles."""
    made = [add_tile(f"Tile {index:02}", (3 * index, 0, 0), 0.3 + index / 100) for index in range(COUNT)]
    made[-1].data = made[0].data
    made[7].parent = made[6]
    made[8].modifiers.new("Mirror", "MIRROR")
    add_cube("Tile 09_LOD1").hide_set(True)
    return made


def lift(tile, height):
    tile.data.vertices[2].co.z = height
    tile.data.update()


def reshape(tile, change):
    mesh = bmesh.new()
    mesh.from_mesh(tile.data)
    change(mesh)
    mesh.to_mesh(tile.data)
    mesh.free()
    tile.data.update()


def subdivide(mesh):
    bmesh.ops.subdivide_edges(mesh, edges=mesh.edges[:], cuts=3, use_grid_fill=True)
    bmesh.ops.triangulate(mesh, faces=mesh.faces[:])


def annotate(tile):
    tile["note"] = "a property that makes the file larger"
    tile.location.z += 1


def edit_mode(tile):
    bpy.context.view_layer.objects.active = tile
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bmesh.from_edit_mesh(tile.data)
    next(iter(mesh.verts)).co.z -= 0.2
    bmesh.update_edit_mesh(tile.data)


# Each with whether the rest of the scene is left unread.
EDITS = [
    (lambda made: made[5].select_set(True), True),
    (lambda made: setattr(made[5], "location", (0, 9, 1)), True),
    (lambda made: lift(made[5], 7), True),
    (lambda made: lift(made[5], 0.34), True),  # as its neighbour
    (lambda made: reshape(made[50], subdivide), True),
    (lambda made: setattr(made[6], "scale", (2, 1, -1)), True),  # a parent
    (lambda made: lift(made[8], 2), True),
    (lambda made: setattr(made[0], "location", (0, -9, 0)), True),
    (lambda made: setattr(made[4], "scale", (900, 900, 900)), True),  # which shows
    (lambda made: setattr(made[4], "scale", (1, 1, 1)), True),
    (lambda made: lift(made[0], 2), False),
    (lambda made: (made[0].update_tag(refresh={"DATA"}), setattr(made[-1], "location", (0, -20, 0))), False),
    (lambda made: reshape(made[9], subdivide), False),
    (lambda made: reshape(made[10], lambda mesh: mesh.verts.new((0, 0, 5))), False),  # a warning
    (lambda made: annotate(made[11]), False),
    (lambda made: add_material(made[12]), False),
    (lambda made: setattr(made[13], "name", "A tile with a longer name"), False),
    (lambda made: made[14].hide_set(True), False),
    (lambda made: edit_mode(made[15]), True),
    (lambda made: setattr(bpy.context.scene.unit_settings, "scale_length", 0.5), False),
]


@pytest.mark.parametrize("values", [{}, {"keep_safe": False, "merge_identical": True, "max_position_error_m": 1e-5}])
def test_after_each_edit_the_live_report_is_a_fresh_one(values):
    scene, made = bpy.context.scene, tiles()
    saved.save(scene, values)
    bpy.ops.vertpack.analyze()
    for number, (edit, is_local) in enumerate(EDITS):
        made[20].location.z += 0.01  # the fresh analysis has made Blender rebuild all, so this reads all
        before = live.current(scene)
        edit(made)
        after = live.current(scene)
        fresh = api.analyze(settings=saved.saved_settings(scene))
        differing = [name for name, value in vars(fresh).items() if getattr(after.report, name) != value]
        is_unread = after.asset.placements is before.asset.placements
        assert (number, differing, is_unread) == (number, [], is_local)


def test_the_totals_of_many_objects_are_the_sums_of_their_own_figures():
    tiles()
    report = api.analyze()
    for name in ("triangles", "source_vertices", "packed_vertices", "slots", "source_bytes", "packed_bytes"):
        assert getattr(report.totals, name) == sum(getattr(own, name) for own in report.objects)
    worst = max(report.objects, key=lambda own: own.errors["position_error_m"].max)
    assert report.totals.errors["position_error_m"].worst == worst.errors["position_error_m"].worst
    sharing = {own.name: own.shares_geometry_with for own in report.objects if own.shares_geometry_with}
    assert sharing == {"Tile 51": "Tile 00"}


def test_a_mesh_stays_packed_while_advice_tries_other_encodings_of_it():
    scene = bpy.context.scene
    add_tile("Tile", (0, 0, 0))
    saved.save(scene, {"keep_safe": False})
    first = live.current(scene).parts[0].packed.mesh
    for values in ({"max_position_error_m": 1e-7}, {"near_m": 1}):
        saved.save(scene, values)
        assert live.current(scene).parts[0].packed.mesh is first
