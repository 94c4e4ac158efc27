"""PDF, which is only written: each page is one picture, at its resolution."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import imagecodecs
import numpy as np

from ..encoding import Encoding
from ..errors import Notify
from ..metadata import Metadata
from ..picture import Picture
from ..tags import xmp
from . import jpeg, png_pixels
from .group4 import in_group4

_POINTS = 72  # to an inch, and so the resolution of a picture that states none
_LONGEST_SIDE = 14400  # points


class Sheet(NamedTuple):
    """A page whose pixels have been compressed."""

    height: int
    width: int
    channels: int
    coding: str
    data: bytes
    metadata: Metadata


def encode(frames: Sequence[Picture], encoding: Encoding, notify: Notify) -> bytes:
    return bound(sheet_of(frame, encoding, notify) for frame in frames)


def sheet_of(picture: Picture, encoding: Encoding, notify: Notify) -> Sheet:
    """Black and white is Group 4. The rest is JPEG, unless it must be exact or that is larger."""
    pixels = picture.pixels
    height, width, channels = pixels.shape
    if picture.is_black_and_white or _is_bilevel_in_rgb(pixels):
        coding = f"/CCITTFaxDecode /DecodeParms <</K -1 /Columns {width} /Rows {height}>>"
        coding, data = f"1 /Filter {coding}", in_group4(pixels[..., 0] == 0)
        return Sheet(height, width, 1, coding, data, replace(picture.metadata, icc_profile=None))
    codings = []
    is_flat = 2 * np.count_nonzero(pixels[1::8] == pixels[:-1:8]) >= pixels[1::8].size
    if encoding.lossless or encoding.colors or is_flat:
        coding = f"/FlateDecode /DecodeParms <</Predictor 15 /Colors {channels} /Columns {width}>>"
        codings.append((coding, png_pixels.encoded(pixels, 8, False, encoding.effort)))
    if not (encoding.lossless or encoding.colors):
        codings.append(("/DCTDecode", jpeg.encode([Picture(pixels, Metadata())], encoding, notify)))
    coding, data = min(codings, key=lambda pair: len(pair[1]))
    return Sheet(height, width, channels, f"8 /Filter {coding}", data, picture.metadata)


def _is_bilevel_in_rgb(pixels: np.typing.NDArray[np.uint8]) -> bool:
    red = Picture(pixels[..., :1], Metadata())
    return red.is_black_and_white and bool((pixels == red.pixels).all())


def bound(sheets: Iterable[Sheet]) -> bytes:
    """The file. Its credit is that of the first page which has any."""
    objects = [b"", b"", b"<<>>"]  # The catalogue, the list of pages and the credit.
    profiles: dict[bytes, int] = {}

    def add(entries: str, stream: bytes | None = None) -> int:
        if stream is None:
            objects.append(f"<<{entries}>>".encode())
        else:
            head = f"<<{entries} /Length {len(stream)}>>\nstream\n".encode()
            objects.append(head + stream + b"\nendstream")
        return len(objects)

    pages, packet = [], None
    for height, width, channels, coding, data, metadata in sheets:
        space, packet = "/DeviceRGB" if channels == 3 else "/DeviceGray", packet or metadata.xmp
        if profile := metadata.icc_profile:
            if profile not in profiles:
                stream = bytes(imagecodecs.deflate_encode(profile))
                profiles[profile] = add(f"/N {channels} /Filter /FlateDecode", stream)
            space = f"[/ICCBased {profiles[profile]} 0 R]"
        image = add(
            f"/Type /XObject /Subtype /Image /Width {width} /Height {height} "
            f"/ColorSpace {space} /BitsPerComponent {coding}",
            data,
        )
        sides = _POINTS * np.array([height, width]) / (metadata.dpi or _POINTS)
        down, across = (f"{side:.4f}" for side in sides * min(_LONGEST_SIDE / sides.max(), 1))
        content = add("", f"q {across} 0 0 {down} 0 0 cm /Picture Do Q".encode())
        resources = f"/Resources <</XObject <</Picture {image} 0 R>>>>"
        box = f"/MediaBox [0 0 {across} {down}]"
        pages.append(add(f"/Type /Page /Parent 2 0 R {box} {resources} /Contents {content} 0 R"))

    tags = f" /Metadata {add('/Type /Metadata /Subtype /XML', packet)} 0 R" if packet else ""
    kids = " ".join(f"{page} 0 R" for page in pages)
    credit = {
        key: text for key, text in xmp.credit_of(packet).items() if key in ("Author", "Title")
    }
    # As hexadecimal UTF-16, in which no character has a meaning of its own.
    said = (f"/{k} <feff{text.encode('utf-16-be', 'replace').hex()}>" for k, text in credit.items())
    objects[0] = f"<</Type /Catalog /Pages 2 0 R{tags}>>".encode()
    objects[1] = f"<</Type /Pages /Kids [{kids}] /Count {len(pages)}>>".encode()
    objects[2] = f"<<{' '.join(said)}>>".encode()

    parts, table = [b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"], [b"0000000000 65535 f \n"]
    offset = len(parts[0])
    for number, body in enumerate(objects, 1):
        table.append(b"%010d 00000 n \n" % offset)
        parts += (own := (b"%d 0 obj\n" % number, body, b"\nendobj\n"))
        offset += sum(map(len, own))
    trailer = b"trailer\n<</Size %d /Root 1 0 R /Info 3 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return b"".join([*parts, b"xref\n0 %d\n" % len(table), *table, trailer % (len(table), offset)])
