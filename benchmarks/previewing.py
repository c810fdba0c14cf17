"""The live preview catching up with one edit, beside analysing the whole scene."""

from collections.abc import Callable, Iterator

import bpy

from .. import register, unregister
from ..model.job import run
from ..preview.live import live
from ..scene.settings import saved
from . import scenes
from .measuring import Inputs, Row, medians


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

    def caught_up(edit: Callable[[], None]) -> Callable[[], None]:
        def case() -> None:
            edit()
            bpy.context.evaluated_depsgraph_get()  # which tells the preview what has changed
            run(live.update(scene, live.begin(scene)))

        return case

    register()
    try:
        saved.save(scene, {"format": "vertex20", "keep_safe": False})
        full, *edits = medians(inputs.runs, analyze, caught_up(reshape), caught_up(move))
    finally:
        unregister()
    for name, time in zip(("A vertex moved", "An object moved"), edits, strict=True):
        yield {"Edit": name, "Catching up": str(time), "Full analysis": str(full), "Ratio": time.over(full)}
