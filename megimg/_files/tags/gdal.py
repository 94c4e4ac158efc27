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
        number = int(word) if word.lstrip("+-").isdecimal() else float(word)
    except ValueError:
        return None
    if dtype.kind == "f" and "inf" not in word and not math.isnan(float(word)):
        most = float(
            np.finfo(dtype).max
        )  # Programs print it with too few digits, or as a double's.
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
        notify("its GDAL metadata is damaged and was left out")
        return None
    for item in list(root):
        role, notice = item.get("role"), None
        if item.get("name", "").startswith("STATISTICS_") and change.has_new_values:
            notice = "its statistics were left out, as they no longer hold"
        elif change.units is Units.CHANGED and "sample" in item.attrib:
            notice = "its bands' names, scales and offsets were left out, as their values changed"
        elif change.units is Units.SUMMED and role == "offset" and (item.text or "").strip("-0. "):
            notice = "its bands' offsets were left out, as they do not hold for sums"
        # How the old file was stored is not true of the new one.
        if notice or item.get("domain") == "IMAGE_STRUCTURE" or (is_stripped and not role):
            root.remove(item)
        if notice:
            notify(notice)
    return ElementTree.tostring(root, "unicode").encode() if len(root) else None
