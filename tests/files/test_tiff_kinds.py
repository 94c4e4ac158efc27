"""TIFFs as scanners, cameras, video tools and GDAL write them."""

import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from megimg import ImageFileError, Pipeline, info, read

WIDTH, HEIGHT, BITS, CODING, KIND = 256, 257, 258, 259, 262
STARTS, SAMPLES, ROWS, LENGTHS, PLANAR = 273, 277, 278, 279, 284


def assembled(shape, strips, tags, link=0):
    """A page of 8-bit samples, whose strips start at byte 8. Every tag is a list of longs."""
    starts = 8 + np.cumsum([0, *map(len, strips)])
    usual = {WIDTH: [shape[1]], HEIGHT: [shape[0]], ROWS: [shape[0]], SAMPLES: [3], BITS: [8] * 3}
    tags = {**usual, STARTS: starts[:-1], LENGTHS: np.diff(starts), CODING: [1], **tags}
    data, table = b"".join(strips) + bytes(int(starts[-1] % 2)), len(tags).to_bytes(2, "little")
    for code, values in sorted(tags.items()):
        stored = np.asarray(values, "<u4").tobytes()
        if len(values) > 1:
            stored, data = struct.pack("<I", 8 + len(data)), data + stored
        table += struct.pack("<2HI", code, 4, len(values)) + stored
    return struct.pack("<4sI", b"II*", 8 + len(data)) + data + table + struct.pack("<I", link)


def pages(*writes):
    stream = io.BytesIO()
    with tifffile.TiffWriter(stream) as writer:
        for pixels, options in writes:
            writer.write(pixels, metadata=None, **options)
    return stream.getvalue()


