"""What the checks cost: a .glb with no flags beside Blender's unchecked one, and fits where many surfaces meet."""

from collections.abc import Iterator
from functools import partial

from .. import api
from . import scenes
from .alone import export_gltf
from .measuring import Inputs, Row, medians

_USUAL = api.Settings().updated(allow_incomplete=True)  # a sample may come without its images
_TARGETS = {
    "`.vpack`": (".vpack", _USUAL),
    "`.glb`": (".glb", _USUAL),
    "`dense`": (".vpack", _USUAL.updated(format="dense")),
    "Compressed `.glb`": (".glb", _USUAL.updated(compress=True)),
}


def exports(inputs: Inputs) -> Iterator[Row]:
    ours = partial(api.export, inputs.folder / "ours.glb", None, _USUAL)
    theirs = partial(export_gltf, inputs.folder)

    def row(name: str) -> Row:
        checked, unchecked = medians(inputs.runs, ours, theirs)
        return {"Scene": name, "VertPack": str(checked), "Blender": str(unchecked), "Ratio": checked.over(unchecked)}

    yield from (row(name) for name, _ in inputs.scenes(many_objects=True))
    scenes.terrain()
    yield row("400 tiles of terrain")


def fits_of_planks(inputs: Inputs) -> Iterator[Row]:
    for count in (400, 5000):
        scenes.planks(count)
        for name, (suffix, settings) in _TARGETS.items():
            export = partial(api.export, inputs.folder / f"planks{suffix}", None)
            fit, usual = medians(inputs.runs, partial(export, settings.updated(fit=True)), partial(export, settings))
            yield {
                "Planks": f"{count:,}",
                "To": name,
                "Fitted": str(fit),
                "Unfitted": str(usual),
                "Ratio": fit.over(usual),
            }


def fits_of_hair(inputs: Inputs) -> Iterator[Row]:
    for name, (suffix, settings) in _TARGETS.items():
        # Strictly, so that a search which gives up is an error, and no time.
        fit = partial(api.export, inputs.folder / f"hair{suffix}", None, _strict(settings))
        times = []
        for cards in (300, 3000):
            scenes.hair(cards)
            times += medians(inputs.runs, fit)
        few, many = times
        yield {"To": name, "300 cards": str(few), "3,000 cards": str(many), "Ratio": many.over(few)}


def _strict(settings: api.Settings) -> api.Settings:
    return settings.updated(fit=True, strict=True, allow_incomplete=False)
