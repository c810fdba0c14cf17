"""The `vertpack` command of the pip package, and `python -m vertpack`. The extension does not hold this file."""

import ctypes
import os
from typing import NoReturn

from .cli import console


def main() -> NoReturn:
    # OpenBLAS's further threads spin after each product. Ours are small, so that costs CPU time and gains none.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    console(before_exit=_flush_blenders_log)


def _flush_blenders_log() -> None:
    """It is buffered in C."""
    ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)


if __name__ == "__main__":
    main()
