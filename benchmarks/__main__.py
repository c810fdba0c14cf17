"""Print a Markdown table for each topic, or for all of them."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

import bpy
import numpy as np

from . import (
    agreement,
    checked,
    clips,
    clustering,
    exporting,
    features,
    glb,
    previewing,
    ray_lods,
    redrawing,
    refits,
    scaling,
    shipped,
    sizes,
    smallest,
    stalls,
    textures,
    vertex_cache,
)
from .eye import tables as eye
from .lods import quality as lod_quality
from .lods import times as lod_times
from .measuring import Inputs

TOPICS = {
    "export": exporting.times,
    "checked": checked.exports,
    "fit-planks": checked.fits_of_planks,
    "fit-hair": checked.fits_of_hair,
    "memory": exporting.memory,
    "preview": previewing.rows,
    "stalls": stalls.rows,
    "lods": lod_quality.rows,
    "lod-times": lod_times.rows,
    "clustering": clustering.rows,
    "bytes": sizes.rows,
    "fit": sizes.fitting,
    "fit-bytes": eye.fitted_sizes,
    "glb-bytes": glb.sizes,
    "smallest": smallest.rows,
    "glb-times": glb.times,
    "clip-commands": clips.commands,
    "clip-scaling": clips.scaling,
    "textures": textures.rows,
    "vertex-cache": vertex_cache.rows,
    "redraw": redrawing.rows,
    "party": refits.rows,
    "ray-lods": ray_lods.rows,
    "eye": eye.rows,
    "agreement": agreement.rows,
    "shipped": shipped.agreement,
    "shipped-faults": shipped.faults,
    "shipped-times": shipped.times,
    "scheduler": refits.scheduler_rows,
    "scaling": scaling.rows,
    "features": features.rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python tools/run.py benchmark", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=TOPICS, default=list(TOPICS), metavar="TOPIC", help=", ".join(TOPICS))
    add("--meshes", nargs="+", type=Path, default=[], metavar="FILE", help="measured besides the generated scenes")
    add("--character", type=Path, metavar="FILE", help="the party's avatar (default: the demo's dancer)")
    add("--runs", type=int, default=5, help="samples in each median (default: %(default)s)")
    arguments = parser.parse_args()

    out = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Blender's log
    print(f"bpy {bpy.app.version_string}, numpy {np.__version__}, {os.cpu_count()} x {platform.machine()}", file=out)
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(arguments.meshes, arguments.character, arguments.runs, Path(folder))
        for topic in arguments.only:
            print(f"\n## {topic}\n", file=out)
            for index, row in enumerate(TOPICS[topic](inputs)):
                if not index:
                    print(f"| {' | '.join(row)} |\n|---|{'--:|' * (len(row) - 1)}", file=out)
                print(f"| {' | '.join(row.values())} |", file=out)
    os._exit(0)  # Blender's module can hang while Python shuts down


if __name__ == "__main__":
    main()
