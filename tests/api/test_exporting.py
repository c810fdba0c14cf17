"""Out to .vpack and back."""

import errno

import bpy
import numpy as np
import pytest
from rigs import add, limb, shown_vertices
from support import ASSETS, CHAIR, sample_asset
from vpacks import GOLDEN

from vertpack import api
from vertpack.analysis.plan import pack, plan
from vertpack.analysis.settings import Settings
from vertpack.analysis.verify import verify
from vertpack.api import exporting
from vertpack.files.vpack import layout
from vertpack.files.vpack.reader import read_vpack
from vertpack.jobs import exporting as export_jobs
from vertpack.jobs.session import Session
from vertpack.model.arrays import angle_deg, length, transformed
from vertpack.model.job import run
from vertpack.model.messages import InputError
from vertpack.model.options.export import VpackOptions
from vertpack.reports.listing import listing_json
from vertpack.scene.files import SUFFIXES
from vertpack.scene.read.in_steps import read_bind_poses
from vertpack.scene.rigs import armature_of

# Before 4.5, and on a mesh that deforms, Blender keeps custom normals as two 16-bit angles from its own.
EXACT_NORMALS = bpy.app.version >= (4, 5)
# By format: the UV maps and colours that it holds, how far a colour and a weight may be off, and a vertex's bones.
HELD = {
    "vertex20": (1, 0, 0, 2e-5, 4),
    "cluster": (3, 3, 0.501 / 255, 2e-5, 12),
    "dense": (4, 2, 1.2 / 255, 1 / 255, 8),
    "flex": (4, 2, 1.2 / 255, 1 / 255, 8),
}
EMPTY = ("32_weights_influence_9.blend", "38_pointcloud_GN.blend", "empty_mesh.blend")
WITHOUT_ITS_LIBRARY = "blend/01_morphed_cube_no_uv.blend"
USUAL_BITS = Settings().updated(format="vertex20", keep_safe=False)


def shared_assets():
    files = [path for path in sorted(ASSETS.rglob("*")) if path.suffix in SUFFIXES and path.name not in EMPTY]
    once = {path: [pytest.mark.once] * (path.stat().st_size > 1.5e6) for path in files}
    return [pytest.param(path.relative_to(ASSETS).as_posix(), marks=once[path], id=path.stem) for path in files] or [
        CHAIR
    ]


def monkey(name="Monkey", **placement):
    bpy.ops.mesh.primitive_monkey_add(**placement)
    obj = bpy.context.object
    obj.name = name
    obj.data.shade_smooth()
    return obj


def two_materials(obj):
    for name in ("A", "B"):
        obj.data.materials.append(bpy.data.materials.new(name))
    obj.data.polygons.foreach_set("material_index", [face.center.z > 0 for face in obj.data.polygons])


def dense_weights(skin, joints):
    dense = np.zeros((len(skin.joints), joints))
    np.add.at(dense, (np.arange(len(dense))[:, None], skin.joints), skin.weights)
    return dense


