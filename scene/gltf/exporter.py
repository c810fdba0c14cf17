"""Running Blender's glTF exporter on a scratch scene, without the user's own noticing."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...model.messages import InputError
from ..bulk import read
from ..context import disown_context

_CHANNELS = {"location": 3, "rotation_quaternion": 4, "rotation_euler": 3, "rotation_axis_angle": 4, "scale": 3}


def run_exporter(scene: Any) -> bytes:
    if "gltf" not in dir(bpy.ops.export_scene):
        raise InputError('a .glb needs Blender\'s "glTF 2.0 format" add-on: enable it in the preferences')
    # In Blender's own folder, which an interrupted command removes.
    with tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder, _showing(scene):
        path = Path(folder, "materials.glb")
        logging.disable(logging.WARNING)  # its remarks are about our copies, and would only puzzle the user
        try:
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                export_format="GLB",
                use_active_scene=True,
                export_animations=False,
                export_normals=False,
            )
        except RuntimeError as error:
            cause = next((line for line in reversed(str(error).splitlines()) if "Error" in line), str(error))
            raise InputError(f"Blender's glTF exporter failed: {cause.strip()}") from None
        finally:
            logging.disable(logging.NOTSET)
        return path.read_bytes()


@contextmanager
def _showing(scene: Any) -> Iterator[None]:
    """The exporter takes the window's scene."""
    disown_context()
    manager: Any = bpy.context.window_manager
    window: Any = bpy.context.window or manager.windows[0]
    shown, view_layer = window.scene, window.view_layer
    views = [area.spaces.active.region_3d for area in window.screen.areas if area.type == "VIEW_3D"]
    through_camera = [view for view in views if view.view_perspective == "CAMERA"]  # which a change of scene ends
    with _unkeyed_changes_kept():
        try:
            window.scene = scene
            with bpy.context.temp_override(window=window, scene=scene, view_layer=scene.view_layers[0]):
                yield
        finally:
            window.scene, window.view_layer = shown, view_layer
            for view in through_camera:
                view.view_perspective = "CAMERA"


@contextmanager
def _unkeyed_changes_kept() -> Iterator[None]:
    """Returning to a scene plays its animation anew, over whatever the user has moved but not yet keyed."""
    animated = [obj for obj in bpy.data.objects if obj.animation_data]
    single = [(obj, name, getattr(obj, name)[:]) for obj in animated for name in _CHANNELS]
    lists: list[tuple[Any, Any, str, int]]
    lists = [(obj, obj.pose.bones, *channel) for obj in animated if obj.pose for channel in _CHANNELS.items()]
    lists += [(keys, keys.key_blocks, "value", 1) for keys in bpy.data.shape_keys if keys.animation_data]
    before = [read(items, name, np.float32, width) for _, items, name, width in lists]
    try:
        yield
    finally:
        for obj, name, value in single:
            if getattr(obj, name)[:] != value:
                setattr(obj, name, value)
        for (owner, items, name, width), values in zip(lists, before, strict=True):
            if not np.array_equal(read(items, name, np.float32, width), values):
                items.foreach_set(name, values.ravel())
                owner.update_tag()
