"""HEIC, by pillow-heif. That is an extra, because its wheels bundle GPL code."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np

from ..._machine import allowed_cores, require_memory, threads_that_fit
from .. import depth
from ..encoding import Encoding
from ..errors import Notify, RefusedError
from ..metadata import Metadata
from ..picture import Picture, Pixels
from ..tags import exif, xmp
from . import base, boxes, code_points
from .pillow import options_for

_PRESETS = "ultrafast superfast veryfast faster medium slow slower veryslow placebo"


def _library() -> Any:
    try:
        import pillow_heif
    except ModuleNotFoundError:
        raise RefusedError("HEIC needs an extra: pip install 'megimg[heic]'") from None
    return pillow_heif


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        boxes.check_whole(data)
        file = _library().open_heif(
            BytesIO(_cropped_inside(data)), convert_hdr_to_8bit=False, hdr_to_16bit=False
        )
        self._images = sorted(file, key=lambda image: not image.info["primary"])
        self.frames, self.first = len(self._images), self.header(0)

    @property
    def unkept(self) -> str | None:
        info = self._images[0].info
        return "depth map or gain map" if info.get("depth_images") or info.get("aux") else None

    def header(self, index: int) -> base.Header:
        image = self._images[index]
        (width, height), channels = image.size, len(image.mode.partition(";")[0])
        named = code_points.profile_for(*_codes(image), channels < 3)
        metadata = Metadata(
            icc_profile=image.info.get("icc_profile") or named,
            # libheif applies the container's orientation, which these tags only repeat.
            exif=exif.without_orientation(image.info.get("exif") or None, lambda _: None),
            xmp=xmp.without_orientation(image.info.get("xmp") or None),
        )
        return base.Header(height, width, channels, metadata, image.info["bit_depth"])

    def pixels(self, index: int, notify: Notify) -> Pixels:
        image, header = self._images[index], self.header(index)
        code_points.report_hdr(_codes(image)[1], notify)
        # Rows may be padded.
        stored = np.atleast_3d(np.asarray(image))[:, : image.size[0]]
        pixels = depth.filled(stored.copy(), 2**header.bits - 1)
        is_weighted = image.premultiplied_alpha and not self.as_bands
        return depth.unpremultiplied(pixels) if is_weighted else pixels


def _cropped_inside(data: bytes) -> bytes:
    """The file with a crop that reaches outside its picture cut to fit.

    libheif does so only as it decodes, and until then reports the crop's own size.
    """
    found = dict(boxes.properties(data))
    if not {b"clap", b"ispe"} <= found.keys():
        return data
    terms = np.frombuffer(found[b"clap"], ">i4", 8).reshape(4, 2)
    sides, shifts = (terms[:, 0] / np.maximum(terms[:, 1], 1)).reshape(2, 2)
    whole = np.frombuffer(found[b"ispe"], ">u4", 2, 4)
    starts = shifts + (whole - sides) / 2
    if (starts >= 0).all() and (starts + sides <= whole).all():
        return data
    first, end = (np.floor(edges).clip(0, whole).astype(int) for edges in (starts, starts + sides))
    mended = np.column_stack([[*(end - first), *(first + end - whole)], [1, 1, 2, 2]])
    old, new = (b"clap" + np.asarray(box, ">i4").tobytes() for box in (terms, mended))
    return data.replace(old, new, 1)


def _codes(image: Any) -> tuple[int, int]:
    named = {} if image.info.get("icc_profile") else image.info.get("nclx_profile", {})
    return named.get("color_primaries", 1), named.get("transfer_characteristics", 1)


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    [picture] = frames
    height, width, channels = picture.pixels.shape
    stream, options = BytesIO(), options_for(picture.metadata)
    # x265 does not survive a failed allocation. It takes up to 30 bytes a pixel.
    pool = threads_that_fit(len(allowed_cores()))
    require_memory(30 * height * width, "the HEIC encoder, with its threads,", pool + 2)
    options["enc_params"] = {"x265:pools": str(pool), "x265:frame-threads": "1"}
    if encoding.effort:
        options["enc_params"]["preset"] = _PRESETS.split()[encoding.effort - 1]
    options["quality"] = encoding.level
    if encoding.lossless:
        options |= {"quality": -1, "chroma": 444, "matrix_coefficients": 0}
    mode, data = "RGBA"[:channels], picture.pixels.tobytes()
    _library().encode(mode, (width, height), data, stream, **options)
    return stream.getvalue()
