import weakref
from dataclasses import replace

import numpy as np
from support import array_mesh

from vertpack.model.mesh import cached_on_mesh


@cached_on_mesh
def scaled(mesh, factor):
    return mesh.positions * factor


@cached_on_mesh
def shifted(mesh, distance):
    return mesh.positions + distance


def test_a_mesh_keeps_the_latest_result_of_each_function():
    mesh = array_mesh(np.eye(3))
    doubled = scaled(mesh, 2)
    assert (shifted(mesh, 2) == np.eye(3) + 2).all()
    assert scaled(mesh, 2) is doubled
    assert (scaled(mesh, 3) == 3 * np.eye(3)).all()


def test_a_changed_copy_has_results_of_its_own_and_results_go_with_their_mesh():
    mesh = array_mesh(np.eye(3))
    doubled = weakref.ref(scaled(mesh, 2))
    assert (scaled(replace(mesh, positions=-mesh.positions), 2) == -2 * np.eye(3)).all()
    assert doubled() is not None
    del mesh
    assert doubled() is None
