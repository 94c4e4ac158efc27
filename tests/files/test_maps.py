"""GeoTIFFs keep their place and their values. GDAL, through rasterio, is the judge."""

import pickle
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal

import megimg
from megimg import ImageFileWarning, Pipeline

rasterio = pytest.importorskip("rasterio", reason="it is the judge, and is in the dev extra")
pytestmark = pytest.mark.filterwarnings(
    "ignore::rasterio.errors.NotGeoreferencedWarning", "ignore::PendingDeprecationWarning"
)

NORTH_UP = rasterio.Affine(30, 0, 500_000, 0, -20, 4_100_000)
SKEWED = rasterio.Affine(30, 4, 500_000, 3, -20, 4_100_000)
MOVES = {
    "crop": Pipeline().crop((7, 11, 70, 52)),
    "shrink": Pipeline().resize(scale=0.5, antialias=True),
    "enlarge": Pipeline().resize((150, 131), box=(2.5, 1, 88, 60)),
    "flip": Pipeline().flip(horizontal=True, vertical=True),
    "quarter": Pipeline().rotate(90),
    "turn": Pipeline().rotate(-17),
    "pool": Pipeline().pool(2, mode="sum", stride=2, padding=1),
    "chain": Pipeline().pad(((1, 2), (3, 4))).rotate(270).repeat(2).letterbox((140, 140)),
}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(bands, tags=None, mask=None, **profile):
    bands = bands[None] if bands.ndim == 2 else bands
    count, height, width = bands.shape
    if not {"gcps", "rpcs"} & profile.keys():
        profile = {"transform": NORTH_UP, **profile}
    profile = {"crs": "EPSG:32633", "dtype": bands.dtype, **profile}
    with rasterio.open("in.tif", "w", "GTiff", width, height, count, **profile) as file:
        file.update_tags(**tags or {})
        file.write(bands)
        if mask is not None:
            file.write_mask(mask)


def in_a_batch(steps, name="out.tif", **options):
    report = megimg.run_batch(steps, "in.tif", name, overwrite=True, **options)
    assert not report.failed, report.failed[0].error
    return " ".join(report.written[0].notices)


def through_arrays(steps, name="out.tif"):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        image, metadata = megimg.read("in.tif", with_metadata=True)
        megimg.write(name, steps(image), metadata=metadata)
    return " ".join(str(warning.message) for warning in caught)


both_ways = pytest.mark.parametrize("run", [in_a_batch, through_arrays])


def spot():
    y, x = np.mgrid[:64, :90]
    return np.exp(-((x - 40.3) ** 2 + (y - 29.6) ** 2) / 30)


def centre_of(file):
    """The spot's, in pixel edges."""
    values = file.read(1)
    y, x = np.mgrid[: file.height, : file.width] + 0.5
    return np.average(x, weights=values), np.average(y, weights=values)


def heights(dtype="float32", nodata=-9999):
    values = np.random.default_rng(0).uniform(1100, 1900, (64, 90)).astype(dtype)
    values[20:41, 30:55] = values[::7, ::5] = nodata
    return values


@both_ways
@pytest.mark.parametrize("name", MOVES)
@pytest.mark.parametrize(
    ("transform", "kind"), [(NORTH_UP, "Area"), (NORTH_UP, "Point"), (SKEWED, "Point")]
)
def test_a_marked_place_stays_where_it_is_on_the_map(run, name, transform, kind):
    save(spot(), {"AREA_OR_POINT": kind}, transform=transform)
    assert not run(MOVES[name])
    with rasterio.open("in.tif") as before, rasterio.open("out.tif") as after:
        assert (after.crs, after.tags()["AREA_OR_POINT"]) == (before.crs, kind)
        found = ~before.transform * (after.transform * centre_of(after))
        assert_allclose(found, centre_of(before), atol=0.01)


