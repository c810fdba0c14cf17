"""What every pass needs: a target, a state and a view."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import gpu
from gpu_extras.batch import batch_for_shader

from . import tables
from .picture import View
from .programs import Program, bind

BACKGROUND = (0.03, 0.033, 0.04, 1.0)
QUAD = [(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)]
# What a program for `fill` starts from.
SCREEN = Program(vertex=("screen.vert",), attributes=(("a_corner", "VEC2"),), varyings=(("v_uv", "VEC2"),))
RESOLVE = replace(SCREEN, fragment=("shading", "resolve.frag"), floats=("u_picture",))


def view_block(
    view: View,
    amount: float = 1.0,
    top: float | None = None,
    x_range: tuple[float, float] | None = None,
    over_scene: bool = False,
    opacity: float = 1.0,
) -> Any:
    return tables.block(
        (view.projection @ view.matrix).T,
        view.eye,
        (*view.light, opacity),
        (*view.size, view.focal_px, over_scene),
        (amount, top or 1, *(x_range or (0, view.size[0]))),
    )


@contextmanager
def target(size: tuple[int, int], *formats: Any) -> Iterator[tuple[Any, ...]]:
    """Draw into new textures of these formats, with a depth buffer."""
    textures = tuple(gpu.types.GPUTexture(size, format=texel_format) for texel_format in formats)
    depth = gpu.types.GPUTexture(size, format="DEPTH_COMPONENT32F")
    framebuffer = gpu.types.GPUFrameBuffer(depth_slot=depth, color_slots=textures)
    with framebuffer.bind():
        yield textures


@contextmanager
def state(blend: Any = "NONE", depth: Any = "LESS_EQUAL") -> Iterator[None]:
    """Every pass sets all it depends on, and leaves Blender's drawing the state that it found."""
    before = gpu.state.blend_get(), gpu.state.depth_test_get(), gpu.state.depth_mask_get()
    gpu.state.blend_set(blend)
    gpu.state.depth_test_set(depth)
    gpu.state.depth_mask_set(depth != "NONE")
    gpu.state.face_culling_set("NONE")
    gpu.state.color_mask_set(True, True, True, True)
    try:
        yield
    finally:
        gpu.state.blend_set(before[0])
        gpu.state.depth_test_set(before[1])
        gpu.state.depth_mask_set(before[2])


def fill(program: Program, **inputs: Any) -> None:
    shader = bind(program, **inputs)
    batch_for_shader(shader, "TRIS", {"a_corner": QUAD}).draw(shader)
