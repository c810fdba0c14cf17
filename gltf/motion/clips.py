"""Clips as glTF's animations."""

from collections.abc import Sequence

from ...model.animation.clips import Clip
from ..buffers import BufferWriter
from ..container import Json, add
from .thinning import Keys


def write_clip(buffers: BufferWriter, clip: Clip, keys: Sequence[Keys]) -> None:
    """Channels with the same keys share a sampler."""
    samplers: dict[tuple[int, int, bool], int] = {}
    channels = []
    for channel, stored in keys:
        seconds = buffers.array("clips", "seconds", channel.seconds[:, None], bounded=True)
        values = buffers.array("clips", channel.path, stored, 1 if channel.path == "weights" else None)
        sampler = samplers.setdefault((seconds, values, channel.stepped), len(samplers))
        channels.append({"sampler": sampler, "target": {"node": channel.node, "path": channel.path}})
    listed = [
        {"input": seconds, "output": values} | ({"interpolation": "STEP"} if stepped else {})
        for seconds, values, stepped in samplers
    ]
    extras: Json = {"extras": clip.properties} if clip.properties else {}
    add(buffers.document, "animations", {"name": clip.name, "channels": channels, "samplers": listed, **extras})
