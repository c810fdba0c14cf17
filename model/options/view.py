"""What a preview or a rendered picture shows."""

from dataclasses import dataclass

from ..units import SHARE
from .option import Options, option

PACKING_MODES = {
    "shaded": "Base colour and normal map, so that UV and tangent error show",
    "split": "The source left of a line, the packed mesh right of it",
    "difference": "How the shaded pictures of source and packed mesh differ, amplified",
    "position-error": "How far each vertex has moved",
    "screen-error": "How far each vertex has moved, in pixels from this view",
    "normal-error": "How far each normal has turned",
    "tangent-error": "How far each tangent has turned",
    "uv-error": "How far each UV has moved, in texels",
    "cracks": "Gaps that have opened, and triangles that have collapsed or flipped",
    "slots": "A colour for each slot of vertex20",
    "clusters": "A colour for each cluster",
    "cluster-bits": "The bits that each cluster spends on a position",
}
REFIT_MODES = {
    "staleness": "Avatars tinted by how many frames their ray-tracing structure is behind",
    "stale-ghost": "The pose that rays see, drawn over the current one",
    "stale-error": "How far each vertex is from where rays see it, in pixels from the scene camera",
    "importance": "Avatars tinted by their tier, with the distance bands on the ground",
}
MAP_MODES = {
    "shadow": "Sunlight through a shadow map that is drawn from the packed data",
    "probe": "What a probe object or the 3D cursor captures of the packed data, on a mirror ball",
}
RAY_MODES = {
    "ray-shadow": "Ray-traced sunlight, against the poses that the refit schedule has left",
    "ray-reflection": "Ray-traced reflections, against the poses that the refit schedule has left",
}
LIGHTING_MODES = MAP_MODES | RAY_MODES


@dataclass(frozen=True, kw_only=True)
class ViewOptions(Options):
    mode: str = option("shaded", "Mode", "What the picture shows", choices=PACKING_MODES | REFIT_MODES | LIGHTING_MODES)
    exaggeration: float = option(
        1.0, "Exaggeration", "Draw the errors this many times larger. Colours keep their true values", range=(1, 1e5)
    )
    scale: str = option(
        "auto",
        "Scale",
        "What the top of a heat map's ramp stands for",
        choices={"auto": "The worst error", "budget": "The budget, where there is one: anything over it is white"},
    )
    split: float = option(0.5, "Split", "Where the line of a split picture stands", unit=SHARE, range=(0, 1))
    gain: float = option(100.0, "Gain", "How much the difference mode amplifies", range=(1, 1e6))
    cluster_boxes: bool = option(
        False, "Cluster Boxes", "Draw each cluster's box. Skinned meshes then show their bind pose"
    )
    ab: str = option(
        "off",
        "Compare",
        "Compare a lighting mode with its baseline: the source for shadow and probe, every-frame refits for rays",
        choices={
            "off": "The result alone",
            "baseline": "The baseline alone",
            "split": "The baseline left of a line, the result right of it",
            "difference": "Mark the pixels that differ",
        },
    )
    floor: bool = option(
        True, "Floor", "In the lighting modes, a floor under the scene, to catch shadows and reflections"
    )
    probe_position: tuple[float, ...] | None = option(
        None,
        "Probe Position",
        "Where the probe mode captures, in metres, if not at a probe object or the 3D cursor",
        range=(-1e6, 1e6),
        suggested=(0.0, 0.0, 1.0),
    )

    @property
    def has_split_line(self) -> bool:
        return self.mode == "split" or (self.mode in LIGHTING_MODES and self.ab == "split")

    @property
    def exaggerates_packing(self) -> bool:
        """In the refit modes it is the ghost's lag that is exaggerated instead."""
        return self.exaggeration != 1 and self.mode in PACKING_MODES | MAP_MODES


@dataclass(frozen=True, kw_only=True)
class Framing(Options):
    """The camera of a rendered picture."""

    size: tuple[int, ...] | None = option(
        None, "Size", "Width and height in pixels, if not the scene's", range=(16, 4096), suggested=(1280, 720)
    )
    overview: bool = option(False, "Overview", "Fit everything in view, as is done where the scene has no camera")