@both_ways
@pytest.mark.parametrize("name", MOVES)
@pytest.mark.parametrize("kind", ["Area", "Point"])
def test_control_points_follow_their_pixels(run, name, kind):
    half = 0.5 if kind == "Area" else 0
    places = [(40.3 + half, 29.6 + half), (0, 0), (5, 60)]
    points = [number for x, y in places for number in (x, y, 0, 10 * x, -y, 0)]
    keys = 1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, 1 + (kind == "Point"), 3072, 0, 1, 32633
    tifffile.imwrite("in.tif", spot(), extratags=[(33922, "d", 18, points), (34735, "H", 16, keys)])
    run(MOVES[name])
    with rasterio.open("in.tif") as before, rasterio.open("out.tif") as after:
        (old, *_), (new, *_) = before.gcps[0], after.gcps[0]
        assert (new.x, new.y, after.gcps[1]) == (old.x, old.y, before.gcps[1])
        offsets = np.subtract((old.col, old.row), centre_of(before))
        assert_allclose(offsets, 0, atol=1e-4)
        assert_allclose((new.col, new.row), centre_of(after), atol=0.02)


def test_a_camera_model_follows_a_crop_and_a_scale():
    def term(index):
        return np.eye(20)[index].tolist()

    model = rasterio.rpc.RPC(
        0, 100, 45, 0.1, term(0), term(2), 32, 30, 7, 0.1, term(0), term(1), 45, 40, 1, 1
    )
    save(spot(), rpcs=model, crs=None)
    assert not in_a_batch(Pipeline().crop((10, 4, 90, 64)).resize(scale=0.5))
    with rasterio.open("out.tif") as after:
        with rasterio.transform.RPCTransformer(model) as old:
            row, column = old.rowcol(7.02, 45.03, op=float)
        with rasterio.transform.RPCTransformer(after.rpcs) as new:
            assert_allclose(new.rowcol(7.02, 45.03, op=float), ((row - 4) / 2, (column - 10) / 2))
    assert "RPC" in in_a_batch(Pipeline().rotate(90))


@both_ways
def test_a_transform_that_no_longer_holds_is_dropped_with_a_note(run):
    save(spot())
    assert "map transform was left out" in run(Pipeline().remap(np.zeros((64, 90, 2))))
    with rasterio.open("out.tif") as after:
        assert (after.transform.is_identity, after.crs) == (True, "EPSG:32633")
    assert "georeferencing was left out" in run(Pipeline(), "out.png")


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a[:32, :45],
        lambda a: a[::-1].copy(),
        lambda a: megimg.flip(a[::2, ::2]),
        lambda a: np.roll(a, 45, axis=1),
    ],
)
def test_numpy_does_not_move_a_map_unnoticed(change):
    save(spot())
    assert "map transform was left out" in through_arrays(change)


def test_arithmetic_keeps_the_place():
    save(heights(), nodata=-9999)
    assert not through_arrays(lambda a: megimg.flip(a, vertical=True).astype(float) * 1)
    with rasterio.open("out.tif") as after:
        assert (after.transform.e, after.nodata) == (20, -9999)
    assert type(megimg.read("in.tif").max()) is np.float32


@both_ways
@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [
        ("float32", -9999),
        ("float32", np.nan),
        ("int16", -32768),
        ("uint16", 0),
        ("float32", -3.4028234663852886e38),
    ],
)
@pytest.mark.parametrize("shape", [(32, 45), (16, 18), (25, 37)])
def test_an_area_shrink_is_gdals_average(run, dtype, nodata, shape):
    save(heights(dtype, nodata), nodata=nodata)
    assert not run(Pipeline().resize(shape, interpolation="area"))
    with rasterio.open("in.tif") as before, rasterio.open("out.tif") as after:
        average = rasterio.enums.Resampling.average
        theirs = before.read(1, masked=True, out_shape=shape, resampling=average)
        ours = after.read(1, masked=True)
    assert 0.8 < 1 - ours.mask.mean() < 0.95
    assert abs(ours.astype(float) - theirs).max() <= (1e-3 if dtype == "float32" else 1)


