"""GDAL's two TIFF tags: the no-data value, and XML about the dataset and its bands."""

import math
from typing import Any

import numpy as np

from ..._arrays.missing import check_nodata
from ..._arrays.spec import Units
from ..errors import Notify
from .measures import Measures
from .text import decoded

METADATA, NO_DATA = 42112, 42113


def nodata_of(text: bytes, dtype: np.dtype[Any]) -> float | None:
    word = text.decode("ascii", "replace").strip("\0 \t\r\n").replace(",", ".").lower()
    try:
        number = int(word) if word.lstrip("+-").isdecimal() and len(word) <= 20 else float(word)
    except ValueError:
        return None
    if dtype.kind == "f" and "inf" not in word and not math.isnan(float(word)):
        # Programs print it with too few digits, or as a double's.
        most = float(np.finfo(dtype).max)
        number = max(-most, min(number, most))
    return check_nodata("nodata", number)


def has_statistics(xml: bytes | None) -> bool:
    return b"STATISTICS_" in (xml or b"")


def changed(xml: bytes, measures: Measures, notify: Notify) -> bytes | None:
    change, is_stripped = measures.change, measures.is_stripped
    if not (change.has_new_values or is_stripped):
        return xml
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(decoded(xml))
    except ElementTree.ParseError:
        root = None
    if root is None or any(len(item) for item in root):  # Items hold only text.
        notify("its GDAL metadata is damaged and was left out")
        return None
    kept = []
    for item in root:
        role, notice = item.get("role"), None
        if item.get("name", "").startswith("STATISTICS_") and change.has_new_values:
            notice = "its statistics were left out, as they no longer hold"
        elif change.units is Units.CHANGED and "sample" in item.attrib:
            notice = "its bands' names, scales and offsets were left out, as their values changed"
        elif change.units is Units.SUMMED and role == "offset" and (item.text or "").strip("-0. "):
            notice = "its bands' offsets were left out, as they do not hold for sums"
        if notice:
            notify(notice)
        # How the old file was stored is not true of the new one.
        elif item.get("domain") != "IMAGE_STRUCTURE" and (role or not is_stripped):
            kept.append(item)
    root[:] = kept
    return ElementTree.tostring(root, "unicode").encode() if len(root) else None
