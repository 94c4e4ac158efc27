"""Microscopes' stacks keep their axes, their pixel size and their counts."""

import warnings

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import megimg
from megimg import ImageFileWarning, Pipeline

STACK = np.random.default_rng(0).integers(0, 4096, (2, 3, 2, 16, 24), dtype=np.uint16)
GREEN = np.outer([0, 1, 0], np.arange(256)).astype(np.uint8)
BIN = Pipeline().pool(2, mode="sum")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def in_a_batch(steps, name="out.tif", source="in.tif", **options):
    report = megimg.run_batch(steps, source, name, overwrite=True, **options)
    assert not report.failed, report.failed[0].error
    return " ".join(report.written[0].notices)


def through_arrays(steps, name="out.tif"):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pages, metadata = megimg.read("in.tif", frame=None, with_metadata=True)
        megimg.write(name, steps(pages, layout="NHWC"), metadata=metadata, layout="NHWC")
    return " ".join(str(warning.message) for warning in caught)


both_ways = pytest.mark.parametrize("run", [in_a_batch, through_arrays])


def save_ome(**more):
    sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 250, "PhysicalSizeYUnit": "nm"}
    facts = {"axes": "TZCYX", "PhysicalSizeZ": 2, "TimeIncrement": 7, **sizes, **more}
    tifffile.imwrite(
        "in.tif", STACK, ome=True, metadata=facts | {"Channel": {"Name": ["DAPI", "Grün"]}}
    )


def ome_pixels():
    with tifffile.TiffFile("out.tif") as file:
        return tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]["Pixels"]


@both_ways
def test_a_binned_ome_tiff(run):
    save_ome(SignificantBits=12)
    assert not run(BIN)
    with tifffile.TiffFile("out.tif") as file:
        assert file.series[0].axes == "TZCYX"
        assert_array_equal(file.asarray(), STACK.reshape(2, 3, 2, 8, 2, 12, 2).sum(axis=(4, 6)))
    pixels = ome_pixels()
    assert [pixels[f"PhysicalSize{axis}"] for axis in "XYZ"] == [1, 0.5, 2]
    assert (pixels["PhysicalSizeYUnit"], pixels["TimeIncrement"]) == ("µm", 7)
    assert [channel["Name"] for channel in pixels["Channel"]] == ["DAPI", "Grün"]
    assert "SignificantBits" not in pixels
    about = megimg.info("out.tif")
    assert (about.axes, about.shape) == ("TZCYX", (2, 3, 2, 8, 12))
    assert (about.pixel_size, about.pixel_unit) == ((0.5, 1), "µm")


@both_ways
def test_what_a_step_makes_untrue_of_an_ome_tiff(run):
    save_ome(Plane={"PositionX": [1.0] * 12})
    assert not run(Pipeline().resize(scale=0.5))
    assert "stage positions" in run(Pipeline().rotate(90))
    assert (ome_pixels()["PhysicalSizeX"], ome_pixels()["SizeX"]) == (0.25, 16)
    assert "pixel size was left out" in run(Pipeline().remap(np.zeros((4, 4, 2))))
    assert "PhysicalSizeX" not in ome_pixels()


def test_an_ome_tiff_of_several_images():
    with tifffile.TiffWriter("in.tif", ome=True) as file:
        file.write(STACK[0], metadata={"axes": "ZCYX", "PhysicalSizeX": 1, "PhysicalSizeY": 1})
        file.write(np.zeros((3, 32, 48), "u1"), photometric="rgb", planarconfig="separate")
    assert not in_a_batch(Pipeline().resize(width=12))
    with tifffile.TiffFile("out.tif") as file:
        assert [series.shape for series in file.series] == [(3, 2, 8, 12), (3, 8, 12)]


def test_some_planes_keep_the_pixel_size_but_claim_no_axes():
    save_ome()
    pages, metadata = megimg.read("in.tif", frame=None, with_metadata=True)
    with pytest.warns(ImageFileWarning, match="OME description was left out"):
        megimg.write("out.tif", pages[:5], metadata=metadata, layout="NHWC")
    assert tifffile.imread("out.tif").shape == (5, 16, 24)
    plane, metadata = megimg.read("in.tif", frame=3, with_metadata=True)
    megimg.write("out.tif", megimg.pool(plane, 2), metadata=metadata)
    assert_allclose(megimg.info("out.tif").metadata.dpi, (50_800, 25_400))


