"""The live preview catching up with one edit, beside analysing the whole scene."""

from collections.abc import Callable, Iterator
from functools import partial

import bpy

from .. import register, unregister
from ..model.job import run
from ..preview.live import live
from ..scene.settings import saved
from . import scenes
from .measuring import Inputs, Row, medians

_SETTINGS = {"no settings": {}, "without keep-safe": {"format": "vertex20", "keep_safe": False}}


def rows(inputs: Inputs, count: int = 2000) -> Iterator[Row]:
    scene = scenes.many_objects(count)
    pebble = scene.objects[count // 2]

    def analyze() -> None:
        live.clear()
        run(live.analyze(scene))

    def reshape() -> None:
        pebble.data.vertices[0].co.z += 0.01

    def move() -> None:
        pebble.location.z += 0.1

    def evaluated(edit: Callable[[], None]) -> None:
        edit()
        bpy.context.evaluated_depsgraph_get()  # which tells the preview what has changed

    def caught_up(edit: Callable[[], None]) -> None:
        evaluated(edit)
        run(live.update(scene, live.begin(scene)))

    edits = {"The first edit, a move": move, "A vertex moved": reshape, "An object moved": move}
    register()
    try:
        for name, values in _SETTINGS.items():
            saved.save(scene, values)
            full, *times = medians(inputs.runs, analyze, *(partial(caught_up, edit) for edit in edits.values()))
            live.clear()
            alone = medians(inputs.runs, *(partial(evaluated, edit) for edit in edits.values()))
            for edit, time, own in zip(edits, times, alone, strict=True):
                yield {
                    "Edit": f"{edit}, {name}",
                    "Catching up": str(time),
                    "Blender's own update": str(own),
                    "Full analysis": str(full),
                    "Ratio": time.over(full),
                }
    finally:
        unregister()
