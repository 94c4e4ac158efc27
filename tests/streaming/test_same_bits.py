"""A streamed or lazy run gives what a whole one does."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from chains import STEP_NAMES, random_steps
from numpy.testing import assert_array_equal
from stored import KINDS, PLACE, SIZE
from support import TUNED, from_nhwc, noise

from megimg import Pipeline, run_batch
from megimg._options import LAYOUT_NAMES

P = Pipeline()
CHAINS = {
    "convert": P,
    "move": P.crop((3, 5, 80, 66)).rotate(90),
    "blend": P.rotate(17).gaussian_blur(1.5).resize(scale=0.7),
    "survey": P.pad(4).autocontrast().trim(),
}


def content(name):
    """Its bytes; or of a TIFF, whose tiles may lie in any order, its tags and its tiles."""
    data = Path(name).read_bytes()
    if not name.endswith(".tif"):
        return data
    with tifffile.TiffFile(name) as file:
        return [
            (
                [(tag.code, repr(tag.value)) for tag in page.tags if tag.code not in (273, 324)],
                [
                    data[a : a + n]
                    for a, n in zip(page.dataoffsets, page.databytecounts, strict=True)
                ],
            )
            for page in file.pages
        ]


def outcome(steps, source, target, **options):
    """All that a user sees of a run."""
    results = []
    run_batch(steps, source, target, overwrite=True, progress=results.append, **options)
    [result] = results
    data = content(target) if result.status == "written" else None
    return result.error, sorted(result.notices), result.width, result.height, data


@pytest.mark.parametrize("suffix", ["tif", "npy", "png", "jpg"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_tiff_gives_the_same_file_and_notices(rng, in_pieces, kind, suffix):
    KINDS[kind]("in.tif", rng)
    for name in CHAINS if suffix == "tif" else ["convert", "blend"]:
        whole = outcome(CHAINS[name], "in.tif", f"out.{suffix}")
        with in_pieces(16384):
            streamed = outcome(CHAINS[name], "in.tif", f"out.{suffix}")
        assert streamed[:4] == whole[:4], name
        assert streamed == whole, name


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("layout", LAYOUT_NAMES)
def test_an_array_streams_in_every_layout(rng, in_pieces, layout, order):
    batch = 2 if "N" in layout else 1
    channels = 1 if "C" not in layout else 64 if layout[-1].isdigit() else 3
    array = from_nhwc(noise(rng, (batch, 21, 26, channels), np.uint16), layout)
    np.save("in.npy", array := np.asarray(array, ">u2" if order == "F" else None, order))
    steps = P.gaussian_blur(0.5).crop((1, 2, 25, 20)).flip(vertical=True)
    with in_pieces(1024 * channels * batch // 2) as made:
        assert outcome(steps, "in.npy", "out.npy", layout=layout)[0] is None
    assert len(made) > 1
    assert_array_equal(np.load("out.npy"), steps(array, layout), strict=True)


@pytest.mark.parametrize("seed", range(100))
def test_random_chains_stream_with_the_bits_of_a_whole_run(in_pieces, seed):
    rng = np.random.default_rng(seed)
    shape = (*rng.integers(30, 90, 2), rng.choice([1, 3, 4]))
    image, tags = noise(rng, shape, TUNED[seed % len(TUNED)]), []
    steps = random_steps(rng, image, rng.integers(1, 5))
    if seed % 4 == 0:
        image[rng.integers(20) : 25, rng.integers(20) : 28] = 0
        tags = [*PLACE, (42113, "s", 0, "0")]
    tifffile.imwrite(
        "in.tif",
        image.squeeze(),
        photometric="minisblack" if shape[2] == 1 else "rgb",
        compression=[None, "zlib"][rng.integers(2)],
        extratags=tags,
        metadata=None,
        **[{"tile": (16 * rng.integers(1, 4, 2)).tolist()}, {"rowsperstrip": rng.integers(1, 40)}][
            seed % 2
        ],
    )
    target = ["out.tif", "out.npy"][rng.integers(2)]
    whole = outcome(steps, "in.tif", target)
    with in_pieces(2 ** int(rng.integers(12, 15))):
        streamed = outcome(steps, "in.tif", target)
    assert whole[0] is None, steps
    assert streamed[:4] == whole[:4], steps
    assert streamed == whole, steps


@pytest.mark.parametrize("seed", range(100))
def test_random_chains_are_lazy_with_the_bits_of_a_call(in_pieces, seed):
    da = pytest.importorskip("dask.array", reason="it needs the extra megimg[dask]")
    rng = np.random.default_rng(1000 + seed)
    image = noise(rng, (*rng.integers(30, 90, 2), rng.choice([1, 3, 4])), TUNED[seed % len(TUNED)])
    steps = random_steps(rng, image, rng.integers(1, 5), STEP_NAMES)
    if seed % 3 == 0:
        image = np.ma.MaskedArray(image, False)
        image[rng.integers(20) : 25, rng.integers(20) : 28] = np.ma.masked
    expected = steps(image, "HWC")
    source = da.from_array(image, (*rng.integers(15, 50, 2), 2)) if seed % 2 else image
    with in_pieces(8192):
        lazy = steps.lazy(source, layout="HWC", chunks=rng.integers(17, 70, 2).tolist())
        result = lazy.compute(scheduler="synchronous")
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(np.ma.getmaskarray(result), np.ma.getmaskarray(expected), str(steps))
    assert_array_equal(np.ma.filled(result, 0), np.ma.filled(expected, 0), str(steps), strict=True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_pixel_limit_is_on_what_is_held_at_once(rng, in_pieces, monkeypatch, kind):
    monkeypatch.setattr("megimg._batch.sources.LEAST_HELD", 1)
    KINDS[kind]("in.tif", rng)
    with tifffile.TiffFile("in.tif") as file:
        page = file.pages.first
        is_one_piece = len(page.dataoffsets) == page.shaped[0] and page.compression != 1
    with in_pieces():
        error = outcome(P.flip(vertical=True), "in.tif", "o.tif", max_pixels=np.prod(SIZE) // 2)[0]
    assert "max_pixels" in error if is_one_piece else error is None


@pytest.mark.parametrize("kind", ["strips", "alpha", "floats", "heights", "no-data", "ome", "mask"])
@pytest.mark.parametrize(
    ("steps", "options"),
    [
        (P.pad(3), {"strip": True, "multiband": True}),
        (P.pad(3), {"background": "red"}),
        (P.invert(), {"value_range": "auto"}),
        (P.random_affine(degrees=20).color_jitter(0.3, 0.3), {"seed": 3}),
        (P.resize(scale=0.6), {"layout": "NCHW"}),
        (P.normalize(0.4, 0.2).convert_layout("CHW"), {}),
        (P.cvt_color("RGB2HSV"), {}),
    ],
)
def test_options_mean_the_same(rng, in_pieces, kind, steps, options):
    KINDS[kind]("in.tif", rng)
    for target in "out.tif", "out.npy":
        whole = outcome(steps, "in.tif", target, **options)
        with in_pieces(16384):
            assert outcome(steps, "in.tif", target, **options) == whole, target


@pytest.mark.parametrize("dtype", ["?", "u1", ">u2", "i4", "i8", "f2", "f8"])
@pytest.mark.parametrize("shape", [SIZE, (*SIZE, 3), (*SIZE, 4), (*SIZE, 6)])
def test_an_array_becomes_the_same_picture(rng, in_pieces, dtype, shape):
    np.save("in.npy", (rng.integers(0, 9, shape)).astype(dtype))
    for target in "out.tif", "out.png":
        whole = outcome(P.pad(2), "in.npy", target)
        with in_pieces(16384):
            assert outcome(P.pad(2), "in.npy", target) == whole, target


def test_in_place_and_to_standard_output(rng, run, in_pieces):
    KINDS["tiles"]("in.tif", rng)
    expected = tifffile.imread("in.tif")[::-1]
    with in_pieces() as made:
        Path("out.tif").write_bytes(run("flip in.tif -o - --vertical").stdout_bytes)
        assert run("flip in.tif -o in.tif --vertical --overwrite").exit_code == 0
    assert len(made) > 2
    assert sorted(path.name for path in Path().iterdir()) == ["in.tif", "out.tif"]
    for name in "in.tif", "out.tif":
        assert_array_equal(tifffile.imread(name), expected)


def test_alpha_beside_bands_is_filtered_in_pieces(rng, in_pieces, monkeypatch):
    monkeypatch.setattr("megimg._batch.sources.LEAST_HELD", 1)
    KINDS["alpha-and-bands"]("in.tif", rng)
    with in_pieces():
        assert outcome(P.gaussian_blur(1), "in.tif", "out.tif", max_pixels=1000)[0] is None