@pytest.mark.parametrize(("across", "down"), [(2, 2), (2, 1), (4, 2), (4, 4)])
@pytest.mark.parametrize("is_planar", [False, True])
def test_subsampled_ycbcr(across, down, is_planar, ramp):
    padded = np.pad(ramp, [(0, -42 % down), (0, -54 % across), (0, 0)], "edge")
    planes = np.asarray(Image.fromarray(padded).convert("YCbCr"))
    blocks = planes.reshape(len(planes) // down, down, -1, across, 3).swapaxes(1, 2)
    chroma = np.rint(blocks[..., 1:].mean(axis=(2, 3))).astype(np.uint8)
    strips = [np.dstack([blocks[..., 0].reshape(*chroma.shape[:2], -1), chroma])]
    if is_planar:
        strips = [planes[:42, :54, 0], chroma[..., 0], chroma[..., 1]]
    tags = {KIND: [6], CODING: [8], PLANAR: [1 + is_planar], 530: [across, down]}
    data = assembled(ramp.shape, [zlib.compress(strip.tobytes()) for strip in strips], tags)
    assert np.abs(read(data) - ramp.astype(int)).mean() < 1.5


@pytest.mark.parametrize("weights", [(0.299, 0.587, 0.114), (0.2126, 0.7152, 0.0722)])
@pytest.mark.parametrize(("black", "white", "top"), [(0, 255, 255), (16, 235, 240)])
def test_ycbcr_follows_its_own_weights_and_range(weights, black, white, top, ramp):
    luma = ramp @ weights
    chroma = [
        (ramp[..., i] - luma) / (2 - 2 * weights[i]) * (top - 128) / 127 + 128 for i in (2, 0)
    ]
    stored = np.rint(np.dstack([black + luma * (white - black) / 255, *chroma])).astype(np.uint8)
    fractions = [term for weight in weights for term in (round(weight * 1e4), 10**4)]
    options = {"photometric": "ycbcr", "subsampling": (1, 1), "extratags": [(529, 5, 3, fractions)]}
    stream = io.BytesIO(pages((stored, options)))
    with tifffile.TiffFile(stream) as file:
        file.pages[0].tags[532].overwrite([black, 1, white, 1, *[128, 1, top, 1] * 2])
    assert_allclose(read(stream.getvalue()), ramp, atol=2)


def test_jpeg_in_planes_and_in_the_old_style(ramp, encoded):
    bands = [encoded(ramp[..., band].copy(), "JPEG", quality=95) for band in range(3)]
    planar = assembled(ramp.shape, bands, {KIND: [2], CODING: [7], PLANAR: [2]})
    jpeg = encoded(ramp, "JPEG", quality=95)
    start = jpeg.index(b"\xff\xda") + 14
    tags = {KIND: [6], CODING: [6], STARTS: [8 + start], LENGTHS: [len(jpeg) - start]}
    old = assembled(ramp.shape, [jpeg], tags | {512: [1], 513: [8], 514: [start]})
    for data in planar, old:
        assert np.abs(read(data) - ramp.astype(int)).mean() < 2.5


def test_jpeg_bands_are_not_taken_for_ycbcr(ramp):
    options = {"photometric": "minisblack", "planarconfig": "contig", "compression": "jpeg"}
    options["compressionargs"] = {"level": 95, "colorspace": "RGB", "outcolorspace": "RGB"}
    assert np.abs(read(pages((ramp, options))) - ramp.astype(int)).mean() < 2


def test_a_missing_kind_and_a_last_link_that_was_never_cleared(ramp):
    assert_array_equal(read(assembled(ramp.shape, [ramp.tobytes()], {})), ramp)
    assert_array_equal(read(assembled(ramp.shape, [ramp.tobytes()], {KIND: [2]}, 10**6)), ramp)


def test_a_cut_stack_is_refused_at_every_length(noise, written):
    data = written(noise(3, 4, 4, 1), "tiff", layout="NHWC")
    for length in range(1, len(data)):
        with pytest.raises(ImageFileError):
            read(data[:length], frame=None)


def test_a_mask_page_masks_the_array_and_is_a_pictures_alpha(ramp, converted):
    shown = ramp[..., 0] > 100
    data = pages((ramp, {}), (shown, {"subfiletype": 4, "photometric": "mask"}))
    assert (info(data).frames, info(data).channels) == (1, 3)
    assert_array_equal(read(data).mask, np.dstack([~shown] * 3))
    assert_array_equal(read(converted(data, "png")[0]), np.dstack([ramp, shown * 255]))


@pytest.mark.parametrize(
    "extras", [["unspecified"], ["unassalpha", "unspecified"], ["unspecified", "unassalpha"]]
)
def test_extra_channels_keep_their_meaning(extras, ramp, converted):
    alpha, ink = (ramp[..., 0] > 100) * np.uint8(255), ramp[..., 1]
    pixels = np.dstack([ramp, *(alpha if "alpha" in extra else ink for extra in extras)])
    data = pages((pixels, {"photometric": "rgb", "extrasamples": extras}))
    assert_array_equal(read(data, mode="RGBA")[..., 3], alpha if len(extras) == 2 else 255)
    copy = converted(data, "tiff", Pipeline().flip(vertical=True))[0]
    with tifffile.TiffFile(io.BytesIO(copy)) as file:
        page = file.pages[0]
        assert page.photometric.name == "RGB"
        assert [extra.name.lower() for extra in page.extrasamples] == extras
        assert_array_equal(page.asarray(), pixels[::-1])


def test_spot_inks_are_kept_and_signed_inks_refused(noise, converted):
    inks = noise(6, 8, 5)
    data = pages((inks, {"photometric": "separated", "extrasamples": ["unspecified"]}))
    assert_array_equal(read(converted(data, "tiff")[0])[..., 3], inks[..., 4])
    with pytest.raises(ImageFileError, match="signed"):
        read(pages((inks[..., :4].view(np.int8), {"photometric": "separated"})))


def test_the_picture_is_found_under_its_preview_and_above_its_levels(ramp):
    preview = pages((ramp[::4, ::4], {"subfiletype": 1, "subifds": 1}), (ramp, {}))
    pyramid = pages(*((ramp[::step, ::step], {"tile": (16, 16)}) for step in (1, 2, 4)))
    slide = pages((ramp, {"description": "Aperio Image Library"}), (ramp[:9, :30], {}))
    for data in preview, pyramid, slide:
        assert_array_equal(read(data, frame=None), [ramp])


def test_a_raw_file_is_refused_by_name(ramp):
    mosaic = {"photometric": "cfa", "extratags": [(33422, 1, 4, b"\0\1\1\2")]}
    sensor = np.zeros((90, 120), np.uint16), mosaic
    under_preview = pages((ramp, {"subfiletype": 1, "subifds": 1}), sensor)
    starts = b"II*\0\x10\0\0\0CR\2\0", b"FUJIFILMCCD-RAW", b"\0\0\0\x18ftypcrx ", b"IIU\0"
    for data in under_preview, pages(sensor), *(start + bytes(99) for start in starts):
        with pytest.raises(ImageFileError, match="raw file"):
            read(data)


def test_a_big_endian_bigtiff_keeps_its_cameras_tags(ramp, converted):
    stream = io.BytesIO()
    tifffile.imwrite(stream, ramp, bigtiff=True, byteorder=">", extratags=[(315, 2, 0, "A studio")])
    assert (
        Image.open(io.BytesIO(converted(stream.getvalue(), "jpeg")[0])).getexif()[315] == "A studio"
    )
