"""Every sample .glb goes in and out with what it had, and hardly grows."""

import pytest
from builders import add_material, add_rock
from glbs import File, assert_survives
from support import ASSETS, sample_asset

from vertpack import api

FOLDERS = (ASSETS, ASSETS.with_name("more-assets"))
TOO_SLOW = ("RecursiveSkeletons",)  # 84 skins that all touch
SAMPLES = [path for folder in FOLDERS for path in sorted(folder.rglob("*.glb")) if path.stem not in TOO_SLOW]
GROWTH = {"NegativeScaleTest": 1.13}  # it gains tangents, and its mirrors need 16 bits for those and the normals


def optics(document):
    lights = document.get("extensions", {}).get("KHR_lights_punctual", {}).get("lights", ())
    return [sorted(own["type"] for own in kind) for kind in (document.get("cameras", ()), lights)]


def clip_seconds(document):
    """By name. A clip plays from 0 to its last key. Blender names a clip that has none."""
    seconds = {}
    for clip in document.get("animations", ()):
        times = [document["accessors"][sampler["input"]] for sampler in clip["samplers"]]
        seconds[clip.get("name")] = max(own["max"][0] for own in times)
    return seconds


@pytest.mark.once
@pytest.mark.parametrize("source", SAMPLES or [ASSETS / "rigged" / "Fox.glb"], ids=lambda path: path.stem)
def test_a_sample_keeps_its_cameras_lamps_clips_and_size(source, tmp_path):
    sample_asset("CREDITS.md")
    before = File(source).json
    api.open_file(source)
    compress = "EXT_meshopt_compression" in before.get("extensionsUsed", ())
    result = api.export(path := tmp_path / "a.glb", options=api.GltfOptions(compress=compress))
    after = File(path).json
    assert result.verdict == "safe"
    assert optics(after) == optics(before)
    assert result.file_bytes <= GROWTH.get(source.stem, 1.05) * source.stat().st_size
    assert sum(len(clip["channels"]) for clip in after.get("animations", ())) <= sum(
        len(clip["channels"]) for clip in before.get("animations", ())
    )
    given, written = clip_seconds(before), clip_seconds(after)
    assert len(after.get("animations", ())) == len(before.get("animations", ()))
    if None in given:
        assert sorted(written.values()) == pytest.approx(sorted(given.values()), abs=1e-4)
    else:
        assert written == pytest.approx(given, abs=1e-4)


@pytest.mark.parametrize("compress", [False, True])
def test_meshes_that_differ_only_in_their_materials_share_their_bytes(tmp_path, compress):
    for index in range(3):
        add_material(add_rock(location=(2 * index, 0, 0)), color=(index / 2, 0, 0))
    api.export(path := tmp_path / "a.glb", options=api.GltfOptions(compress=compress))
    first, *others = File(path).primitives
    assert [own | {"material": 0} for own in others] == [first, first]
    assert [own["material"] for own in others] == [1, 2]
    assert_survives(path)
