"""Making and changing Blender's data."""
