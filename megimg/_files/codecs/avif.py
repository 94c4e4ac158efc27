"""AVIF, still and animated: by Pillow, or above 8 bits by imagecodecs."""

import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from ..._machine import allowed_cores, require_memory, threads_that_fit
from ..._options import spelled
from .. import depth, icc
from ..encoding import Encoding
from ..errors import Notify, RefusedError
from ..picture import Picture, Pixels
from ..pillow_arrays import to_image
from ..tags import xmp
from . import base, boxes, code_points
from .animation import delays_of
from .pillow import in_channels, metadata_of, open_with, options_for, saved

_FULL_CHROMA_QUALITY = 90
_UNSPECIFIED = 2


class Reader(base.Reader):
    def __init__(self, data: bytes) -> None:
        boxes.check_whole(data)
        # Pillow gives the container's rotation and mirroring as an EXIF orientation.
        try:
            self._image = open_with(AvifImageFile, data)
        except Exception:  # libavif gives up on a whole file over damaged EXIF.
            data = _without_exif(data)
            self._image = open_with(AvifImageFile, data)
        self._data = data
        self.frames = getattr(self._image, "n_frames", 1)
        metadata, channels = metadata_of(self._image), len(self._image.getbands())

        metadata = replace(metadata, xmp=xmp.without_orientation(metadata.xmp))
        self._transfer = _UNSPECIFIED
        for kind, body in boxes.properties(data):
            if kind == b"colr" and bytes(body[:4]) == b"nclx" and metadata.icc_profile is None:
                primaries, self._transfer = struct.unpack_from(">2H", body, 4)
                profile = code_points.profile_for(primaries, self._transfer, channels < 3)
                metadata = replace(metadata, icc_profile=profile)
        if self.frames > 1:
            track = next(boxes.find(data, "moov/trak"))
            metadata = replace(metadata, delays=_delays(track, self.frames), loop=_loop(track))

        flags = next((body[2] for body in boxes.find(data, "meta/iprp/ipco/av1C")), 0)
        bits = 8 if not flags & 0x40 else 12 if flags & 0x20 else 10
        self.first = base.Header(self._image.height, self._image.width, channels, metadata, bits)

    @property
    def unkept(self) -> str | None:
        return "gain map" if boxes.has_item(self._data, b"tmap") else None

    def pixels(self, index: int, notify: Notify) -> Pixels:
        code_points.report_hdr(self._transfer, notify)
        header = self.first
        if header.bits == 8:
            self._image.seek(index)
            return in_channels(self._image, header.channels)
        import imagecodecs

        pixels = np.atleast_3d(imagecodecs.avif_decode(self._data, index=index))
        if pixels.shape[2] < 3 <= header.channels:
            pixels = np.repeat(pixels, [3, 1][: pixels.shape[2]], axis=2)
        return depth.filled(pixels[..., : header.channels], 2**header.bits - 1)


def _without_exif(data: bytes) -> bytes:
    """The file with its EXIF items given a type that means nothing, so that no offset moves."""
    copy = bytearray(data)
    for path in ("meta/iinf", "moov/trak/meta/iinf"):
        for items in boxes.find(copy, path):
            items[:] = bytes(items).replace(b"Exif", b"none")
    return bytes(copy)


def _delays(track: memoryview, frames: int) -> tuple[float, ...]:
    media = next(boxes.find(track, "mdia/mdhd"))
    [per_second] = struct.unpack_from(">I", media, 20 if media[0] else 12)
    delays: list[float] = []
    for count, ticks in struct.iter_unpack(
        ">2I", next(boxes.find(track, "mdia/minf/stbl/stts"))[8:]
    ):
        delays += [1000 * ticks / (per_second or 1000)] * min(count, frames - len(delays))
    return tuple(delays)


def _duration(header: memoryview, of_track: bool) -> memoryview:
    """That field of a track's or a movie's header."""
    start = (24 if header[0] else 16) + 4 * of_track
    return header[start : start + (8 if header[0] else 4)]


def _one_play(edits: memoryview) -> int:
    return int.from_bytes(edits[8 : 16 if edits[0] else 12])


def _loop(track: memoryview) -> int:
    """A track plays its list of edits again and again, for as long as it lasts."""
    edits = next(boxes.find(track, "edts/elst"), None)
    if edits is not None and not edits[3] & 1:
        return 1
    duration = _duration(next(boxes.find(track, "tkhd")), of_track=True)
    if edits is None or set(duration) == {0xFF}:
        return 0
    return -(-int.from_bytes(duration) // max(_one_play(edits), 1))


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    first, *rest = frames
    options = options_for(first.metadata)
    if encoding.effort:
        options["speed"] = 11 - encoding.effort
    if encoding.level >= _FULL_CHROMA_QUALITY and not first.is_grey:
        options["subsampling"] = "4:4:4"
    # The encoder crashes if an allocation fails. It takes about 30 bytes a pixel.
    threads = options["max_threads"] = threads_that_fit(len(allowed_cores()))
    require_memory(30 * first.pixels[..., 0].size, "the AVIF encoder, with its threads,", threads)
    if encoding.lossless:
        return _exactly(frames, options.get("speed"), threads)
    if rest:
        options["append_images"] = [to_image(frame.pixels) for frame in rest]
        options["duration"] = [max(delay, 1) for delay in delays_of(frames, 1, 2**31, notify)]
    data = saved(
        first.pixels, AvifImageFile, quality=encoding.level, save_all=bool(rest), **options
    )
    return _played(data, first.metadata.loop) if rest and first.metadata.loop else data


def _exactly(frames: Sequence[Picture], speed: int | None, threads: int) -> bytes:
    """Pillow would round the colours to YUV. imagecodecs does not, but writes nothing else."""
    import imagecodecs

    pixels, metadata = frames[0].pixels, frames[0].metadata
    profile = metadata.icc_profile
    if len(frames) > 1 or metadata.exif or metadata.xmp or (profile and not icc.is_srgb(profile)):
        raise RefusedError(
            "a lossless AVIF is written without animation, tags or a colour profile: "
            f"use WebP, or give {spelled('strip')} and {spelled('srgb')}"
        )
    pixels = pixels if pixels.shape[2] > 1 else pixels[..., 0]
    return bytes(imagecodecs.avif_encode(pixels, 100, speed=speed, numthreads=threads))


def _played(endless: bytes, times: int) -> bytes:
    """Pillow's animations always loop forever."""
    data = bytearray(endless)
    duration = times * _one_play(next(boxes.find(data, "moov/trak/edts/elst")))
    for path in ("moov/mvhd", "moov/trak/tkhd"):
        for header in boxes.find(data, path):
            field = _duration(header, of_track="trak" in path)
            field[:] = duration.to_bytes(len(field))
    return bytes(data)
