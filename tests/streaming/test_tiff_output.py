"""Compression, tiles and pyramids, as other readers see them."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image
from stored import KINDS
from support import noise

import megimg
from megimg import Pipeline, run_batch

CODES = {"none": 1, "deflate": 8, "zstd": 50000, "lzw": 5}


def storage(name):
    with tifffile.TiffFile(name) as file:
        page = file.pages.first
        return page.compression, (page.tilelength, page.tilewidth)


@pytest.mark.parametrize("compression", CODES)
@pytest.mark.parametrize("tile", [0, 32])
def test_lossless_compressions_keep_every_type(rng, compression, tile):
    for dtype in "u1", "i1", "u2", ">u2", "i2", "u4", "i4", "f2", "f4", "f8":
        image = (rng.random((70, 90, 3)) * 100).astype(dtype)
        megimg.write("out.tif", image, compression=compression, tile=tile, pyramid=bool(tile))
        assert storage("out.tif") == (CODES[compression], (tile, tile))
        assert_array_equal(tifffile.imread("out.tif", key=0), image)


@pytest.mark.parametrize("tile", [0, 32])
def test_libtiff_reads_jpeg_and_group4(rng, tile):
    image = megimg.resize(noise(rng, (3, 3, 3)), (70, 90))
    for pixels in image, image[..., 0]:
        megimg.write("out.tif", pixels, compression="jpeg", quality=95, tile=tile)
        with Image.open("out.tif") as file:
            assert abs(np.asarray(file, float) - pixels).mean() < 2
    megimg.write("out.tif", page := image[..., 0] // 128 * 255, compression="group4", tile=tile)
    with Image.open("out.tif") as file:
        assert file.info["compression"] == "group4"
        assert_array_equal(file.convert("L"), page)
    assert_array_equal(megimg.read("out.tif"), page)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.tif", {"compression": "zip"}, "compression"),
        ("out.tif", {"tile": 100}, "multiple of 16"),
        ("out.tif", {"tile": 0, "pyramid": True}, "needs tiles"),
        ("out.tif", {"compression": "group4"}, "black and white"),
        ("out.tif", {"compression": "jpeg"}, "8-bit"),
        ("out.png", {"pyramid": True}, "is for TIFF"),
    ],
)
def test_options_that_do_not_suit_are_refused(rng, name, options, words):
    with pytest.raises(ValueError, match=words):
        megimg.write(name, noise(rng, (20, 20), np.uint16), **options)
    assert not Path(name).exists()


@pytest.mark.parametrize(
    ("kind", "kept"),
    [
        ("tiles", (1, (16, 32))),
        ("big-endian-lzw", (5, (0, 0))),
        ("jpeg", (8, (16, 32))),
        ("palette", (5, (16, 32))),
    ],
)
def test_lossless_compression_and_tiles_are_kept_unless_others_are_given(rng, run, kind, kept):
    KINDS[kind]("in.tif", rng)
    assert run("flip in.tif -o a.tif --vertical").exit_code == 0
    assert storage("a.tif") == kept
    assert run("flip in.tif -o b.tif --vertical --compression zstd --tile 0").exit_code == 0
    assert storage("b.tif") == (50000, (0, 0))
    run_batch(Pipeline(), "in.tif", "c.tif", compression="lzw", tile=48, pyramid=True)
    assert storage("c.tif") == (5, (48, 48))
    assert megimg.read("c.tif", level=1).shape[:2] == (35, 45)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_streamed_pyramid_is_the_same_file(rng, run, in_pieces, kind):
    KINDS[kind]("in.tif", rng)
    assert run("convert in.tif -o whole.tif --pyramid --tile 32").exit_code == 0
    with in_pieces():
        assert run("convert in.tif -o out.tif --pyramid --tile 32").exit_code == 0
    assert Path("out.tif").read_bytes() == Path("whole.tif").read_bytes()
    assert megimg.info("out.tif").frames == megimg.info("in.tif").frames
    assert sorted(megimg.read("out.tif", level=2).shape[:2]) == [18, 23]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize("kind", ["tiles", "no-data", "nan", "mask", "classes", "bands"])
def test_gdal_sees_overviews_in_a_cloud_optimised_order(rng, run, kind):
    rasterio = pytest.importorskip("rasterio")
    KINDS[kind]("in.tif", rng)
    assert run("convert in.tif -o out.tif --pyramid --tile 32 --compression deflate").exit_code == 0
    with rasterio.open("in.tif") as source, rasterio.open("out.tif") as file:
        assert file.overviews(1) == [2, 4]
        assert (file.crs, file.transform) == (source.crs, source.transform)
        assert_array_equal(file.read(), source.read())
        assert_array_equal(file.read_masks(), source.read_masks())
    with rasterio.open("out.tif", overview_level=0) as file:
        half = np.atleast_3d(megimg.read("out.tif", level=1, mode="stored"))
        assert_array_equal(file.read().transpose(1, 2, 0), np.asarray(half))
        assert (file.read_masks(1)[12, 18] == 0) == (kind in ("no-data", "nan", "mask"))
    with tifffile.TiffFile("out.tif") as file:
        levels = [page for page in file.pages if not page.is_mask]
        assert max(page.offset for page in file.pages) < min(levels[-1].dataoffsets)
        assert all(max(b.dataoffsets) < min(a.dataoffsets) for a, b in pairwise(levels))


def test_a_level_is_the_mean_of_the_last(rng):
    megimg.write("out.tif", image := noise(rng, (64, 96, 3)), pyramid=True, tile=16)
    means = image.reshape(32, 2, 48, 2, 3).mean(axis=(1, 3))
    assert abs(megimg.read("out.tif", level=1) - means).max() <= 0.5


def test_an_ome_pyramid_stays_ome(rng, run):
    KINDS["ome"]("in.ome.tif", rng)
    assert run("convert in.ome.tif -o out.ome.tif --pyramid --tile 32").exit_code == 0
    with tifffile.TiffFile("out.ome.tif") as file:
        [series] = file.series
        assert (series.kind, series.axes) == ("ome", "ZYX")
        assert [level.shape for level in series.levels] == [(2, 70, 90), (2, 35, 45), (2, 18, 23)]
        assert_array_equal(series.asarray(), tifffile.imread("in.ome.tif"))


def test_a_file_too_large_for_classic_offsets_is_a_bigtiff(rng, monkeypatch):
    monkeypatch.setattr("megimg._files.codecs.tiff.directories.LARGEST_CLASSIC_FILE", 1000)
    megimg.write("out.tif", image := noise(rng, (70, 90, 3)), pyramid=True, tile=32)
    with tifffile.TiffFile("out.tif") as file:
        assert file.is_bigtiff
        assert_array_equal(file.asarray(), image)


def test_group4_is_kept_for_each_page_that_stays_black_and_white(rng, run):
    page, photo = Image.fromarray(rng.random((40, 50)) < 0.5), noise(rng, (40, 50))
    page.save("one.tif", compression="group4")
    Path("two.tif").write_bytes(Path("one.tif").read_bytes())
    tifffile.imwrite("two.tif", photo, append=True, metadata=None)
    for line, code in [
        ("flip one.tif --vertical", 4),
        ("rotate one.tif --degrees 90 --tile 16", 4),
        ("blur one.tif --sigma 1", 8),
        ("convert one.tif --pyramid", 8),
        ("convert two.tif", 4),
    ]:
        result = run(f"{line} -o out.tif --overwrite")
        assert result.exit_code == 0, result.stderr
        assert storage("out.tif")[0] == code, line
    with tifffile.TiffFile("out.tif") as file:
        assert [page.compression for page in file.pages] == [4, 8]
    assert_array_equal(megimg.read("out.tif", frame=1), photo)
