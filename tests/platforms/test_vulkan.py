"""Drawing on Blender's Vulkan backend, with Mesa's software driver."""

import shutil
import subprocess
import sys

import pytest
from batches import put
from blender_window import install_extension
from support import ROOT, extension_zip, unavailable

pytestmark = pytest.mark.outside
VULKAN = ("--gpu-backend", "vulkan")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The variables under which `blender` has the extension, and no display."""
    driver = [ROOT / ".ci" / "in-debian-13", "sh", "-c", "ls /usr/share/vulkan/icd.d/lvp_icd*"]
    if not (shutil.which("blender") and shutil.which("Xvfb")) or subprocess.run(driver, capture_output=True).returncode:
        unavailable("needs blender, Xvfb and Mesa's Vulkan drivers")
    env = install_extension(tmp_path_factory.mktemp("vulkan"), extension_zip())
    return {name: value for name, value in env.items() if "DISPLAY" not in name}


@pytest.fixture(scope="module")
def on_a_display(installed):
    """Blender 4.3 has no Vulkan without one, even in the background."""
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as server:
        yield {**installed, "DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "tests" / "gpu_draw").glob("test_*.py")))
def test_the_drawing_tests(on_a_display, name):
    tests = ("-q", "-p", "no:cacheprovider", "-m", "not once and not outside", ROOT / "tests" / "gpu_draw" / name)
    plugin = ("-p", "pytest-blender", "--blender-executable", shutil.which("blender"))
    command = [sys.executable, "-P", "-m", "pytest", *tests, *plugin, "--", *VULKAN, "--python-exit-code", "1"]
    env = {**on_a_display, "CI": "true", "VERTPACK_GPU_BACKEND": "VULKAN"}  # so that none is skipped, or falls back
    result = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=900)
    assert (result.returncode, " passed" in result.stdout) == (0, True), result.stdout[-5000:] + result.stderr[-2000:]


def test_without_a_display_it_draws_or_says_that_it_cannot(installed, tmp_path):
    arguments = ("render", put(tmp_path / "a.obj"), "-o", tmp_path / "a.png", "--size", "32x32")
    command = ["blender", *VULKAN, "--background", "--command", "vertpack", *arguments]
    result = subprocess.run(command, env=installed, capture_output=True, text=True, timeout=300)
    outcome = (result.returncode, (tmp_path / "a.png").exists(), "drawing needs a GPU" in result.stderr)
    assert outcome in [(0, True, False), (2, False, True)], result.stderr
