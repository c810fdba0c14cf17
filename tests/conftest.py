import atexit
import os
import sys

import bpy
import gpu
import pytest
import root_plugin
from support import ROOT, unavailable

from vertpack.scene.gpu_context import has_gpu_context

# By folder. The tests of any other folder meet Blender's own data or drawing, so they run on every Blender.
MARKERS = {
    **dict.fromkeys(("analysis", "refit", "reports", "sdk"), "once"),
    **dict.fromkeys(("encoding", "files"), "numpy"),
    "window": "window",
}


def pytest_configure(config):
    config.pluginmanager.register(root_plugin)  # not by `-p`: before 8.4, pytest reads that before `pythonpath`


_statuses = []


def pytest_sessionfinish(exitstatus):
    _statuses.append(exitstatus)


@atexit.register
def end_before_bpy_does():
    """The bpy module can wait for ever in its own shutdown. Registered early, this follows pytest's clean-up."""
    if _statuses and not bpy.app.binary_path:
        sys.stdout.flush()
        os._exit(_statuses[-1])


def pytest_itemcollected(item):
    if marker := MARKERS.get(item.path.relative_to(ROOT / "tests").parts[0]):
        item.add_marker(marker)


@pytest.fixture(autouse=True)
def empty_scene():
    bpy.ops.wm.read_homefile(use_empty=True)


@pytest.fixture
def gpu_context():
    if not has_gpu_context():
        unavailable("no GPU context")
    if wanted := os.environ.get("VERTPACK_GPU_BACKEND"):
        assert gpu.platform.backend_type_get() == wanted


@pytest.fixture(scope="session")
def demo_blend(tmp_path_factory):
    """The demo scene takes seconds to build, and a moment to open."""
    from vertpack.scene import demo, files

    files.start_with(demo.build_demo_scene)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path_factory.mktemp("demo") / "demo.blend"), copy=True)
    return path
