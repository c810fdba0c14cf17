"""Whether a script that a .blend runs as it opens could change the scene. It is only parsed, never run."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator

# The ways from Python to the scene, now or on a later event, and to code that cannot be read here.
_WAYS_IN = frozenset({"data", "context", "ops", "handlers", "timers", "msgbus", "exec", "eval", "__import__"})
_KNOWN_MODULES = sys.stdlib_module_names | {"bpy", "bpy_extras", "bl_ui", "mathutils", "rna_prop_ui", "numpy"}
_CALLED_AT_ONCE = ("__init__", "register")


def may_change_scene(source: str) -> bool:
    """Not if all that it does is define and register things, as a rig's panels and buttons or a driver's functions."""
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError):  # then Blender could not run it either
        return False
    # The functions that may run once a name is used. A panel's or an operator's methods wait for the user.
    called_by: dict[str, list[ast.AST]] = defaultdict(list)
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            called_by[node.name] += node.body
        elif isinstance(node, ast.ClassDef):
            methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
            called_by[node.name] += (line for each in methods if each.name in _CALLED_AT_ONCE for line in each.body)
    waiting: list[ast.AST] = [module]
    while waiting:
        for node in _outside_functions(waiting.pop()):
            names = _names(node)
            if names & _WAYS_IN or _imported(node) - _KNOWN_MODULES:
                return True
            for name in names:
                waiting += called_by.pop(name, ())
    return False


def _outside_functions(node: ast.AST) -> Iterator[ast.AST]:
    if not isinstance(node, ast.FunctionDef):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _outside_functions(child)


def _names(node: ast.AST) -> set[str]:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return set(name.split("."))
        case _:
            return set()


def _imported(node: ast.AST) -> set[str]:
    match node:
        case ast.Import():
            return {alias.name.partition(".")[0] for alias in node.names}
        case ast.ImportFrom():
            return {(node.module or "").partition(".")[0]}
        case _:
            return set()
