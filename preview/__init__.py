"""The live viewport: what has been analysed, what to redo when the scene changes, and drawing it."""

from ..scene.settings import saved
from . import controls, drawing, watching


def register() -> None:
    saved.register(watching.on_setting)
    controls.register(watching.on_control)
    watching.register()
    drawing.register()


def unregister() -> None:
    drawing.unregister()
    watching.unregister()
    controls.unregister()
    saved.unregister()
