# godot3-server --script godot.gd, once res://a.glb is imported: writes to res://out.json the triangles that it draws
# at each [clip or null, seconds] of res://moments.json.
extends SceneTree


func _idle(_delta):
	quit()  # after this frame, even if the script fails
	var file = File.new()
	file.open("res://moments.json", File.READ)
	var moments = parse_json(file.get_as_text())
	var found = []
	for moment in moments:
		var scene = load("res://a.glb").instance()
		root.add_child(scene)
		if moment[0] != null:
			var player = scene.get_node("AnimationPlayer")
			player.play(moment[0])
			player.seek(moment[1], true)
		var positions = []
		_draw(scene, positions)
		found.append({"positions": positions})
		scene.free()
	file.open("res://out.json", File.WRITE)
	file.store_string(to_json(found))
	file.close()


func _draw(node, positions):
	for child in node.get_children():
		_draw(child, positions)
	if not node is MeshInstance:
		return
	var palette = []
	if node.skin:
		var skeleton = node.get_node(node.skeleton)
		for bind in node.skin.get_bind_count():
			var name = node.skin.get_bind_name(bind)
			var bone = skeleton.find_bone(name) if name else node.skin.get_bind_bone(bind)
			palette.append(skeleton.global_transform * skeleton.get_bone_global_pose(bone) * node.skin.get_bind_pose(bind))
	for surface in node.mesh.get_surface_count():
		var arrays = node.mesh.surface_get_arrays(surface)
		for vertex in arrays[Mesh.ARRAY_INDEX]:
			var stored = arrays[Mesh.ARRAY_VERTEX][vertex]
			var point = Vector3() if palette else node.global_transform * stored
			for influence in range(4 * vertex, 4 * vertex + 4) if palette else []:
				point += palette[arrays[Mesh.ARRAY_BONES][influence]] * stored * arrays[Mesh.ARRAY_WEIGHTS][influence]
			positions.append([point.x, point.y, point.z])
