"""A field of copies of one asset, for the player to draw: `python -m vertpack.benchmarks.field OUT.blend ASSET`.

Each copy is a datablock of its own, so it is stored again, and no cache of a GPU holds the whole field.
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from .. import api
from ..scene.files import save_copy

_SIDE = 8  # copies; they stand a metre apart, and the longest side of each is a metre


def main(out: Path, asset: Path) -> None:
    api.open_file(asset)
    scene: Any = bpy.context.scene
    originals = [obj for obj in scene.objects if obj.type == "MESH"]
    shrunk = Matrix.Scale(1 / max(max(obj.dimensions) for obj in originals), 4)
    for original, x, y in itertools.product(originals, range(_SIDE), range(_SIDE)):
        copy = original.copy()
        copy.data, copy.parent = original.data.copy(), None
        copy.matrix_world = Matrix.Translation((x, y, 0)) @ shrunk @ original.matrix_world
        scene.collection.objects.link(copy)
    for original in originals:
        original.hide_viewport = True
    save_copy(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