def assert_survives(scene, settings, path, options=None):
    """Each corner of each instance comes back within the report's errors."""
    session = Session()
    asset = run(session.read(scene, settings))
    totals = run(verify(asset, settings, session.packer)).report.totals
    parts = run(pack(plan(asset.parts, settings), session.packer)).parts
    result = exporting.export(path, scene, settings, options=options)
    assert (result.totals.triangles, result.totals.packed_bytes) == (totals.triangles, totals.packed_bytes)

    back = bpy.data.scenes.new("Back")
    objects = [obj for obj in exporting.import_file(path, back).objects if obj.type == "MESH" and not obj.hide_viewport]
    back.frame_set(1)
    instances = [(packed, matrix) for packed in parts for matrix in packed.part.matrices]
    exact, turned = [0], [0]
    for obj, (packed, matrix) in zip(objects, instances, strict=True):
        source, order = packed.part.mesh, packed.mesh.encoded.source_triangles
        for block in obj.data.shape_keys.key_blocks if source.morphs else ():
            block.value = 0  # such a source has none of them applied
        [mesh] = (each.mesh for each in read_bind_poses(back, [(obj, armature_of(obj))], ()))
        theirs = packed.mesh.encoded.source_vertices[packed.mesh.decoded.triangles.ravel()]
        ours = mesh.triangles.ravel()
        assert sorted(order) == list(range(len(source.triangles)))
        corners = (source.positions[each].reshape(-1, 3, 3) for each in (theirs, source.triangles[order]))
        np.testing.assert_array_equal(*(np.sort(each, axis=1) for each in corners))  # a format may turn a triangle

        wanted = transformed(matrix, source.positions[theirs])
        placed = np.array(obj.evaluated_get(back.view_layers[0].depsgraph).matrix_world)
        rounding = 2e-6 * np.abs(wanted).max()  # of Blender's float32 transforms
        assert (
            length(transformed(placed, mesh.positions[ours]) - wanted).max() <= totals.max_position_error_m + rounding
        )
        angles = angle_deg(mesh.normals[ours], source.normals[theirs])
        (exact if EXACT_NORMALS and not (source.skin or packed.morph_names) else turned).extend(angles.tolist())
        assigned = [slot.material.name_full if slot.material else "" for slot in obj.material_slots] or [""]
        assert [name.partition(" [")[0] for name in assigned] == [
            m.name.partition(" [")[0] for m in packed.part.materials
        ]
        np.testing.assert_array_equal(mesh.materials, source.materials[order])

        uv_maps, colors, color_error, weight_error, influences = HELD[packed.format.name]
        sampled = {
            name for name in source.uvs for own in packed.part.materials for t in own.textures if t.uses(source, name)
        }
        assert list(mesh.uvs) == [name for name in source.uvs if name in mesh.uvs]
        assert len(mesh.uvs) == min(len(source.uvs), uv_maps)
        assert len(sampled & mesh.uvs.keys()) == min(len(sampled), uv_maps)
        assert sorted(mesh.colors) == sorted(list(source.colors)[:colors])
        texels = np.array(
            [material.texels_per_uv(source, next(iter(source.uvs), "")) for material in packed.part.materials]
        )[np.repeat(mesh.materials, 3)]
        for name, uv in mesh.uvs.items():
            assert length((uv[ours] - source.uvs[name][theirs]) * texels).max() <= totals.max_uv_error_texels * 1.001
        for name, color in mesh.colors.items():
            assert np.abs(color[ours] - source.colors[name][theirs].clip(0, 1)).max() <= color_error
        assert bool(mesh.skin) == bool(source.skin)
        if rig := packed.part.rig:
            bones = armature_of(obj).pose.bones
            assert tuple(bone.name for bone in bones) == rig.bones
            assert [rig.bones.index(bone.parent.name) if bone.parent else -1 for bone in bones] == rig.parents.tolist()
            kept = source.skin.strongest(influences)
            gap = dense_weights(mesh.skin, len(bones) + 1)[ours] - dense_weights(kept, len(bones) + 1)[theirs]
            assert np.abs(gap).max() < weight_error
    assert max(exact) <= totals.max_normal_error_deg + 1e-4
    assert np.quantile(turned, 0.99) < 0.05 + totals.max_normal_error_deg


@pytest.mark.parametrize("name", shared_assets())
def test_shared_assets_survive(name, tmp_path):
    scene = exporting.open_file(sample_asset(name))
    settings = Settings().updated(keep_safe=False, animations=False, allow_incomplete=name == WITHOUT_ITS_LIBRARY)
    for packed_format in layout.FORMATS[len(name) % 2 :: 2]:  # half of them for each file, to save time
        assert_survives(scene, settings.updated(format=packed_format), tmp_path / "a.vpack")


@pytest.mark.parametrize(("axes", "units"), [("y-up", "metres"), ("y-up-left", "metres"), ("z-up-left", "centimetres")])
def test_conventions_unit_scale_mirrors_shears_and_two_material_sets(tmp_path, axes, units):
    scene = bpy.context.scene
    scene.unit_settings.scale_length = 0.5
    first = monkey(location=(2, 4, 6))
    two_materials(first)
    sheared = add("Sheared", first.data)
    sheared.parent, sheared.rotation_euler = add("Stretcher"), (0.3, 0.5, 0.7)
    sheared.parent.scale = (-3, 1, 0.5)
    sheared.material_slots[0].link = "OBJECT"
    sheared.material_slots[0].material = bpy.data.materials.new("C")
    assert_survives(scene, Settings(), tmp_path / "a.vpack", VpackOptions(axes=axes, units=units))
    content = read_vpack(tmp_path / "a.vpack")
    place = {"y-up": (1, 3, -2), "y-up-left": (-1, 3, -2), "z-up-left": (100, -200, 300)}[axes]
    assert tuple(content["instances"]["transform"][0, :, 3]) == place
    assert (len(content["meshes"]), content["instances"]["flags"].tolist()) == (1, [0, layout.MIRRORED])


