"""Changing a picture's depth, channels or colour space. Its metadata follows each change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._arrays.colours import Colour
from .._arrays.dtypes import full_scale
from .._ops.functions import cvt_color
from . import depth, icc, numbers, profiles
from .encoding import Encoding
from .errors import Notify, UnusableProfileError
from .metadata import in_srgb
from .picture import Picture, Pixels

EIGHT_BIT_MODES = "L", "RGB", "RGBA"
NO_ALPHA = "its values are data, which has no alpha, so its border is not transparent"


def first_bands(picture: Picture) -> Picture:
    """What multiband data shows: its first three bands, or the first of two, and any alpha."""
    if not picture.is_multiband:
        return picture
    colours = picture.colours[..., : 1 if picture.is_grey else 3]
    pixels = np.dstack([colours, picture.alpha] if picture.has_alpha else [colours])
    mask = None if picture.mask is None else picture.mask[..., : colours.shape[2]]
    return Picture(pixels, replace(picture.metadata, multiband=False, _channels=None), mask=mask)


def without_bands(picture: Picture, notify: Notify) -> Picture:
    """The same, where that is a loss."""
    shown = first_bands(picture)
    if shown.pixels.shape[2] < picture.pixels.shape[2]:
        kept = "was" if picture.is_grey else "three were"
        count = picture.pixels.shape[2] - picture.has_alpha
        notify(f"of its {count} bands, only the first {kept} kept")
    return shown


def expanded(picture: Picture) -> Picture:
    """With colours in place of any indices."""
    if picture.palette is None:
        return numbers.in_colours(picture)
    return Picture(picture.palette[picture.pixels[..., 0]], picture.metadata)


def to_8_bits(picture: Picture) -> Picture:
    """Scale samples to the nearest 8-bit ones, from their usual range."""
    return depth.stretched(picture, depth.range_of([picture], None))


def to_srgb(picture: Picture, notify: Notify) -> Picture:
    """Convert a uint8 or uint16 picture through its profile, which it then no longer needs."""
    pixels, profile = picture.pixels, picture.metadata.icc_profile
    if profile is None:
        return picture
    if icc.is_srgb(profile):
        return replace(picture, metadata=replace(picture.metadata, icc_profile=None))
    picture = numbers.upright(picture, notify)
    pixels = picture.pixels
    try:
        pixels = profiles.to_srgb(pixels, profile)
    except UnusableProfileError:
        notify("its colour profile is damaged, so its values were taken as sRGB")
    return replace(picture, pixels=pixels, metadata=in_srgb(picture.metadata, notify))


def shown_as_srgb(picture: Picture, notify: Notify) -> Picture:
    """A colour picture in sRGB, at its own depth. Grey, float and multiband data stays."""
    is_colour = picture.channels in ("RGB", "RGBA") and picture.pixels.dtype in (
        np.uint8,
        np.uint16,
    )
    return to_srgb(picture, notify) if is_colour else picture


def to_colour(picture: Picture, notify: Notify) -> Picture:
    """Give a grey picture three colour channels. A grey profile is applied first."""
    if not picture.is_grey or picture.is_multiband:
        return picture
    if picture.metadata.icc_profile is not None:
        if picture.pixels.dtype not in (np.uint8, np.uint16):
            notify(f"its {picture.pixels.dtype} samples became 8-bit, to apply its grey profile")
            picture = to_8_bits(picture)
        picture = to_srgb(picture, notify)
    repeats = [3, 1] if picture.has_alpha else [3]
    return replace(picture, pixels=np.repeat(picture.pixels, repeats, axis=2))


def with_alpha(picture: Picture, notify: Notify) -> Picture:
    """Give a grey or RGB picture an opaque alpha channel."""
    if picture.has_alpha:
        return picture
    if picture.is_data and (picture.is_multiband or picture.pixels.dtype.kind != "f"):
        notify(NO_ALPHA)
        return picture
    alpha = np.full_like(picture.pixels[..., :1], full_scale(picture.pixels.dtype))
    pixels = np.dstack([picture.pixels, alpha])
    return Picture(pixels, replace(picture.metadata, multiband=False))


def to_grey(picture: Picture) -> Picture:
    """The luma of an RGB picture of integers."""
    red, green, blue = np.split(picture.pixels, 3, axis=-1)  # BLAS would round by the CPU
    luma = np.rint(red * np.float32(0.299) + green * np.float32(0.587) + blue * np.float32(0.114))
    return replace(picture, pixels=luma.astype(picture.pixels.dtype))


def over(top: Pixels, bottom: Pixels) -> Pixels:
    """Lay unsigned pixels over others. Both end in straight alpha."""
    opaque = np.float32(full_scale(top.dtype))
    if ((is_solid := top[..., -1:] == opaque) | (top[..., -1:] == 0)).all():
        return np.where(is_solid, top, bottom)
    upper = top[..., -1:] / opaque
    lower = bottom[..., -1:] / opaque * (1 - upper)
    alpha = upper + lower
    colours = (top[..., :-1] * upper + bottom[..., :-1] * lower) / np.where(alpha > 0, alpha, 1)
    return np.asarray(np.rint(np.dstack([colours, alpha * opaque])), top.dtype)


def flatten(picture: Picture, background: Colour, notify: Notify) -> Picture:
    """Lay a picture of unsigned integers or floats over a background, which removes its alpha."""
    if not picture.has_alpha:
        return picture
    if not background.is_grey:
        picture = to_colour(picture, notify)
    pixels = picture.pixels
    stored = profiles.stored_colour(
        background, pixels.shape[2], full_scale(pixels.dtype), picture.metadata.icc_profile
    )
    if pixels.dtype.kind == "f":
        alpha = pixels[..., -1:].clip(0, 1)
        shown = pixels[..., :-1] * alpha + np.array(stored[:-1], pixels.dtype) * (1 - alpha)
        return replace(picture, pixels=shown)
    behind = tuple(map(round, stored))
    if pixels.dtype != np.uint8:
        return replace(picture, pixels=over(pixels, np.array([[behind]], pixels.dtype))[..., :-1])
    from PIL import Image

    from .pillow_arrays import to_array, to_image

    image = to_image(pixels)
    canvas = Image.new(image.mode.removesuffix("A"), image.size, behind[:-1])
    canvas.paste(image, mask=image)
    return replace(picture, pixels=to_array(canvas))


def finished(picture: Picture, encoding: Encoding, notify: Notify) -> Picture:
    """In sRGB and without alpha, as far as those were asked for. A part is as in the whole."""
    if picture.palette is not None:
        colours = finished(Picture(picture.palette[None], picture.metadata), encoding, notify)
        return replace(picture, palette=colours.pixels[0], metadata=colours.metadata)
    is_picture = not (picture.is_multiband or picture.metadata._colormap)
    if encoding.srgb and picture.metadata.icc_profile:
        if is_picture and picture.pixels.dtype in (np.uint8, np.uint16):
            picture = to_srgb(picture, notify)
        else:
            notify("its values are not 8- or 16-bit colours, so they kept their profile")
    if encoding.flatten and picture.has_alpha:
        if not is_picture or picture.pixels.dtype.kind == "i":
            raise ValueError("signed samples and further bands cannot be laid over a colour")
        picture = flatten(picture, encoding.flatten, notify)
    return picture


def _in_channels(pixels: Pixels, mode: str) -> Pixels:
    if mode == "L" or pixels.shape[2] == 2:  # Pillow rounds luma in its own way.
        from .pillow_arrays import to_array, to_image

        return to_array(to_image(pixels).convert(mode))
    return cvt_color(pixels, f"{'GRAY' if pixels.shape[2] == 1 else 'RGB'}2{mode}")


def to_mode(
    frames: Sequence[Picture],
    mode: str,
    background: Colour,
    value_range: depth.ValueRange,
    notify: Notify,
) -> list[Picture]:
    """The frames as 8-bit sRGB in the mode "L", "RGB" or "RGBA"."""
    frames = [first_bands(numbers.in_colours(frame)) for frame in frames]
    levels = {
        dtype: depth.range_of([f for f in frames if f.pixels.dtype == dtype], value_range)
        for dtype in {frame.pixels.dtype for frame in frames}
    }
    results = []
    for picture in frames:
        if picture.pixels.dtype == np.uint16 and value_range is None:
            picture = to_srgb(picture, notify)  # Before depth is lost, which would band shadows.
        own = (
            depth.range_of([picture], None)
            if picture.pixels.dtype == np.uint16 and value_range is None
            else levels[picture.pixels.dtype]
        )
        mask = picture.missing if mode == "RGBA" else picture.mask
        picture = to_srgb(depth.stretched(picture, own), notify)
        picture = numbers.with_mask_as_alpha(replace(picture, mask=mask))
        if mode != "RGBA":
            picture = flatten(picture, background, notify)
        if picture.pixels.shape[2] != len(mode):
            picture = replace(picture, pixels=_in_channels(picture.pixels, mode))
        results.append(replace(picture, metadata=replace(picture.metadata, nodata=None)))
    return results
