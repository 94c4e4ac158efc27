"""Made-up inputs for the jobs of sites, shops and scans, and a reader of the PDFs they make."""

import io
import os
import re
import struct
import zlib

import numpy as np
from PIL import Image

import megimg

AWKWARD = ["a b", "été {1}", "-50%", "it's [x]", "two\nlines", os.fsdecode(b"\xff")]


def scene(rng, height=60, width=90):
    """Smooth colours with some grain, so that a file's size follows its quality."""
    smooth = megimg.resize(rng.integers(0, 256, (5, 7, 3), np.uint8), (height, width))
    return (smooth + rng.normal(0, 6, smooth.shape)).clip(0, 255).astype(np.uint8)


def page(rng, degrees=0.0, height=420, width=320):
    """Grey, with lines of words that are turned counter-clockwise."""
    pixels = np.full((height, width), 235, np.uint8)
    for top in range(40, height - 40, 14):
        left = 30
        while (right := left + rng.integers(8, 30)) < width - 30:
            pixels[top : top + 6, left:right] = rng.choice([20, 235], right - left, p=[0.7, 0.3])
            left = right + 6
    return np.asarray(Image.fromarray(pixels).rotate(degrees, Image.BICUBIC, fillcolor=235))


def pdf_pages(data):
    """The filter, pixels and (width, height) in points of each, found by the table of offsets."""
    table = data[int(re.search(rb"startxref\n(\d+)\n%%EOF\n$", data)[1]) :]
    offsets = [int(offset) for offset in re.findall(rb"(\d{10}) 00000 n \n", table)]

    def entry(number):
        head, _, rest = data[offsets[int(number) - 1] :].partition(b"\n")
        assert head == b"%d 0 obj" % int(number)
        keys, _, rest = rest.partition(b"\n")
        length = re.search(rb"/Length (\d+)", keys)
        stream, end = (rest[7:][: int(length[1])], rest[7 + int(length[1]) :]) if length else (0, 0)
        assert not length or end.startswith(b"\nendstream")
        return keys.decode(), stream

    def follow(keys, name):
        return entry(re.search(rf"/{name} (\d+) 0 R", keys)[1])

    kids = follow(follow(table.decode(), "Root")[0], "Pages")[0]
    pages = []
    for number in re.findall(r"(\d+) 0 R", kids):
        own = entry(number)[0]
        keys, stream = follow(own, "Picture")
        box = tuple(map(float, re.search(r"/MediaBox \[0 0 (\S+) (\S+)\]", own).groups()))
        pages.append((re.search(r"/Filter /(\w+)Decode", keys)[1], _pixels(keys, stream), box))
    return pages


def _pixels(keys, stream):
    """Pillow decodes the stream, once it is wrapped as a file."""
    width, height = (int(re.search(rf"/{key} (\d+)", keys)[1]) for key in ("Width", "Height"))
    if "CCITT" in keys:
        tags = {256: width, 257: height, 259: 4, 262: 0, 273: 86, 279: len(stream)}
        entries = b"".join(struct.pack("<2H2I", tag, 4, 1, value) for tag, value in tags.items())
        stream = b"II*\0\x08\0\0\0\x06\0" + entries + bytes(4) + stream
    elif "Flate" in keys:
        header = struct.pack(">2I2B3x", width, height, 8, 2 * ("/Colors 3" in keys))
        stream = b"\x89PNG\r\n\x1a\n" + b"".join(
            (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4)
            for chunk in (b"IHDR" + header, b"IDAT" + stream, b"IEND")
        )
    image = Image.open(io.BytesIO(stream))
    return np.asarray(image.convert("L") if image.mode == "1" else image)