@pytest.mark.parametrize(
    "options", [{}, {"weight_bytes": 8}, {"format": "cluster"}, {"format": "dense"}, {"format": "flex"}]
)
def test_an_imported_character_stands_and_bends_as_its_source(tmp_path, options):
    rig, body = limb(location=(1, 2, 0))
    rig.scale, body.location, body.rotation_euler = (2, 2, 2), (0.1, 0, 0), (0, 0, 0.4)
    for group in body.vertex_groups:
        group.remove([19])
    scene = bpy.context.scene

    def world(frame):
        ((points, matrix),) = shown_vertices(bpy.context.scene, frame, "Rig Body")
        return transformed(matrix, points)

    bent, expected = world(9), world(5)
    exporting.export(tmp_path / "a.vpack", scene, Settings().updated(**options))
    exporting.open_file(tmp_path / "a.vpack")
    limit = 0.01 if "weight_bytes" in options else 2e-4
    assert length(expected[:, None] - world(1)).min(axis=1).max() < limit
    upper = bpy.data.objects["Rig"].pose.bones["upper"]
    upper.rotation_mode, upper.rotation_euler = "XYZ", (1.5, 0, 0)
    assert length(bent[:, None] - world(1)).min(axis=1).max() < limit
    assert upper.bone.length == pytest.approx(1)


def test_an_imported_characters_normals_follow_its_bones(tmp_path):
    _, body = limb(bend=0.6)
    body.data.shade_smooth()
    bpy.context.scene.frame_set(9)

    def shown():
        data = bpy.data.objects["Rig Body"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        return np.array([v.co for v in data.vertices]), np.array([v.normal for v in data.vertices]), data

    positions, normals, _ = shown()
    exporting.export(tmp_path / "a.vpack")
    exporting.open_file(tmp_path / "a.vpack")
    points, _, data = shown()
    nearest = length(points[[loop.vertex_index for loop in data.loops]][:, None] - positions).argmin(axis=1)
    assert angle_deg(np.array([corner.vector for corner in data.corner_normals]), normals[nearest]).max() < 3


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"grid": "slot", "keep_safe": False},  # which would close the cracks between its slots
        {"grid": "shared"},
        {"box": (-3, -2, -2.5, 7, 2, 2.1), "uv_box": (-1, -1, 3, 2)},
        {"format": "cluster", "precision_m": 0.003, "attributes": ("wind=uv1",)},
        {"format": "dense", "precision_m": 0.003},
        {"format": "dense", "precision_m": 1e-5, "attributes": ("wind",)},
    ],
)
def test_exporting_an_import_gives_the_same_codes(tmp_path, options):
    obj = monkey()
    obj.scale = (3, 3, 3)
    two_materials(obj)
    obj.data.attributes.new("wind", "FLOAT", "POINT").data.foreach_set(
        "value", np.linspace(0, 9, len(obj.data.vertices))
    )
    exporting.export(tmp_path / "a.vpack", settings=Settings().updated(**options))
    exporting.export(tmp_path / "b.vpack", exporting.open_file(tmp_path / "a.vpack"))

    def corners(name):
        content = read_vpack(tmp_path / name)
        packed = content.packed(content["meshes"][0])
        mesh = packed.decode()
        stored = [mesh.positions, *mesh.uvs.values(), *mesh.attributes.values()]
        if "format" not in options:
            stored = [packed.vertices["position"], packed.vertices["uv"]]
            stored += [mesh.normals] * EXACT_NORMALS + [mesh.positions] * (options.get("grid") != "slot")
        return sorted(map(sorted, np.hstack(stored)[mesh.triangles].tolist()))

    assert corners("a.vpack") == corners("b.vpack")


def test_levels_of_detail_come_back_as_levels(tmp_path):
    monkey()
    exporting.export(tmp_path / "a.vpack", settings=Settings().updated(generated_levels=2))
    exporting.export(tmp_path / "b.vpack", exporting.open_file(tmp_path / "a.vpack"))
    assert {obj.name: obj.visible_get() for obj in bpy.data.objects} == {
        "Monkey": 1,
        "Monkey_LOD1": 0,
        "Monkey_LOD2": 0,
    }
    a, b = (listing_json(read_vpack(tmp_path / name), 0) for name in ("a.vpack", "b.vpack"))
    assert len(a["objects"][0]["levels"]) == len(b["objects"][0]["levels"]) == 3
    assert [mesh["triangles"] for mesh in a["meshes"]] == [mesh["triangles"] for mesh in b["meshes"]]


