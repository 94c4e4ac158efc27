from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from stored import KINDS
from support import noise

import megimg
from megimg._files.decode import Decoder


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_tiles_overlap_and_the_last_are_smaller(rng, run, kind):
    KINDS[kind]("in.tif", rng)
    assert run("split in.tif -o t/{row}_{column}.tif --size 64x60 --overlap 8").exit_code == 0
    assert sorted(path.stem for path in Path("t").iterdir()) == ["0_0", "0_1", "1_0", "1_1"]
    whole = megimg.read("in.tif")
    assert_array_equal(megimg.read("t/0_0.tif"), whole[:60, :64], strict=True)
    assert_array_equal(megimg.read("t/1_1.tif"), whole[52:, 56:], strict=True)


def test_a_maps_tiles_keep_their_place(rng, run):
    rasterio = pytest.importorskip("rasterio")
    KINDS["no-data"]("in.tif", rng)
    assert run("split in.tif -o {row}_{column}.tif --size 40x30 --overlap 10").exit_code == 0
    with rasterio.open("2_1.tif") as file:
        assert file.transform[:6] == (30, 0, 500_900, 0, -30, 4_098_800)
        assert (file.crs.to_epsg(), file.nodata) == (32633, -9999)


def test_each_jpeg_is_decoded_once(rng, run, monkeypatch):
    for name in "a.jpg", "b.jpg":
        megimg.write(name, noise(rng, (70, 90, 3)))
    whole, calls, decode = megimg.read("b.jpg"), [], Decoder.decode
    with monkeypatch.context() as patch:
        patch.setattr(Decoder, "decode", lambda *a, **k: calls.append(1) or decode(*a, **k))
        result = run("split a.jpg b.jpg -o {stem}/{row}_{column}.png --size 20x20 --jobs 4")
    assert (result.exit_code, len(calls)) == (0, 2)
    assert_array_equal(megimg.read("b/3_4.png"), whole[60:, 80:])


def test_an_array_is_split(rng, run):
    np.save("in.npy", array := noise(rng, (2, 3, 30, 40), np.float32))
    assert run("split in.npy -o {row}_{column}.npy --size 25x25 --layout NCHW").exit_code == 0
    assert_array_equal(np.load("1_1.npy"), array[..., 25:, 25:], strict=True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("split in.tif -o {row}.png --size 8x8", "{row} and {column}"),
        ("split in.tif -o {row}_{column}.png --size 8x8 --overlap 8", "less than --size"),
        ("convert in.tif -o {row}_{column}.png", "megimg split"),
    ],
)
def test_mistakes_are_explained(rng, run, line, words):
    KINDS["tiles"]("in.tif", rng)
    result = run(line)
    assert result.exit_code == 2
    assert words in result.stderr
