"""A real Blender window on a virtual screen, with the extension installed from its zip."""

import json
import os
import struct
import subprocess
import textwrap
import time
from pathlib import Path

import numpy as np

SIZE = (1400, 1000)
# In software, Blender's anti-aliasing and texture filtering are most of the cost of a frame.
_PREPARE = (
    "import bpy; p = bpy.context.preferences; p.view.show_splash = False; p.view.smooth_view = 0; "
    "p.system.viewport_aa, p.system.anisotropic_filter = 'OFF', 'FILTER_0'; bpy.ops.wm.save_userpref()"
)


def wait_for(condition, what):
    deadline = time.monotonic() + 300  # only so that a failure ends
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.03)
    return result


def install_extension(folder, archive):
    """Into preferences of their own. Returns the variables under which `blender` uses those."""
    env = {**os.environ, "BLENDER_USER_RESOURCES": str(folder / "resources")}
    (folder / "resources").mkdir()
    for arguments in (
        ["--command", "extension", "install-file", "--repo", "user_default", "--enable", archive],
        ["--background", "--python-expr", _PREPARE],
    ):
        subprocess.run(["blender", *arguments], env=env, check=True, capture_output=True)
    return env


class Window:
    def __init__(self, folder, archive, size=SIZE):
        self.folder, self.size = folder, size
        self.env = install_extension(folder, archive)
        screen = ["-screen", "0", f"{size[0]}x{size[1]}x24", "-nolisten", "tcp", "-fbdir", folder]
        self.server = subprocess.Popen(["Xvfb", "-displayfd", "1", *screen], stdout=subprocess.PIPE, text=True)
        self.env["DISPLAY"] = f":{self.server.stdout.readline().strip()}"
        remote = Path(__file__).with_name("window") / "remote.py"
        with (folder / "log").open("w") as log:
            self.blender = subprocess.Popen(
                ["blender", "-p", "0", "0", *map(str, size), "--python", remote, "--", folder],
                env={**self.env, "PYTHONUNBUFFERED": "1"},
                stdout=log,
                stderr=log,
            )

    def close(self):
        for process in (self.blender, self.server):
            process.terminate()
            process.communicate()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def run(self, code):
        """Run statements in Blender, in the 3D view's context. Returns the value of the last."""
        (self.folder / "request.part").write_text(textwrap.dedent(code))
        (self.folder / "request.part").rename(self.folder / "request.py")
        path = self.folder / "answer.json"
        wait_for(lambda: path.exists() or self.blender.poll() is not None, code)
        assert self.blender.poll() is None, f"Blender has quit:\n{self.log}"
        answer = json.loads(path.read_text())
        path.unlink()
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def settle(self):
        """Until the add-on has caught up, and the screen shows it."""
        busy = (
            "bpy.app.timers.is_registered(module('preview.watching').catch_up) or module('preview.live').live.is_paused"
        )
        while True:
            wait_for(lambda: not self.run(busy), "the add-on to catch up")
            self.run("area.tag_redraw()")
            if not self.run(busy):  # a draw can find more to do
                break
        self.run("None")

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.env, check=True)
        # The X server has sent the events by now. Between two answers, Blender has once handled all that it was sent.
        self.run("None")
        self.run("None")

    def move(self, x, y):
        """To Blender's window coordinates, which start at the bottom."""
        self.xdotool("mousemove", round(x), round(self.size[1] - 1 - y))

    def click(self, x, y):
        self.move(x + 1, y)
        self.move(x, y)
        self.xdotool("mousedown", 1)
        self.xdotool("mouseup", 1)

    def box(self, region):
        return self.run(f"r = regions['{region}']; r.x, r.y, r.width, r.height")

    def screen(self):
        """(height, width, 3), bottom row first. Blender's own screenshot is black here, so it is the server's."""
        self.settle()
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack(">25I", dump[:100])
        pixels = np.frombuffer(dump, np.uint8, offset=header[0] + 12 * header[19])
        return pixels.reshape(self.size[1], self.size[0], 4)[::-1, :, 2::-1].astype(int)

    def open_sidebar(self):
        self.run("area.spaces.active.show_region_ui = True")
        self.settle()
        self.run("regions['UI'].active_panel_category = 'VertPack'")
        self.settle()
