"""Small pictures from the GPU's own rasterizer and depth test, with none of the preview's or the checks' code.

They look down the z axis at the square from -1 to 1. A pixel that nothing covers is 0.
"""

from functools import cache
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..gpu_draw import tables
from ..gpu_draw.passes import state, target
from ..model.arrays import Floats

FINEST_M = 1e-6  # the least step of depth: a million of them each way fill the depth buffer
_SIZE = (64, 64)
_VERTEX = "void main() { v_data = a_data; gl_Position = vec4(a_place, 0.0, 1.0); }"
_LAYER = "void main() { o_value = vec4(v_data.y); gl_FragDepth = clamp(0.5 - floor(v_data.x) / 2097152.0, 0.0, 1.0); }"
# Closest filtering, as the graphics APIs define it. In 4.5, Python cannot turn off a sampler's own filter.
_TEXEL = "void main() { o_value = texelFetch(u_image, ivec2(fract(v_data) * vec2(textureSize(u_image, 0))), 0); }"


def layers(*triangles: Floats, step_m: float = FINEST_M) -> Floats:
    """Which of these (T, 3, 3) arrays is seen at each pixel, from 1. At equal depth the earlier stays."""
    corners = np.concatenate(triangles).reshape(-1, 3)
    numbers = np.repeat(np.arange(len(triangles)) + 1, [3 * len(own) for own in triangles])
    return np.rint(_draw(_shader(_LAYER), corners, np.column_stack([corners[:, 2] / step_m, numbers])))


def numbered_image(texels: int) -> Any:
    """Each texel holds its number, from 1."""
    numbers = np.arange(texels**2, dtype=np.float32) + 1
    return gpu.types.GPUTexture((texels, texels), format="R32F", data=gpu.types.Buffer("FLOAT", len(numbers), numbers))


def sampled(corners: Floats, uvs: Floats, image: Any) -> Floats:
    shader = _shader(_TEXEL)
    shader.bind()
    shader.uniform_sampler("u_image", image)
    return _draw(shader, corners, uvs)


def _draw(shader: Any, corners: Floats, data: Floats) -> Floats:
    attributes = {"a_place": corners[:, :2].astype(np.float32, order="C"), "a_data": data.astype(np.float32, order="C")}
    with target(_SIZE, "R32F") as (picture,), state(depth="LESS"):
        gpu.state.active_framebuffer_get().clear(color=(0, 0, 0, 0), depth=1.0)
        batch_for_shader(shader, "TRIS", attributes).draw(shader)
    return tables.read(picture)[..., 0]


@cache
def _shader(fragment: str) -> Any:
    info, between = gpu.types.GPUShaderCreateInfo(), gpu.types.GPUStageInterfaceInfo("between")
    between.smooth("VEC2", "v_data")
    info.vertex_in(0, "VEC2", "a_place")
    info.vertex_in(1, "VEC2", "a_data")
    info.vertex_out(between)
    info.sampler(0, "FLOAT_2D", "u_image")
    info.fragment_out(0, "VEC4", "o_value")
    info.vertex_source(_VERTEX)
    info.fragment_source(fragment)
    return gpu.shader.create_from_info(info)
