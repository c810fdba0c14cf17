"""The files that VertPack reads and writes, as far as they need no Blender."""
