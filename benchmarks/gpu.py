"""Checks the shipped GLSL against numpy on a real driver: `python -m vertpack.benchmarks.gpu`.

It needs numpy and moderngl, not Blender.
"""

import moderngl

from . import gpu_checks, gpu_dense


def main() -> None:
    context = moderngl.create_standalone_context(require=430, backend="egl")  # type: ignore[arg-type]
    print(f"{context.info['GL_RENDERER']}, OpenGL {context.info['GL_VERSION']}")
    gpu_checks.check_decoders(context)
    gpu_dense.check(context)
    if (error := context.error) != "GL_NO_ERROR":
        raise SystemExit(f"The driver reported {error}")
    print("The decoders match numpy.")


if __name__ == "__main__":
    main()
