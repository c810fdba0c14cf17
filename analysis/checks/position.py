"""How far vertices have moved: in metres, and in pixels from the scene camera."""

from ...encoding.parts import PackedPart
from ...model.arrays import Floats, length, product
from ...model.asset import Asset
from ...model.units import LENGTH, PIXELS
from .check import Check, Finding, Skipped, each, lengths_in_world, worst_instance
from .findings import Errors


def _moved(packed: PackedPart, _asset: Asset) -> Errors:
    return lengths_in_world(packed.part, packed.mesh.displacement)


def _moved_on_screen(packed: PackedPart, asset: Asset) -> Finding:
    """The size of each error at its distance from the camera, whichever way it points and the camera looks."""
    part, mesh, camera = packed.part, packed.mesh, asset.camera
    if not camera:
        return Skipped("the scene has no camera")
    linear, offsets = part.matrices[:, :3, :3].swapaxes(1, 2), part.matrices[:, :3, 3] - camera.position

    def pixels(some: list[int]) -> Floats:
        distances = length(product(mesh.positions, linear[some]) + offsets[some, None])
        return length(product(mesh.displacement, linear[some])) * camera.pixels_per_metre(distances)

    if len(linear) == 1:
        return Errors(pixels([0])[0])
    nearest = length(offsets) - part.stretch * length(mesh.positions).max()
    return worst_instance(part.stretch * length(mesh.displacement).max() * camera.pixels_per_metre(nearest), pixels)


POSITION = Check(
    key="position_error_m",
    label="Position",
    unit=LENGTH,
    mode="position-error",
    help="How far each vertex has moved",
    symptom="vertices move by up to {}",
    budget_help="The largest position error allowed",
    suggested=5e-4,
    noticeable=lambda pixel_m: pixel_m,
    measure=each(_moved),
    reads=("position",),
)
SCREEN = Check(
    key="screen_error_px",
    label="On Screen",
    unit=PIXELS,
    mode="screen-error",
    help="How far each vertex has moved, in pixels from this view",
    symptom="vertices move by up to {} in the camera's view",
    budget_help="The largest position error allowed from the scene camera",
    suggested=0.5,
    noticeable=lambda _: None,  # where a file's camera happens to stand says nothing about the game
    measure=each(_moved_on_screen),
    reads=("position",),
)
