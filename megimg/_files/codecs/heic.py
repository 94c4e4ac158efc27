"""HEIC, by pillow-heif. That is an extra, because its wheels bundle GPL code."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np

from ..._machine import has_address_limit
from .. import depth, exif, xmp
from ..errors import Notify, RefusedError
from ..formats import LIMITED_THREADS
from ..metadata import Metadata
from ..picture import Picture, Pixels
from . import base, boxes, code_points
from .pillow import options_for


def _library() -> Any:
    try:
        import pillow_heif
    except ModuleNotFoundError:
        raise RefusedError("HEIC needs an extra: pip install 'megimg[heic]'") from None
    return pillow_heif


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        boxes.check_whole(data)
        file = _library().open_heif(BytesIO(data), convert_hdr_to_8bit=False, hdr_to_16bit=False)
        self._images = sorted(file, key=lambda image: not image.info["primary"])
        self.frames, self.first = len(self._images), self.header(0)
        if any(b"grid" in bytes(items) for items in boxes.find(data, "meta/iinf")):
            self.more_threads = 7  # A phone's photograph has tiles, which are decoded side by side.

    def header(self, index: int) -> base.Header:
        image = self._images[index]
        metadata = Metadata(
            icc_profile=image.info.get("icc_profile") or code_points.profile_for(*_codes(image)),
            # libheif applies the container's orientation, which these tags only repeat.
            exif=exif.without_orientation(image.info.get("exif") or None, lambda _: None),
            xmp=xmp.without_orientation(image.info.get("xmp") or None),
        )
        width, height = image.size
        channels = len(image.mode.partition(";")[0])
        return base.Header(height, width, channels, metadata, image.info["bit_depth"])

    def pixels(self, index: int, notify: Notify) -> Pixels:
        image, header = self._images[index], self.header(index)
        code_points.report_hdr(_codes(image)[1], notify)
        # Rows may be padded.
        stored = np.atleast_3d(np.asarray(image))[:, : image.size[0]]
        pixels = depth.filled(stored.copy(), 2**header.bits - 1)
        is_weighted = image.premultiplied_alpha and not self.as_bands
        return depth.unpremultiplied(pixels) if is_weighted else pixels


def _codes(image: Any) -> tuple[int, int]:
    named = {} if image.info.get("icc_profile") else image.info.get("nclx_profile", {})
    return named.get("color_primaries", 1), named.get("transfer_characteristics", 1)


def encode(frames: Sequence[Picture], quality: int, notify: Notify) -> bytes:
    [picture] = frames
    height, width, channels = picture.pixels.shape
    stream, options = BytesIO(), options_for(picture.metadata)
    if has_address_limit():
        options["enc_params"] = {"x265:pools": str(LIMITED_THREADS), "x265:frame-threads": "1"}
    mode, data = "RGBA"[:channels], picture.pixels.tobytes()
    _library().encode(mode, (width, height), data, stream, quality=quality, **options)
    return stream.getvalue()
