"""What the GPU benchmarks share: shader text, buffers, comparing and timing."""

import statistics
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

_HERE = Path(__file__).parent
_REPEATS = 5  # in one timer query, so that its own cost does not count beside a pass of under a millisecond


def source(*names: str, **defines: int) -> str:
    """The files end to end. Those named `decode_*` are the shipped ones."""
    shipped, own = _HERE.parent / "sdk" / "shaders", _HERE / "shaders"
    texts = [((shipped if name.startswith("decode_") else own) / f"{name}.glsl").read_text() for name in names]
    return "\n".join(["#version 430", *(f"#define {name} {value:d}" for name, value in defines.items()), *texts])


def upload(context: moderngl.Context, array: NDArray[Any], copies: int = 1) -> moderngl.Buffer:
    return context.buffer(array.tobytes() * copies)


def poisoned(context: moderngl.Context, size: int) -> moderngl.Buffer:
    """NaN as floats and -1 as integers, so that what a shader fails to write cannot pass."""
    return context.buffer(b"\xff" * size)


def download(buffer: moderngl.Buffer, dtype: str) -> NDArray[Any]:
    """Through a copy: NVIDIA's driver moves a buffer that is read to host memory, where it is 40 times slower."""
    staging = buffer.ctx.buffer(reserve=buffer.size)
    buffer.ctx.memory_barrier()
    buffer.ctx.copy_buffer(staging, buffer)
    array = np.frombuffer(staging.read(), dtype)
    staging.release()
    return array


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


def medians_ms(context: moderngl.Context, cases: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """GPU time. The cases take turns, so that a change of clock speed meets them alike; the first turn is a warm-up."""
    query = context.query(time=True)
    samples: dict[str, list[int]] = {name: [] for name in cases}
    for _ in range(1 + runs):
        for name, case in cases.items():
            with query:
                for _ in range(_REPEATS):
                    case()
                    context.memory_barrier()
            samples[name].append(query.elapsed)
    if (error := context.error) != "GL_NO_ERROR":
        raise SystemExit(f"The driver reported {error}")
    return {name: statistics.median(elapsed_ns[1:]) / _REPEATS / 1e6 for name, elapsed_ns in samples.items()}
