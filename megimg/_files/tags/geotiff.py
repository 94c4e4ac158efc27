"""A GeoTIFF's place on the map: a transform or control points, a CRS, and a camera model (RPC)."""

import math

import numpy as np

from ..._arrays.matrix import Matrices
from ..errors import Notify
from .ifd import Directory
from .measures import Change, GeoTags, Pair, affine
from .text import decoded

SCALE, TIEPOINTS, TRANSFORM, KEYS, KEY_NUMBERS, KEY_TEXTS, RPC = CODES = (
    33550, 33922, 34264, 34735, 34736, 34737, 50844
)  # fmt: skip

_MODEL, _RASTER, _GEOGRAPHIC, _PROJECTED, _LINEAR_UNIT = 1024, 1025, 2048, 3072, 3076
_CITATIONS = 3073, 1026, 2049
_IS_GEOGRAPHIC, _PIXEL_IS_POINT, _USER_DEFINED = 2, 2, 32767
_UNITS = {9001: "m", 9002: "ft", 9003: "US ft", 9036: "km"}
# Where the offset and the scale of lines, and of samples, stand among the RPC's numbers.
_RPC_LINE, _RPC_SAMPLE = (2, 7), (3, 8)

_Numbers = dict[int, tuple[float, ...]]


def tags_in(directory: Directory) -> GeoTags:
    fields = directory.fields
    values = (
        (code, fields[code].data if code == KEY_TEXTS else tuple(directory.numbers(code)))
        for code in CODES
        if code in fields
    )
    return tuple((code, value) for code, value in values if value)


def crs_of(tags: GeoTags) -> str | None:
    """Its EPSG code, or else the name that the file gives it."""
    keys, texts = _keys(tags), dict(tags).get(KEY_TEXTS)
    is_geographic = keys.get(_MODEL, (0, 0, 0))[2] == _IS_GEOGRAPHIC or _PROJECTED not in keys
    code = keys.get(_GEOGRAPHIC if is_geographic else _PROJECTED, (0, 0, 0))[2]
    if 0 < code < _USER_DEFINED:
        return f"EPSG:{code}"
    for place, count, start in (keys[key] for key in _CITATIONS if key in keys):
        if place == KEY_TEXTS and isinstance(texts, bytes):
            return decoded(texts[start : start + count]).strip("|\0 ")
    return "user-defined" if code else None


@np.errstate(all="ignore")
def pixel_size_of(tags: GeoTags) -> tuple[Pair, str | None] | None:
    """The sides of a pixel on the map, and their unit if the file names it."""
    if (transform := _transform(_numbers(tags))) is None:
        return None
    keys, (x, y) = _keys(tags), transform[:2, :2].T.tolist()
    unit = _UNITS.get(keys.get(_LINEAR_UNIT, (0, 0, 0))[2])
    is_geographic = keys.get(_MODEL, (0, 0, 0))[2] == _IS_GEOGRAPHIC
    return (math.hypot(*y), math.hypot(*x)), "degree" if is_geographic else unit


@np.errstate(all="ignore")  # for damaged numbers
def changed(tags: GeoTags, change: Change, notify: Notify) -> GeoTags:
    if change.moves_nothing:
        return tags
    old, new = _numbers(tags), _Numbers()
    # With PixelIsArea, raster coordinates count from the first pixel's corner, not its centre.
    half = 0 if _keys(tags).get(_RASTER, (0, 0, 0))[2] == _PIXEL_IS_POINT else 0.5
    matrix = None if change.matrix is None else _shift(half) @ change.matrix @ _shift(-half)
    if (transform := _transform(old)) is not None:
        if (step := affine(matrix)) is not None and np.isfinite(
            moved := transform @ _spatial(step)
        ).all():
            new = _stated(moved)
        else:
            notify("its map transform was left out, as no transform fits the moved pixels")
    elif len(old.get(TIEPOINTS, ())) >= 6:
        if points := _moved_points(old[TIEPOINTS], matrix):
            new[TIEPOINTS] = points
        else:
            notify("its control points were left out, as their pixels cannot be followed")
    if RPC in old:
        if model := _moved_model(old[RPC], affine(change.matrix)):
            new[RPC] = model
        else:
            notify("its RPC camera model was left out, as it fits only crops, scales and flips")
    return (*new.items(), *(tag for tag in tags if tag[0] in (KEYS, KEY_NUMBERS, KEY_TEXTS)))


def _numbers(tags: GeoTags) -> _Numbers:
    return {code: value for code, value in tags if isinstance(value, tuple)}


def _keys(tags: GeoTags) -> dict[int, tuple[int, int, int]]:
    """For each key, the tag that holds its value, a count, and the value or where it starts."""
    words = [int(word) if math.isfinite(word) else 0 for word in _numbers(tags).get(KEYS, ())]
    rows = zip(words[4::4], words[5::4], words[6::4], words[7::4], strict=False)
    return {key: (place, count, value) for key, place, count, value in rows}


def _shift(distance: float) -> Matrices:
    return np.array([[1, 0, distance], [0, 1, distance], [0, 0, 1]], np.float64)


def _spatial(matrix: Matrices) -> Matrices:
    """The same for (x, y, z, 1)."""
    whole = np.eye(4)
    whole[np.ix_([0, 1, 3], [0, 1, 3])] = matrix
    return whole


def _transform(tags: _Numbers) -> Matrices | None:
    """From raster coordinates to the map's. As in GDAL, a scale always means that north is up."""
    scale, point = tags.get(SCALE, ()), tags.get(TIEPOINTS, ())
    if len(scale) >= 2 and all(scale[:2]) and len(point) >= 6:
        steps = np.array([scale[0], -abs(scale[1]), (*scale, 0)[2]])
        transform = np.diag([*steps, 1.0])
        transform[:3, 3] = point[3:6] - steps * point[:3]
        return transform
    return np.reshape(tags[TRANSFORM], (4, 4)) if len(tags.get(TRANSFORM, ())) == 16 else None


def _stated(transform: Matrices) -> _Numbers:
    """As a scale and a tie point if north is up, since more programs read those."""
    (x, y, z), linear = transform.diagonal()[:3].tolist(), transform[:3, :3]
    if x > 0 > y and np.array_equal(linear, np.diag(linear.diagonal())):
        return {SCALE: (x, -y, z), TIEPOINTS: (0, 0, 0, *transform[:3, 3].tolist())}
    return {TRANSFORM: tuple(transform.ravel().tolist())}


def _moved_points(numbers: tuple[float, ...], matrix: Matrices | None) -> tuple[float, ...]:
    points = np.reshape(numbers[: len(numbers) // 6 * 6], (-1, 6)).astype(np.float64)
    if matrix is None or not np.isfinite(matrix).all() or not np.linalg.det(matrix):
        return ()
    x, y, w = np.linalg.solve(matrix, [points[:, 0], points[:, 1], np.ones(len(points))])
    if not w.all():
        return ()
    points[:, 0], points[:, 1] = x / w, y / w
    return tuple(points.ravel().tolist())


def _moved_model(numbers: tuple[float, ...], matrix: Matrices | None) -> tuple[float, ...]:
    """It gives pixel centres, as an offset and a multiple of a scale on each axis."""
    if matrix is None or matrix[0, 1] or matrix[1, 0] or len(numbers) != 92:
        return ()
    model = list(numbers)
    for axis, (offset, scale) in enumerate((_RPC_SAMPLE, _RPC_LINE)):
        step, start = float(matrix[axis, axis]), float(matrix[axis, 2])
        model[offset], model[scale] = (model[offset] - start) / step, model[scale] / step
    return tuple(model)
