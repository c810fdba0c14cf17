"""An export with missing input asks the artist, in a real dialog."""

from blender_window import wait_for

LOSE_A_TEXTURE = """
    material = bpy.data.materials.new("Brick")
    material.use_nodes = True
    tree = material.node_tree
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("Brick", 4, 4)
    node.image.source, node.image.filepath = "FILE", "//gone.png"
    tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
    objects()["Cube"].data.materials.append(material)
    asking = module("operators.asking").VERTPACK_OT_ask
"""


def test_nothing_is_written_until_the_button_is_pressed_and_then_with_the_same_options(window):
    path = window.folder / "anyway.glb"
    window.run(LOSE_A_TEXTURE)
    window.move(*window.run("pixel((0, 0, 0))"))
    for key, is_written in (("Escape", False), ("Return", True)):
        window.run("asking.question = None")
        options = f"filepath={str(path)!r}, skip_dialog=True, compress=True"
        window.run(f"bpy.ops.vertpack.export_glb('INVOKE_DEFAULT', {options})")
        assert '"Brick"' in wait_for(lambda: window.run("asking.question and asking.question.text"), "the question")
        window.settle()
        assert not path.exists()
        window.xdotool("key", key)
        window.settle()
        assert path.exists() == is_written
    assert b"EXT_meshopt_compression" in path.read_bytes()
