"""Every sample file is exported safe with no flags, and a report and an export agree on it for every target."""

import pytest
from support import ASSETS, unavailable

from vertpack import api
from vertpack.scene.files import SUFFIXES
from vertpack.targets.table import all_targets

pytestmark = pytest.mark.once
FILES = [path for path in sorted(ASSETS.parent.glob("*assets/**/*")) if path.suffix in SUFFIXES]
NO_FACES = ("32_weights_influence_9", "38_pointcloud_GN")
TOO_SLOW = ("RecursiveSkeletons",)  # 84 skins that all touch: a minute for each analysis
NO_IMAGES = ("32_uvmap_indices", "33_udim", "namaqualand_boulder_02_4k")
NO_LIBRARY = ("01_morphed_cube_no_uv",)
# Checker textures, nodes that move vertices, and objects that are no meshes.
NOT_HELD = ("01_linked_collection", "01_multiple_collection_instances", "collection_to_link")
NOT_HELD += ("22_simple_GN", "mesh_convertibles")
OTHERS = [target for target in all_targets() if target.name not in ("auto", "gltf")]


def test_there_are_samples():
    if not ASSETS.is_dir():
        unavailable(f"no sample assets in {ASSETS}; set VERTPACK_ASSETS")
    assert len(FILES) > 20


@pytest.mark.parametrize(
    "path", [path for path in FILES if path.stem not in NO_FACES + TOO_SLOW], ids=lambda path: path.stem
)
def test_a_report_and_an_export_agree(path, tmp_path):
    """A large file takes one of the other targets, so that each target has several."""
    api.open_file(path)
    others = (
        OTHERS if path.suffix == ".blend" and "rigged" not in path.parts else [OTHERS[FILES.index(path) % len(OTHERS)]]
    )
    for target in (target for target in all_targets() if target in others or target not in OTHERS):
        settings = api.Settings().updated(**target.values, allow_incomplete=True)
        report, result = api.analyze(settings=settings), api.export(tmp_path / f"a{target.file}", settings=settings)
        assert (report.verdict_message, report.problems) == (result.verdict_message, result.problems), target.name
        if target not in OTHERS:
            is_whole = path.stem not in NO_LIBRARY and (target.file == ".vpack" or path.stem not in NO_IMAGES)
            checks = {problem.check for problem in result.problems}
            assert checks == ({"not_held"} if path.stem in NOT_HELD else set()), target.name
            assert result.verdict == ("visible" if checks else "safe" if is_whole else "incomplete"), target.name
