"""glTF without Blender: packing meshes for it, putting a .glb together, and playing one."""
