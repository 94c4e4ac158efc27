"""The OME-XML of a microscope's file. It is edited, so that all that it says besides is kept."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.dom import minidom
from xml.parsers.expat import ExpatError

import numpy as np

from ..._arrays.spec import Units
from ..errors import Notify
from .measures import Change, Pair, Stack, pixel_size_after

METRES = {
    "m": 1, "cm": 1e-2, "mm": 1e-3, "µm": 1e-6, "nm": 1e-9, "pm": 1e-12, "Å": 1e-10, "in": 0.0254,
}  # fmt: skip
_TYPES = {"float32": "float", "float64": "double"}
_TYPES |= {name: name for bits in (8, 16, 32) for name in (f"int{bits}", f"uint{bits}")}
_STRUCTURE = "Image", "Pixels", "Channel", "TiffData"
_DEEPEST = 100  # The parser's own functions recurse.

Element = minidom.Element


class Page(NamedTuple):
    change: Change
    dtype: np.dtype[Any]


def axes_of(stack: Stack) -> dict[str, int]:
    """Those of the first image's pages, from the slowest, unless they have one page each."""
    if not (images := _images(_parsed(stack))):
        return {}
    sides = {axis: _number(images[0], f"Size{axis}", 1) for axis in "ZCT"}
    sides["C"] /= stack.channels
    order = images[0].getAttribute("DimensionOrder")[::-1]
    return {axis: int(sides[axis]) for axis in order if sides.get(axis, 0) > 1}


def pixel_size_of(stack: Stack) -> tuple[Pair, str] | None:
    images = _images(_parsed(stack))
    return _pixel_size(images[0]) if len(images) == 1 or _are_alike(images) else None


def changed(stack: Stack, pages: Sequence[Page], notify: Notify) -> bytes | None:
    """None if it cannot describe these pages, as when it is of several files."""
    document = _parsed(stack)
    images = _images(document)
    if document is None or not images:
        return None
    files = {node.firstChild and node.firstChild.nodeValue for node in _all(document, "UUID")}
    if len(files) > 1 or sum(map(_planes, images)) != len(pages):
        return None
    for pixels in images:
        first = int(min((_number(d, "IFD", 0) for d in _all(pixels, "TiffData")), default=0))
        if not 0 <= first < len(pages) or pages[first].dtype.name not in _TYPES:
            return None
        _change_image(pixels, pages[first], notify)
    if not all(page.change.moves_nothing for page in pages) and _remove(document, "ROI", "ROIRef"):
        notify("its regions of interest were left out, as the pixels have moved")
    # They name the old file. Without them, the planes are in the file that holds the XML.
    _remove(document, "UUID")
    root: Any = document.documentElement
    _drop(root, "UUID")
    if stack.is_stripped:
        _strip(root)
    return document.toxml("UTF-8")


def _strip(element: Element) -> None:
    """Leaves the images' structure and their channels' names."""
    if element.localName != "Channel":
        _drop(element, "Name", "Creator")
    kept = [child for child in _children(element) if child.localName in _STRUCTURE]
    while element.firstChild:
        element.removeChild(element.firstChild)
    for child in kept:
        _strip(element.appendChild(child))


def _change_image(pixels: Element, page: Page, notify: Notify) -> None:
    (change, dtype), old = page, _pixel_size(pixels)
    if change.units is not Units.KEPT or pixels.getAttribute("Type") != _TYPES[dtype.name]:
        _drop(pixels, "SignificantBits")
    pixels.setAttribute("Type", _TYPES[dtype.name])
    pixels.setAttribute("SizeY", str(change.size[0]))
    pixels.setAttribute("SizeX", str(change.size[1]))
    if pixels.hasAttribute("BigEndian"):
        pixels.setAttribute("BigEndian", "false")
    if change.moves_nothing and change.size == change.original:
        return
    if old and (new := pixel_size_after(old[0], change.matrix)):
        for axis, side in zip("YX", new, strict=True):
            pixels.setAttribute(f"PhysicalSize{axis}", f"{side:.15g}")
            pixels.setAttribute(f"PhysicalSize{axis}Unit", old[1])
    elif _drop(pixels, "PhysicalSizeX", "PhysicalSizeY"):
        notify("its pixel size was left out, as it no longer holds")
    planes = () if change.keeps_view else _all(pixels, "Plane")
    if sum(_drop(plane, "PositionX", "PositionY") for plane in planes):
        notify("its stage positions were left out, as the field of view has changed")


def _pixel_size(pixels: Element) -> tuple[Pair, str] | None:
    """A pixel with one stated side is square."""
    stated = {
        axis: (side, pixels.getAttribute(f"PhysicalSize{axis}Unit") or "µm")
        for axis in "YX"
        if (side := _number(pixels, f"PhysicalSize{axis}", 0)) > 0
    }
    if not stated:
        return None
    (y, y_unit), *_, (x, unit) = 2 * list(stated.values())
    if y_unit != unit and not {y_unit, unit} <= METRES.keys():
        return None
    return (y if y_unit == unit else y * METRES[y_unit] / METRES[unit], x), unit


def _are_alike(images: Sequence[Element]) -> bool:
    return len(set(map(_pixel_size, images))) == 1


def _planes(pixels: Element) -> float:
    samples = max((_number(c, "SamplesPerPixel", 1) for c in _all(pixels, "Channel")), default=1)
    z, c, t = (_number(pixels, f"Size{axis}", 1) for axis in "ZCT")
    return z * c * t / max(samples, 1)


def _parsed(stack: Stack) -> minidom.Document | None:
    try:
        document = minidom.parseString(stack.description)
    except (ExpatError, LookupError, ValueError):  # The others are for an unknown encoding.
        return None
    level = _children(document)
    for _ in range(_DEEPEST):
        level = [child for element in level for child in _children(element)]
    return None if level else document


def _children(node: minidom.Document | Element) -> list[Element]:
    return [child for child in node.childNodes if isinstance(child, Element)]


def _images(document: minidom.Document | None) -> list[Element]:
    return _all(document, "Pixels") if document else []


def _all(node: minidom.Document | Element, name: str) -> list[Element]:
    return list(node.getElementsByTagNameNS("*", name))


def _number(element: Element, name: str, default: float) -> float:
    try:
        number = float(element.getAttribute(name))
    except ValueError:
        return default
    return number if np.isfinite(number) else default


def _remove(under: minidom.Document | Element, *names: str) -> int:
    """Returns how many elements there were."""
    nodes: list[Any] = [node for name in names for node in _all(under, name)]
    for node in nodes:
        node.parentNode.removeChild(node)
    return len(nodes)


def _drop(element: Element, *names: str) -> int:
    """Returns how many of these attributes there were."""
    present = [name for name in names if element.hasAttribute(name)]
    for name in present:
        element.removeAttribute(name)
    return len(present)