@both_ways
def test_borders_become_no_data(run):
    save(heights(), nodata=-9999)
    run(Pipeline().rotate(30).pad(2).gaussian_blur(1))
    with rasterio.open("out.tif") as after:
        values = after.read(1, masked=True)
    assert values.mask[:8, :8].all()
    assert 1100 <= values.min() < values.max() <= 1900


def test_the_commands_need_no_option():
    from click.testing import CliRunner
    from megimg.cli.main import main

    def command(line):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
        return result.output

    save(heights("int16"), nodata=-9999, compress="lzw")
    assert "pixel size 30x20 m, CRS EPSG:32633, no-data -9999, compression lzw" in command(
        "info in.tif"
    )
    command("rotate in.tif -o out.tif --degrees 10")
    assert tifffile.imread("out.tif")[0, 0] == -9999
    tifffile.imwrite("bare.tif", heights())
    command("resize bare.tif -o small.tif --scale 0.5 --interpolation area --nodata=-9999")
    with rasterio.open("small.tif") as after:
        assert after.read(1, masked=True).min() >= 1100


@both_ways
@pytest.mark.parametrize("bands", [1, 3])
def test_a_mask_page_is_left_out_and_written_back(run, bands):
    values = heights() if bands == 1 else np.stack([heights("int16") // 10] * 3).astype("u1")
    save(values, mask=heights() > 0)
    assert not run(Pipeline().resize(scale=0.5, interpolation="area").pad(1))
    with rasterio.open("out.tif") as after:
        result = after.read(masked=True)
    assert (result.shape, result.mask[:, 0].all(), result.mask[0, 16, 21]) == (
        (bands, 34, 47),
        True,
        True,
    )
    assert result.min() >= (1100 if bands == 1 else 110)


def test_a_masked_array_is_written_with_its_mask():
    image = np.ma.masked_equal(heights(), -9999)
    megimg.write("out.tif", image)
    assert megimg.read("out.tif").tolist() == image.tolist()
    megimg.write("out.tif", image, metadata=megimg.Metadata(nodata=-1))
    assert_array_equal(tifffile.imread("out.tif"), image.filled(-1))
    with pytest.warns(ImageFileWarning):
        megimg.write("out.png", image)
    assert_array_equal(megimg.read("out.png")[..., 1] == 0, image.mask)


def test_a_previews_range_ignores_no_data():
    save(heights("int16"), nodata=-9999)
    valid = heights() > 0
    assert "missing values became black" in in_a_batch(Pipeline(), "out.png")
    for preview in megimg.read("out.png"), megimg.read("in.tif", mode="L"):
        assert_allclose(preview[valid], (heights()[valid] - 1100) / 800 * 255, atol=1.5)
    assert_array_equal(megimg.read("in.tif", mode="RGBA")[..., 3] > 0, valid)


@both_ways
def test_bands_keep_their_names_and_scales_but_not_their_statistics(run):
    save(np.stack([heights("int16")] * 2), {"SOURCE": "Vermessung Süd"})
    with rasterio.open("in.tif", "r+") as file:
        file.descriptions, file.scales, file.offsets = ("red", "near"), (0.01, 2), (5, 0)
        file.update_tags(1, STATISTICS_MEAN="1500")
    assert not run(Pipeline())
    assert "statistics were left out" in run(Pipeline().gaussian_blur(1))
    with rasterio.open("out.tif") as after:
        assert (after.descriptions, after.scales, after.offsets) == (
            ("red", "near"),
            (0.01, 2),
            (5, 0),
        )
        assert (after.tags()["SOURCE"], after.tags(1)) == ("Vermessung Süd", {})
    assert "offsets were left out" in run(Pipeline().pool(2, mode="sum"))
    assert "scales and offsets were left out" in run(Pipeline().normalize(0, 1))


def test_classes_keep_their_numbers_and_colours():
    classes = np.random.default_rng(0).choice(np.array([0, 10, 40, 90], "u1"), (64, 90))
    save(classes, nodata=0, photometric="palette")
    with rasterio.open("in.tif", "r+") as file:
        file.write_colormap(1, {10: (0, 100, 0), 40: (240, 150, 255), 90: (0, 150, 160)})
    assert "nearest was taken" in in_a_batch(Pipeline().resize(scale=0.4).rotate(10))
    with rasterio.open("out.tif") as after:
        assert set(np.unique(after.read())) == {0, 10, 40, 90}
        assert (after.colormap(1)[40][:3], after.nodata) == ((240, 150, 255), 0)
    assert not through_arrays(Pipeline().flip(horizontal=True))
    assert_array_equal(tifffile.imread("out.tif"), classes[:, ::-1])
    with pytest.raises(ValueError, match="nearest_exact"):
        through_arrays(Pipeline().resize(scale=0.5))
    assert megimg.read("in.tif").shape == (64, 90, 3)
    assert_array_equal(Pipeline().load(["in.tif"], mode="stored")[0, 0], classes)
    with pytest.raises(ValueError, match="nearest_exact"):
        Pipeline().resize(scale=0.5).load(["in.tif"], mode="stored")
    assert "indices became colours" in in_a_batch(Pipeline().gaussian_blur(1))


def test_stripping_removes_the_place_but_not_the_meaning():
    save(heights(), nodata=-9999)
    in_a_batch(Pipeline(), strip=True)
    about = megimg.info("out.tif")
    assert (about.crs, about.pixel_size, about.nodata) == (None, None, -9999)


def test_damaged_tags_do_not_block_the_pixels():
    tags = [(33550, "d", 1, 0.0), (33922, "s", 0, "x"), (34735, "d", 8, [np.nan] * 8)]
    tags += [(34264, "d", 3, (1, 2, 3)), (42112, "s", 0, "<GDAL"), (42113, "s", 0, "none")]
    tifffile.imwrite("in.tif", spot(), extratags=tags)
    assert megimg.info("in.tif").crs is None
    assert "GDAL metadata is damaged" in in_a_batch(Pipeline().rotate(90))
    assert Path("out.tif").exists()


def test_a_resolution_that_the_caller_sets_is_kept():
    tifffile.imwrite("in.tif", spot(), resolution=(300, 300))
    image, metadata = megimg.read("in.tif", with_metadata=True)
    for dpi, expected in (metadata.dpi, (150, 150)), (96, (96, 96)):
        megimg.write(
            "out.tif", megimg.resize(image, scale=0.5), metadata=replace(metadata, dpi=dpi)
        )
        assert megimg.info("out.tif").metadata.dpi == expected


@pytest.mark.parametrize("nodata", [-9999, np.nan, -3.4e38, -3.4028234663852886e38])
@pytest.mark.parametrize("compress", ["none", "lerc"])
def test_tiles_that_are_not_stored_are_missing(nodata, compress):
    values = heights(nodata=nodata)
    values[:32, :32] = nodata
    tiles = {"tiled": True, "blockxsize": 16, "blockysize": 16, "sparse_ok": True}
    save(values, nodata=nodata, compress=compress, **tiles)
    assert_array_equal(megimg.read("in.tif"), values)


@pytest.mark.parametrize("interleave", ["pixel", "band"])
@pytest.mark.parametrize("are_alike", [True, False])
def test_lerc_keeps_nan(interleave, are_alike):
    bands = np.stack([heights(nodata=np.nan) + band for band in range(3)])
    bands[0, 1, 1] = 5 if are_alike else np.nan
    save(bands, nodata=np.nan, compress="lerc_deflate", interleave=interleave, blockysize=40)
    assert_array_equal(megimg.read("in.tif"), np.moveaxis(bands, 0, 2))


@pytest.mark.parametrize("photometric", ["minisblack", "miniswhite"])
@pytest.mark.parametrize(("bits", "nodata"), [(1, 0), (2, 0), (4, 15), (4, 3)])
def test_no_data_is_scaled_with_samples_of_few_bits(bits, nodata, photometric):
    values = np.random.default_rng(0).integers(0, 2**bits, (64, 90), np.uint8)
    save(values, nbits=bits, nodata=nodata, photometric=photometric)
    in_a_batch(Pipeline().flip(vertical=True))
    with rasterio.open("out.tif") as after:
        assert_array_equal(after.read_masks(1) == 0, values[::-1] == nodata)


def save_with_gaps(marking):
    save(heights()[:, :64], **{marking: -9999 if marking == "nodata" else heights()[:, :64] > 0})


@pytest.mark.parametrize("marking", ["nodata", "mask"])
@pytest.mark.parametrize(
    "change",
    [
        lambda a: a[::-1].copy(),
        lambda a: a.T,
        lambda a: np.swapaxes(a, 0, 1).copy(),
        lambda a: np.moveaxis(a, 0, 1),
        lambda a: np.fliplr(a) * 2,
        lambda a: np.rot90(a).astype(float),
        lambda a: np.ma.masked_less(a, 1200)[::-1].copy(),
    ],
)
def test_numpy_does_not_move_a_masked_map_unnoticed(marking, change):
    save_with_gaps(marking)
    assert "map transform was left out" in through_arrays(change)


@pytest.mark.parametrize("marking", ["nodata", "mask"])
def test_a_pickled_map_keeps_its_place(marking):
    save_with_gaps(marking)
    assert not through_arrays(lambda a: pickle.loads(pickle.dumps(megimg.flip(a, vertical=True))))
    with rasterio.open("out.tif") as after:
        assert after.transform.e == 20
        assert_array_equal(after.read_masks(1) > 0, heights()[::-1, :64] > 0)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: np.where(a == -9999, a, a * 0.3048),
        lambda a: np.dstack([a, a, a]),
        lambda a: np.moveaxis(a[None], 0, 2),
        lambda a: a[..., None] * np.ones(3),
    ],
)
def test_choosing_values_and_stacking_bands_keep_the_place(change):
    save(heights(), nodata=-9999)
    assert not through_arrays(lambda a: change(megimg.flip(a, vertical=True)))
    with rasterio.open("out.tif") as after:
        assert (after.transform.e, after.nodata) == (20, -9999)