@pytest.mark.parametrize(("vertices", "slots"), [(65535, 1), (65536, 2)])
def test_the_largest_slot(tmp_path, vertices, slots):
    mesh = bpy.data.meshes.new("Strip")
    strip = [(i, i + 1, i + 2) if i % 2 else (i + 1, i, i + 2) for i in range(vertices - 2)]
    mesh.from_pydata([(i // 2, i % 2, 0) for i in range(vertices)], [], strip)
    add("Strip", mesh)
    exporting.export(tmp_path / "a.vpack", settings=USUAL_BITS)
    content = read_vpack(tmp_path / "a.vpack")
    assert (len(content["slots"]), len(content["indices"])) == (slots, 3 * len(strip))
    assert content["indices"].max() < 0xFFFF


def test_collapsed_triangles_come_back_as_valid_faces(tmp_path):
    mesh = bpy.data.meshes.new("Sliver")
    mesh.from_pydata([(0, 0, 0), (1000, 0, 0), (0, 1000, 0), (0.001, 0, 0), (0, 0.001, 0)], [], [(0, 1, 2), (0, 3, 4)])
    add("Sliver", mesh)
    exporting.export(tmp_path / "a.vpack", settings=USUAL_BITS)
    back = exporting.open_file(tmp_path / "a.vpack").objects["Sliver"].data
    assert not back.validate()
    assert len(back.polygons) == 2


def test_without_keep_safe_errors_are_measured_only_for_budgets(tmp_path, monkeypatch):
    limb()
    result = exporting.export(tmp_path / "a.vpack", settings=USUAL_BITS.updated(weight_bytes=8, max_posed_error_m=1e-5))
    assert [(excess.object, excess.budget) for excess in result.over_budget] == [("Rig Body", "max_posed_error_m")]
    assert result.file_bytes == (tmp_path / "a.vpack").stat().st_size
    monkeypatch.delattr(export_jobs, "verify")
    assert not exporting.export(tmp_path / "a.vpack", settings=USUAL_BITS).over_budget


def test_what_is_left_out_is_named(tmp_path):
    obj = monkey()
    obj.shape_key_add(name="Basis")
    obj.shape_key_add(name="Huge").mute = True
    obj.data.uv_layers.new(name="Lightmap")
    warnings = exporting.export(tmp_path / "a.vpack", settings=USUAL_BITS, options=VpackOptions(dxr2=True)).warnings
    assert {notice.code for notice in warnings} == {"shape-keys-left-out", "uv-maps-left-out", "no-dxr2-blocks"}


def test_failures_leave_the_earlier_file_whole(tmp_path, monkeypatch):
    path = tmp_path / "a.vpack"
    path.write_bytes(b"earlier")
    add("Lamp", bpy.data.lights.new("Lamp", "SUN"))
    with pytest.raises(InputError, match="nothing to export"):
        exporting.export(path)

    obj = monkey()
    job = exporting.export_job(bpy.context.scene, Settings(), path, None)
    while next(job).task != "Writing":
        pass
    job.close()
    with pytest.raises(InputError, match="cannot be written"):
        exporting.export(path / "below.vpack")
    with pytest.raises(InputError, match=r"must end in \.vpack or \.glb"):
        exporting.export(tmp_path / "a.obj")

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(type(path), "replace", full)
        with pytest.raises(InputError, match="No space left"):
            exporting.export(path)
    obj.data.vertices[7].co.x = np.nan
    obj.data.update()
    with pytest.raises(InputError, match='"Monkey": vertex 7 has a NaN'):
        exporting.export(path)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("a.vpack", b"earlier")]


def test_a_refused_or_stopped_import_changes_nothing(tmp_path):
    monkey()
    (tmp_path / "cut.vpack").write_bytes(GOLDEN.read_bytes()[:5000])
    with pytest.raises(InputError, match="cut short"):
        exporting.open_file(tmp_path / "cut.vpack")
    job = exporting.import_job(bpy.context.scene, GOLDEN)
    for _ in range(3):
        next(job)
    assert bpy.data.armatures
    job.close()
    left = (bpy.data.objects, bpy.data.meshes, bpy.data.armatures, bpy.data.materials, bpy.data.collections)
    assert [len(data) for data in left] == [1, 1, 0, 0, 0]


def test_a_report_on_the_golden_file_finds_nothing_more_to_lose():
    report = api.analyze(exporting.open_file(GOLDEN))
    assert (report.totals.triangles, report.totals.max_position_error_m) == (112, 0)
    assert [obj.name for obj in bpy.data.objects if obj.type == "ARMATURE"] == ["Rig"]


def test_imported_characters_share_their_mesh_as_their_sources_did(tmp_path):
    limb()
    api.export(tmp_path / "a.vpack", api.build_crowd(count=3))
    totals = api.analyze(api.open_file(tmp_path / "a.vpack")).totals
    assert (totals.instances, totals.slots) == (3, 1)


def test_a_path_may_be_relative_to_the_blend(tmp_path):
    monkey()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    (tmp_path / "studio.toml").write_text('format = "cluster"')
    api.export("//out/a.vpack", settings=api.read_settings("//studio.toml"))
    assert (tmp_path / "out" / "a.vpack").exists()
    assert len(api.import_file("//out/a.vpack").objects) == 1


def test_objects_are_a_list_of_names(tmp_path):
    for objects in ([monkey("A"), monkey("B")], "AB"):
        with pytest.raises(InputError, match="a list of names"):
            api.export(tmp_path / "a.vpack", objects=objects)
