"""The user's custom properties."""

import math
from typing import Any

import bpy

# Where add-ons that may not be enabled now keep their own settings.
_OF_ADD_ONS = ("vertpack", "cycles", "glTF2ExportSettings", "gltf2_", "_RNA_UI")


def custom_properties(*owners: Any) -> dict[str, Any]:
    return {
        name: _plain(value)
        for owner in owners
        for name, value in owner.items()
        if not name.startswith(_OF_ADD_ONS) and not getattr(owner.bl_rna.properties.get(name), "is_runtime", False)
    }


def _plain(value: Any) -> Any:
    """A datablock becomes its name. So do NaN and infinity, which JSON lacks."""
    if isinstance(value, bpy.types.ID):
        return value.name
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if hasattr(value, "items"):
        return {name: _plain(inner) for name, inner in value.items()}
    if isinstance(value, list) or hasattr(value, "to_list"):
        return [_plain(inner) for inner in value]
    return value