@both_ways
def test_a_binned_hyperstack(run):
    facts = {"axes": "TZCYX", "unit": "um", "spacing": 3, "finterval": 0.5, "mode": "composite"}
    facts |= {
        "LUTs": [GREEN, GREEN[::-1, ::-1]],
        "Labels": list("abcdefghijkl"),
        "Ranges": (0, 9, 0, 8),
    }
    tifffile.imwrite("in.tif", STACK, imagej=True, resolution=(4, 2), metadata=facts, byteorder=">")
    assert not run(Pipeline().pool(2, mode="average").rotate(90))
    with tifffile.TiffFile("out.tif") as file:
        assert (file.series[0].axes, file.series[0].shape) == ("TZCYX", (2, 3, 2, 12, 8))
        assert (file.pages[0].resolution, file.pages[0].resolutionunit) == ((1, 2), 1)
        for key in facts.keys() - {"axes"}:
            assert_array_equal(file.imagej_metadata[key], facts[key])
    about = megimg.info("out.tif")
    assert (about.axes, about.pixel_size, about.pixel_unit) == ("TZCYX", (0.5, 1), "µm")
    assert not run(BIN)
    with tifffile.TiffFile("out.tif") as file:
        assert (file.asarray().dtype, "Ranges" in file.imagej_metadata) == (np.uint32, False)


def test_imagejs_regions_and_unit_go_when_they_no_longer_hold():
    facts = {"unit": "um", "ROI": b"Iout", "xorigin": 4}
    tifffile.imwrite("in.tif", STACK[0, 0], imagej=True, resolution=(4, 4), metadata=facts)
    assert "regions of interest" in in_a_batch(Pipeline().crop((2, 0, 24, 16)).pool(2))
    with tifffile.TiffFile("out.tif") as file:
        assert (file.imagej_metadata["xorigin"], "ROI" in file.imagej_metadata) == (1, False)
    in_a_batch(Pipeline().tile(2))
    assert megimg.info("out.tif").pixel_size is None


@both_ways
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_counts_under_a_lut_keep_their_numbers(run, dtype):
    counts = (STACK[0, 0] % 200).astype(dtype)
    tifffile.imwrite("in.tif", counts, imagej=True, colormap=GREEN * np.uint16(256))
    assert not run(Pipeline().pool(2, mode="average"))
    with tifffile.TiffFile("out.tif") as file:
        assert_array_equal(file.asarray(), megimg.pool(counts, 2, mode="average", layout="NHW"))
        assert_array_equal(file.pages[0].colormap >> 8, GREEN)


@both_ways
@pytest.mark.parametrize("shape", [(2, 5, 16, 24), (2, 3, 16, 24), (2, 2, 16, 24, 3)])
def test_tifffiles_own_shape(run, shape):
    kind = "rgb" if 3 in shape else "minisblack"
    tifffile.imwrite("in.tif", values := np.resize(STACK, shape), photometric=kind)
    assert not run(Pipeline().flip(vertical=True).crop((0, 0, 20, 16)))
    axis = shape.index(16)
    assert_array_equal(tifffile.imread("out.tif"), np.flip(values, axis).take(range(20), axis + 1))


def test_a_plain_palette_is_of_classes_if_it_has_few_colours(rng):
    table = rng.integers(0, 65536, (3, 256), dtype=np.uint16)
    for count, shape in (5, (20, 30)), (200, (20, 30, 3)):
        indices = rng.integers(0, count, (40, 60), dtype=np.uint8)
        tifffile.imwrite("in.tif", indices, photometric="palette", colormap=table)
        in_a_batch(Pipeline().resize(scale=0.5))
        assert tifffile.imread("out.tif").shape == shape
        for name in "out.png", "out.tif":
            assert not in_a_batch(Pipeline().flip(vertical=True), name)
            assert_array_equal(megimg.read(name, mode="index"), indices[::-1])
            assert_array_equal(megimg.read(name), megimg.read("in.tif")[::-1])
    assert not in_a_batch(Pipeline(), source="out.png")
    assert_array_equal(tifffile.imread("out.tif"), indices[::-1])


