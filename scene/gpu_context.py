"""A GPU context where there is no window. Run as a script, this tries to make one; so it imports nothing of ours."""

import subprocess
import sys
from functools import cache
from itertools import pairwise
from typing import Any

import bpy
import gpu


@cache
def has_gpu_context() -> bool:
    """Makes the context if it can. Without a driver Blender aborts the process, so a child tries first."""
    if not bpy.app.background:
        return True
    if subprocess.run([*_child(), __file__], capture_output=True, check=False).returncode:
        return False
    # Mesa 22's software driver can spend minutes filtering one grazing pixel. Headless runs save no preferences.
    preferences: Any = bpy.context.preferences
    preferences.system.anisotropic_filter = "FILTER_0"
    _make_context()
    return True


def _child() -> list[str]:
    """What runs a script with the backend that this process would use. There is no asking without a context."""
    if not (blender := bpy.app.binary_path):  # the bpy module
        return [sys.executable, "-P"]
    preferences: Any = bpy.context.preferences
    flags = (value for flag, value in pairwise(sys.argv) if flag == "--gpu-backend")
    backend = ["--gpu-backend", next(flags, preferences.system.gpu_backend.lower())]
    return [blender, *backend, "--background", "--factory-startup", "--python-exit-code", "1", "--python"]


def _make_context() -> None:
    if initialize := getattr(gpu, "init", None):
        initialize()
        return

    # Before 5.2 only a render makes one.
    class Engine(bpy.types.RenderEngine):
        bl_idname = bl_label = "VERTPACK_CONTEXT"
        bl_use_gpu_context = True

        def render(self, depsgraph: Any) -> None:  # type: ignore[override]
            pass

    bpy.utils.register_class(Engine)
    scene: Any = bpy.data.scenes.new(".VertPack")
    camera = bpy.data.cameras.new(".VertPack")
    scene.camera = bpy.data.objects.new(".VertPack", camera)
    images = set(bpy.data.images)
    try:
        scene.render.engine = Engine.bl_idname
        scene.render.resolution_x = scene.render.resolution_y = 4
        bpy.ops.render.render(scene=scene.name)
    finally:
        bpy.data.batch_remove([scene.camera, camera, scene, *set(bpy.data.images) - images])
        bpy.utils.unregister_class(Engine)


if __name__ == "__main__":
    _make_context()
    gpu.types.GPUTexture((1, 1))
