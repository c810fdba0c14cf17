"""What the checks of the decoders share: shader text, buffers and comparing."""

from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

_HERE = Path(__file__).parent


def source(*names: str, **defines: int) -> str:
    """The files end to end. Those named `decode_*` are the shipped ones."""
    shipped, own = _HERE.parent / "sdk" / "shaders", _HERE / "shaders"
    texts = [((shipped if name.startswith("decode_") else own) / f"{name}.glsl").read_text() for name in names]
    return "\n".join(["#version 430", *(f"#define {name} {value:d}" for name, value in defines.items()), *texts])


def upload(context: moderngl.Context, array: NDArray[Any]) -> moderngl.Buffer:
    return context.buffer(array.tobytes())


def poisoned(context: moderngl.Context, size: int) -> moderngl.Buffer:
    """NaN as floats and -1 as integers, so that what a shader fails to write cannot pass."""
    return context.buffer(b"\xff" * size)


def download(buffer: moderngl.Buffer, dtype: str) -> NDArray[Any]:
    buffer.ctx.memory_barrier()
    return np.frombuffer(buffer.read(), dtype)


def bind(*buffers: moderngl.Buffer) -> None:
    for binding, buffer in enumerate(buffers):
        buffer.bind_to_storage_buffer(binding)


def require_equal(what: str, found: NDArray[Any], expected: NDArray[Any], slack: float = 0) -> None:
    wrong = ~(np.abs(found - expected) <= slack)
    if wrong.any():
        first = tuple(np.argwhere(wrong)[0].tolist())
        raise SystemExit(
            f"Mismatch in {what}: {wrong.sum():,} of {wrong.size:,} values; "
            f"at {first} the GPU gave {found[first]}, not {np.broadcast_to(expected, found.shape)[first]}"
        )
