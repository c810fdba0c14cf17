import bpy
import numpy as np
import pytest
from builders import add_camera, asset


@pytest.mark.parametrize("size", [(1920, 1080), (600, 900)])
@pytest.mark.parametrize("kind", ["PERSP", "ORTHO"])
@pytest.mark.parametrize("fit", ["AUTO", "HORIZONTAL", "VERTICAL"])
def test_the_projection_is_blenders(size, kind, fit):
    render = bpy.context.scene.render
    render.resolution_x, render.resolution_y = size
    camera = add_camera((1, 2, 3), type=kind, sensor_fit=fit, lens=35, shift_x=0.1, shift_y=-0.2)
    expected = camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=size[0], y=size[1])
    assert asset().camera.projection == pytest.approx(np.array(expected), abs=1e-5)
