"""Small files and colour profiles whose right reading is known by construction."""

import io
import itertools
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

import megimg

D50 = struct.pack(">3i", 63190, 65536, 54061)


def icc_profile(device, space, connection, tags):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + D50, **tags}
    start = 132 + 12 * len(tags)
    table = body = b""
    for signature, data in tags.items():
        table += signature + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + device + space + connection
    header = (header + bytes(12) + b"acsp").ljust(68, b"\0") + D50
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


@pytest.fixture
def bgr_profile():
    """sRGB with its red and blue primaries exchanged."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.fixture
def linear_grey_profile():
    """Values are proportional to light, so 128 looks like sRGB's 188."""
    return icc_profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": b"curv" + bytes(8)})


@pytest.fixture
def grey_press_profile():
    """A press whose only visible ink is black, on paper of L* 50: sRGB's 119."""
    identity = struct.pack(">9i", *(np.eye(3, dtype=int).ravel() << 16))
    ramp = bytes(range(256))
    grid = b"".join(
        bytes([0 if inks[3] else 128, 128, 128]) for inks in itertools.product((0, 1), repeat=4)
    )
    table = b"mft1\0\0\0\0" + bytes([4, 3, 2, 0]) + identity + ramp * 4 + grid + ramp * 3
    return icc_profile(b"prtr", b"CMYK", b"Lab ", {b"A2B0": table})


@pytest.fixture
def noise():
    return lambda *shape: np.random.default_rng(1).integers(0, 256, shape, dtype=np.uint8)


@pytest.fixture
def encoded():
    """The bytes that Pillow writes for an array or an image."""

    def encode(image, format, **options):
        stream = io.BytesIO()
        image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
        image.save(stream, format, **options)
        return stream.getvalue()

    return encode


@pytest.fixture
def raw_png():
    """A PNG of one row, of a kind that Pillow cannot write."""

    def chunk(kind, data):
        checksum = struct.pack(">I", zlib.crc32(kind + data))
        return struct.pack(">I", len(data)) + kind + data + checksum

    def build(width, bits, colour_type, row, key=None, height=1):
        return (
            b"\x89PNG\r\n\x1a\n"
            + chunk(b"IHDR", struct.pack(">IIBB3x", width, height, bits, colour_type))
            + (chunk(b"tRNS", struct.pack(f">{len(key)}H", *key)) if key else b"")
            + chunk(b"IDAT", zlib.compress(b"\0" + row))
            + chunk(b"IEND", b"")
        )

    return build


@pytest.fixture
def written():
    """The bytes that megimg writes."""

    def encode(image, format, **options):
        stream = io.BytesIO()
        megimg.write(stream, image, format=format, **options)
        return stream.getvalue()

    return encode


@pytest.fixture
def tiff():
    """The bytes that tifffile writes, with a page for each array."""

    def encode(*pages, **options):
        stream = io.BytesIO()
        with tifffile.TiffWriter(stream) as writer:
            for page in pages:
                writer.write(page, **options)
        return stream.getvalue()

    return encode


@pytest.fixture
def converted(tmp_path):
    """The bytes that a batch makes of a file's, and its notices."""

    def convert(data, format, steps=None, **options):
        source, target = tmp_path / "source", tmp_path / "result"
        source.write_bytes(data)
        steps = steps or megimg.Pipeline()
        report = megimg.run_batch(steps, source, target, format=format, overwrite=True, **options)
        assert not report.failed, report.failed[0].error
        return target.read_bytes(), " ".join(report.written[0].notices)

    return convert


@pytest.fixture
def ramp():
    """Smooth RGB, which survives lossy and subsampled coding."""
    y, x = np.mgrid[:42, :54]
    return np.dstack([40 + 3 * x, 200 - 3 * y, 60 + x + 2 * y]).astype(np.uint8)
