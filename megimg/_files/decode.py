"""From a file's bytes to pictures. Failures are `OSError`s that give the cause."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._arrays.checks import box_inside
from .._arrays.matrix import Matrices
from .._arrays.spec import Region, Size, Units
from .._machine import LARGE_BYTES
from .._ops.functions import flip, rotate
from .._options import spelled
from . import icc, profiles
from .codecs.base import Header, Reader
from .encoding import JpegTables
from .errors import Notify, RefusedError, UnusableProfileError, codec_errors, ignore
from .formats import Format
from .metadata import Metadata, as_dpi, centres, changed, completed, in_srgb
from .picture import Picture, Pixels
from .ranges import Ranges
from .tags import exif, xmp

_CHANNELS: dict[str | None, int] = {"L": 1, "RGB": 3, "RGBA": 4, "index": 0}
_LONGEST_LOOP = 2**31  # A count of plays past this means forever.

# For each EXIF orientation: degrees counter-clockwise, and whether to mirror after that.
_TO_UPRIGHT = {
    2: (0, True),
    3: (180, False),
    4: (180, True),
    5: (-90, True),
    6: (-90, False),
    7: (90, True),
    8: (90, False),
}


class Decoder:
    """A file of any format, with its headers read."""

    def __init__(self, data: bytes | Ranges, format: Format) -> None:
        """Only a TIFF can be read by ranges."""
        self.format, self.file_bytes = format, len(data)
        self._errors = codec_errors(f"its {format.label} data is damaged or unsupported")
        with self._errors:
            self._reader: Reader = format.codec().Reader(data)
        self.frames = self._reader.frames
        self.chosen: Sequence[int] = range(self.frames)
        """The file's own index of each frame."""
        self.remembers = False
        """Whether it keeps what it decoded last, which then must not be changed."""
        self._headers: dict[int, Header] = {}
        self._last: dict[object, tuple[Picture, list[str]]] = {}

    def start_again(self) -> None:
        """As it was when it had been opened."""
        reader = self._reader
        reader.level, reader.as_bands, reader.as_numbers = 0, False, False
        self.take_frames(range(reader.frames))

    def take_frames(self, chosen: Sequence[int]) -> None:
        """From now on it has just these of the file's."""
        self.chosen, self.frames = chosen, len(chosen)
        self._headers.clear()

    @property
    def reductions(self) -> tuple[int, ...]:
        with self._errors:
            return self._reader.reductions

    @property
    def palette(self) -> Pixels | None:
        return self._reader.palette

    @property
    def may_be_stack(self) -> bool:
        return self._reader.may_be_stack

    @property
    def is_lossless(self) -> bool:
        return self._reader.is_lossless

    @property
    def compression(self) -> str | None:
        return self._reader.compression

    @property
    def stored_nodata(self) -> float | None:
        """That of the first frame, even if it is an index into a palette."""
        return self._reader.first.metadata.nodata

    @property
    def colormap(self) -> Pixels | None:
        return self._reader.colormap

    @property
    def unkept(self) -> str | None:
        return self._reader.unkept

    @property
    def jpeg_tables(self) -> JpegTables | None:
        return self._reader.jpeg_tables

    @cached_property
    def dropped_energies(self) -> dict[int, float] | None:
        return self._reader.dropped_energies()

    @property
    def tile(self) -> Size | None:
        return self._reader.tile

    def smallest_part(self, index: int) -> int | None:
        with self._errors:
            return self._reader.smallest_part(self.chosen[index])

    def level_sizes(self, index: int) -> list[Size]:
        """As they are stored."""
        with self._errors:
            return self._reader.level_sizes(self.chosen[index])

    def take_level(self, level: int) -> None:
        """From now on each frame is that level of its pyramid, with metadata that is true of it."""
        self._reader.level = level
        self._headers.clear()

    def take_as_bands(self) -> None:
        """From now on no channel is alpha, whatever the file says."""
        self._reader.as_bands = True
        self._headers.clear()

    def take_as_numbers(self, as_numbers: bool = True) -> None:
        """From now on a file that has a `colormap` gives its indices, and that in its metadata."""
        self._reader.as_numbers = as_numbers
        self._headers.clear()

    @property
    def holds_numbers(self) -> bool:
        """Whether it is a map or a microscope's file, whose `colormap` only shows its values."""
        measures = self.header(0).metadata._measures
        if self.colormap is None or measures is None:
            return False
        return bool(measures.geo or measures.is_of_microscope)

    def header(self, index: int) -> Header:
        if index not in self._headers:
            self._headers[index] = self._read_header(index)
        return self._headers[index]

    def _read_header(self, index: int) -> Header:
        with self._errors:
            header = self._reader.header(self.chosen[index])
            if header.height < 1 or header.width < 1:
                raise ValueError("it has no pixels")
        metadata = completed(header.metadata, header.channels >= 3 and header.model != "CMYK")
        metadata = replace(metadata, _size=(header.height, header.width))
        if level := self._reader.level:
            if level > len(sizes := self.level_sizes(index)):
                levels = f"its last is {len(sizes)}" if sizes else "it is not a pyramid"
                raise RefusedError(f"it has no level {level}: {levels}")
            (height, width), size = sizes[level - 1], (header.height, header.width)
            matrix = centres(size) @ np.linalg.inv(centres((height, width)))
            metadata = changed(metadata, matrix, (height, width), Units.KEPT, ignore)
            header = replace(header, height=height, width=width)
        if self._reader.as_bands:
            metadata = replace(metadata, multiband=True, _channels=None)
        if metadata.loop > _LONGEST_LOOP:
            metadata = replace(metadata, loop=0)
        if self.frames == 1:
            metadata = replace(metadata, delays=None, loop=0)
        elif (delays := metadata.delays) and not isinstance(self.chosen, range):
            metadata = replace(metadata, delays=tuple(delays[own] for own in self.chosen))
        is_bilevel = header.bits == header.channels == 1 and metadata.nodata is None
        if header.model == "palette" or is_bilevel:
            metadata = replace(metadata, _storage="palette" if header.model else "bilevel")
        if (palette := self.palette) is not None:
            rgba = np.column_stack([palette, np.full(len(palette), 255, np.uint8)])[:, :4]
            end = np.flatnonzero(palette[:, :3].any(axis=1)).max(initial=0) + 1
            metadata = replace(metadata, _palette=rgba[:end].tobytes())
        if self.format.has_dpi_in_exif and (dpi := exif.dpi_of(metadata.exif)):
            metadata = replace(metadata, dpi=as_dpi(*dpi))
        return replace(header, metadata=metadata)

    def foresee(self, notify: Notify, index: int = 0) -> Header:
        """A header as decoding leaves it, with the notices that need no pixels."""
        header = self.header(index)
        is_cmyk = header.model == "CMYK"
        blank = np.zeros((1, 1, header.channels + is_cmyk), np.uint8)
        return replace(
            header, metadata=picture_of(blank, header.metadata, is_cmyk, notify).metadata
        )

    def size(self, orient: bool) -> tuple[int, int]:
        """The first frame's height and width, from as little of the header as will do."""
        with self._errors:
            plain = self._reader.plain()
        if plain is not None and not (orient and plain[3]):
            return plain[0], plain[1]
        header = self.header(0)
        return header.upright_shape[:2] if orient else (header.height, header.width)

    def decode_plainly(
        self, mode: str | None, orient: bool, max_pixels: int, rows: int | None = None
    ) -> Pixels | None:
        """What `read` gives for an everyday JPEG, PNG or WebP, at the cost of little but its codec.

        None, with nothing decoded, for any other file and for one that would be refused. If only
        so many `rows` from the top are wanted, the rest may be left out.
        """
        with self._errors:
            if (plain := self._reader.plain()) is None:
                return None
            height, width, channels, tags = plain
            if _CHANNELS.get(mode, channels) != channels or not 0 < height * width <= max_pixels:
                return None
            profile, orientation = None, 1
            if tags is not None:
                tags = completed(tags, channels >= 3)
                profile, orientation = tags.icc_profile, exif.orientation_of(tags.exif)
                if profile and (channels < 3 or not icc.as_matrix_profile(profile)):
                    return None
            if height * width * channels > LARGE_BYTES // 4:
                self._check_room([self.header(0)], max_pixels, 1)
            is_part = rows is not None and not (orient and orientation != 1)
            pixels = (
                self._reader.upper_pixels(rows or 0) if is_part else self._reader.pixels(0, ignore)
            )
        if profile and mode != "stored" and not icc.is_srgb(profile):
            profiles.rgb_to_srgb(pixels, profile, out=pixels)
        return _turned(pixels, orientation) if orient and orientation != 1 else pixels

    def decode(
        self,
        frame: int | None,
        notify: Notify,
        *,
        max_pixels: int,
        orient: bool = True,
        indices: bool = False,
        reduction: int = 1,
        box: Region | None = None,
    ) -> list[Picture]:
        """One frame, or for None all. With `indices`, a palette is not expanded.

        With one of `reductions`, the picture is so many times smaller, with its sides rounded up.
        With a `box`, it is just that part.
        """
        if frame is not None and not -self.frames <= frame < self.frames:
            raise RefusedError(f"it has no frame {frame}: its last is {self.frames - 1}")
        wanted = range(self.frames) if frame is None else [frame % self.frames]
        headers = [self.header(index) for index in wanted]
        if box:
            return self._boxes(wanted, box, max_pixels, orient, indices, notify)
        self._check_room(headers, max_pixels, reduction)
        reader, made = self._reader, dict[object, tuple[Picture, list[str]]]()
        how = (
            frame is None,
            orient,
            indices,
            reduction,
            reader.level,
            reader.as_bands,
            reader.as_numbers,
        )
        for index, header in zip(wanted, headers, strict=True):
            if frame is not None:
                header = replace(header, metadata=replace(header.metadata, delays=None, loop=0))
            key = self.chosen[index], how if self.frames > 1 else how[1:]
            if key not in self._last:
                notices: list[str] = []
                with self._errors:
                    picture = self._picture(
                        self.chosen[index], header, indices, reduction, notices.append
                    )
                made[key] = upright(picture, notices.append) if orient else picture, notices
            for notice in (made.get(key) or made.setdefault(key, self._last[key]))[1]:
                notify(notice)
        if self.remembers:  # A JPEG may be tried at two sizes for each result.
            self._last = self._last | made if self._reader.frames == 1 else made
        return [picture for picture, _ in made.values()]

    def check_room(self, max_pixels: int) -> None:
        """Refuse it as decoding its first frame would."""
        self._check_room([self.header(0)], max_pixels, 1)

    def _boxes(
        self,
        wanted: Sequence[int],
        box: Region,
        max_pixels: int,
        orient: bool,
        indices: bool,
        notify: Notify,
    ) -> list[Picture]:
        height, width = box.size
        self._check_room(
            [replace(self.header(i), height=height, width=width) for i in wanted], max_pixels, 1
        )
        pictures = []
        for index in wanted:
            header, least = self.header(index), self.smallest_part(index)
            if least is None or least > max_pixels:
                self._check_room([header], max_pixels, 1)
            size, metadata = self.form(index, orient, notify)
            box_inside(box, *size)
            shift = np.array([[1.0, 0, box.left], [0, 1, box.top], [0, 0, 1]])
            metadata = changed(metadata, shift, box.size, Units.KEPT, notify)
            metadata = (
                self._reader.for_indices(self.chosen[index], metadata) if indices else metadata
            )
            metadata = replace(metadata, delays=None, loop=0) if len(wanted) == 1 else metadata
            part = self.part(index, box, notify, orient=orient, indices=indices)
            pictures.append(replace(part, metadata=metadata))
        return pictures

    def form(self, index: int, orient: bool, notify: Notify) -> tuple[Size, Metadata]:
        """The size and the metadata that decoding gives a frame."""
        header = self.foresee(notify, index)
        if not orient:
            return (header.height, header.width), header.metadata
        height, width, metadata = upright_form(header.height, header.width, header.metadata, notify)
        return (height, width), metadata

    def part(
        self,
        index: int,
        region: Region,
        notify: Notify,
        *,
        orient: bool = True,
        indices: bool = False,
    ) -> Picture:
        """Its pixels and mask. Its metadata is not true of it. Several threads may call this."""
        header = self.header(index)
        orientation = exif.orientation_of(header.metadata.exif) if orient else 1
        if orientation != 1:
            corners = [[region.left, region.right - 1], [region.top, region.bottom - 1], [1, 1]]
            x, y, _ = _upright_matrix(orientation, (header.height, header.width)) @ corners
            region = Region(int(min(x)), int(min(y)), int(max(x)) + 1, int(max(y)) + 1)
        with self._errors:
            pixels, mask = self._reader.part(self.chosen[index], region, indices, notify)
            if header.model == "CMYK":
                pixels = picture_of(pixels, header.metadata, True, notify).pixels
        mask = None if mask is None else _turned(mask, orientation)
        return Picture(_turned(pixels, orientation), header.metadata, mask=mask)

    def _picture(
        self, index: int, header: Header, indices: bool, reduction: int, notify: Notify
    ) -> Picture:
        reader = self._reader
        if indices:
            return Picture(reader.indices(index), reader.for_indices(index, header.metadata))
        pixels = reader.reduced(reduction) if reduction > 1 else reader.pixels(index, notify)
        picture = picture_of(pixels, header.metadata, header.model == "CMYK", notify)
        return replace(picture, mask=reader.mask(index)) if header.has_mask else picture

    def decode_with_palette(self, notify: Notify, *, max_pixels: int) -> Picture:
        """The one frame of a file that has a `palette`, as indices into that."""
        [picture] = self.decode(0, notify, max_pixels=max_pixels, indices=True)
        profile = _profile_for("RGB", self.header(0).metadata, notify)
        return Picture(picture.pixels, replace(picture.metadata, icc_profile=profile), self.palette)

    def _check_room(self, headers: Sequence[Header], max_pixels: int, reduction: int) -> None:
        size = f"{headers[0].width}x{headers[0].height}"
        size += f" in {len(headers)} frames" if len(headers) > 1 else ""
        if sum(header.height * header.width for header in headers) > max_pixels:
            limit = spelled("max_pixels", max_pixels)
            raise RefusedError(f"at {size} it has more pixels than {limit}")
        sizes = [
            h.height * h.width // reduction**2 * h.channels * h.dtype.itemsize for h in headers
        ]
        self.format.check_memory(f"a decoded picture of {size}", sizes)


