"""Each feature through the command, the API and the sidebar, at a usual size and at ten times it.

Every figure is one run, in a process of its own.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import bpy

from .. import api, cli, register, unregister
from ..analysis.settings import OPTIONS
from ..model.units import BYTES, figure
from ..scene.files import save_copy
from ..scene.settings import saved
from . import scenes, seeded_scenes
from .alone import record, recorded
from .measuring import Inputs, Row

_WAYS = "Command", "API", "Sidebar"


class _Case(NamedTuple):
    build: Callable[[int, Inputs], object]  # the scene, at so many times its usual size
    job: str
    options: dict[str, Any]


def _ground(times: int, _: Inputs) -> None:
    seeded_scenes.ground(times)


def _stones(times: int, _: Inputs) -> None:
    seeded_scenes.stones(times)


def _shipped(build: Callable[[int, Inputs], object], times: int, inputs: Inputs) -> None:
    build(times, inputs)
    api.export(inputs.folder / "a.glb", settings=api.Settings().updated(simplify=True, compress=True))


CASES = {
    "`--simplify`, 20,000 triangles": _Case(_ground, "export", {"simplify": True}),
    "`--simplify`, 200 objects": _Case(_stones, "export", {"simplify": True, "closest_view_m": 50}),
    "Three LODs, 20,000 triangles": _Case(_ground, "export", {"generated_levels": 3}),
    "`--shipped`, 20,000 triangles, simplified": _Case(partial(_shipped, _ground), "shipped", {}),
    "`--shipped`, 200 objects": _Case(partial(_shipped, _stones), "shipped", {}),
    "`--textures webp`, 2 images": _Case(
        lambda times, inputs: seeded_scenes.paintings(times, inputs.folder), "export", {"textures": "webp"}
    ),
    "`--merge-static`, 200 objects": _Case(_stones, "export", {"merge_static": True}),
    "`--ray-lods`, 3 characters": _Case(
        lambda times, inputs: scenes.party(inputs.character, avatars=3 * times), "simulate", {"ray_lods": True}
    ),
}


def rows(inputs: Inputs) -> Iterator[Row]:
    for name, case in CASES.items():
        sizes = []
        for times in (1, 10):
            case.build(times, inputs)
            save_copy(inputs.folder / "scene.blend")
            sizes.append([recorded(__name__, inputs.folder, name, way) for way in _WAYS])
        row, peaks = {"Usual size": name}, []
        for way, (time, peak), (more_time, more_peak) in zip(_WAYS, *sizes, strict=True):
            row[way] = f"{time}, {more_time}: {more_time.over(time)}"
            peaks.append((more_peak / peak, more_peak))
        growth, peak = max(peaks)
        yield row | {"Peak memory": f"{BYTES.show(peak)}: {figure(growth)}"}


def _by_command(case: _Case, scene: Path, file: Path) -> Callable[[], object]:
    words = {
        "export": ["export", f"--output={file}"],
        "shipped": ["report", f"--shipped={file}"],
        "simulate": ["simulate"],
    }
    flags = [f"--{OPTIONS[name].key}" + ("" if value is True else f"={value}") for name, value in case.options.items()]

    def command() -> None:
        if status := cli.main([*words[case.job], str(scene), *flags]):
            sys.exit(status)

    return command


def _by_api(case: _Case, file: Path) -> Callable[[], object]:
    jobs: dict[str, Callable[..., object]] = {
        "export": partial(api.export, file),
        "shipped": partial(api.judge_shipped, file),
        "simulate": api.simulate,
    }
    return partial(jobs[case.job], settings=api.Settings().updated(**case.options))


def _by_sidebar(case: _Case, file: Path) -> Callable[[], object]:
    saved.save(bpy.context.scene, case.options)
    operators: Any = bpy.ops.vertpack  # type: ignore[attr-defined]
    return {
        "export": partial(operators.export_glb, filepath=str(file)),
        "shipped": partial(operators.check_shipped, filepath=str(file)),
        "simulate": partial(operators.simulate),
    }[case.job]


def _main(name: str, way: str, folder: Path) -> None:
    """The command opens the scene itself, which counts."""
    case, scene, file = CASES[name], folder / "scene.blend", folder / "a.glb"
    if way == "Command":
        return record(_by_command(case, scene, file), folder)
    api.open_file(scene)
    bpy.context.evaluated_depsgraph_get()
    if way == "API":
        return record(_by_api(case, file), folder)
    register()
    record(_by_sidebar(case, file), folder)
    return unregister()


if __name__ == "__main__":
    _main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
