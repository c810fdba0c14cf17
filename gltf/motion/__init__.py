"""Nodes and clips: writing them, making them smaller, playing them back and comparing them with Blender's."""
