"""From pictures to a file's bytes. Failures are `OSError`s that give the cause."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._arrays.dtypes import full_scale
from .._arrays.spec import Size
from .._options import spelled
from . import budget, convert, credit, depth, icc, numbers, profiles
from .codecs.base import Header
from .compact import compacted
from .decode import upright
from .encoding import Encoding
from .errors import Notify, RefusedError, codec_errors
from .formats import JPEG, TIFF, Format
from .metadata import Metadata, as_dpi, for_size, without_location
from .picture import Picture, stackable
from .tags import exif

DEFAULT_DELAY = 100
_DIM = 2**12  # 16-bit values under this stay within 16 levels of black


class Encoded(NamedTuple):
    data: bytes
    has_location: bool


def encode(
    frames: Sequence[Picture], format: Format, encoding: Encoding, notify: Notify
) -> Encoded:
    """Encode frames or pages, first giving up whatever the format cannot hold."""
    frames = prepared(frames, format, encoding, notify)

    def coded(settled: Encoding) -> bytes:
        # TIFF's errors are for options that do not suit the picture.
        errors = codec_errors(f"the {format.label} encoder failed")
        with nullcontext() if format == TIFF else errors:
            data: bytes = format.codec().encode(frames, settled, notify)
        return data

    return Encoded(within_budget(coded, format, encoding, notify), has_location(frames, encoding))


def prepared(
    frames: Sequence[Picture], format: Format, encoding: Encoding, notify: Notify
) -> Sequence[Picture]:
    """As the format's codec takes them."""
    frames = _storable_frames(frames, format, notify)
    for frame in frames:
        format.check_size(*frame.pixels.shape[:2])
    _check_lossless(frames[0].pixels.dtype, format, encoding)
    sizes = [frame.pixels.nbytes for frame in frames]
    format.check_memory(f"encoding the picture as {format.label}", sizes)
    if not format.holds_any_samples:
        note_measures_lost(frames[0].metadata, notify)
        frames = [convert.without_bands(frame, notify) for frame in frames]
    frames = [numbers.storable(frame, format, notify) for frame in frames]
    if frames[0].pixels.dtype == np.uint16:  # before any depth is lost
        frames = [convert.finished(f, replace(encoding, flatten=None), notify) for f in frames]
    frames = _storable_depth(frames, format, encoding.value_range, notify)
    if not format.holds_any_samples:
        frames = [numbers.with_mask_as_alpha(frame) for frame in frames]
    frames = [_storable_colours(frame, format, encoding, notify) for frame in frames]
    frames = [_storable_tags(frame, format, encoding.keep_location, notify) for frame in frames]
    return compacted(frames, format, encoding, notify)


def _check_lossless(dtype: np.dtype[Any], format: Format, encoding: Encoding) -> None:
    if encoding.lossless and format == JPEG:
        raise RefusedError("JPEG cannot be lossless: use PNG, WebP or JXL")
    if encoding.lossless and dtype != np.uint8 and not format.holds(dtype):
        raise RefusedError(f"{format.label} cannot hold {dtype} samples without loss: use TIFF")


def within_budget(
    coded: Callable[[Encoding], bytes], format: Format, encoding: Encoding, notify: Notify
) -> bytes:
    """The file at its quality, or else at the highest that fits `max_bytes`."""
    encoding = encoding.with_default(format.quality)
    data, most = coded(encoding), encoding.max_bytes
    if most is None or len(data) <= most:
        return data
    is_exact = encoding.lossless or (encoding.colors and format.takes_colors)
    is_jpeg_tiff = format == TIFF and encoding.compression == "jpeg"
    can_lose = (format.is_lossy and not is_exact) or is_jpeg_tiff
    if can_lose:
        known = {} if encoding.jpeg_tables else {encoding.level: data}
        quality, data = budget.fitted(
            lambda level: (
                known.get(level) or coded(replace(encoding, quality=level, jpeg_tables=None))
            ),
            encoding.level,
            most,
        )
        if len(data) <= most:
            notify(f"its quality was lowered to {quality}, to fit {most} bytes")
            return data
    raise over_budget(len(data), most, " even at the lowest quality" if can_lose else "")


def over_budget(size: int, most: int, when: str = "") -> OSError:
    return RefusedError(f"it takes {size} bytes{when}, more than {spelled('max_bytes', most)}")


def has_location(frames: Sequence[Picture], encoding: Encoding) -> bool:
    return encoding.keep_location and any(frame.metadata.has_location for frame in frames)


