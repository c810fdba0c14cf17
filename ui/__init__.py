"""The add-on as Blender sees it. Each module here and in `operators` gives `CLASSES`, and may have its own hooks."""

import importlib
import pkgutil
from types import ModuleType
from typing import Any, NoReturn

import bpy

from .. import operators, preview

_commands: list[Any] = []


def register() -> None:
    preview.register()
    for module in _modules():
        for cls in getattr(module, "CLASSES", ()):
            bpy.utils.register_class(cls)
        getattr(module, "register", lambda: None)()
    _commands.append(bpy.utils.register_cli_command("vertpack", _command))  # type: ignore[func-returns-value]


def unregister() -> None:
    bpy.utils.unregister_cli_command(_commands.pop())
    for module in reversed(_modules()):
        getattr(module, "unregister", lambda: None)()
        for cls in reversed(getattr(module, "CLASSES", ())):
            bpy.utils.unregister_class(cls)
    preview.unregister()


def _modules() -> list[ModuleType]:
    packages = ((operators.__name__, operators.__path__), (__name__, __path__))
    return [
        importlib.import_module(f"{name}.{found.name}")
        for name, path in packages
        for found in pkgutil.iter_modules(path)
    ]


def _command(argv: list[str]) -> NoReturn:
    from ..cli import console

    console(argv)
