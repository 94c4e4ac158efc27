"""The names that --files-from gives."""

import codecs
import os

from megimg._arrays.limits import MAX_LIST_BYTES
from megimg._files.errors import name_of
from megimg._files.streams import STANDARD_INPUT, open_input, place_of


def read_names(name: str, is_null_separated: bool) -> list[str]:
    """Raises `ValueError` for a file that is no such list, and `ImageFileError` for none."""
    place = place_of(name, STANDARD_INPUT)
    with open_input(place) as file:
        data = file.read(MAX_LIST_BYTES + 1)
    if len(data) > MAX_LIST_BYTES:
        raise ValueError(f"{name_of(place)} is longer than a list may be: {MAX_LIST_BYTES:,} bytes")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError(f"{name_of(place)} is UTF-16 (Unicode); save it as UTF-8")
    if is_null_separated:
        if b"\0" not in data and b"\n" in data.rstrip(b"\n"):
            raise ValueError(f"{name_of(place)} has a name on each line; leave out -0")
        return [os.fsdecode(entry) for entry in data.split(b"\0") if entry]
    if b"\0" in data:
        raise ValueError(f"{name_of(place)} is not a name on each line; after -print0, give -0")
    lines = map(os.fsdecode, data.removeprefix(codecs.BOM_UTF8).splitlines())
    return [_as_meant(line) for line in lines if line.strip()]


def _as_meant(line: str) -> str:
    """Without the spaces and quotes that editors and "Copy as path" add, unless it has them."""
    return line if os.path.lexists(line) else line.strip().strip('"')
