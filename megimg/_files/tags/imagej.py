"""ImageJ's description, which is lines of `key=value`, and its binary extras."""

import re
from typing import Any

import numpy as np

from ..._arrays.spec import Units
from ..errors import Notify
from .measures import Change, Stack, affine

_AXES = {"T": "frames", "Z": "slices", "C": "channels"}
_UNITS = {"micron": "µm", "microns": "µm", "um": "µm", "\\u00B5m": "µm", "inch": "in"}
_NO_UNITS = "", "pixel", "pixels"
_ORIGIN = "xorigin", "yorigin"


def axes_of(stack: Stack) -> dict[str, int]:
    """Those of the pages, from the slowest, unless they have one page each."""
    lines = _lines(stack)
    sides = {axis: lines.get(key, "") for axis, key in _AXES.items()}
    return {
        axis: int(side)
        for axis, side in sides.items()
        if re.fullmatch("[2-9]|[1-9][0-9]{1,9}", side)
    }


def unit_of(stack: Stack) -> str | None:
    """None if the axes have different ones, as a kymograph's do."""
    x, y = _units(_lines(stack))
    return None if x in _NO_UNITS or x != y else x


def _units(lines: dict[str, str]) -> tuple[str, str]:
    x = lines.get("unit", "")
    y = lines.get("yunit", x)
    return _UNITS.get(x, x), _UNITS.get(y, y)


def changed(
    stack: Stack, change: Change, has_resolution: bool, notify: Notify
) -> tuple[bytes, dict[str, Any]]:
    """The description and the extras."""
    lines, extras = _lines(stack), dict(stack.extras)
    if "LUTs" in extras:
        extras["LUTs"] = list(np.frombuffer(extras["LUTs"], np.uint8).reshape(-1, 3, 256))
    (x_unit, y_unit), matrix = _units(lines), affine(change.matrix)
    if "unit" in lines and x_unit != y_unit and matrix is not None and matrix[[0, 1], [1, 0]].any():
        if matrix.diagonal()[:2].any():
            notify("its units were left out, as they differ between axes that are now mixed")
            has_resolution = False
        else:
            lines.setdefault("zunit", lines["unit"])
            lines["unit"], lines["yunit"] = lines["yunit"], lines["unit"]
    if x_unit not in _NO_UNITS and not has_resolution:  # ImageJ would take a pixel for one of them.
        lines.setdefault("zunit", lines.pop("unit"))
        lines.pop("yunit", None)
    if not change.moves_nothing:
        _move_origin(lines, change)
        if sum(extras.pop(key, None) is not None for key in ("ROI", "Overlays", "Plot")):
            notify("its regions of interest were left out, as the pixels have moved")
    if change.units is not Units.KEPT:
        extras.pop("Ranges", None)
        if "cf" in lines:
            notify("the calibration of its values was left out, as it no longer holds")
        lines = {k: v for k, v in lines.items() if not re.fullmatch(r"min|max|vunit|c[f\d]", k)}
    if stack.is_stripped:
        extras = {key: extras[key] for key in extras.keys() & {"LUTs", "Ranges"}}
    return "".join(f"{key}={value}\n" for key, value in lines.items()).encode("latin-1"), extras


def _lines(stack: Stack) -> dict[str, str]:
    pairs = (line.partition("=") for line in stack.description.decode("latin-1").split("\n"))
    return {key.strip(): value.strip() for key, sign, value in pairs if sign}


def _move_origin(lines: dict[str, str], change: Change) -> None:
    """It is the place of the coordinates' zero, in pixel edges. Most files state none."""
    stated = [lines.pop(key, None) for key in _ORIGIN]
    if not any(stated) or (matrix := affine(change.matrix)) is None:
        return
    try:
        centre = [float(text or 0) - 0.5 for text in stated]
    except ValueError:
        return
    moved = np.linalg.solve(matrix, [*centre, 1])[:2] + 0.5
    lines.update(zip(_ORIGIN, (f"{number:.15g}" for number in moved), strict=True))
