"""Packing for Second Life, judged by a reading of the files that follows its uploader."""

import json

import bpy
import numpy as np
import pytest
from builders import add_armature, add_cube, add_material, add_mesh, add_rock, codes, report
from consumers import validator_errors
from glbs import File, drawn
from lod_scenes import bulging_limb, hill, hills_instanced
from rigs import key
from support import sample_asset, vertpack_here

from vertpack import api

SECOND_LIFE = api.Settings().updated(layout="secondlife")
FILES = ("a.glb", "a_LOD2.glb", "a_LOD1.glb", "a_LOD0.glb")


def turned_hill():
    obj = hill(location=(3, 1, 0), scale=(2, 1, 1.5), rotation_euler=(0.3, 0.2, 0.7))
    add_material(obj, "Grass", image_size=(64, 64))
    return obj


def models(path):
    """By name, as the uploader reads a file: all its vertices in the world, and its materials' names."""
    file, found = File(path), {}
    for index, world in file.worlds().items():
        if "mesh" in (node := file.json["nodes"][index]):
            mesh = file.json["meshes"][node["mesh"]]
            points = np.vstack([file.codes(own["attributes"]["POSITION"]) for own in mesh["primitives"]])
            names = {file.json["materials"][own["material"]]["name"] for own in mesh["primitives"] if "material" in own}
            assert all("TANGENT" in own["attributes"] for own in mesh["primitives"])  # or it drops unused vertices
            found.setdefault(mesh["name"], []).append((points @ world[:3, :3].T + world[:3, 3], names))
    return found


def assert_paired(high, other):
    """The uploader gives each mesh the box of the highest level's mesh of that name, and needs its materials there."""
    for name, instances in other.items():
        for (points, materials), (highest, of_highest) in zip(instances, high[name], strict=True):
            for end in (np.min, np.max):
                np.testing.assert_allclose(end(points, axis=0), end(highest, axis=0), atol=1e-5)
            assert materials <= of_highest


def test_the_errors_are_those_of_truncating_in_the_worlds_box():
    turned_hill()
    source = drawn()
    points, normals = source.positions.reshape(-1, 3), source.normals.reshape(-1, 3)
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    stored = low + np.floor((points - low) / size * 65535 + 1e-2) / 65535 * size
    in_cube = normals * size / np.linalg.norm(normals * size, axis=1, keepdims=True)
    back = (np.floor((in_cube + 1) / 2 * 65535) / 65535 * 2 - 1) / size
    turns = np.linalg.norm(np.cross(back, normals), axis=1) / np.linalg.norm(back, axis=1)
    totals = report(layout="secondlife", lod_error_px=0.01).totals
    assert totals.max_position_error_m == pytest.approx(np.linalg.norm(stored - points, axis=1).max(), rel=0.03)
    assert totals.max_normal_error_deg == pytest.approx(np.degrees(turns.max()), rel=0.05)


@pytest.mark.parametrize("build", [turned_hill, hills_instanced, bulging_limb])
def test_four_files_pair_up_and_no_level_is_stretched(build, tmp_path):
    build()
    result = api.export(tmp_path / "a.glb", None, SECOND_LIFE.updated(lod_error_px=3, tangents="normal-mapped"))
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(FILES)
    high, *lower = (models(tmp_path / name) for name in FILES)
    for level in lower:
        assert level.keys() == high.keys()
        assert_paired(high, level)
    counts = [len(File(tmp_path / name).drawn().positions) for name in FILES]
    assert counts == [level.triangles for level in result.totals.download_levels] == sorted(counts, reverse=True)
    assert counts[-1] < counts[0] / 2
    documents = [File(tmp_path / name).json for name in FILES]
    assert not any("extensionsRequired" in own or "MSFT_lod" in own.get("extensionsUsed", ()) for own in documents)
    assert not any("images" in own for own in documents[1:])


def test_with_no_flags_no_level_shows_where_the_viewer_switches_to_it():
    turned_hill()
    result = report(layout="secondlife")
    levels = result.totals.download_levels
    assert (result.verdict, result.warnings, max(own.error_px for own in levels) <= 1) == ("safe", (), True)
    radius_m = np.linalg.norm(np.ptp(drawn().positions.reshape(-1, 3), axis=0)) / 2
    assert levels[3].viewer_distance_m == pytest.approx(40.35 * radius_m, rel=1e-3)
    assert levels[3].error_px >= result.objects[0].lods[-1].max_distance_m * 935 / levels[3].viewer_distance_m > 0.3
    assert sum(own.download_weight for own in levels) == pytest.approx(result.totals.download_weight)
    assert report(layout="godot").totals.download_weight is None