@both_ways
def test_a_no_data_value_that_is_given_replaces_the_files(run):
    save(heights(nodata=-1), nodata=-9999)
    run(Pipeline().rotate(20, nodata=-1))
    with rasterio.open("out.tif") as after:
        assert (after.nodata, after.read(1, masked=True).min() >= 1100) == (-1, True)
    through_arrays(lambda a: megimg.rotate(a, 20, nodata=-1))
    assert megimg.info("out.tif").nodata == -1


@pytest.mark.parametrize(
    "tags",
    [
        [(42113, "s", 0, "9" * 400)],
        [(42112, "s", 0, "<a>" * 5000 + "</a>" * 5000)],
        [(33550, "d", 3, (np.nan, np.inf, 0)), (33922, "d", 6, [0] * 6)],
        [(33550, "d", 3, (1e308, 1e308, 0)), (33922, "d", 6, [0] * 6)],
    ],
)
def test_absurd_tags_give_no_absurd_results(tags):
    tifffile.imwrite("in.tif", heights("int16"), extratags=tags)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        in_a_batch(Pipeline().pool(4))
        assert isinstance(megimg.info("in.tif").nodata, float | None)
        assert np.isfinite(megimg.info("in.tif").pixel_size or 1).all()
        assert megimg.info("out.tif").pixel_size is None


@pytest.mark.parametrize(("dtype", "border"), [("uint16", 0), ("uint8", 255)])
def test_the_border_of_heights_without_no_data_is_not_a_peak(dtype, border):
    save(np.full((64, 90), 100, dtype))
    in_a_batch(Pipeline().rotate(30, border_value="auto"))
    assert tifffile.imread("out.tif")[0, 0] == border


def test_out_gets_the_results_place_and_mask():
    save(spot())
    assert not through_arrays(lambda a: megimg.flip(a, vertical=True, out=a.copy()))
    with rasterio.open("out.tif") as after:
        assert after.transform.e == 20
    assert megimg.flip(np.ones((1, 2)), out=np.ma.masked_all((1, 2))).tolist() == [[1, 1]]
