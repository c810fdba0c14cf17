"""Scenes that packing damages, and the findings of one check on them."""

import bpy
import numpy as np
from builders import add_mesh

from vertpack import api
from vertpack.jobs.session import Session
from vertpack.model.job import run

QUAD = ((0, 0), (1, 0), (1, 1), (0, 1))


def flat_quad(left, right, front, back, height):
    """It faces up."""
    return [((left, right)[x], (front, back)[y], height) for x, y in QUAD]


def add_quads(name, *quads, **properties):
    return add_mesh(name, np.vstack(quads), np.arange(4 * len(quads)).reshape(-1, 4), **properties)


def add_road(name="Road", **properties):
    """200 x 8 m, with ten markings 1 mm above it."""
    markings = (flat_quad(x, x + 3, -0.075, 0.075, 0.001) for x in range(-95, 100, 20))
    return add_quads(name, flat_quad(-100, 100, -4, 4, 0), *markings, **properties)


def uncured(**options):
    """Settings that leave every mesh with its format's usual bits, so that damage shows."""
    return api.Settings().updated(**{"format": "vertex20", "keep_safe": False} | options)


def uncured_report(**options):
    return api.analyze(settings=uncured(**options))


def found(check, **options):
    """By object."""
    analysis = run(Session().analyze(bpy.context.scene, uncured(**options)))
    return {part.packed.part.object: part.findings[check] for part in analysis.parts}
