"""Converting through ICC profiles: matrix profiles by our kernel, and others by Little CMS."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from .._arrays.colours import Colour
from .._arrays.view import allocate, as_view, copied
from .._kernels.common.pixels import has_packed_rows
from .._runtime.isa import kernels
from .._runtime.threads import get_num_threads
from . import icc
from .errors import UnusableProfileError
from .picture import Pixels

_COLOUR_SPACES = {"L": b"GRAY", "RGB": b"RGB ", "CMYK": b"CMYK"}


def describes(profile: bytes, mode: str) -> bool:
    """Whether a profile is one for "L", "RGB" or "CMYK" values. Viewers ignore one that is not."""
    return profile[16:20] == _COLOUR_SPACES[mode]


def is_profile(data: bytes) -> bool:
    return data[36:40] == b"acsp"


def to_srgb(pixels: Pixels, profile: bytes) -> Pixels:
    """Grey or RGB of 8 or 16 bits, with any alpha. Raises `UnusableProfileError`."""
    if pixels.shape[2] >= 3 and icc.as_matrix_profile(profile):
        return rgb_to_srgb(pixels, profile, allocate(pixels.shape, pixels.dtype))
    from . import little_cms

    return little_cms.to_srgb(pixels, profile)


def rgb_to_srgb(pixels: Pixels, profile: bytes, out: Pixels) -> Pixels:
    """Through a matrix profile. `out` has packed rows, and may be `pixels`."""
    src, is_deep = as_view(pixels, "HWC"), pixels.itemsize > 1
    if not has_packed_rows(src):
        src = as_view(copied(pixels), "HWC")
    how = *_transform(profile, 256**pixels.itemsize), kernels.colour.SRGB_CURVE if is_deep else None
    kernels.matrix_profile.to_srgb(src, as_view(out, "HWC"), *how, get_num_threads())
    return out


@lru_cache(maxsize=8)  # A folder's pictures share a few profiles.
def _transform(profile: bytes, levels: int) -> tuple[Pixels, list[list[float]]]:
    """Each channel's light for each level, and the matrix to sRGB's light."""
    parts, values = icc.as_matrix_profile(profile), np.linspace(0, 1, levels)
    assert parts is not None
    with np.errstate(all="ignore"):
        lights = np.nan_to_num([curve(values) for curve in parts.curves]).clip(0, 1)
    return lights.astype(np.float32), parts.to_srgb.tolist()


def from_srgb(pixels: Pixels, profile: bytes) -> Pixels:
    """RGB or RGBA of 8 or 16 bits, as it looks under an RGB profile. Others stay as they are."""
    is_colour = pixels.ndim == 3 and pixels.shape[2] in (3, 4) and pixels.dtype.char in "BH"
    if is_colour and describes(profile, "RGB") and not icc.is_srgb(profile):
        from . import little_cms

        with suppress(UnusableProfileError):  # Some profiles only convert one way.
            return little_cms.picture_from_srgb(pixels, profile)
    return pixels


def stored_colour(
    colour: Colour, channels: int, full_scale: float, profile: bytes | None
) -> tuple[float, ...]:
    """A colour as one pixel of a grey, grey and alpha, RGB or RGBA image."""
    if not 1 <= channels <= 4:
        raise ValueError(f"a colour needs an image of 1 to 4 channels, got {channels}")
    rgb = colour[:3]
    luma = 0.299 * colour.red + 0.587 * colour.green + 0.114 * colour.blue
    values: tuple[float, ...] = rgb if channels >= 3 else (luma,)
    if profile is not None and rgb not in ((0, 0, 0), (255, 255, 255)):
        from . import little_cms

        # Some camera and scanner profiles only convert one way.
        with suppress(UnusableProfileError):
            values = little_cms.from_srgb(rgb, profile, "RGB" if channels >= 3 else "L")
    if channels in (2, 4):
        values = (*values, colour.alpha)
    return tuple(value * full_scale / 255 for value in values)
