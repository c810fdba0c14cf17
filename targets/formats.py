"""The table of formats. A .blend stores a format's position in it, so a new one goes last."""

from __future__ import annotations

from typing import Any

from ..encoding.cluster.format import CLUSTER
from ..encoding.dense.format import DENSE
from ..encoding.flex.format import FLEX
from ..encoding.format import Format
from ..encoding.indexed.vertex20 import VERTEX20
from ..gltf.packing import GLTF

FORMATS: dict[str, Format[Any]] = {entry.name: entry for entry in (VERTEX20, CLUSTER, GLTF, DENSE, FLEX)}
