"""PNG output. Blender ships no imaging library, and its own writer would add an image to the user's file."""

import struct
import zlib

import numpy as np

from ..model.arrays import Ints


def png_bytes(pixels: Ints) -> bytes:
    """From (height, width, 3) uint8 sRGB, top row first."""
    height, width, _ = pixels.shape
    rows = pixels.reshape(height, -1)
    filtered = np.insert(np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1])), 0, 2, axis=1)  # filter 2: "up"
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(filtered.tobytes()),
        b"IEND",
    )
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
