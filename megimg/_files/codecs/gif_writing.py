"""Writing a GIF. Each frame stores only what differs from what is shown before it."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import GifImagePlugin, Image

from ..._arrays.spec import Region
from ..._ops.functions import cvt_color
from .. import palettes
from ..encoding import Encoding
from ..errors import Notify, RefusedError
from ..metadata import comments_of
from ..picture import Picture, Pixels
from .animation import delays_of

EXTENSION, COMMENT = ord("!"), 0xFE
LOOP, XMP = b"\xff\x0bNETSCAPE2.0\x03\x01", b"\xff\x0bXMP DataXMP"
# XMP is not cut into blocks. Wherever a reader that takes it for some lands in this, it ends well.
XMP_END = bytes([1, *range(255, -1, -1), 0])
# It says that clear pixels only mark what stays, so the animation is read back without alpha.
OPAQUE = b"\xff\x0bmegimg  opq\0"
KEEP, CLEAR, RESTORE = 1, 2, 3
MILLISECONDS = 10


class _Change(NamedTuple):
    box: Region
    pixels: Pixels
    """RGBA, in the box."""
    is_new: Pixels
    disposal: int


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    height, width, _ = frames[0].pixels.shape
    shown, metadata = [_clear_or_opaque(frame, notify) for frame in frames], frames[0].metadata
    has_clear = any(not pixels[..., 3].all() for pixels in shown)
    room = min(encoding.colors or 256, 256) - has_clear
    shared = palettes.own_colours(shown, room + has_clear)
    is_exact = shared is not None
    if shared is None and encoding.colors:
        shared = palettes.chosen_colours([*map(_only_opaque, shown)], room, True)
    shared = None if shared is None else shared[shared[:, 3] > 0]

    table = bytes(6) if shared is None else _table(shared)
    flags = 0xF0 | (len(table) // 3).bit_length() - 2
    parts = [b"GIF89a", struct.pack("<2H3B", width, height, flags, 0, 0), table]
    if len(frames) > 1 and metadata.loop != 1:
        parts += b"!", LOOP, struct.pack("<HB", min(max(metadata.loop - 1, 0), 0xFFFF), 0)
    if len(frames) > 1 and not has_clear:
        parts += b"!", OPAQUE
    for comment in comments_of(metadata):
        blocks = (comment[at : at + 255] for at in range(0, len(comment), 255))
        parts += bytes([EXTENSION, COMMENT]), *(bytes([len(b)]) + b for b in blocks), b"\0"
    if metadata.xmp and b"\0" not in (packet := metadata.xmp.rstrip(b"\0")):
        parts += b"!", XMP, packet, XMP_END

    delays = delays_of(frames, MILLISECONDS, 0xFFFF, notify) if len(frames) > 1 else [0]
    for number, (change, delay) in enumerate(zip(_changes(shown), delays, strict=True)):
        # Pillow gives an animation alpha only if its first frame has a clear index.
        needs_clear = not change.pixels[..., 3].all() or (has_clear and not number)
        colours = shared
        if colours is None:
            colours = _own_colours(change, 256 - (needs_clear or number > 0), encoding, notify)
        dithers = bool(encoding.colors) and not is_exact
        parts.append(_frame(change, colours, colours is not shared, dithers, needs_clear, delay))
    return b"".join([*parts, b";"])


def _clear_or_opaque(frame: Picture, notify: Notify) -> Pixels:
    """RGBA, in which what is clear has no colour."""
    opaque = cvt_color(frame.colours, "RGB2RGBA")
    if frame.is_opaque:
        return opaque
    if not np.isin(frame.alpha, (0, 255)).all():
        notify("GIF has no partial transparency, so each pixel became clear or opaque")
    return np.asarray(opaque * (frame.alpha[..., None] >= 128))


def _only_opaque(pixels: Pixels) -> Pixels:
    """The clear ones take the colour of one that is not."""
    is_opaque = pixels[..., 3:] > 0
    return np.where(is_opaque, pixels, pixels.reshape(-1, 4)[is_opaque.argmax()])[..., :3]


def _changes(shown: Sequence[Pixels]) -> Iterator[_Change]:
    """A frame cannot make a pixel clear, so the one before it then clears its own box."""
    words = [np.ascontiguousarray(pixels).view(np.uint32)[..., 0] for pixels in shown]
    whole, under = Region(0, 0, *words[0].shape[::-1]), np.zeros_like(words[0])
    for number, own in enumerate(words):
        is_new, following = own != under, words[(number + 1) % len(words)]
        vanishes = (own != 0) & (following == 0)
        box = _box_of(is_new | vanishes) if number else whole
        disposal = CLEAR if vanishes.any() else KEEP
        yield _Change(box, shown[number][box.slices], is_new[box.slices], disposal)
        under = own.copy()
        if disposal == CLEAR:
            under[box.slices] = 0


def _box_of(marks: Pixels) -> Region:
    """It is never empty."""
    rows, columns = (np.flatnonzero(marks.any(axis=axis)).tolist() or [0] for axis in (1, 0))
    return Region(columns[0], rows[0], columns[-1] + 1, rows[-1] + 1)


def _own_colours(change: _Change, room: int, encoding: Encoding, notify: Notify) -> Pixels:
    wanted = change.pixels[change.is_new][None] if change.is_new.any() else change.pixels[:1, :1]
    is_all = wanted.size == change.pixels.size
    if (colours := palettes.own_colours([wanted], 256 if is_all else 255)) is not None and (
        is_all or len(colours) <= room
    ):
        return colours
    if (colours := palettes.own_colours([change.pixels], 256)) is not None:
        return colours[colours[:, 3] > 0]
    if encoding.lossless:
        raise RefusedError("GIF holds 256 colours a frame, so it cannot be lossless here")
    notify("GIF holds 256 colours a frame, so its colours were reduced")
    return palettes.chosen_colours([wanted], room, False)


def _table(colours: Pixels) -> bytes:
    """With room for a clear index, if a table can have it."""
    entries = min(2 ** len(colours).bit_length(), 256)
    return colours[:, :3].tobytes().ljust(3 * max(entries, 2), b"\0")


def _frame(
    change: _Change, colours: Pixels, is_local: bool, dithers: bool, needs_clear: bool, delay: int
) -> bytes:
    """Pixels that stay are left clear, unless drawing them again takes fewer bytes."""
    opaque, clear = _only_opaque(change.pixels), len(colours)
    indices = np.zeros(change.box.size, np.uint8)
    if clear:
        indices = palettes.nearest_indices(opaque, colours, dithers)
    choices: list[tuple[Pixels, int | None]] = []
    if clear < 256 and (needs_clear or not change.is_new.all()):
        choices.append((np.where(change.is_new, indices, np.uint8(clear)), clear))
    if not choices or (clear and (colours[indices, :3] == opaque).all()):
        is_seen = change.pixels[..., 3] > 0
        again = np.where(is_seen, indices, np.uint8(clear)) if needs_clear else indices
        choices.append((again, clear if needs_clear else None))

    def coded(values: Pixels, transparency: int | None) -> bytes:
        image = Image.fromarray(values)
        image.putpalette(_table(colours))
        options = {"duration": delay * MILLISECONDS, "disposal": change.disposal}
        return b"".join(
            GifImagePlugin.getdata(
                image,
                change.box[:2],
                include_color_table=is_local,
                transparency=transparency,
                **options,
            )
        )

    return min((coded(*choice) for choice in choices), key=len)
