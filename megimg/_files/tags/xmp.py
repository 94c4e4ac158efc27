"""Keeping an XMP packet true to the pixels that it travels with.

A packet that is not XML says nothing here. It is not written either, as it could hide anything.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..._arrays.matrix import Matrices
from ..errors import Notify
from . import coordinates

if TYPE_CHECKING:
    from .xmp_tree import Property, Tree

# The keywords of `Metadata.text`, and the properties that say the same.
PROPERTIES = {
    "Title": "dc:title",
    "Author": "dc:creator",
    "Description": "dc:description",
    "Copyright": "dc:rights",
    "Creation Time": "photoshop:DateCreated",
    "Comment": "exif:UserComment",
    "Disclaimer": "xmpRights:UsageTerms",
    "Warning": "photoshop:Instructions",
    "Source": "photoshop:Source",
    "Software": "xmp:CreatorTool",
}
_OTHER_DATES = "exif:DateTimeOriginal", "xmp:CreateDate"

# Embedded pictures and makers' notes, and pointers to what followed the original in its file.
_STALE = (
    r"(?:xmp|xap):Thumbnails|G?Container:Directory|xmpNote:HasExtendedXMP|(?:hdrgm|HDRGainMap):"
    r"|(?:GImage|GDepth|GAudio):|G?Camera:(?:MotionPhoto|MicroVideo|(?i:hdrp\w*makernote))"
)
_WIDTHS = "tiff:ImageWidth", "exif:PixelXDimension"
_HEIGHTS = "tiff:ImageLength", "tiff:ImageHeight", "exif:PixelYDimension"
# Places in the picture, as shares of its size, that are not corrected when it moves.
_PLACES = r"MP:RegionInfo|Iptc4xmpExt:ImageRegion|acdsee-rs:Regions|GPano:"
_IN_PIXELS = r"exif:(?:Subject(?:Area|Location)|FocalPlane[XY]Resolution)"


def orientation_of(packet: bytes | None) -> int:
    if not packet or b"Orientation" not in packet or not (tree := _parsed(packet)):
        return 1
    found = tree.named().get("tiff:Orientation")
    return int(found.text) if found and re.fullmatch(r"\s*[1-8]\s*", found.text) else 1


def without_orientation(packet: bytes | None) -> bytes | None:
    """The packet for pixels that are upright."""
    if not packet or b"Orientation" not in packet:
        return packet
    return _edit(packet, lambda tree: _set(tree, {"tiff:Orientation": 1}))


def has_location(packet: bytes | None) -> bool:
    if not packet:
        return False
    if not (tree := _parsed(packet)):
        return re.search(rb"(?i)(latitude|longitude)\W{1,9}\d", packet) is not None
    return any(
        coordinates.is_coordinate(found.name, " ".join(found.values))
        if coordinates.accompanies_position(found.name)
        else coordinates.are_in(found.text)
        for found in tree.properties()
    )


def without_location(packet: bytes | None) -> bytes | None:
    if not (tree := _parsed(packet)):
        return None
    tree.remove_where(coordinates.accompanies_position)
    for found in tree.properties():
        if text := coordinates.removed_from(found.text):
            tree.set(found, text)
        elif found.text:
            tree.remove(found)
    return tree.packet()


def credit_of(packet: bytes | None) -> dict[str, str]:
    """Who made the picture, when, and what it shows, under the keywords of `Metadata.text`."""
    found = tree.named() if (tree := _parsed(packet)) else {}
    names = [*(("Creation Time", name) for name in _OTHER_DATES), *PROPERTIES.items()]
    texts = {key: "; ".join(found[name].values) for key, name in names if name in found}
    return {key: text for key, text in texts.items() if text and key != "Software"}


def with_properties(packet: bytes | None, properties: dict[str, list[str]]) -> bytes | None:
    """The packet, or a new one, with those of `properties` for which it has no value yet."""
    if not properties:
        return packet
    from .xmp_tree import Tree

    tree = Tree(packet)
    stated = {name for name, found in tree.named().items() if found.values}
    missing = {name: values for name, values in properties.items() if name not in stated}
    tree.remove_where(missing.__contains__, deep=False)
    tree.add(missing)
    return tree.packet()


def with_credit_of(packet: bytes | None, other: bytes) -> bytes | None:
    """The packet with the credit of its extension, which is otherwise for embedded pictures."""
    credit = {PROPERTIES[keyword]: [text] for keyword, text in credit_of(other).items()}
    return with_properties(packet, credit) if credit and _parsed(packet) else packet


def with_comments(packet: bytes | None, comments: list[str]) -> bytes | None:
    """The packet, or a new one, with these after any comment that it has."""
    from .xmp_tree import Tree

    tree, name = Tree(packet), PROPERTIES["Comment"]
    if found := tree.named().get(name):
        comments = found.values + comments
        tree.remove(found)
    tree.add({name: comments})
    return tree.packet()


def as_property(keyword: str, text: str) -> tuple[str, str]:
    """One of the `PROPERTIES`, with a date as XMP writes it if it can be understood."""
    if keyword == "Creation Time":
        from email.utils import parsedate_to_datetime

        text = re.sub(r"^(\d{4}):(\d\d):(\d\d) ", r"\1-\2-\3T", text)  # as in EXIF
        with suppress(ValueError, OverflowError):
            text = parsedate_to_datetime(text).isoformat()  # as PNG suggests
    return PROPERTIES[keyword], text


def shortened(packet: bytes | None, longest: int) -> bytes | None:
    """The packet without its padding and its longest properties, if need be, until it fits."""
    if not (tree := _parsed(packet)):
        return None
    tree.compact()
    own = (found for found in tree.properties(deep=False) if not found.name.startswith("rdf:"))
    by_size = sorted(own, key=lambda found: (found.name not in PROPERTIES.values(), found.size))
    excess = len(tree.packet()) - longest
    while excess > 0 and by_size:
        excess -= by_size[-1].size
        tree.remove(by_size.pop())
    return short if len(short := tree.packet()) <= longest else None


def for_srgb(packet: bytes | None) -> bytes | None:
    """The packet for pixels that have been converted to sRGB."""

    def change(tree: Tree) -> None:
        tree.remove_where(re.compile("photoshop:(ICCProfile|ColorMode)").match, deep=False)
        _set(tree, {"exif:ColorSpace": 1})

    return _edit(packet, change)


def without_dpi(packet: bytes | None) -> bytes | None:
    is_copy = re.compile(r"tiff:(?:[XY]Resolution|ResolutionUnit)").match
    return _edit(packet, lambda tree: tree.remove_where(is_copy, deep=False))


def for_size(packet: bytes | None, height: int, width: int, notify: Notify) -> bytes | None:
    """The packet with its size corrected, and without what is no longer in the file."""
    if not (tree := _parsed(packet)):
        if packet:
            notify("its XMP data is damaged and was left out")
        return None
    tree.remove_where(re.compile(_STALE).match)
    _set(tree, dict.fromkeys(_WIDTHS, width) | dict.fromkeys(_HEIGHTS, height))
    return tree.packet()


def moved(packet: bytes | None, shares: Matrices | None, size: tuple[int, int]) -> bytes | None:
    """The packet for a picture of `size`, whose pixels have moved.

    `shares` takes a place in the old picture to the new one, both as shares of their sizes. It is
    None if there is no such matrix.
    """

    def change(tree: Tree) -> None:
        tree.remove_where(re.compile(_IN_PIXELS).match, deep=False)
        if shares is not None and np.allclose(shares, np.eye(3)):
            _scale_panorama(tree, size)
        else:
            tree.remove_where(re.compile(_PLACES).match, deep=False)
        regions = tree.named().get("mwg-rs:Regions")
        if regions and not _move_regions(tree, regions, shares, size):
            tree.remove(regions)

    return _edit(packet, change)


def _scale_panorama(tree: Tree, size: tuple[int, int]) -> None:
    """A sphere's tags give the picture's place in the whole sphere, in pixels."""
    found = tree.named()
    for side, extent, edge in (size[0], "Height", "Top"), (size[1], "Width", "Left"):
        parts = f"CroppedAreaImage{extent}", f"FullPano{extent}", f"CroppedArea{edge}"
        names = [f"GPano:{part}Pixels" for part in parts]
        with suppress(KeyError, ValueError, ArithmeticError):
            old = {name: float(found[name].text) for name in names if name in found}
            _set(tree, {name: round(old[name] * side / old[names[0]]) for name in old})


def _move_regions(
    tree: Tree, regions: Property, shares: Matrices | None, size: tuple[int, int]
) -> bool:
    """Move faces and other marked areas, less those that are gone. Returns whether any is left."""
    if shares is None or regions.element is None:
        return False
    parts = tree.named(regions.element)
    if (applied := parts.get("mwg-rs:AppliedToDimensions")) and applied.element is not None:
        _set(tree, {"stDim:h": size[0], "stDim:w": size[1]}, applied)
    if not (listed := parts.get("mwg-rs:RegionList")) or listed.element is None:
        return False
    items = [item for array in listed.element for item in tree.properties(array, deep=False)]
    kept = False
    for item in items:
        area = item.element is not None and tree.named(item.element).get("mwg-rs:Area")
        if area and area.element is not None and _move_area(tree, area, shares):
            kept = True
        else:
            tree.remove(item)
    return kept


def _move_area(tree: Tree, area: Property, shares: Matrices) -> bool:
    """An area is a centre, with a width and a height unless it is a point."""
    fields = tree.named(area.element)
    try:
        x, y = (float(fields[f"stArea:{name}"].text) for name in "xy")
        w, h = (float(fields[n].text) if n in fields else 0 for n in ("stArea:w", "stArea:h"))
    except (KeyError, ValueError):
        return False
    if "stArea:d" in fields or not np.isfinite([x, y, w, h]).all():
        return "stArea:d" in fields and np.allclose(shares, np.eye(3))
    corners = [(x + i * w / 2, y + j * h / 2, 1) for i in (-1, 1) for j in (-1, 1)] @ shares.T
    if not (corners[:, 2] * corners[0, 2] > 0).all():  # across a horizon
        return False
    points = corners[:, :2] / corners[:, 2:]
    if (np.abs(points.mean(axis=0) - 0.5) > 0.5).any():
        return False
    low, high = points.min(axis=0).clip(0, 1), points.max(axis=0).clip(0, 1)
    numbers = zip("xywh", [*(low + high) / 2, *(high - low)], strict=True)
    _set(tree, {f"stArea:{name}": round(float(number), 6) for name, number in numbers}, area)
    return True


def _set(tree: Tree, numbers: dict[str, float], under: Property | None = None) -> None:
    """Set those properties that exist."""
    for found in tree.properties(under and under.element, deep=False):
        if found.name in numbers:
            tree.set(found, str(numbers[found.name]))


def _edit(packet: bytes | None, change: Callable[[Tree], None]) -> bytes | None:
    if not (tree := _parsed(packet)):
        return packet  # `for_size` gives the notice.
    change(tree)
    return tree.packet()


def _parsed(packet: bytes | None) -> Tree | None:
    if not packet:
        return None
    from .xmp_tree import Tree

    try:
        return Tree(packet)
    except ValueError:
        return None
