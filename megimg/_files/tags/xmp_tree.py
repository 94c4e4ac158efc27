"""An XMP packet as a tree, in which a property is found whatever its prefix and form.

XMP lets a writer choose each namespace's prefix, and write a property as an attribute or as an
element. Names here have the customary prefix; those that are stored are left as they were.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpNote": "http://ns.adobe.com/xmp/note/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "GDepth": "http://ns.google.com/photos/1.0/depthmap/",
}
_PREFIXES = {address: prefix for prefix, address in NAMESPACES.items()}
_EMPTY = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
    f'<rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"></rdf:RDF></x:xmpmeta><?xpacket end="w"?>'
).encode()
_ARRAYS = {"dc:creator": "rdf:Seq", "dc:subject": "rdf:Bag"} | dict.fromkeys(
    ["dc:title", "dc:description", "dc:rights", "exif:UserComment", "xmpRights:UsageTerms"],
    "rdf:Alt",
)
_NOT_IN_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_DEEPEST = 100


class Property(NamedTuple):
    """An attribute of `parent`, or its child `element`."""

    name: str
    stored_name: str
    parent: Element
    element: Element | None

    @property
    def text(self) -> str:
        element = self.element
        return self.parent.attrib[self.stored_name] if element is None else element.text or ""

    @property
    def values(self) -> list[str]:
        """Its text, or that of each item of its array."""
        texts = [self.text] if self.element is None else self.element.itertext()
        return [text.strip() for text in texts if text.strip()]

    @property
    def size(self) -> int:
        """The bytes that it takes in a packet, at the least."""
        stored = self.text if self.element is None else tostring(self.element, "unicode")
        return len(stored.encode())


class Tree:
    def __init__(self, packet: bytes | None) -> None:
        """Raises `ValueError` unless the packet is XML. None makes an empty one."""
        self._packet, self._is_changed = packet or _EMPTY, False
        self._prefixes: dict[str, str] = {}
        builder, depth, is_whole = TreeBuilder(), 0, False

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > _DEEPEST:
                refuse()
            builder.start(name, attributes)
            for key, address in attributes.items():
                if address in _PREFIXES and key.startswith("xmlns:"):
                    self._prefixes[key[6:]] = _PREFIXES[address]

        def end(name: str) -> None:
            nonlocal depth, is_whole
            builder.end(name)
            depth, is_whole = depth - 1, depth == 1

        def refuse(*_: object) -> None:
            raise ValueError("it is no XMP packet")

        # Without namespace processing, which would refuse a prefix that was never declared.
        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse
        try:
            parser.Parse(self._packet.lstrip(), True)
        except (expat.ExpatError, LookupError) as error:
            if not is_whole:  # What follows the root is often padded with zeros.
                raise ValueError(str(error)) from None
        self.root = builder.close()
        if (self.root.text or "").strip():  # which no property would account for
            refuse()

    def packet(self) -> bytes:
        """The very bytes that were given, unless something has changed."""
        if not self._is_changed:
            return self._packet
        text = tostring(self.root, "unicode").encode()
        if b"<?xpacket" not in self._packet:
            return text
        return _EMPTY[: _EMPTY.index(b"?>") + 2] + text + _EMPTY[_EMPTY.rindex(b"<?") :]

    def compact(self) -> None:
        """Drop the indentation and the padding."""
        self._is_changed = True
        for element in self.root.iter():
            element.tail = None
            if len(element):
                element.text = None

    def properties(self, under: Element | None = None, *, deep: bool = True) -> Iterator[Property]:
        """Those at any depth; without `deep`, only the picture's own and not their fields."""
        parent = self.root if under is None else under
        for key in list(parent.attrib):
            if not key.startswith("xmlns"):
                yield Property(self._usual(key), key, parent, None)
        for child in list(parent):
            name = self._usual(child.tag)
            yield Property(name, child.tag, parent, child)
            if deep or name in ("rdf:RDF", "rdf:Description"):
                yield from self.properties(child, deep=deep)

    def named(self, under: Element | None = None, *, deep: bool = False) -> dict[str, Property]:
        return {found.name: found for found in self.properties(under, deep=deep)}

    def _usual(self, name: str) -> str:
        prefix, colon, rest = name.partition(":")
        return self._prefixes.get(prefix, prefix) + colon + rest

    def set(self, target: Property, text: str) -> None:
        if text != target.text:
            self._is_changed = True
            if target.element is None:
                target.parent.set(target.stored_name, text)
            else:
                target.element.text = text

    def remove(self, target: Property) -> None:
        self._is_changed = True
        if target.element is None:
            del target.parent.attrib[target.stored_name]
            return
        siblings = list(target.parent)
        place, tail = siblings.index(target.element), (target.element.tail or "").strip()
        if tail and place:
            siblings[place - 1].tail = (siblings[place - 1].tail or "") + tail
        elif tail:
            target.parent.text = (target.parent.text or "") + tail
        del target.parent[place]

    def remove_where(self, is_unwanted: Callable[[str], object], *, deep: bool = True) -> None:
        for found in self.properties(deep=deep):
            if is_unwanted(found.name):
                self.remove(found)

    def add(self, properties: dict[str, list[str]]) -> None:
        """Add properties of the picture, in a description of their own."""
        if not properties:
            return
        self._is_changed = True
        holder = next((e for e in self.root.iter() if self._usual(e.tag) == "rdf:RDF"), self.root)
        prefixes = dict.fromkeys(["rdf", *(name.partition(":")[0] for name in properties)])
        declared = {f"xmlns:{prefix}": NAMESPACES[prefix] for prefix in prefixes}
        description = SubElement(holder, "rdf:Description", {"rdf:about": "", **declared})
        for name, values in properties.items():
            element, kind = SubElement(description, name), _ARRAYS.get(name)
            texts = [re.sub(_NOT_IN_XML, "\ufffd", value) for value in values]
            if kind is None:
                element.text = "; ".join(texts)
                continue
            array, is_translated = SubElement(element, kind), kind == "rdf:Alt"
            for text in ["\n".join(texts)] if is_translated else texts:
                item = SubElement(
                    array, "rdf:li", {"xml:lang": "x-default"} if is_translated else {}
                )
                item.text = text