@both_ways
@pytest.mark.parametrize(
    ("bits", "kind"),
    [(12, "minisblack"), (10, "miniswhite"), (16, "miniswhite"), (8, "miniswhite")],
)
def test_counts_keep_their_values_and_look_right(run, bits, kind):
    white = 2**bits - 1
    counts = np.array([[0, white // 5, white]], np.uint8 if bits == 8 else np.uint16)
    shown = [[0, 51, 255]] if kind == "minisblack" else [[255, 204, 0]]
    tifffile.imwrite("in.tif", counts, bitspersample=bits, photometric=kind, software=False)
    assert_array_equal(megimg.read("in.tif"), counts)
    assert not run(Pipeline().flip())
    assert_array_equal(tifffile.imread("out.tif"), counts)
    for name in "out.png", "out.bmp", "out.pgm":
        is_kept = name == "out.pgm" and kind == "minisblack"
        assert bool(run(Pipeline(), name)) != is_kept
    for name in "in.tif", "out.tif", "out.png", "out.bmp", "out.pgm":
        assert megimg.read(name, mode="L").tolist() == shown, name


def test_counts_stay_in_their_range_and_get_their_own_colours():
    counts = np.repeat([[0, 4095]], 8, axis=1).astype(np.uint16)
    tifffile.imwrite("in.tif", counts, bitspersample=12)
    in_a_batch(Pipeline().resize((1, 40), interpolation="lanczos3").pad(1, border_value="white"))
    assert (megimg.info("out.tif").bits, tifffile.imread("out.tif")[0, 0]) == (12, 4095)
    tifffile.imwrite("in.tif", counts, bitspersample=12, photometric="miniswhite")
    in_a_batch(Pipeline().pad(1, border_value="black"))
    assert tifffile.imread("out.tif")[0, 0] == 4095
    in_a_batch(Pipeline().pad(1, border_value="red"))
    assert megimg.read("out.tif", mode="RGB")[1, :2].tolist() == [[255, 0, 0], [255, 255, 255]]


def test_values_beyond_the_counts_range_are_not_lost():
    image, metadata = megimg.read(b"P2 2 1 1000 500 1000 ", with_metadata=True)
    assert (image.tolist(), metadata.full_scale) == ([[500, 1000]], 1000)
    with pytest.warns(ImageFileWarning, match="exceed their full scale"):
        megimg.write("out.tif", image * 9, metadata=metadata)
    assert tifffile.imread("out.tif").tolist() == [[4500, 9000]]


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_the_resolution_follows_the_pixels(name):
    for dpi, expected in ((200, 100), (50, 100)), ((72, 72), (72, 72)):
        Image.new("L", (40, 20)).save(name, dpi=dpi)
        in_a_batch(Pipeline().rotate(90).resize(scale=0.5), f"b{name}", name)
        with Image.open(f"b{name}") as result:
            assert_allclose([*map(float, result.info["dpi"])], expected, atol=0.02)


def test_only_counts_that_are_stored_must_fit_their_bits():
    counts = np.ma.masked_equal(np.array([[65535, 7]], np.uint16), 65535)
    megimg.write("out.tif", counts, metadata=megimg.Metadata(full_scale=4095))
    assert (megimg.info("out.tif").bits, megimg.read("out.tif").tolist()) == (12, [[None, 7]])
    with pytest.warns(ImageFileWarning, match="16-bit"):
        megimg.write("out.tif", counts, metadata=megimg.Metadata(full_scale=4095, nodata=65535))
    assert megimg.read("out.tif").tolist() == [[65535, 7]]


def test_xml_that_is_nested_too_deeply_is_left_out():
    xml = "<OME><Image><Pixels>" + "<a>" * 3000 + "</a>" * 3000 + "</Pixels></Image></OME>"
    tifffile.imwrite("in.tif", STACK[0, 0, 0], description=xml, metadata=None)
    assert megimg.info("in.tif").axes is None
    assert "OME description was left out" in in_a_batch(BIN)


def test_imagejs_ranges_in_several_lists():
    extras = b"JIJIgnar\2\0\0\0" + np.arange(4.0, dtype="<f8").tobytes()
    tags = [(50839, "B", len(extras), extras), (50838, "I", 3, (12, 16, 16))]
    tifffile.imwrite("in.tif", STACK[0, 0], imagej=True, extratags=tags)
    assert not in_a_batch(Pipeline())
    with tifffile.TiffFile("out.tif") as file:
        assert file.imagej_metadata["Ranges"] == (0, 1, 2, 3)


def test_stripping_removes_the_samples_name():
    save_ome(Name="Patient 7")
    in_a_batch(Pipeline(), strip=True)
    with tifffile.TiffFile("out.tif") as file:
        assert ("Patient" in file.ome_metadata, "DAPI" in file.ome_metadata) == (False, True)


def test_a_specimens_border_is_dark():
    save_ome()
    in_a_batch(Pipeline().rotate(30, border_value="auto"))
    assert not tifffile.imread("out.tif")[..., 0, 0].any()


def test_a_kymographs_units_follow_its_axes():
    facts = {"unit": "um", "yunit": "sec"}
    tifffile.imwrite("in.tif", STACK[0, 0, 0], imagej=True, resolution=(4, 2), metadata=facts)
    assert megimg.info("in.tif").pixel_size is None
    assert not in_a_batch(Pipeline().rotate(90))
    with tifffile.TiffFile("out.tif") as file:
        units = [file.imagej_metadata[key] for key in ("unit", "yunit")]
        assert (units, file.pages[0].resolution) == (["sec", "um"], (2, 4))
    assert "units were left out" in in_a_batch(Pipeline().rotate(30))
    with tifffile.TiffFile("out.tif") as file:
        assert not file.imagej_metadata.keys() & {"unit", "yunit"}


@both_ways
def test_a_calibration_of_72_dpi_is_not_nominal(run):
    stated = {"resolution": (72, 72), "resolutionunit": "inch", "metadata": {"unit": "inch"}}
    tifffile.imwrite("in.tif", STACK[0, 0], imagej=True, **stated)
    run(BIN)
    assert_allclose(megimg.info("out.tif").pixel_size, 2 / 72)


@both_ways
def test_a_sum_keeps_its_polarity(run):
    tifffile.imwrite("in.tif", STACK[0, 0, 0], photometric="miniswhite")
    run(BIN)
    assert megimg.info("out.tif").metadata.white_is_zero
