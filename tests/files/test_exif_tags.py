import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

import megimg
from megimg._files.tags import exif


def values(block):
    """Every tag but the pointers and the maker note, as Pillow reads it."""
    tags, left_out = Image.Exif(), {*IFD, Base.MakerNote}
    tags.load(block)
    parts = [tags, tags.get_ifd(IFD.Exif), tags.get_ifd(IFD.GPSInfo)]
    parts.append(tags.get_ifd(IFD.Interop) if IFD.Interop in parts[1] else {})
    return [{tag: repr(part[tag]) for tag in part if tag not in left_out} for part in parts]


def test_a_cameras_tags_survive_an_edit(shared_images):
    for path in sorted((shared_images / "photos").glob("*.jpg")):
        block = megimg.read(path, orient=False, with_metadata=True)[1].exif
        wanted = values(block)
        for part, tags in zip(wanted, [(257, 256), (40963, 40962)], strict=False):
            part |= {
                tag: side for tag, side in zip(tags, ["7", "70000"], strict=True) if tag in part
            }
        assert values(exif.for_size(block, 7, 70000, pytest.fail)) == wanted


@pytest.mark.parametrize("order", "<>")
def test_damage_anywhere_raises_nothing(rng, order):
    tags = Image.Exif()
    tags.endian = order
    tags.update({Base.Orientation: 6, Base.Make: "A maker", IFD.GPSInfo: {2: (1.0, 2.0, 3.0)}})
    block = exif.for_dpi(tags.tobytes(), (72.5, 300), pytest.fail)
    assert (exif.orientation_of(block), exif.dpi_of(block)) == (6, (72.5, 300))
    assert exif.has_location(block)
    for _ in range(1500):
        damaged = bytearray(block[: rng.integers(1, 2 * len(block))])
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        assert exif.orientation_of(bytes(damaged)) in range(1, 9)
        exif.dpi_of(bytes(damaged))
        upright = exif.without_orientation(bytes(damaged), lambda _: None)
        assert exif.orientation_of(upright) == 1
