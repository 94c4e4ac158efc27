"""Tags that point at pixels, or at other parts of a file, stay true or go."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL.ExifTags import Base
from tagged import exif, xmp

from megimg import Metadata, Pipeline, info, read

FACE = (
    '<mwg-rs:Regions rdf:parseType="Resource"><mwg-rs:RegionList><rdf:Bag>'
    '<rdf:li rdf:parseType="Resource">'
    '<mwg-rs:Area stArea:x="0.25" stArea:y="0.375" stArea:w="0.1" stArea:h="0.25"/>'
    "</rdf:li></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>"
)


@pytest.mark.parametrize(
    "packet", [xmp('tiff:Orientation="6"'), xmp("", "<tiff:Orientation>6</tiff:Orientation>")]
)
@pytest.mark.parametrize("format", ["png", "tiff", "webp"])
def test_an_orientation_that_only_xmp_gives_is_applied_once(
    format, packet, ramp, written, converted
):
    data = written(ramp, format, metadata=Metadata(xmp=packet), quality=100)
    assert_array_equal(read(data), np.rot90(ramp, -1))
    assert_array_equal(read(converted(data, "png")[0]), np.rot90(ramp, -1))


@pytest.mark.parametrize("format", ["png", "tiff"])
def test_exif_outranks_xmp(format, ramp, written):
    metadata = Metadata(exif=exif({Base.Orientation: 1}), xmp=xmp('tiff:Orientation="6"'))
    assert_array_equal(read(written(ramp, format, metadata=metadata)), ramp)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("steps", "follows"),
    [
        (Pipeline().resize(scale=0.5), True),
        (Pipeline().flip(horizontal=True), False),
        (Pipeline().crop((2, 4, 38, 40)).pad(7, border_value=0), False),
        (Pipeline().tile(2), False),
    ],
)
def test_a_marked_face_stays_on_its_pixels_or_goes(steps, follows, orientation, written, converted):
    picture = np.zeros((48, 80), np.uint8)
    picture[12:24, 16:24] = 255
    metadata = Metadata(exif=exif({Base.Orientation: orientation}), xmp=xmp(elements=FACE))
    copy = converted(written(picture, "png", metadata=metadata), "png", steps)[0]
    image, metadata = read(copy, with_metadata=True)
    area = dict(re.findall(rb'stArea:([xy])="(.*?)"', metadata.xmp or b""))
    assert area or not follows
    if area:
        centre = (np.argwhere(image > 127).mean(axis=0) + 0.5) / image.shape
        assert_allclose([float(area[b"y"]), float(area[b"x"])], centre, atol=0.01)


@pytest.mark.parametrize(
    "packet",
    [
        xmp('GCamera:MicroVideo="1" GCamera:MicroVideoOffset="900" dc:rights="kept"'),
        xmp('dc:rights="kept"', "<GCamera:MotionPhoto>1</GCamera:MotionPhoto>"),
    ],
)
def test_pointers_to_a_film_go_with_it(packet, ramp, encoded, converted):
    copy, notices = converted(encoded(ramp, "JPEG", xmp=packet) + bytes(900), "jpeg")
    assert not re.search(rb"MicroVideo|MotionPhoto", copy)
    assert b"kept" in copy
    assert "film was left out" in notices


def test_a_panorama_keeps_its_place_on_the_sphere(ramp, encoded, converted):
    packet = xmp('GPano:CroppedAreaImageWidthPixels="54" GPano:FullPanoWidthPixels="108"')
    source = encoded(ramp, "JPEG", xmp=packet)
    halved = info(converted(source, "jpeg", Pipeline().resize(scale=0.5))[0]).metadata.xmp
    assert re.findall(rb'Pixels="(\d+)"', halved) == [b"27", b"54"]
    assert b"Pixels" not in converted(source, "jpeg", Pipeline().flip(vertical=True))[0]