def storable(pixel: Picture, size: Size, encoding: Encoding, notify: Notify) -> Picture:
    """What `encode` would hand to TIFF's codec for a picture of this size and such pixels."""
    [pixel] = _storable_depth(
        [numbers.storable(pixel, TIFF, notify)], TIFF, encoding.value_range, notify
    )
    pixel = _storable_colours(pixel, TIFF, encoding, notify)
    whole = replace(pixel, pixels=np.broadcast_to(pixel.pixels, (*size, pixel.pixels.shape[2])))
    return _storable_tags(whole, TIFF, encoding.keep_location, notify)


def foresee(header: Header, format: Format, encoding: Encoding, notify: Notify) -> None:
    """Give those of `encode`'s notices that a picture's header can tell."""
    picture = Picture(np.zeros((1, 1, header.channels), np.uint8), header.metadata)
    if not format.holds_any_samples:
        note_measures_lost(header.metadata, notify)
        picture = convert.without_bands(picture, notify)
    if header.dtype != np.uint8 and not format.holds(header.dtype):
        unless = (
            "" if header.dtype == np.uint16 or header.dtype.kind == "f" else ", unless they fit"
        )
        notify(f"its {depth.name_of(header.dtype)} samples would be scaled to 8 bits{unless}")
    _check_lossless(header.dtype, format, encoding)
    picture = _storable_colours(picture, format, encoding, notify)
    _storable_tags(picture, format, encoding.keep_location, notify)


def note_measures_lost(metadata: Metadata, notify: Notify) -> None:
    """For any format but TIFF."""
    names = metadata._measures.names if metadata._measures else []
    for name in names + ["no-data value"] * (metadata.nodata is not None):
        notify(f"its {name} was left out")


def location_notice() -> str:
    return f"its GPS position was left out; {spelled('keep_location')} keeps it"


def first_only(count: int, reason: str) -> str:
    """The notice for frames that were left out."""
    return f"only the first of its {count} frames was kept: {reason}"


def alike_or_first(frames: Sequence[Picture], notify: Notify) -> Sequence[Picture]:
    """All the frames if they can share an array or an animation, and otherwise the first."""
    if stackable(frames):
        return frames
    notify(first_only(len(frames), "they differ in size or in kind"))
    return frames[:1]


def _storable_frames(
    frames: Sequence[Picture], format: Format, notify: Notify
) -> Sequence[Picture]:
    if len(frames) == 1:
        return frames
    if format.frames is None:
        notify(first_only(len(frames), f"{format.label} holds one picture"))
        return frames[:1]
    delays = frames[0].metadata.delays
    if format.frames == "pages":
        if delays is not None:
            notify(f"{format.label} holds pages and no animation, so its delays were left out")
        return frames
    frames = alike_or_first(frames, notify)
    metadata = replace(frames[0].metadata, delays=delays or (DEFAULT_DELAY,) * len(frames))
    return [replace(frame, metadata=metadata) for frame in frames]


def _storable_depth(
    frames: Sequence[Picture], format: Format, value_range: depth.ValueRange, notify: Notify
) -> Sequence[Picture]:
    dtype = frames[0].pixels.dtype
    if dtype == np.uint8 or format.holds(dtype):
        if value_range is not None:
            notify(f"the range was not applied, as {format.label} holds its {dtype} values")
        return frames
    if value_range is None and dtype.kind in "iu" and dtype != np.uint16:
        dtypes = (
            [] if format.tones == "bilevel" else [np.uint8] + [np.uint16] * format.holds_16_bits
        )
        frames = depth.narrowed(frames, dtypes)
        if frames[0].pixels.dtype != dtype:
            return frames
    natural = depth.natural_range(frames) if value_range is None and dtype.kind == "f" else None
    low, high = natural or depth.range_of(frames, value_range)
    kind = depth.name_of(dtype)
    is_whole = value_range is None and dtype == np.uint16 and not frames[0].metadata.full_scale
    advice = _advice_on_range(frames) if is_whole else ""
    black, white = (high, low) if frames[0].metadata.white_is_zero else (low, high)
    ends = f"{black:g} as black and {white:g} as white"
    notify(f"its {kind} samples were written as 8-bit, with {ends}{advice}")
    if natural:
        least, greatest = depth.seen_extremes(frames)
        if least < 0 or greatest > 1:
            notify(f"values from {least:g} to {greatest:g} were clipped to 0 to 1")
    if dtype.kind == "f" and any(np.isnan(frame.pixels).any() for frame in frames):
        notify("its NaN values became black")
    elif any(frame.mask is None and np.any(frame.missing) for frame in frames):
        notify("its missing values became black")
    if dtype == np.uint16 and value_range is None and not format.holds_profile:
        frames = [_in_srgb(frame, format, notify) for frame in frames]  # Before depth is lost.
        low, high = depth.range_of(frames, None)
    return [depth.stretched(frame, (low, high)) for frame in frames]