def _profile_for(space: str, metadata: Metadata, notify: Notify) -> bytes | None:
    profile = metadata.icc_profile
    if profile is None or profiles.describes(profile, space):
        return profile
    if not profiles.is_profile(profile):
        notify("its colour profile is damaged, so its values were taken as sRGB")
    return None


def picture_of(pixels: Pixels, metadata: Metadata, is_cmyk: bool, notify: Notify) -> Picture:
    """Decoded pixels as grey or RGB, with a profile only if it is one for them."""
    space = "CMYK" if is_cmyk else "L" if Picture(pixels, metadata).is_grey else "RGB"
    metadata = replace(metadata, icc_profile=_profile_for(space, metadata, notify))
    if is_cmyk:
        colours = _cmyk_to_srgb(pixels[..., :4], metadata.icc_profile, notify)
        pixels = np.dstack([colours, pixels[..., 4:]])
        metadata = in_srgb(metadata, notify)
    return Picture(pixels, metadata)


def _cmyk_to_srgb(inks: Pixels, profile: bytes | None, notify: Notify) -> Pixels:
    from . import little_cms

    if profile is not None:
        with suppress(UnusableProfileError):
            return little_cms.inks_to_srgb(inks, profile)
    notify("it is CMYK with no usable colour profile, so its colours are approximate")
    return little_cms.inks_to_srgb(inks, None)


