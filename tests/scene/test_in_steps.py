"""A window reads in short steps. That must give what one long step does."""

import bpy
import numpy as np
from builders import add_cube, add_material, add_rock

from vertpack import api
from vertpack.jobs.adding_levels import add_levels_job
from vertpack.jobs.session import Session
from vertpack.model.job import run
from vertpack.scene.read import asset, thumbnails


def add_images(material, folder, names):
    tree = material.node_tree
    for number, name in enumerate(names):
        image = bpy.data.images.new(name, 8, 8)
        image.pixels.foreach_set(np.random.default_rng(number).random(256, np.float32))
        image.save(filepath=str(folder / f"{name}.png"))
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = bpy.data.images.load(str(folder / f"{name}.png"))
        tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs[name])


def test_the_shortest_steps_give_the_same_asset_with_one_large_image_in_each(tmp_path, monkeypatch):
    add_images(add_material(add_rock()), tmp_path, ["Roughness", "Metallic"])
    add_cube("First"), add_cube("Second")
    whole = run(asset.read_asset(bpy.context.scene))
    monkeypatch.setattr(asset, "_SLICE_S", 0)
    monkeypatch.setattr(asset, "_SURVEYS", 0)
    monkeypatch.setattr(thumbnails, "_LARGE", 4)
    events, averaged = [], thumbnails._averaged
    monkeypatch.setattr(thumbnails, "_averaged", lambda image: events.append("image") or averaged(image))
    sliced = run(asset.read_asset(bpy.context.scene), lambda progress: events.append(progress.task))
    assert [part.fingerprint for part in sliced.parts] == [part.fingerprint for part in whole.parts]
    assert events.count("image") == 2
    assert events[events.index("image") + 1] == "Reading images"
    assert events.count("Reading meshes") >= 3


def test_stopping_while_the_meshes_of_levels_are_made_leaves_none():
    add_rock()
    before = bpy.data.meshes.keys(), bpy.data.objects.keys()
    job = add_levels_job(bpy.context.scene, api.Settings().updated(generated_levels=2), None, Session())
    while bpy.data.meshes.keys() == before[0]:
        next(job)
    job.close()
    assert (bpy.data.meshes.keys(), bpy.data.objects.keys()) == before
