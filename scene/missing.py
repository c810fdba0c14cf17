"""What the open file lacks. Blender goes on without it, and shows a scene that only looks whole."""

from collections.abc import Iterator
from typing import Any

import bpy

from ..model.messages import Notice, counted, listed
from .damage import remembered_damage
from .outside_files import outside_files

_NAMED = 5


def file_notices(depsgraph: Any) -> Iterator[Notice]:
    """Every one of their codes is in `INCOMPLETE`."""
    used = [data.original for data in depsgraph.ids]
    yield from remembered_damage()
    yield from _libraries(used)
    for file in outside_files(used):
        if not file.is_there():
            message = f'{file.kind} "{file.path}" not found, so the geometry that depends on it is missing or wrong'
            yield Notice("missing-file", file.object, message)
        elif file.is_cut_short():
            yield Notice("damaged-file", file.object, f'{file.kind} "{file.path}" is cut short')
    if bpy.app.autoexec_fail:
        message = f"the file's scripts and Python drivers did not run ({bpy.app.autoexec_fail_message})"
        yield Notice("scripts-not-run", None, message)
    else:
        yield from _failed_drivers(used)


def emptiness(depsgraph: Any) -> Iterator[Notice]:
    """For a job that reads no asset, and so would not notice."""
    drawn = (instance.object for instance in depsgraph.object_instances)
    # In Edit Mode, Blender may not have made the evaluated mesh's faces yet.
    if not any(obj.type == "MESH" and (obj.original.mode == "EDIT" or obj.data.polygons) for obj in drawn):
        yield Notice("nothing-to-pack", None, "there is nothing to pack: no visible object has faces")


def _libraries(used: list[Any]) -> Iterator[Notice]:
    for library in bpy.data.libraries:
        if library.is_missing:
            message = f'linked library "{library.filepath}" not found; its data is left out'
            yield Notice("missing-library", None, message)
        # For what was renamed or deleted in the library, Blender puts an empty stand-in.
        elif gone := sorted(data.name for data in used if data.is_missing and data.library == library):
            more = f" and {counted(len(gone) - _NAMED, 'other')}" if gone[_NAMED:] else ""
            message = f'linked library "{library.filepath}" no longer holds {listed(gone[:_NAMED])}{more}'
            yield Notice("missing-library", None, message)


def _failed_drivers(used: list[Any]) -> Iterator[Notice]:
    """Those whose Python raised an error, as when a function of an add-on that is not here is called."""
    for data in used:
        for curve in getattr(getattr(data, "animation_data", None), "drivers", ()):
            driver = curve.driver
            if driver.type == "SCRIPTED" and not (driver.is_valid or driver.is_simple_expression or curve.mute):
                message = f"the Python driver of {curve.data_path} failed, so it stands still: {driver.expression}"
                yield Notice("driver-failed", data.name_full, message)
