"""What the formats that Pillow decodes and encodes have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from threading import Lock
from typing import Any

import PIL.ImageFile
from PIL import Image
from PIL.ImageFile import ImageFile

from ..errors import CutShortError, Notify
from ..metadata import Metadata, as_comments, as_dpi
from ..picture import Pixels, with_colour_key
from ..pillow_arrays import to_array, to_image
from ..tags import exif
from ..tags.text import decoded
from .base import Header, Model, Reader
from .png_chunks import is_kept_text

_MODELS: dict[str, Model] = {"P": "palette", "CMYK": "CMYK"}
_TIFF_CREDIT = {"Author": exif.ARTIST, "Copyright": exif.COPYRIGHT, "Creation Time": exif.DATE}

_changing_room = Lock()
_rooms: list[int] = []  # Pillow's own, and then that of each encoder at work


class _WholeFile(BytesIO):
    """A stream that raises at its end.

    Pillow pads a cut file with grey if anyone in the process has set `LOAD_TRUNCATED_IMAGES`.
    """

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if not data and size is not None and size > 0:
            raise CutShortError
        return data


def open_with(plugin: type[ImageFile], data: bytes) -> ImageFile:
    """Read a header.

    Not `Image.open`, which applies a process-wide pixel limit in place of ours and takes the extra
    pictures in a phone's JPEG for frames.
    """
    return plugin(_WholeFile(data))


def metadata_of(image: Image.Image) -> Metadata:
    """What Pillow found beside the pixels."""
    info = image.info
    profile, tags, xmp, comment = (
        block if isinstance(block, bytes) and block else None
        for block in map(info.get, ("icc_profile", "exif", "xmp", "comment"))
    )
    texts = tuple(
        (keyword, str(text))
        for keyword, text in info.items()
        if isinstance(keyword, str) and isinstance(text, str) and _is_text(keyword)
    )
    if tiff_tags := getattr(image, "tag_v2", None):  # A TIFF has no EXIF block.
        found = ((keyword, tiff_tags.get(tag)) for keyword, tag in _TIFF_CREDIT.items())
        texts += tuple(
            (keyword, decoded(text.encode("latin-1", "replace")))
            for keyword, text in found
            if isinstance(text, str) and text
        )
    return Metadata(
        *(profile, tags, as_dpi(*info.get("dpi", (0, 0))[::-1]), xmp),
        iptc=info.get("photoshop", {}).get(0x404),
        text=texts + as_comments([comment or b""]),
    )


def _is_text(keyword: str) -> bool:
    """Whether an entry of `Image.info` is one of a PNG's texts."""
    return is_kept_text(keyword) and not keyword.startswith(("XML:", "Raw profile", "compression"))


def options_for(metadata: Metadata) -> dict[str, Any]:
    """The same, as options of `Image.save`."""
    options = {
        "icc_profile": metadata.icc_profile,
        "exif": metadata.exif,
        "xmp": metadata.xmp,
        "dpi": metadata.dpi and metadata.dpi[::-1],
    }
    return {name: value for name, value in options.items() if value}


def in_channels(image: Image.Image, channels: int) -> Pixels:
    """An image as 8-bit grey, grey and alpha, RGB or RGBA."""
    mode = ("L", "LA", "RGB", "RGBA")[channels - 1]
    return to_array(image if image.mode == mode else image.convert(mode))


@contextmanager
def room_for(size: int) -> Iterator[None]:
    """A progressive JPEG must fit Pillow's buffer whole, and only a global makes that larger."""
    with _changing_room:
        _rooms[:] = [*(_rooms or [PIL.ImageFile.MAXBLOCK]), size]
        PIL.ImageFile.MAXBLOCK = max(_rooms)
    try:
        yield
    finally:
        with _changing_room:
            _rooms.pop(_rooms.index(size, 1))
            PIL.ImageFile.MAXBLOCK = max(_rooms) if len(_rooms) > 1 else _rooms.pop()


def saved(pixels: Pixels, plugin: type[ImageFile], **options: Any) -> bytes:
    """A file of these pixels."""
    stream = BytesIO()
    save_to(stream, pixels, plugin, **options)
    return stream.getvalue()


def save_to(file: Any, pixels: Pixels, plugin: type[ImageFile], **options: Any) -> None:
    """Write to a file in memory. From its name Pillow loads one plugin; from a format, five."""
    getattr(file, "raw", file).name = f"picture.{plugin.format}"
    to_image(pixels).save(file, **options)


class Still(Reader):
    """A Pillow image, loaded or not."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image
        is_grey = Image.getmodebase(image.mode) == "L" and image.mode != "PA"
        self.first = Header(
            image.height,
            image.width,
            (1 if is_grey else 3) + image.has_transparency_data,
            metadata_of(image),
            bits=16 if image.mode.startswith("I;16") else 8,
            model=_MODELS.get(image.mode),
        )

    def pixels(self, index: int, notify: Notify) -> Pixels:
        image = self._image
        if not (self.first.model == "CMYK" or self.first.bits == 16):
            return in_channels(image, self.first.channels)
        key = image.info.get("transparency")
        return to_array(image) if key is None else with_colour_key(to_array(image), key)

    def indices(self, index: int) -> Pixels:
        """Pillow opens a palette that is a grey ramp as "L", or if it has two entries as "1"."""
        if self._image.mode == "1":
            return in_channels(self._image, 1) >> 7
        return to_array(self._image) if self._image.mode in ("P", "L") else super().indices(index)
