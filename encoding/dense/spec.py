"""How finely a dense mesh stores each attribute."""

from dataclasses import dataclass

from ..codecs.texels import Palette


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A *step* is the spacing of a lattice through the origin, and a *scale* the code that stands for one.

    A step is stored as float32. The tuples have a step for each of the mesh's layers that is kept.
    """

    position_step: float
    normal_scale: int
    tangent_scale: int  # codes in a quarter turn; 0 leaves tangents out
    uv_steps: tuple[float, ...]
    color_steps: tuple[float, ...]  # of sRGB values
    attribute_steps: tuple[float, ...]
    weight_scale: int
    morph_step: float
    morph_normal_step: float
    palettes: tuple[Palette, ...] = ()  # whose faces must stay in their texels

    @property
    def layer_steps(self) -> tuple[float, ...]:
        return *self.uv_steps, *self.color_steps, *self.attribute_steps
