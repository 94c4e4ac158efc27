"""Latitudes and longitudes, by the names that tags give them and in free text.

Dashboard cameras write them into comments, and geotagging tools into keywords.
"""

import re

_MARK = r"(?:\s?[°º\udcb0]|\sdeg)"  # Latin-1's degree sign may stand as an escaped byte.
_MINUTES = r"""[\d\s.'"\u2019\u201d\u2032\u2033]{0,23}[\d'"\u2019\u201d\u2032\u2033]"""
_ANGLE = rf"\d{{1,5}}(?:[.,]\d{{2,}}{_MARK}?|{_MARK}{_MINUTES})"
_DEGREES = rf"[NSEW]?\s?[-+]?{_ANGLE}(?:\s?[NSEW]\b)?"
_PRECISE = r"[-+]?\d{1,3}\.\d{4,}"
_LABEL = r"(?:gps[\s_]?|geo:|m)?(?:lat(?:itude)?|lon(?:gitude|g)?|lng)"
_FORMS = (
    rf"""{_LABEL}(?:["']?\s?[:=]\s?["']?|\.?\s(?={_PRECISE})){_DEGREES}""",
    rf"(?:gps|geo|position|location|coordinates)\W{{1,3}}{_DEGREES}[\s,;/]{{1,3}}{_DEGREES}",
    # Hemispheres, after the numbers as in a receiver's NMEA sentences, or before them.
    rf"(?<!\d){_ANGLE}[\s,]?(?-i:[NS])[\s,;/]{{1,3}}{_ANGLE}[\s,]?(?-i:[EW])\b",
    rf"(?-i:[NS])\s?{_ANGLE}[\s,;/]{{1,3}}(?-i:[EW])\s?{_ANGLE}",
    r"[-+]\d\d\.\d{3,}[-+]\d{3}\.\d{3,}[-+\d.]*/?",  # ISO 6709
    # A link to a map.
    rf"(?:(?:q|query|ll)=(?:loc:)?|@|map=\d\d?/){_PRECISE}(?:[,/]|%2C)\+?{_PRECISE}",
)
_IN_TEXT = rf"(?i)(?<![a-z])(?:{'|'.join(_FORMS)})"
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
    # Most texts have no number, and so need not wait for the pattern to be compiled.
    return bool(re.search(rf"\d(?:[.,]\d|{_MARK})", text) and re.search(_IN_TEXT, text))


def removed_from(text: str) -> str:
    """The text without them.

    >>> removed_from("Harbour at dawn lat=53.5461 lon=9.9661")
    'Harbour at dawn'
    """
    return re.sub(_IN_TEXT, "", text).strip() if are_in(text) else text
