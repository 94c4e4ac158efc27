"""Writing a GIF. Each frame stores only what differs from what is shown before it."""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..._arrays.spec import Region
from ..._ops.functions import cvt_color
from .. import palettes
from ..encoding import Encoding
from ..errors import Notify, RefusedError
from ..metadata import comments_of
from ..picture import Picture, Pixels
from .animation import delays_of

EXTENSION, CONTROL, COMMENT = ord("!"), 0xF9, 0xFE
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
    shown = [_clear_or_opaque(frame, encoding, notify) for frame in frames]
    metadata = frames[0].metadata
    has_clear = any(not pixels[..., 3].all() for pixels in shown)
    room = min(encoding.colors or 256, 256) - has_clear
    shared = palettes.own_colours(shown, room + has_clear)
    is_exact = shared is not None
    if shared is None and encoding.colors:
        shared = palettes.chosen_colours([*map(_only_opaque, shown)], room, True)
    changes, local = list(_changes(shown)), dict[int, Pixels]()
    if shared is None:
        rooms = [256 - has_clear] + [255] * (len(changes) - 1)
        each = [_own_colours(*pair, encoding, notify) for pair in zip(changes, rooms, strict=True)]
        shared, local = _pooled(each, 256 - has_clear)
    else:
        shared = shared[shared[:, 3] > 0]

    table = _table(shared)
    flags = 0x70 | _table_flags(table)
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
    dithers = bool(encoding.colors) and not is_exact
    for number, (change, delay) in enumerate(zip(changes, delays, strict=True)):
        colours = local.get(number, shared)
        # Without a clear index, Pillow gives a first frame no alpha, and clears a box to a colour.
        names_clear = has_clear and len(colours) < 256
        parts.append(_frame(change, colours, number in local, dithers, names_clear, delay))
    return b"".join([*parts, b";"])


def _clear_or_opaque(frame: Picture, encoding: Encoding, notify: Notify) -> Pixels:
    """RGBA, in which what is clear has no colour."""
    opaque = cvt_color(frame.colours, "RGB2RGBA")
    if frame.is_opaque:
        return opaque
    if not np.isin(frame.alpha, (0, 255)).all():
        if encoding.lossless:
            raise RefusedError("GIF has no partial transparency, so it cannot be lossless here")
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
    for pixels, most in (wanted, 255), (change.pixels, 256):
        if (colours := palettes.own_colours([pixels], most)) is not None:
            return colours[colours[:, 3] > 0]
    if encoding.lossless:
        raise RefusedError("GIF holds 256 colours a frame, so it cannot be lossless here")
    notify("GIF holds 256 colours a frame, so its colours were reduced")
    return palettes.chosen_colours([wanted], room, False)


def _pooled(each: Sequence[Pixels], room: int) -> tuple[Pixels, dict[int, Pixels]]:
    """The colours of the run of frames that gains most by sharing them, and those of the others."""
    runs = [(each[0], [0])]
    for number, own in enumerate(each[1:], 1):
        both = np.unique(np.concatenate([runs[-1][0], own]), axis=0)
        if len(both) > room:
            runs.append((own, [number]))
        else:
            runs[-1] = both, [*runs[-1][1], number]
    sizes = [len(_table(own)) for own in each]
    shared, sharers = max(runs, key=lambda run: sum(sizes[n] for n in run[1]) - len(_table(run[0])))
    return shared, {n: own for n, own in enumerate(each) if not sharers[0] <= n <= sharers[-1]}


def _table(colours: Pixels) -> bytes:
    """With room for a clear index, if a table can have it."""
    entries = min(2 ** len(colours).bit_length(), 256)
    return colours[:, :3].tobytes().ljust(3 * max(entries, 2), b"\0")


def _table_flags(table: bytes) -> int:
    return 0x80 | (len(table) // 3).bit_length() - 2


def _frame(
    change: _Change, colours: Pixels, is_local: bool, dithers: bool, names_clear: bool, delay: int
) -> bytes:
    """Pixels that stay are left clear, unless drawing them again takes fewer bytes."""
    opaque, clear = _only_opaque(change.pixels), len(colours)
    indices = np.zeros(change.box.size, np.uint8)
    if clear:
        indices = palettes.nearest_indices(opaque, colours, dithers)
    if clear == 256:  # Any index that the frame does not draw will do.
        clear = int(np.bincount(indices[change.is_new], minlength=257).argmin())
    choices: list[tuple[Pixels, int | None]] = []
    if clear < 256 and (names_clear or not change.is_new.all()):
        choices.append((np.where(change.is_new, indices, np.uint8(clear)), clear))
    if not choices or (len(colours) and (colours[indices, :3] == opaque).all()):
        is_seen = change.pixels[..., 3] > 0
        again = np.where(is_seen, indices, np.uint8(clear)) if names_clear else indices
        choices.append((again, clear if names_clear else None))

    table = _table(colours) if is_local else b""
    flags = _table_flags(table) if is_local else 0
    place = struct.pack("<c4HB", b",", *change.box[:2], *change.box.size[::-1], flags) + table

    def coded(values: Pixels, transparency: int | None) -> bytes:
        options = change.disposal << 2 | (transparency is not None)
        control = struct.pack("<4BHBx", EXTENSION, CONTROL, 4, options, delay, transparency or 0)
        # Pillow's own files start every code at nine bits, however few the colours are.
        bits = max(int(values.max()).bit_length(), (transparency or 0).bit_length(), 2)
        codes = Image.fromarray(values).tobytes("gif", "L", bits, 0)
        return b"".join([control, place, bytes([bits]), codes, b"\0"])

    return min((coded(*choice) for choice in choices), key=len)
