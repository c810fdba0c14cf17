"""What Blender's glTF exporter is asked to do."""