def test_a_cube_has_the_least_weight_and_each_copy_adds_it_again():
    cube = add_cube(size=1)
    assert report(layout="secondlife").totals.download_weight == pytest.approx(0.06)
    bpy.context.scene.collection.objects.link(copy := cube.copy())
    copy.location.x = 3
    assert report(layout="secondlife").totals.download_weight == pytest.approx(0.12)


@pytest.mark.parametrize(
    ("names", "quads"), [(("Hill_LOD0",), (12, 12, 12, 6)), (("Hill_LOD1", "Hill_LOD2"), (12, 6, 3, 3))]
)
def test_the_artists_levels_take_the_places_that_their_names_say(names, quads):
    hill()
    for name, count in zip(names, (6, 3), strict=False):
        hill(name, count)
    result = report(layout="secondlife", fit=True, max_download_weight=100)
    assert [level.triangles for level in result.totals.download_levels] == [2 * count**2 for count in quads]


@pytest.mark.parametrize("hidden", [False, True])
def test_a_physics_shape_gets_a_file_and_is_not_drawn(hidden, tmp_path):
    add_cube("House", location=(5, 0, 0), rotation=(0, 0, 0.5))
    shape = add_cube("House_PHYS", location=(5, 0, -0.5), rotation=(0, 0, 0.5))
    shape.scale = (0.9, 0.9, 0.2)
    bpy.context.view_layer.update()
    expected = drawn().positions[12:]
    shape.hide_viewport = hidden
    result = api.export(tmp_path / "a.glb", None, SECOND_LIFE)
    assert ([own.name for own in result.objects], result.further_files[-1]) == (["House"], str(tmp_path / "a_PHYS.glb"))
    assert_paired(models(tmp_path / "a.glb"), models(tmp_path / "a_PHYS.glb"))
    physics = File(tmp_path / "a_PHYS.glb").drawn()
    np.testing.assert_allclose(
        np.sort(physics.positions.reshape(-1, 3), axis=0), np.sort(expected.reshape(-1, 3), axis=0), atol=1e-5
    )
    bpy.data.objects.remove(shape)
    assert "other-file-beside" in codes(api.export(tmp_path / "a.glb", None, SECOND_LIFE).warnings)


def test_the_file_has_the_shape_on_show_and_the_sampled_uv_map_first(tmp_path):
    rock = add_rock()
    second = rock.data.uv_layers.new(name="Second")
    second.uv.foreach_set("vector", np.random.default_rng(0).random(2 * len(second.uv)))
    second.active_render = True
    add_material(rock, image_size=(8, 8))
    rock.shape_key_add(name="Basis")
    (lift := rock.shape_key_add(name="Lift")).data[20].co.z += 0.3
    lift.value = 1
    result = api.export(tmp_path / "a.glb", None, SECOND_LIFE)
    [primitive], [material] = (file := File(tmp_path / "a.glb")).primitives, file.json["materials"]
    assert (result.verdict, "targets" in primitive) == ("safe", False)
    assert material["pbrMetallicRoughness"]["baseColorTexture"].get("texCoord", 0) == 0
    assert np.ptp(file.drawn().positions[..., 2]) == pytest.approx(np.ptp(drawn().positions[..., 2]))
    sums = file.drawn().uvs.sum(), drawn().uvs.sum()
    assert sums[0] == pytest.approx(sums[1], rel=1e-4)


def with_materials(count):
    rock = add_rock()
    for index in range(count):
        add_material(rock, f"Material {index}")
        rock.data.polygons[index].material_index = index


def with_bones(count):
    add_armature(add_rock(), count, np.eye(count)[np.arange(144) % count])
    add_cube("Rock_LOD2")  # so that none is made


