"""The author, copyright, caption and date survive in every format that has room."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base
from tagged import exif, iptc, with_chunk, with_iptc, with_segment, xmp

from megimg import ImageFileError, ImageFileWarning, Metadata, info, read

AUTHOR, RIGHTS, CAPTION, YEAR = CREDIT = "A studio", "(c) An agency", "A quay & boats", "2019"


def said_in(data):
    found = info(data).metadata
    blocks = b"".join(block or b"" for block in (found.exif, found.xmp, found.iptc))
    return blocks.decode(errors="replace").replace("&amp;", "&") + str(found.text)


@pytest.fixture(params=["EXIF", "IPTC", "XMP", "comment", "PNG text", "TIFF", "GIF"])
def credited(request, ramp, encoded, tiff):
    tags = {Base.Artist: AUTHOR, Base.Copyright: RIGHTS, Base.ImageDescription: CAPTION}
    tags[Base.DateTime] = f"{YEAR}:05:06 07:08:09"
    jpeg, png, words = encoded(ramp, "JPEG"), encoded(ramp, "PNG"), ", ".join(CREDIT).encode()
    keywords = "Author", "Copyright", "Description", "Creation Time"
    for keyword, text in zip(keywords, CREDIT, strict=True):
        png = with_chunk(png, b"tEXt", f"{keyword}\0{text}".encode())
    records = {80: AUTHOR, 116: RIGHTS, 120: CAPTION, 55: f"{YEAR}0506"}
    properties = (
        f'dc:creator="{AUTHOR}" dc:rights="{RIGHTS}" e:DateTimeOriginal="{YEAR}-05-06" '
        'dc:description="A quay &amp; boats"'
    )
    return {
        "EXIF": encoded(ramp, "JPEG", exif=exif(tags)),
        "IPTC": with_iptc(jpeg, {number: text.encode() for number, text in records.items()}),
        "XMP": encoded(ramp, "JPEG", xmp=xmp(properties)),
        "comment": with_segment(jpeg, 0xFE, words),
        "PNG text": png,
        "TIFF": encoded(ramp, "TIFF", tiffinfo=tags),
        "GIF": encoded(ramp, "GIF", comment=words),
    }[request.param]


def test_the_credit_reaches_every_format(credited, converted):
    for format in "jpeg", "png", "webp", "tiff", "gif", "pnm", "avif", "heic":
        copy = converted(credited, format)[0]
        assert [fact for fact in CREDIT if fact not in said_in(copy)] == [], format
        again = converted(copy, "jpeg")[0]
        assert [fact for fact in CREDIT if fact not in said_in(again)] == [], format
    assert "BMP has no place for its" in converted(credited, "bmp")[1]
    assert info(converted(credited, "png", strip=True)[0]).metadata == Metadata()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_accents_survive_whatever_their_encoding(encoding, ramp, encoded, converted):
    rights, jpeg = "© José Müller", encoded(ramp, "JPEG")
    stored = rights.encode(encoding)
    tags = exif({Base.Copyright: "?" * len(stored)}).replace(b"?" * len(stored), stored)
    for source, formats in (
        (encoded(ramp, "JPEG", exif=tags), ["gif", "pnm"]),
        (with_iptc(jpeg, {116: stored}), ["png", "pnm"]),
        (with_segment(jpeg, 0xFE, stored), ["png", "webp"]),
        (with_chunk(encoded(ramp, "PNG"), b"tEXt", b"Copyright\0" + stored), ["png", "jpeg"]),
    ):
        for format in formats:
            assert rights in said_in(converted(source, format)[0]), format
    assert stored in converted(with_segment(jpeg, 0xFE, stored), "jpeg")[0]


@pytest.mark.parametrize("label", ["iptc", "IPTC profile"])
def test_a_block_in_a_png_text_is_found(label, ramp, encoded, converted):
    """The labels are ImageMagick's and ExifTool's."""
    block = iptc({116: RIGHTS.encode()})
    text = f"Raw profile type iptc\0\n{label}\n{len(block):8}\n{block.hex()}\n"
    source = with_chunk(encoded(ramp, "PNG"), b"tEXt", text.encode())
    assert RIGHTS in said_in(converted(source, "webp")[0])


def test_exif_outranks_its_copy_in_a_png_text(ramp, encoded, converted):
    source = encoded(ramp, "PNG", exif=exif({Base.Artist: AUTHOR}))
    copy = converted(with_chunk(source, b"tEXt", b"exif:Artist\0A stu.."), "jpeg")[0]
    assert (AUTHOR.encode() in copy, b"A stu.." in copy) == (True, False)


def test_credit_in_extended_xmp_is_kept(ramp, encoded, converted):
    more = xmp(f'dc:rights="{RIGHTS}" dji:Picture="embedded"')
    source = encoded(ramp, "JPEG", xmp=xmp(f'dc:creator="{AUTHOR}"'))
    start = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + len(more).to_bytes(4)
    for at in range(0, len(more), 300):
        source = with_segment(source, 0xE1, start + at.to_bytes(4) + more[at : at + 300])
    said = said_in(converted(source, "png")[0])
    assert (AUTHOR in said, RIGHTS in said, "embedded" in said) == (True, True, False)


def test_an_author_whom_a_comment_mentions_is_still_named(ramp, written):
    text = ("Comment", f"Lent by {AUTHOR}"), ("Author", AUTHOR)
    assert f"Author: {AUTHOR}" in said_in(written(ramp, "pnm", metadata=Metadata(text=text)))


def test_a_tiff_that_pillow_opened_passes_on_its_credit(ramp, encoded, written):
    source = encoded(ramp, "TIFF", tiffinfo={Base.Artist: AUTHOR, Base.Copyright: RIGHTS})
    said = said_in(written(Image.open(io.BytesIO(source)), "jpeg"))
    assert (AUTHOR in said, RIGHTS in said) == (True, True)


def test_a_rating_and_a_title_reach_a_tiff(ramp, encoded, converted):
    tags = {Base.Rating: 4, Base.XPTitle: "Quay\0".encode("utf-16-le")}
    found = Image.Exif()
    found.load(info(converted(encoded(ramp, "JPEG", exif=exif(tags)), "tiff")[0]).metadata.exif)
    assert {tag: found[tag] for tag in tags} == tags


def test_a_tag_of_an_unusual_type_does_not_block_a_tiff(ramp, written):
    artist_as_numbers = b"II*\0\x08\0\0\0\1\0\x3b\x01\3\0\2\0\0\0\1\0\2\0\0\0\0\0"
    data = written(ramp, "tiff", metadata=Metadata(exif=artist_as_numbers))
    np.testing.assert_array_equal(read(data), ramp)


def test_overlong_xmp_keeps_its_credit_in_a_jpeg(ramp, written):
    packet = xmp(f'dc:rights="{RIGHTS}" dji:History="{"x" * 70_000}"')
    with pytest.warns(ImageFileWarning, match="too long for JPEG"):
        assert RIGHTS in said_in(written(ramp, "jpeg", metadata=Metadata(xmp=packet)))


def test_text_stays_text(ramp, written):
    text = (("Copyright", "<b>Ünï\ncode</b> \x01"),)
    assert info(written(ramp, "png", metadata=Metadata(text=text))).metadata.text == text
    for format in "webp", "pnm", "gif":
        data = written(ramp[..., 0], format, metadata=Metadata(text=text))
        assert read(data).shape[:2] == ramp.shape[:2]
        assert "Ünï" in said_in(data)


def test_text_past_the_limit_is_refused(ramp, encoded):
    chunk = b"Comment\0\0" + zlib.compress(bytes(2**26 + 1), 1)
    with pytest.raises(ImageFileError, match="more than"):
        read(with_chunk(encoded(ramp, "PNG"), b"zTXt", chunk), with_metadata=True)


def test_a_second_picture_is_told_of(ramp, encoded, converted):
    pair = encoded(ramp, "MPO", save_all=True, append_images=[Image.fromarray(ramp[::-1])])
    assert "second picture" in converted(pair, "jpeg")[1]
