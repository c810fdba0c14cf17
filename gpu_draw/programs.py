"""Building shaders from `shaders/*.glsl`, and giving them their inputs."""

import atexit
import gc
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gpu

TABLE_WIDTH = 4096
_OWN, _SDK = Path(__file__).with_name("shaders"), Path(__file__).parents[1] / "sdk" / "shaders"

Typed = tuple[tuple[str, str], ...]  # (name, type)


@dataclass(frozen=True)
class Program:
    """A shader's description. Each stage is files joined in order: Blender's GLSL has no #include."""

    compute: tuple[str, ...] = ()
    vertex: tuple[str, ...] = ()
    fragment: tuple[str, ...] = ()
    defines: tuple[tuple[str, object], ...] = ()
    attributes: Typed = ()
    varyings: Typed = ()  # integers are flat
    outputs: Typed = (("o_color", "VEC4"),)
    constants: Typed = ()  # each must be used: Blender raises on setting one that the compiler dropped
    blocks: tuple[str, ...] = ()  # u_view is a ViewBlock, and so on
    floats: tuple[str, ...] = ()  # samplers
    words: tuple[str, ...] = ()  # unsigned samplers
    images: Typed = ()


# A shader must outlive its binding, or later draws are silently wrong; so they are all kept until `release`.
_compiled: dict[Program, Any] = {}


def bind(program: Program, **inputs: Any) -> Any:
    if program not in _compiled:
        _compiled[program] = gpu.shader.create_from_info(_info(program))
    shader = _compiled[program]
    shader.bind()
    for name, value in inputs.items():
        if isinstance(value, gpu.types.GPUUniformBuf):
            shader.uniform_block(name, value)
        elif name in program.floats or name in program.words:
            shader.uniform_sampler(name, value)
        elif isinstance(value, gpu.types.GPUTexture):
            shader.image(name, value)
        elif isinstance(value, int):
            shader.uniform_int(name, value)
        else:
            shader.uniform_float(name, value)
    return shader


@atexit.register  # Blender can crash at exit while Python still holds a shader
def release() -> None:
    if _compiled:
        gc.collect()  # on Vulkan it crashes too if a buffer in a dead cycle is freed later than this
        gpu.shader.unbind()
        _compiled.clear()


def source(files: tuple[str, ...], defines: tuple[tuple[str, object], ...] = ()) -> str:
    lines = [f"#define {name} {value}" for name, value in (("TABLE_WIDTH", TABLE_WIDTH), *defines)]
    return "\n".join([*lines, *map(_text, files)])


def _text(file: str) -> str:
    """The decoders are the very ones that engines get. Lines of GLSL, as a layout writes them, stand for themselves."""
    if "\n" in file:
        return file
    return ((_SDK if file.startswith("decode_") else _OWN) / f"{file}.glsl").read_text(encoding="utf-8")


def _info(program: Program) -> Any:
    info = gpu.types.GPUShaderCreateInfo()
    info.typedef_source(source(("blocks",)))
    for slot, name in enumerate(program.blocks):
        info.uniform_buf(slot, f"{name.removeprefix('u_').title()}Block", name)
    for slot, name in enumerate((*program.floats, *program.words)):
        info.sampler(slot, "FLOAT_2D" if name in program.floats else "UINT_2D", name)
    for slot, (name, kind) in enumerate(program.images):
        info.image(slot, kind, "UINT_2D" if kind == "R32UI" else "FLOAT_2D", name, qualifiers={"WRITE"})
    for name, kind in program.constants:
        info.push_constant(kind, name)
    if program.compute:
        info.local_group_size(64, 1, 1)
        info.compute_source(source(program.compute, program.defines))
        return info

    for slot, (name, kind) in enumerate(program.attributes):
        info.vertex_in(slot, kind, name)
    if program.varyings:
        varyings = gpu.types.GPUStageInterfaceInfo("vertpack_varyings")
        for name, kind in program.varyings:
            (varyings.flat if kind == "INT" else varyings.smooth)(kind, name)
        info.vertex_out(varyings)
    for slot, (name, kind) in enumerate(program.outputs):
        info.fragment_out(slot, kind, name)
    info.vertex_source(source(program.vertex, program.defines))
    info.fragment_source(source(program.fragment, program.defines))
    return info
