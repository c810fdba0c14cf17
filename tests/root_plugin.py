"""Lets one suite serve the bpy module and a real Blender with the extension installed."""

import importlib
import importlib.abc
import importlib.util
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
INSTALLED = "bl_ext.user_default.vertpack"


def pytest_collect_directory(path, parent):
    """Otherwise pytest imports the repository root a second time, under its folder's name."""
    return pytest.Dir.from_parent(parent, path=path) if path == ROOT else None


class Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """`vertpack.x` is the installed extension's `x`."""

    def find_spec(self, name, path, target=None):
        return importlib.util.spec_from_loader(name, self) if name.partition(".")[0] == "vertpack" else None

    def exec_module(self, module):
        sys.modules[module.__name__] = importlib.import_module(INSTALLED + module.__name__.removeprefix("vertpack"))


def lend_benchmarks():
    """The extension does not ship them, and some tests build their scenes."""
    spec = importlib.util.spec_from_file_location(f"{INSTALLED}.benchmarks", ROOT / "benchmarks" / "__init__.py")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)


if INSTALLED in sys.modules:
    lend_benchmarks()
    sys.meta_path.insert(0, Alias())
