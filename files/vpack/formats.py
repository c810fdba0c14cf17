"""How each format is stored. A file gives a mesh's format as its place in this table, so a new one goes last."""

from typing import Any

from . import cluster, dense, flex, vertex20
from .storage import Storage

STORAGES: tuple[Storage[Any], ...] = (vertex20.STORAGE, cluster.STORAGE, dense.STORAGE, flex.STORAGE)
