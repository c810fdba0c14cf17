"""A picture of a scene, as a file."""

import os
from collections.abc import Collection
from dataclasses import dataclass

import bpy
from bpy.types import Scene

from ..analysis.settings import Settings
from ..files import output
from ..files.png import png_bytes
from ..jobs.rendering import render_job
from ..model.job import OnProgress, run
from ..model.messages import InputError, Notice
from ..model.options.view import ALL_BITS, Framing, WhatIf
from ..scene.files import user_path
from ..scene.settings.saved import saved_settings
from ..views.options import ViewOptions


@dataclass(frozen=True, kw_only=True)
class Rendering:
    """What `render` wrote. Field names are the JSON keys."""

    schema: int = 1
    files: tuple[str, ...]
    differing_pixel_share: float | None  # from 0 to 1, against a lighting mode's baseline
    warnings: tuple[Notice, ...]


def render(
    path: str | os.PathLike[str],
    scene: Scene | None = None,
    settings: Settings | None = None,
    *,
    view: ViewOptions | None = None,
    what_if: WhatIf = ALL_BITS,
    framing: Framing | None = None,
    objects: Collection[str] | None = None,
    on_progress: OnProgress | None = None,
) -> Rendering:
    """Write a PNG of the scene's current frame, decoded on the GPU."""
    path = user_path(path)
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: pictures are written as PNG, so the name must end in .png")
    scene = scene or bpy.context.scene
    settings = settings or saved_settings(scene)
    job = render_job(scene, settings, view or ViewOptions(), what_if, framing or Framing(), objects)
    drawn = run(job, on_progress)
    output.write(path, png_bytes(drawn.pixels))
    return Rendering(files=(str(path),), differing_pixel_share=drawn.differing_share, warnings=drawn.warnings)
