"""The preview's switches, in `window_manager.vertpack`, which is never saved with the file."""

from typing import Any, TypeVar

import bpy
from bpy import props

from ..analysis.checks import CHECKS
from ..model.options.option import Options
from ..model.options.view import WhatIf
from ..scene.settings.properties import OnChange, declarations, get_value
from ..views.modes import MODES
from ..views.options import ViewOptions

O = TypeVar("O", bound=Options)  # noqa: E741

CHECK_ITEMS = [(key, check.label, check.help, number) for number, (key, check) in enumerate(CHECKS.items())]
_SORTS = [
    *CHECK_ITEMS,
    ("packed_bytes", "Size", "Packed bytes", 100),
    ("name", "Name", "Alphabetical", 101),
]
_TASKS = [
    ("MESHES", "Meshes", "Check that meshes survive packing, make them small and export them"),
    ("CROWDS", "Crowds", "Find how seldom a ray tracer needs to update animated characters"),
]
_CHARTS = [
    ("NONE", "Off", "No chart"),
    ("TIMELINE", "Over Time", "Load and worst error in each frame. Click it to go to a frame"),
    ("TUNING", "Tuning", "Cost against error for each policy"),
]


class VERTPACK_PG_row(bpy.types.PropertyGroup):
    """One object of the report. A list in the interface needs a collection behind it."""


_registered: list[type] = []


def register(on_change: OnChange) -> None:
    def switch(name: str, description: str) -> Any:
        return props.BoolProperty(name=name, description=description, update=on_change)

    def show(group: Any, _context: Any) -> None:
        group.preview = True

    def show_what_if(group: Any, _context: Any) -> None:
        group.what_if = group.preview = True

    annotations = declarations(ViewOptions.declared(), on_change) | declarations(WhatIf.declared(), show_what_if)
    mode = annotations["mode"].keywords
    annotations |= {
        "mode": props.EnumProperty(**mode | {"update": show}),
        "task": props.EnumProperty(name="Task", description="What to work on", items=_TASKS, update=on_change),
        "preview": switch("Preview", "Draw the packed meshes in the viewport, decoded on the GPU"),
        "isolate": switch("Isolate", "Hide the rest of the viewport: the grid, outlines and what is out of scope"),
        "what_if": switch(
            "Try Fewer Bits", "Preview fewer bits than the format stores. Reports and exports are not affected"
        ),
        "compare": switch("Compare Formats", "Also pack every object in the other formats"),
        "chart": props.EnumProperty(
            name="Chart",
            description="What to plot in the viewport",
            items=_CHARTS,
            default="TIMELINE",
            update=on_change,
        ),
        "rows": props.CollectionProperty(type=VERTPACK_PG_row),
        "row": props.IntProperty(name="Object", description="The object whose figures are shown below"),
        "sort": props.EnumProperty(name="Sort By", description="What orders the list, worst first", items=_SORTS),
    }
    group = type("VERTPACK_PG_controls", (bpy.types.PropertyGroup,), {"__annotations__": annotations})
    for cls in (VERTPACK_PG_row, group):
        bpy.utils.register_class(cls)
        _registered.append(cls)
    bpy.types.WindowManager.vertpack = props.PointerProperty(type=group)  # type: ignore[attr-defined]


def unregister() -> None:
    bpy.context.window_manager.property_unset("vertpack")  # type: ignore[union-attr]
    del bpy.types.WindowManager.vertpack  # type: ignore[attr-defined]
    while _registered:
        bpy.utils.unregister_class(_registered.pop())


def controls() -> Any:
    manager: Any = bpy.context.window_manager
    return manager.vertpack


def chosen(group: type[O]) -> O:
    return group(**{option.name: get_value(controls(), option) for option in group.declared()})


def is_only_simulated(scene: Any) -> bool:
    """Whether it is a crowd that was built to be simulated, whose meshes are packed only so that they can be drawn."""
    return bool(controls().task == "CROWDS" and scene.vertpack.crowd_of)


def needs_isolation(options: ViewOptions) -> bool:
    """Whether Blender's own mesh would show through, and so hide what the picture is about."""
    return (
        not MODES[options.mode].covers_source
        or options.exaggeration != 1
        or options.cluster_boxes
        or controls().what_if
    )


def list_rows(names: list[str]) -> None:
    """Keeps the same object active, if it is still there."""
    rows, index = controls().rows, controls().row
    if rows.keys() == names:
        return
    active = rows[index].name if 0 <= index < len(rows) else None
    rows.clear()
    for name in names:
        rows.add().name = name
    controls().row = names.index(active) if active in names else 0
