"""`read` with a box or a level, on a disk and at a URL."""

import re
import struct
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from stored import KINDS, PLACE
from support import noise

import megimg

BOX, PART = (13, 9, 61, 50), np.s_[9:50, 13:61]


@pytest.fixture
def server():
    """Serves the current folder, and counts the bytes that it sends."""
    pytest.importorskip("aiohttp", reason="it needs the extra megimg[s3]")

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            data = Path(self.path[1:]).read_bytes()
            asked = web.knows_ranges and re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
            self.send_response(206 if asked else 200)
            if asked:
                self.send_header("Content-Range", f"bytes {asked[1]}-{asked[2]}/{len(data)}")
                data = data[int(asked[1]) : int(asked[2]) + 1]
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            return data

        def do_GET(self):
            data = self.do_HEAD()
            web.sent += len(data)
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        web.sent, web.knows_ranges, web.url = 0, True, f"http://127.0.0.1:{web.server_port}"
        Thread(target=web.serve_forever, args=(0.01,)).start()
        yield web
        web.shutdown()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_a_box_is_that_part_of_the_whole(rng, kind):
    KINDS[kind]("in.tif", rng)
    for options in (
        {},
        {"orient": False},
        {"mode": "stored"},
        {"mode": "RGB", "value_range": (0, 9)},
    ):
        whole, part = megimg.read("in.tif", **options), megimg.read("in.tif", box=BOX, **options)
        assert type(part) is type(whole)
        assert_array_equal(np.asarray(part), np.asarray(whole[PART]), strict=True)
        assert_array_equal(np.ma.getmaskarray(part), np.ma.getmaskarray(whole[PART]))


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "gif", "bmp"])
def test_other_formats_have_boxes_too(rng, suffix):
    megimg.write(name := f"in.{suffix}", noise(rng, (70, 90, 3)) // 128 * 255)
    assert_array_equal(megimg.read(name, box=BOX), megimg.read(name)[PART], strict=True)


@pytest.mark.parametrize("order", "CF")
def test_a_box_of_an_array(rng, order):
    np.save("in.npy", array := np.asarray(noise(rng, (70, 90, 3), np.float32), order=order))
    for source in "in.npy", Path("in.npy").read_bytes():
        assert_array_equal(megimg.read(source, box=BOX), array[PART], strict=True)


def test_what_is_not_there_is_refused(rng):
    megimg.write("in.tif", noise(rng, (70, 90, 3)), tile=32, pyramid=True)
    with pytest.raises((ValueError, OSError), match="box"):
        megimg.read("in.tif", box=(0, 0, 46, 10), level=1)
    with pytest.raises(OSError, match="no level 3: its last is 2"):
        megimg.read("in.tif", level=3)
    megimg.write("in.png", noise(rng, (7, 9, 3)))
    with pytest.raises(OSError, match="not a pyramid"):
        megimg.read("in.png", level=1)


def test_a_box_of_a_level_keeps_its_place_on_the_map(rng, run):
    rasterio = pytest.importorskip("rasterio")
    tifffile.imwrite("map.tif", noise(rng, (64, 96)), extratags=PLACE, metadata=None)
    assert run("convert map.tif -o in.tif --pyramid --tile 16").exit_code == 0
    part, metadata = megimg.read("in.tif", level=1, box=(4, 2, 20, 10), with_metadata=True)
    assert_array_equal(part, tifffile.imread("in.tif", key=1)[2:10, 4:20])
    megimg.write("part.tif", part, metadata=metadata)
    with rasterio.open("part.tif") as file:
        assert file.transform[:6] == (60, 0, 500_240, 0, -60, 4_099_880)


@pytest.mark.parametrize("name", ["none.tif", "deflate.tif", "array.npy"])
def test_at_a_url_only_what_is_touched_is_fetched(rng, server, run, name):
    image = noise(rng, (1500, 1200, 3))
    if name == "array.npy":
        np.save(name, image)
    else:
        megimg.write(name, image, compression=name[:-4], pyramid=True, tile=128)
        assert megimg.read(f"{server.url}/{name}", level=4).shape == (94, 75, 3)
    part = megimg.read(f"{server.url}/{name}", box=(600, 700, 700, 760))
    assert_array_equal(part, image[700:760, 600:700])
    assert run(f"crop {server.url}/{name} -o part.png --box 600,700,700,760").exit_code == 0
    assert_array_equal(megimg.read("part.png"), part)
    assert server.sent < image.nbytes / 5


def test_a_server_without_ranges_sends_the_file_once(rng, server):
    megimg.write("in.tif", image := noise(rng, (300, 400, 3)), tile=32)
    server.knows_ranges = False
    assert_array_equal(megimg.read(f"{server.url}/in.tif", box=BOX), image[PART])
    assert server.sent == Path("in.tif").stat().st_size


def test_a_large_shrink_starts_from_a_level(run):
    with tifffile.TiffWriter("in.tif") as file:
        for level, side in enumerate([512, 256, 128, 64]):
            file.write(
                np.full((side, side), level, np.uint8),
                subfiletype=level > 0,
                tile=(32, 32),
                metadata=None,
            )
    for options, level in (
        ("--scale 0.9", 0),
        ("--scale 0.04", 3),
        ("--scale 0.04 --full-decode", 0),
    ):
        assert run(f"resize in.tif -o out.png --overwrite {options}").exit_code == 0
        assert np.unique(megimg.read("out.png")).tolist() == [level]


def test_a_damaged_tile_is_named_and_the_others_are_read(rng, run, in_pieces):
    megimg.write("in.tif", image := noise(rng, (70, 90, 3)), tile=16)
    with tifffile.TiffFile("in.tif") as file:
        offset = file.pages.first.dataoffsets[8]
    with open("in.tif", "r+b") as file:
        file.seek(offset)
        file.write(bytes(20))
    with pytest.raises(OSError, match=re.escape(words := "tile 8 (at x=32, y=16) is damaged")):
        megimg.read("in.tif")
    assert_array_equal(megimg.read("in.tif", box=(0, 32, 90, 70)), image[32:])
    with in_pieces():
        result = run("blur in.tif -o out.tif --sigma 1")
    assert (result.exit_code, [path.name for path in Path().iterdir()]) == (1, ["in.tif"])
    assert words in result.stderr
    assert "cannot write" not in result.stderr


@pytest.mark.parametrize("compression", ["none", "deflate"])
@pytest.mark.parametrize("tile", [0, 16])
@pytest.mark.parametrize("side", [40_000, 2**31 - 1])
def test_an_absurd_size_is_refused(rng, run, compression, tile, side):
    megimg.write("in.tif", noise(rng, (32, 32, 3)), compression=compression, tile=tile)
    data = bytearray(Path("in.tif").read_bytes())
    with tifffile.TiffFile("in.tif") as file:
        for tag in file.pages.first.tags:
            if tag.code in (256, 257, 278):
                struct.pack_into("<I", data, tag.valueoffset, side)
    Path("in.tif").write_bytes(data)
    for command in (
        "convert in.tif -o out.tif",
        "split in.tif -o {row}_{column}.png --size 4096x4096",
    ):
        result = run(command)
        assert (result.exit_code, [path.name for path in Path().iterdir()]) == (1, ["in.tif"])
        assert len(result.stderr.splitlines()) <= 2
    with pytest.raises(OSError, match="cannot read"):
        megimg.read("in.tif", box=(30_000, 30_000, 30_100, 30_100))


def test_an_array_that_claims_too_much_is_refused(run, in_pieces):
    with open("in.npy", "wb") as file:
        header = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with in_pieces():
        assert "cut short" in run("flip in.npy -o out.npy --vertical").stderr


@pytest.mark.parametrize("kind", ["no-data", "mask", "alpha", "ome", "strips", "12-bit", "classes"])
def test_a_shrink_from_a_level_has_the_tags_of_a_full_one(rng, run, kind):
    KINDS[kind]("flat.tif", rng)
    assert run("convert flat.tif -o in.tif --pyramid --tile 16").exit_code == 0
    seen = []
    for option in "", "--full-decode":
        notes = run(f"resize in.tif -o out.tif --size 11x9 --overwrite {option}").stderr
        seen.append((notes, run("info out.tif").stdout))
    assert seen[0] == seen[1]


@pytest.mark.parametrize("compression", ["none", "deflate"])
def test_tiles_that_gdal_left_out_are_missing(compression):
    rasterio = pytest.importorskip("rasterio")
    options = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True}
    options |= {"dtype": "int16", "nodata": -1, "transform": rasterio.Affine.scale(2, -2)}
    with rasterio.open("in.tif", "w", "GTiff", 90, 70, 1, compress=compression, **options) as file:
        file.write(np.ones((1, 16, 16), np.int16), window=((16, 32), (32, 48)))
    expected = np.full((70, 90), -1)
    expected[16:32, 32:48] = 1
    assert_array_equal(megimg.read("in.tif", box=BOX), expected[PART])


@pytest.mark.parametrize("compression", ["none", "deflate"])
def test_a_file_that_is_cut_short_leaves_no_result(rng, run, in_pieces, compression):
    megimg.write("in.tif", noise(rng, (70, 90, 3)), tile=16, compression=compression)
    Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:9000])
    with in_pieces():
        result = run("convert in.tif -o out.tif")
    assert "cut short" in result.stderr
    assert not Path("out.tif").exists()
