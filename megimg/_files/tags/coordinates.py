"""Latitudes and longitudes, by the names that tags give them and in free text.

Dashboard cameras write them into comments, and geotagging tools into keywords.
"""

import re

_DEGREES = r"""[NSEW]?\s?[-+]?\d{1,3}(?:\.\d{2,}°?|(?:°|\sdeg)[\d\s.'"]{1,24})(?:\s?[NSEW]\b)?"""
_LABELLED = r"""(?:gps[\s_]?|geo:)?(?:lat(?:itude)?|lon(?:gitude|g)?|lng)["']?\s?[:=]\s?["']?"""
_PAIRED = rf"(?:gps|geo|position|location|coordinates)\W{{1,3}}{_DEGREES}[\s,;/]{{1,3}}"
_IN_TEXT = rf"(?i)(?<![a-z])(?:{_LABELLED}|{_PAIRED}){_DEGREES}"
# DJI's drones have written "GpsLongtitude", and their range finders "LRFTargetLat".
_COORDINATE = (
    r"(?i:latitude|longt?itude|gps_?(?:position|coordinates)|(?:\b|_)(?:lat|lon|long|lng))$"
    r"|[a-zS](?:Lat|Lon|Long|Lng)$"
)


def is_coordinate(name: str, value: str) -> bool:
    """Whether a tag holds a latitude or a longitude."""
    return bool(re.search(_COORDINATE, name) and re.search(r"\d", value))


def accompanies_position(name: str) -> bool:
    """Whether a tag goes when the position does: its altitude, bearing, time and so on."""
    return bool(re.search(_COORDINATE, name) or re.search(r"(?i)gps|altitude|earthpos", name))


def are_in(text: str) -> bool:
    return re.search(_IN_TEXT, text) is not None


def removed_from(text: str) -> str:
    """The text without them.

    >>> removed_from("Harbour at dawn lat=53.5461 lon=9.9661")
    'Harbour at dawn'
    """
    return re.sub(_IN_TEXT, "", text).strip() if are_in(text) else text
