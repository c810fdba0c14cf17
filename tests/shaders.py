"""Materials for the tests, built node by node or by Blender's glTF importer."""

import base64

import bpy
import numpy as np
from builders import add_material, add_rock
from glbs import rewrite

from vertpack import api


def image_file(path, seed=0, grey=False):
    """Noise, in the format that the suffix names."""
    pixels = np.random.default_rng(seed).random((32 * 32, 4), np.float32)
    image = bpy.data.images.new(path.stem, 32, 32, alpha=True)
    image.pixels.foreach_set((pixels[:, [0, 0, 0, 3]] if grey else pixels).ravel())
    image.file_format = {".png": "PNG", ".jpg": "JPEG", ".webp": "WEBP", ".tga": "TARGA"}[path.suffix]
    image.save(filepath=str(path))
    bpy.data.images.remove(image)
    return path


class Graph:
    """The material of a new rock."""

    def __init__(self):
        self.object = add_rock()
        self.tree = add_material(self.object).node_tree
        self.shader = self.tree.nodes["Principled BSDF"]

    def add(self, kind, into, output=0, **settings):
        """A node that feeds a socket, or the Principled BSDF's input of that name."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        for name, value in settings.items():
            setattr(node, name, value)
        self.tree.links.new(node.outputs[output], self.shader.inputs[into] if isinstance(into, str) else into)
        return node

    def image(self, path, into, output=0):
        return self.add("TexImage", into, output, image=bpy.data.images.load(str(path)))


def import_material(folder, material, files):
    """Opens a .glb of a rock with vertex colours and this glTF material. Texture i has file i."""
    rock = add_rock()
    add_material(rock)
    rock.data.color_attributes.new("Color", "BYTE_COLOR", "CORNER")
    rock.data.color_attributes.active_color_index = rock.data.color_attributes.render_color_index = 0
    bpy.ops.export_scene.gltf(filepath=str(path := folder / "in.glb"), export_vertex_color="ACTIVE")

    def edit(document):
        texts = (base64.b64encode(file.read_bytes()).decode() for file in files)
        document["images"] = [{"uri": f"data:application/octet-stream;base64,{text}"} for text in texts]
        document["samplers"] = [{"wrapS": 33648, "wrapT": 33071}, {"wrapS": 10497, "wrapT": 33648}]
        document["textures"] = [{"source": index, "sampler": index % 2} for index in range(len(files))]
        document["materials"] = [material]
        document["extensionsUsed"] = ["KHR_texture_transform", *material.get("extensions", ())]

    rewrite(path, edit)
    api.open_file(path)
