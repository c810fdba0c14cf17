"""What the open file lacks. Blender goes on without it, and shows a scene that only looks whole."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import bpy

from ..model.messages import Notice, counted, listed
from .damage import remembered_damage
from .needs import drivers_of, in_scope, needed_by
from .outside_files import outside_files
from .scripts import may_change_scene

_NAMED = 5
# The properties that only say how a rig's controls are drawn.
_DISPLAY = re.compile(r"\.(custom_shape\w*|color\.[\w.]+|hide|is_visible)$|^(hide_select|show_\w+|display_type)$")


def file_notices(
    depsgraph: Any, names: Collection[str] | None = None, renderable_only: bool = False, read: Collection[Any] = ()
) -> Iterator[Notice]:
    """A code is in `INCOMPLETE` only if the visible objects with these `names`, or all, need what is missing.

    `read` are further datablocks that are needed: the materials on their faces, and their hidden levels of detail.
    """
    yield from remembered_damage()
    # To find what is needed takes longer than to see that nothing at all is missing.
    every = [*(data.original for data in depsgraph.ids), *read]
    is_linked_whole = not any(library.is_missing for library in bpy.data.libraries) and not _stand_ins(every)
    if is_linked_whole and not any(_files(every)) and not any(_scripts(every)):
        return
    found = needed_by(depsgraph.scene, [*in_scope(depsgraph, names, renderable_only), *read])
    needed = sorted(found, key=lambda data: data.name_full)
    yield from _libraries(needed)
    yield from _files(needed)
    yield from _scripts(needed)


def emptiness(depsgraph: Any) -> Iterator[Notice]:
    """For a job that reads no asset, and so would not notice."""
    drawn = (instance.object for instance in depsgraph.object_instances)
    # In Edit Mode, Blender may not have made the evaluated mesh's faces yet.
    if not any(obj.type == "MESH" and (obj.original.mode == "EDIT" or obj.data.polygons) for obj in drawn):
        yield Notice("nothing-to-pack", None, "there is nothing to pack: no visible object has faces")


def _stand_ins(datablocks: Iterable[Any]) -> list[Any]:
    """Blender puts an empty datablock in place of each that it cannot find in its library."""
    return [data for data in datablocks if data.is_missing]


def _libraries(needed: list[Any]) -> Iterator[Notice]:
    stand_ins = _stand_ins(needed)
    for library in bpy.data.libraries:
        gone = [data.name for data in stand_ins if data.library == library]
        named = f'linked library "{library.filepath}"'
        if gone and library.is_missing:
            yield Notice("missing-library", None, f"{named} not found; its data is left out")
        elif gone:
            more = f" and {counted(len(gone) - _NAMED, 'other')}" if gone[_NAMED:] else ""
            yield Notice("missing-library", None, f"{named} no longer holds {listed(gone[:_NAMED])}{more}")
        elif library.is_missing:
            yield Notice("unused-library-missing", None, f"{named} not found, but these meshes do not need it")


def _files(needed: list[Any]) -> Iterator[Notice]:
    for file in outside_files(needed):
        if not file.is_there():
            message = f'{file.kind} "{file.path}" not found, so the geometry that depends on it is missing or wrong'
            yield Notice("missing-file", file.object, message)
        elif file.is_cut_short():
            yield Notice("damaged-file", file.object, f'{file.kind} "{file.path}" is cut short')


def _scripts(needed: list[Any]) -> Iterator[Notice]:
    """A driver fails where Python may not run, or where it raises an error, as for an add-on that is not here."""
    failed = [(data, curve) for data in needed for curve in drivers_of(data) if _has_failed(curve)]
    if not bpy.app.autoexec_fail:
        for data, curve in failed:
            message = f"the Python driver of {curve.data_path} failed, so it stands still: {curve.driver.expression}"
            yield Notice("driver-failed", data.name_full, message)
        return
    causes = [f'the driver of {curve.data_path} in "{data.name_full}"' for data, curve in failed]
    causes += (f'"{text.name}"' for text in bpy.data.texts if text.use_module and may_change_scene(text.as_string()))
    if causes:
        message = f"the file's scripts and Python drivers did not run, and {causes[0]} may change these meshes"
        yield Notice("scripts-not-run", None, message)
    else:
        message = "the file's scripts and Python drivers did not run, but none of them changes these meshes"
        yield Notice("scripts-skipped", None, message)


def _has_failed(curve: Any) -> bool:
    driver = curve.driver
    is_python = driver.type == "SCRIPTED" and not driver.is_simple_expression
    return is_python and not driver.is_valid and not _DISPLAY.search(curve.data_path)