def with_vertices(count):
    corners = np.random.default_rng(0).random((count // 3, 1, 3)) + 1e-4 * np.eye(3)
    add_mesh("Dust", corners.reshape(-1, 3), np.arange(count).reshape(-1, 3).tolist())
    add_cube("Dust_LOD2", size=0.5, location=(0.5, 0.5, 0.5))  # so that none is made


def with_size(metres):
    add_cube(size=1).scale.x = metres


@pytest.mark.once
@pytest.mark.parametrize(
    ("build", "within", "over", "said"),
    [
        (with_materials, 8, 9, "has 9 materials"),
        (with_bones, 110, 111, "is weighted to 111 bones"),
        (with_vertices, 65_532, 65_535, "has 65,535 vertices in one material"),
        (with_size, 64, 65, "is 65 m long"),
        (with_size, 0.01, 0.004, "is 4 mm thin"),
    ],
)
def test_each_limit_of_the_uploader_is_a_problem(build, within, over, said):
    build(within)
    assert "upload-limit" not in codes(report(layout="secondlife").warnings)
    bpy.ops.wm.read_homefile(use_empty=True)
    build(over)
    result = report(layout="secondlife")
    assert (result.verdict, any(said in problem.message for problem in result.problems)) == ("visible", True)


def test_what_the_uploader_will_change_or_ignore_is_named():
    bulging_limb()
    add_material(hill(location=(9, 0, 0)), "Grass")
    add_material(lower := hill("Hill_LOD2", 4), "Moss")
    lower.data.vertices[0].co.x = -0.5
    result = report(layout="secondlife")
    assert {"unknown-skeleton", "clips-not-uploaded", "level-squeezed", "level-shows"} <= codes(result.warnings)
    messages = " ".join(problem.message for problem in result.problems)
    assert 'has the material "Moss"' in messages
    assert "its shape keys are animated, which Second Life leaves out" in messages


def test_a_fit_keeps_the_weight_and_looks_better_than_a_ratio_of_about_that_weight():
    hill(quads=20)

    def worst_px(result):
        return max(level.error_px for level in result.totals.download_levels)

    assert report(layout="secondlife", max_download_weight=0.5).verdict == "over-budget"
    tight, loose = (report(layout="secondlife", fit=True, max_download_weight=weight) for weight in (0.5, 3))
    assert (tight.verdict, tight.totals.download_weight <= 0.5 < loose.totals.download_weight <= 3) == ("safe", True)
    by_ratio = report(layout="secondlife", generated_levels=3, level_ratio=0.45)
    assert by_ratio.totals.download_weight == pytest.approx(loose.totals.download_weight, rel=0.3)
    assert worst_px(loose) < 0.8 * min(worst_px(tight), worst_px(by_ratio))


def test_a_weight_that_cannot_be_reached_or_checked_is_said():
    hill()
    result = report(layout="secondlife", fit=True, max_download_weight=0.05)
    assert (result.verdict, "fit-size-not-reached" in codes(result.warnings)) == ("over-budget", True)
    assert (result.over_budget[0].budget, result.advice[0].measure) == ("max_download_weight", "download_weight")
    assert report(layout="unreal", max_download_weight=5).verdict == "incomplete"


def test_no_file_is_replaced_unless_all_can_be(tmp_path):
    add_cube()
    (tmp_path / "a_LOD0.glb").mkdir()
    with pytest.raises(api.InputError, match=r"a_LOD0\.glb: is a folder"):
        api.export(tmp_path / "a.glb", None, SECOND_LIFE)
    assert [path.name for path in tmp_path.iterdir()] == ["a_LOD0.glb"]


@pytest.mark.once
def test_the_command_fits_the_avatar_and_does_not_write_over_its_source(tmp_path):
    avatar, flags = sample_asset("secondlife/SL_avatar_OBJ.obj"), ("--layout", "secondlife", "-o", tmp_path / "a.glb")
    done = vertpack_here("export", avatar, *flags, "--fit", "--max-download-weight", "1", "--json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["files"]) == (0, [str(tmp_path / name) for name in FILES])
    assert 0.5 < document["totals"]["download_weight"] <= 1
    refused = vertpack_here("export", tmp_path / "a_LOD1.glb", *flags)
    assert (refused.returncode, "is the file to read" in refused.stderr) == (2, True)


@pytest.mark.once
def test_a_page_shows_the_levels_from_where_the_viewer_switches(tmp_path):
    turned_hill()
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "a.blend"))
    done = vertpack_here("report", path, "--layout", "secondlife", "--html", tmp_path / "a.html")
    assert ("This is an estimate" in done.stdout, "Lowest" in done.stdout) == (True, True)
    assert 'alt="The Lowest level of Hill"' in (tmp_path / "a.html").read_text()


@pytest.mark.outside
def test_every_file_is_valid(tmp_path):
    bulging_limb(), turned_hill(), add_cube("Hill_PHYS")
    api.export(tmp_path / "a.glb", None, SECOND_LIFE.updated(fit=True, max_download_weight=1))
    assert (len(paths := list(tmp_path.iterdir())), validator_errors(*paths)) == (5, {})


def test_a_moving_mesh_whose_tangents_split_vertices_is_played_back_without_them(tmp_path):
    rock = add_rock()
    fold = sorted({corner.vector.x for corner in rock.data.uv_layers[0].uv})[5]
    for corner in rock.data.uv_layers[0].uv:
        corner.vector.x = abs(corner.vector.x - fold)
    key(rock, "location", {1: (0, 0, 0), 3: (1, 0, 0)})
    with_tangents, without = (
        api.export(tmp_path / "a.glb", settings=SECOND_LIFE.updated(tangents=tangents))
        for tangents in ("always", "normal-mapped")
    )
    [(points, _)] = models(tmp_path / "a.glb")["Rock"]
    assert len(points) == 12 * 12 + 12  # the fold is stored twice
    assert without.totals.max_posed_error_m == with_tangents.totals.max_posed_error_m