def _advice_on_range(frames: Sequence[Picture]) -> str:
    """What to do where the whole range of 16 bits does not suit: for labels, or dim data."""
    greatest = depth.seen_extremes(frames)[1]
    if 0 < greatest <= 255:
        return "; a range of 0 to 255 would keep its values"
    if 0 < greatest < _DIM:
        return f"; none is over {greatest:g}, so the range auto would show more"
    return ""


def _in_srgb(picture: Picture, format: Format, notify: Notify) -> Picture:
    if (profile := picture.metadata.icc_profile) and not icc.is_srgb(profile):
        notify(f"{format.label} is written without a profile, so its colours were made sRGB")
    return convert.to_srgb(picture, notify)


def _storable_colours(
    picture: Picture, format: Format, encoding: Encoding, notify: Notify
) -> Picture:
    profile = picture.metadata.icc_profile
    if profile is not None and not profiles.describes(profile, "L" if picture.is_grey else "RGB"):
        kind = "grey" if picture.is_grey else "RGB"
        notify(f"the colour profile is not one for {kind} pixels and was left out")
        picture = replace(picture, metadata=replace(picture.metadata, icc_profile=None))
    picture = convert.finished(picture, encoding, notify)
    if not format.holds_profile:
        if encoding.lossless and (own := picture.metadata.icc_profile) and not icc.is_srgb(own):
            cure = f"give {spelled('srgb')}"
            raise RefusedError(f"{format.label} is written without its profile, at a loss: {cure}")
        picture = _in_srgb(picture, format, notify)
    if picture.has_alpha and not format.holds_alpha:
        if not picture.is_opaque:
            if encoding.lossless:
                cure = f"give {spelled('flatten', ...)}"
                raise RefusedError(f"{format.label} cannot hold transparency without loss: {cure}")
            notify(f"{format.label} has no transparency, so the background colour shows through")
        picture = convert.flatten(picture, encoding.background, notify)

    if format.tones == "colour" or (format.tones == "plain grey" and picture.has_alpha):
        return convert.to_colour(picture, notify)
    if encoding.lossless and (
        (format.tones == "grey" and not picture.is_grey)
        or (format.tones == "bilevel" and not picture.is_black_and_white)
    ):
        raise RefusedError(f"a {format.suffixes[0]} file cannot hold its tones without loss")
    if format.tones in ("grey", "bilevel") and not picture.is_grey:
        notify(f"a {format.suffixes[0]} file has no colour, so it became grey")
        picture = convert.to_grey(picture)
    if format.tones == "bilevel":
        white = full_scale(picture.pixels.dtype)
        if not np.isin(picture.pixels, (0, white)).all():
            notify(f"a {format.suffixes[0]} file has no greys, so they became black or white")
        picture = replace(picture, pixels=picture.pixels > white // 2)
    return picture


def _storable_tags(
    picture: Picture, format: Format, keep_location: bool, notify: Notify
) -> Picture:
    metadata = picture.metadata
    if not metadata._has_tags:
        return picture
    if not keep_location and metadata.has_location:
        notify(location_notice())
        metadata = without_location(metadata)
    height, width = picture.pixels.shape[:2]
    metadata = credit.storable(for_size(metadata, (height, width), notify), format, notify)
    dpi = metadata.dpi and as_dpi(*metadata.dpi)
    kept_dpi = dpi if dpi and max(dpi) <= format.largest_dpi else None
    if dpi and not kept_dpi:
        notify(f"{format.label} has no place for its resolution of {max(dpi):.0f} DPI")
    metadata = replace(metadata, dpi=kept_dpi)
    if "EXIF" not in format.tags:
        picture = upright(replace(picture, metadata=metadata), notify)
        return replace(picture, metadata=replace(picture.metadata, exif=None))
    stated = dpi and exif.dpi_of(metadata.exif)
    if dpi and stated != dpi and (stated or (kept_dpi and format.has_dpi_in_exif)):
        metadata = replace(metadata, exif=exif.for_dpi(metadata.exif, dpi, notify))
    return replace(picture, metadata=metadata)
