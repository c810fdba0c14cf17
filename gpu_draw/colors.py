"""The colours of the previews, in sRGB. All can be told apart with the common kinds of colour blindness."""

import numpy as np

Color = tuple[float, ...]


def _rgb(code: int) -> Color:
    return tuple(channel / 255 for channel in code.to_bytes(3, "big"))


# Nine samples of viridis (van der Walt and Smith, CC0), whose lightness rises steadily.
RAMP = tuple(map(_rgb, (0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C, 0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725)))

# From Okabe and Ito's palette.
ORANGE, SKY, GREEN, YELLOW, BLUE, VERMILION, PURPLE = map(
    _rgb, (0xE69F00, 0x56B4E9, 0x009E73, 0xF0E442, 0x0072B2, 0xD55E00, 0xCC79A7)
)
DARKER, LIGHTER = VERMILION, SKY  # than a baseline
OVER = VERMILION  # past the top of the ramp
GREY, WHITE = _rgb(0x7C7C7C), _rgb(0xFFFFFF)


def ramp(share: float) -> Color:
    stops = np.linspace(0, 1, len(RAMP))
    return tuple(float(np.interp(share, stops, channel)) for channel in zip(*RAMP, strict=True))
