"""Matrix profiles: a tone curve for each channel, and a 3x3 matrix to CIE XYZ.

Nearly every RGB profile is of this kind. They are made here for files that name their colour space
without embedding a profile, and taken apart here to see what they do.
"""

import struct
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Curve = Callable[[Floats], Floats]
"""From stored values to linear light, both from 0 to 1."""

D65 = 0.3127, 0.329
BT_709 = 0.64, 0.33, 0.3, 0.6, 0.15, 0.06

_D50 = 0.9642, 1.0, 0.8249
_BRADFORD = (0.8951, 0.2664, -0.1614), (-0.7502, 1.7135, 0.0367), (0.0389, -0.0685, 1.0296)
_CURVE_POINTS = 1024
_PARAMETER_COUNTS = 1, 3, 4, 5, 7


class MatrixProfile(NamedTuple):
    curves: tuple[Curve, ...]
    to_srgb: Floats
    """From its linear RGB to sRGB's."""


def srgb_to_light(values: Floats) -> Floats:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def light_to_srgb(light: Floats) -> Floats:
    light = light.clip(0, 1)
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


@cache
def adobe_rgb() -> bytes:
    return built("Compatible with Adobe RGB (1998)", D65, (0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 2.2)


def for_primaries(
    white: Sequence[float], primaries: Sequence[float], gamma: float | None
) -> bytes | None:
    """The profile of a space that a file spells out; None if that is sRGB, or senseless."""
    white = white if len(white) == 2 else D65
    if len(primaries) != 6 or not all(0 < y <= 1 for y in (*white, *primaries[1::2])):
        return None
    gamma = gamma if gamma and 0.1 < gamma < 10 else 2.2
    is_usual = np.allclose([*white, *primaries], [*D65, *BT_709], rtol=0, atol=0.002)
    if is_usual and abs(gamma - 2.2) < 0.05:
        return None
    try:
        return built("RGB", white, primaries, gamma)
    except (np.linalg.LinAlgError, struct.error, ValueError, OverflowError):
        return None


def built(
    name: str, white: Sequence[float], primaries: Sequence[float] | None, curve: Curve | float
) -> bytes:
    """A version 2 profile, for grey if it has no primaries. A curve may be just a gamma."""
    if callable(curve):
        table = np.rint(curve(np.linspace(0, 1, _CURVE_POINTS)) * 65535)
    else:
        table = np.rint([curve * 256])
    tone = b"curv" + bytes(4) + len(table).to_bytes(4) + table.astype(">u2").tobytes()
    text = name.encode() + b"\0"
    tags = {
        b"desc": b"desc" + bytes(4) + len(text).to_bytes(4) + text + bytes(78),
        b"cprt": b"text" + bytes(4) + b"No copyright\0",
        b"wtpt": _xyz(_D50),
    }
    if primaries is None:
        tags[b"kTRC"] = tone
    else:
        for channel, column in zip(b"rgb", _to_xyz(white, primaries).T, strict=True):
            tags |= {b"%cXYZ" % channel: _xyz(column), b"%cTRC" % channel: tone}

    start, entries, body = 132 + 12 * len(tags), b"", b""
    for signature, data in tags.items():
        if data not in body:
            body += data + bytes(-len(data) % 4)
        entries += signature + struct.pack(">II", start + body.index(data), len(data))
    space = b"GRAY" if primaries is None else b"RGB "
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + space + b"XYZ "
    header += struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + b"acsp".ljust(32, b"\0") + _xyz(_D50)[8:]
    return header.ljust(128, b"\0") + len(tags).to_bytes(4) + entries + body


def _xyz(values: Sequence[float] | Floats) -> bytes:
    return b"XYZ " + bytes(4) + struct.pack(">3i", *(round(value * 65536) for value in values))


def _to_xyz(white: Sequence[float], primaries: Sequence[float]) -> Floats:
    """From linear RGB to XYZ, adapted to the D50 white at which profiles meet."""
    x, y = np.reshape([*primaries, *white], (4, 2)).T
    points = np.array([x / y, np.ones(4), (1 - x - y) / y])
    matrix = points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3])
    cones = np.array(_BRADFORD)
    gains = cones @ _D50 / (cones @ points[:, 3])
    return np.asarray(np.linalg.solve(cones, gains[:, None] * cones @ matrix), np.float64)


@lru_cache(maxsize=16)
def as_matrix_profile(profile: bytes) -> MatrixProfile | None:
    """None for a damaged profile, and for one that Little CMS would read in another way."""
    try:
        [count] = struct.unpack_from(">I", profile, 128)
        entries = struct.iter_unpack(">4sII", profile[132 : 132 + 12 * min(count, 100)])
        tags = {name: profile[start : start + size] for name, start, size in entries}
        if profile[16:24] != b"RGB XYZ " or tags.keys() & {b"A2B0", b"D2B0"}:
            return None
        curves = tuple(_curve(tags[b"%cTRC" % channel]) for channel in b"rgb")
        columns = [struct.unpack_from(">3i", tags[b"%cXYZ" % channel], 8) for channel in b"rgb"]
    except (struct.error, LookupError, ValueError):
        return None
    with np.errstate(all="ignore"):
        lights = np.array([curve(np.linspace(0, 1, 256)) for curve in curves])
    if not np.isfinite(lights).all() or lights[:, 0].any():  # which needs black compensated
        return None
    to_srgb = np.linalg.solve(_to_xyz(D65, BT_709), np.transpose(columns) / 65536)
    return MatrixProfile(curves, np.asarray(to_srgb, np.float64))


def _curve(tag: bytes) -> Curve:
    if tag.startswith(b"curv"):
        table = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
        if len(table) > 1:
            return lambda x: np.interp(x, np.linspace(0, 1, len(table)), table / 65535)
        return partial(_parametric, table[0] / 256 if len(table) else 1, 1, 0, 0, 0, 0, 0)
    if not tag.startswith(b"para"):
        raise ValueError("not a curve")
    kind = int.from_bytes(tag[8:10])
    given: list[float] = (np.frombuffer(tag, ">i4", _PARAMETER_COUNTS[kind], 12) / 65536).tolist()
    gamma, a, b, c, d, e, f = given + [0.0, 1, 0, 0, 0, 0, 0][len(given) :]
    if kind in (1, 2):  # flat up to where the power starts, at a height of c
        c, d, e, f = 0, -b / (a or 1), c, c
    return partial(_parametric, gamma, a, b, c, d, e, f)


def _parametric(
    gamma: float, a: float, b: float, c: float, d: float, e: float, f: float, x: Floats
) -> Floats:
    return np.where(x >= d, np.maximum(a * x + b, 0) ** gamma + e, c * x + f)


@lru_cache(maxsize=16)
def is_srgb(profile: bytes) -> bool:
    """Whether converting from it to sRGB would move no 8-bit value by a whole level.

    The many profiles that are called sRGB differ in their bytes, and in how they round.
    """
    if (parts := as_matrix_profile(profile)) is None:
        return False
    # Each channel's ramp, beside both ends of the others.
    ends = np.array([(0, 0), (0, 1), (1, 0), (1, 1)]).repeat(256, axis=0)
    ramps = np.column_stack([np.tile(np.linspace(0, 1, 256), 4), ends]).T
    colours = np.hstack([np.roll(ramps, shift, axis=0) for shift in range(3)])
    light = np.array([curve(row) for curve, row in zip(parts.curves, colours, strict=True)])
    return bool(np.abs(light_to_srgb(parts.to_srgb @ light) - colours).max() < 1 / 255)
