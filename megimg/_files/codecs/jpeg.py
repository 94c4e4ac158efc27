"""JPEG, by libjpeg-turbo: through imagecodecs, or Pillow for reduced sizes and given tables."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import imagecodecs
import numpy as np

from .. import depth
from ..encoding import Encoding, JpegTables
from ..errors import CutShortError, Notify
from ..picture import Picture, Pixels
from . import base, jpeg_segments
from .jpeg_segments import ADOBE, END_OF_IMAGE, ZIGZAG

if TYPE_CHECKING:
    from .jpeg_reduced import Scan

# From here up, halving the resolution of colour would cost more than quantization does.
_FULL_CHROMA_QUALITY = 90
_PROGRESSIVE = frozenset({0xC2, 0xCA})
_SEQUENTIAL = frozenset({0xC0, 0xC1})
# A lossless JPEG has no frequencies to leave out.
_DCT = frozenset({0xC9, *_SEQUENTIAL, *_PROGRESSIVE})
# Coded data, after each of the restart markers too.
_FILLER = b"".join(b"\x55" * 256 + bytes([0xFF, 0xD0 + index % 8]) for index in range(9))
_SUBSAMPLINGS = {(2, 2): "4:2:0", (2, 1): "4:2:2"}


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._segments, self._first_scan = jpeg_segments.split(data)
        self._frame = jpeg_segments.frame_in(self._segments)
        if (count := len(self._frame.components)) not in (1, 3, 4):
            raise ValueError(f"it has {count} components")

    @cached_property
    def first(self) -> base.Header:  # type: ignore[override]
        _, bits, height, width, components = self._frame
        metadata = jpeg_segments.metadata_in(self._segments)
        model: base.Model = "CMYK" if len(components) == 4 else None
        return base.Header(height, width, min(len(components), 3), metadata, bits, model=model)

    def plain(self) -> base.Plain | None:
        _, bits, height, width, components = self._frame
        if bits != 8 or len(components) == 4:
            return None
        return height, width, len(components), jpeg_segments.appearance_in(self._segments)

    @cached_property
    def reductions(self) -> tuple[int, ...]:  # type: ignore[override]
        is_simple = self._frame.marker in _SEQUENTIAL and self._has_luma and self._is_one_scan
        return (4, 2) if is_simple else ()

    @property
    def _has_luma(self) -> bool:
        """Whether it is 8-bit grey or YCbCr, in frequencies."""
        frame, names = self._frame, bytes(c.name for c in self._frame.components)
        is_rgb = any(marker == ADOBE and body[11:12] == b"\0" for marker, body in self._segments)
        is_ycbcr = len(names) == 3 and not is_rgb and names != b"RGB"
        is_quantized = frame.marker in _DCT and bool(self._tables())
        return is_quantized and frame.bits == 8 and (len(names) == 1 or is_ycbcr)

    @property
    def _is_one_scan(self) -> bool:
        count = self._data[self._first_scan + 4 : self._first_scan + 5]
        return count == bytes([len(self._frame.components)])

    @property
    def unkept(self) -> str | None:
        packet = self.first.metadata.xmp or b""
        if b"MotionPhoto" in packet or b"MicroVideo" in packet:
            return "motion photo's film"
        if jpeg_segments.extra_pictures(self._segments):
            return "second picture, such as a gain map or the other half of a stereo pair,"
        return None

    @property
    def jpeg_tables(self) -> JpegTables | None:
        tables, (luma, *chroma) = self._tables(), self._frame.components
        if not self._has_luma:
            return None
        squares = np.zeros((len(tables), 8, 8), int)
        squares[:, *np.transpose(ZIGZAG)] = tables
        ratios = {(luma.across / other.across, luma.down / other.down) for other in chroma}
        across, down = map(int, ratios.pop()) if len(ratios) == 1 else (1, 1)
        return JpegTables(squares.clip(1, 255), across, down)

    def _tables(self) -> list[tuple[int, ...]]:
        """Each component's; none if one is defined only after the first scan."""
        tables = jpeg_segments.tables_in(self._segments)
        found = [tables.get(component.table, ()) for component in self._frame.components]
        return found if all(found) else []

    def pixels(self, index: int, notify: Notify) -> Pixels:
        pixels, bits = self._whole(1), self._frame.bits
        if bits != 8:
            pixels = depth.filled(pixels, 2**bits - 1)
        return depth.rescaled(~pixels) if pixels.shape[2] == 4 else pixels  # Adobe's inks

    def upper_pixels(self, rows: int) -> Pixels:
        """libjpeg stops early if the frame's header says that there are fewer rows."""
        rows += 2  # for the chroma below the last
        is_simple = self._frame.marker in _SEQUENTIAL and self._is_one_scan
        if rows < self._frame.height and is_simple and self._data.endswith(END_OF_IMAGE):
            body = next(body for marker, body in self._segments if marker == self._frame.marker)
            at = self._data.rindex(body, 0, self._first_scan) + 1
            data = b"".join([self._data[:at], rows.to_bytes(2), memoryview(self._data)[at + 2 :]])
            with suppress(imagecodecs.JpegError, ValueError):  # A whole decode will say why.
                if not self._ends_grey(pixels := self._decoded(data, 1)):
                    return pixels
        return self._whole(1)

    def dropped_energies(self) -> dict[int, float] | None:
        try:
            return self._scan(self._data).dropped_energies(self.reductions)
        except imagecodecs.JpegError:  # A whole decode will say what is wrong.
            return None

    def _scan(self, data: bytes) -> "Scan":
        from .jpeg_reduced import Scan

        return Scan(data, self._segments, self._first_scan, self._frame, self._tables())

    def reduced(self, factor: int) -> Pixels:
        pixels = self._whole(factor)
        # A last row or column that stands for a sliver must not count as a whole one.
        for lines, side in (pixels, self.first.height), (pixels.swapaxes(0, 1), self.first.width):
            if (share := side % factor / factor) and len(lines) > 1:
                lines[-1] = np.rint(share * lines[-1] + (1 - share) * lines[-2])
        return pixels

    def _whole(self, factor: int) -> Pixels:
        """libjpeg leaves grey whatever the data lacks, and only warns."""
        # A progressive picture is not grey, but blurred, if scans are missing.
        is_short = self._frame.marker in _PROGRESSIVE and not self._cover_everything(
            jpeg_segments.scans_of(self._data, self._first_scan)[0]
        )
        if self._data.endswith(END_OF_IMAGE) and not is_short:
            try:
                pixels = self._decoded(self._data, factor)
                if not self._ends_grey(pixels):
                    return pixels
            except (imagecodecs.JpegError, ValueError):
                pass  # That marker may be a trailer's.
        scans, end = jpeg_segments.scans_of(self._data, self._first_scan)
        data, is_marked = self._data[:end], self._data.startswith(END_OF_IMAGE, end)
        if not is_marked:
            if not self._cover_everything(scans):
                raise CutShortError
            if data.endswith(bytes(16)):  # A download that stopped leaves zeros.
                data = data.rstrip(b"\0")
        data += b"\0" * data.endswith(b"\xff")
        pixels = self._decoded(data + END_OF_IMAGE, factor)
        if is_short or not is_marked or self._ends_grey(pixels):
            # More coded data changes the picture only if it still lacked some.
            longer = data + _FILLER + END_OF_IMAGE
            if not np.array_equal(self._decoded(longer, factor), pixels):
                raise CutShortError
        return pixels

    def _ends_grey(self, pixels: Pixels) -> bool:
        middle = 1 << self._frame.bits - 1
        return {*pixels[-1, -1].tolist()} <= {middle - 1, middle}

    def _cover_everything(self, scans: Sequence[bytes]) -> bool:
        """Whether the scans bring the last bit of each frequency of each component."""
        missing = {(c.name, frequency) for c in self._frame.components for frequency in range(64)}
        for scan in scans:
            *_, first, last, bits = scan
            if self._frame.marker not in _PROGRESSIVE:
                first, last, bits = 0, 63, 0
            if not bits & 15:
                missing -= {(name, k) for name in scan[1:-3:2] for k in range(first, last + 1)}
        return not missing

    def _decoded(self, data: bytes, factor: int) -> Pixels:
        if factor == 1:
            pixels: Pixels = imagecodecs.jpeg8_decode(data)
            return pixels if pixels.ndim == 3 else pixels[..., None]
        return self._scan(data).reduced(factor)


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    [picture] = frames
    if encoding.jpeg_tables is not None or encoding.progressive:
        data = _by_pillow(picture, encoding)
    else:
        data = bytes(
            imagecodecs.jpeg8_encode(
                picture.pixels.ravel().reshape(picture.pixels.shape),  # even axes of one in order
                encoding.quality,
                subsampling="444" if encoding.level >= _FULL_CHROMA_QUALITY else "420",
                optimize=True,
            )
        )
    segments, first_scan = jpeg_segments.split(data)
    tables = [segment for segment in segments if segment[0] < 0xE0]
    header = [*jpeg_segments.segments_for(picture.metadata, notify), *tables]
    return b"".join([jpeg_segments.joined(header), memoryview(data)[first_scan:]])


def _by_pillow(picture: Picture, encoding: Encoding) -> bytes:
    from PIL.JpegImagePlugin import JpegImageFile

    from .pillow import room_for, saved

    subsampling = "4:4:4" if encoding.level >= _FULL_CHROMA_QUALITY else "4:2:0"
    options: dict[str, Any] = {"quality": encoding.level}
    if tables := encoding.jpeg_tables:
        steps = tables.steps[: picture.pixels.shape[2]].reshape(-1, 64).tolist()
        subsampling = _SUBSAMPLINGS.get((tables.across, tables.down), "4:4:4")
        options = {"qtables": steps[:2] if steps[1:2] == steps[2:] else steps}
    options["subsampling"] = "4:4:4" if picture.is_grey else subsampling
    with room_for(2 * picture.pixels.size * encoding.progressive):
        return saved(picture.pixels, JpegImageFile, progressive=encoding.progressive, **options)