def upright_form(
    height: int, width: int, metadata: Metadata, notify: Notify
) -> tuple[int, int, Metadata]:
    """The size and the metadata that a picture has once it is upright."""
    orientation = exif.orientation_of(metadata.exif)
    metadata = replace(metadata, xmp=xmp.without_orientation(metadata.xmp))
    if orientation == 1:
        return height, width, metadata
    stored = metadata._size or (height, width)
    size = stored[::-1] if orientation > 4 else stored
    if orientation > 4:
        height, width = width, height
    matrix = _upright_matrix(orientation, stored)
    metadata = changed(replace(metadata, _size=stored), matrix, size, Units.KEPT, notify)
    tags = exif.for_size(exif.without_orientation(metadata.exif, notify), *size, notify)
    if metadata.dpi and exif.dpi_of(tags):
        tags = exif.for_dpi(tags, metadata.dpi, notify)
    return height, width, replace(metadata, exif=tags)


def _upright_matrix(orientation: int, stored: Size) -> Matrices:
    """From the upright picture's pixel centres to the stored one's."""
    degrees, mirrored = _TO_UPRIGHT[orientation]
    turn = np.linalg.matrix_power([[0, -1], [1, 0]], degrees // 90 % 4)
    matrix = np.eye(3)
    matrix[:2, :2] = turn * [-1 if mirrored else 1, 1]
    matrix[:2, 2] = (matrix[:2, :2].sum(axis=1) < 0) * (np.array(stored[::-1]) - 1)
    return matrix


def upright(picture: Picture, notify: Notify) -> Picture:
    """The picture turned as its orientation tag says, and without that tag."""
    pixels = picture.pixels
    *_, metadata = upright_form(pixels.shape[0], pixels.shape[1], picture.metadata, notify)
    orientation = exif.orientation_of(picture.metadata.exif)
    mask = None if picture.mask is None else _turned(picture.mask, orientation)
    return Picture(_turned(pixels, orientation), metadata, picture.palette, mask)


def _turned(values: Pixels, orientation: int) -> Pixels:
    degrees, mirrored = _TO_UPRIGHT.get(orientation, (0, False))
    values = rotate(values, degrees, layout="HWC") if degrees else values
    return flip(values, horizontal=True, layout="HWC") if mirrored else values
