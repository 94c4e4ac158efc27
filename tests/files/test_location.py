"""A copy holds no position, wherever its source kept one."""

import io
import struct

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from tagged import exif, iptc, with_segment, xmp

from megimg import ImageFileWarning, Metadata, Pipeline, info, read, run_batch, write

FORMATS = ["jpeg", "png", "webp", "tiff", "gif", "pnm", "avif", "heic"]
NUMBER = 573961  # The digits of each latitude below.
POSITION = {IFD.GPSInfo: {GPS.GPSLatitude: (48.0, 51.0, NUMBER)}, Base.Artist: "A studio"}
HIDING_PLACES = {
    "EXIF": Metadata(exif=exif(POSITION)),
    "destination": Metadata(exif=exif({IFD.GPSInfo: {GPS.GPSDestLatitude: (1.0, 2.0, NUMBER)}})),
    "caption": Metadata(exif=exif({Base.ImageDescription: "Quay lat=48.573961 lon=2.29"})),
    "attribute": Metadata(xmp=xmp('e:GPSLatitude="48,51.573961N"')),
    "element": Metadata(xmp=xmp(elements="<e:GPSLatitude>48,51.573961N</e:GPSLatitude>")),
    "drone": Metadata(xmp=xmp('dji:Latitude="+48.573961" dji:GpsLongtitude="+2.573961"')),
    "range finder": Metadata(xmp=xmp('dji:LRFTargetLat="48.573961"')),
    "keyword": Metadata(iptc=iptc({25: b"geo:lat=48.573961"})),
    "comment": Metadata(text=(("Comment", "GPS: 48.573961, 2.573961"),)),
}


def holds_position(data):
    packed = (struct.pack(f"{order}I", NUMBER) for order in "<>")
    found = info(data).metadata
    return found.has_location or any(form in data for form in (b"573961", *packed))


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_no_copy_holds_a_position_unless_asked(place, ramp, written, converted):
    source = written(ramp, "jpeg", metadata=HIDING_PLACES[place], keep_location=True)
    assert info(source).metadata.has_location
    for format in FORMATS:
        copy, notices = converted(source, format)
        assert not holds_position(copy), format
        assert "GPS position was left out" in notices
    assert holds_position(converted(source, "tiff", keep_location=True)[0])
    image, metadata = read(source, with_metadata=True)
    with pytest.warns(ImageFileWarning, match="keep_location=True keeps it"):
        assert not holds_position(written(image, "jpeg", metadata=metadata))


def test_a_pillow_image_passes_on_its_credit_and_no_position(ramp, encoded, written):
    image = Image.open(io.BytesIO(encoded(ramp, "JPEG", exif=exif(POSITION))))
    with pytest.warns(ImageFileWarning, match="GPS"):
        copy = written(image, "webp")
    assert (holds_position(copy), b"A studio" in copy) == (False, True)


def test_previews_and_makers_notes_are_left_out(ramp, encoded, converted):
    preview = encoded(ramp[:8, :8], "JPEG", exif=exif(POSITION))
    source = encoded(ramp, "JPEG", exif=exif({IFD.Exif: {Base.MakerNote: preview}}))
    resource = b"8BIM\4\x0c\0\0" + len(preview).to_bytes(4) + preview
    source = with_segment(source, 0xED, b"Photoshop 3.0\0" + resource) + preview
    for format in "jpeg", "tiff":
        assert not holds_position(converted(source, format)[0])


def test_a_file_that_replaces_itself_keeps_its_position(tmp_path, ramp):
    path = tmp_path / "only.jpg"
    write(path, ramp, metadata=HIDING_PLACES["EXIF"], keep_location=True)
    [result] = run_batch(Pipeline().resize(scale=0.5), path, path, overwrite=True).written
    image, metadata = read(path, with_metadata=True)
    write(path, image[::-1], metadata=metadata)
    assert result.has_location
    assert holds_position(path.read_bytes())


@pytest.mark.parametrize(
    "position",
    [
        "48.573961 N, 2.573961 E",
        "S48.573961 W2.573961",
        "48°34'26.573961\"N 2°34'26.573961\"E",
        "N 48° 34.573961 E 002° 34.573961",
        "Lat 48.573961 Long -2.573961",
        "Latitude: 48,573961 Longitude: 2,573961",
        "$GPRMC,123519,A,4834.573961,N,00234.573961,E,022.4",
        "+48.573961+002.573961+035.0/",
        "https://maps.example/?q=48.573961,2.573961",
        "https://example.com/maps/@48.573961,-2.573961,17z",
    ],
)
def test_a_position_is_taken_out_of_a_caption(position, ramp, written):
    caption = f"Café {position} at dawn"
    blocks = Metadata(iptc=iptc({120: caption.encode("latin-1")}), text=(("Comment", caption),))
    with pytest.warns(ImageFileWarning, match="GPS"):
        copy = written(ramp, "jpeg", metadata=blocks)
    assert not holds_position(copy)
    assert (copy.count(b"Caf\xe9"), copy.count("Café".encode()), copy.count(b"dawn")) == (1, 1, 2)


def test_words_about_places_are_no_position():
    caption = "Flat 12, Long Lane, at 10.30; a plate 3.25 long, long 4.50; 1.25s, 2.50w; 20° 5 N"
    assert not Metadata(text=(("Description", caption),), iptc=iptc({90: b"Paris"})).has_location
