"""No module imports itself through others, not even for type checking or inside a function."""

import ast
import graphlib
from importlib.util import resolve_name

import pytest
from support import ROOT


def sources(root):
    """By module name: the package's own files, and those of the packages in it."""
    folders = [root]
    for folder in folders:
        folders += [path.parent for path in folder.glob("*/__init__.py")]
    paths = (path for folder in folders for path in folder.glob("*.py"))
    return {
        ".".join(("vertpack", *p.relative_to(root).with_suffix("").parts)).removesuffix(".__init__"): p for p in paths
    }


def imported(path, package, modules):
    """The modules that its import statements name, wherever they stand."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                yield f"{origin}.{alias.name}" if f"{origin}.{alias.name}" in modules else origin


def with_packages(name):
    parts = name.split(".")
    return {".".join(parts[:end]) for end in range(1, len(parts) + 1)}


def circle(root):
    """The modules of one import circle, or none."""
    modules, graph = sources(root), {}
    for name, path in modules.items():
        package = name if path.stem == "__init__" else name.rpartition(".")[0]
        named = set(imported(path, package, modules))
        # Importing a module runs the packages above it too, unless the importer is in them.
        entered = {above for each in named for above in with_packages(each)} - with_packages(name)
        graph[name] = (named | entered) & modules.keys() - {name}
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][:0:-1]
    return []


def test_the_package_has_no_import_circle():
    assert "vertpack.encoding.codecs.codec" in sources(ROOT)
    found = circle(ROOT)
    assert not found, " imports ".join(found + found[:1])


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("from . import other", []),
        ("from ..first import name", ["first", "inner.second"]),
        ("import vertpack.first", ["first", "inner.second"]),
        ("if TYPE_CHECKING:\n    from .. import first", ["first", "inner.second"]),
        ("def later():\n    from .. import first", ["first", "inner.second"]),
        ("from ..outer.empty import name", ["first", "inner.second", "outer"]),
    ],
)
def test_a_circle_is_found_however_it_is_closed(statement, expected, tmp_path):
    files = dict.fromkeys(("__init__", "inner/__init__", "inner/other", "outer/empty"), "")
    files |= {"first": "from .inner import second", "inner/second": statement, "outer/__init__": "from .. import first"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.py").write_text(text)
    assert sorted(circle(tmp_path)) == [f"vertpack.{name}" for name in expected]
