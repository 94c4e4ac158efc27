"""Choosing pages, writing each to a file, and joining several inputs."""

import os
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
from jobs import page, pdf_pages, scene
from numpy.testing import assert_array_equal
from PIL import Image

import megimg
from megimg import Metadata, Pipeline, run_batch
from megimg._batch import sources

FRAMES = np.arange(10, 60, 10, dtype=np.uint8)[:, None, None, None] * np.ones((8, 12, 3), np.uint8)
DELAYS = 10, 20, 30, 40, 50


def levels(name):
    return megimg.read(name, frame=None)[:, 0, 0, 0].tolist()


@pytest.fixture(params=["tif", "gif", "png"])
def five(request):
    name, tags = f"a b.{request.param}", Metadata(delays=None if request.param == "tif" else DELAYS)
    megimg.write(name, FRAMES, layout="NHWC", metadata=tags)
    return name


@pytest.mark.parametrize(
    ("pages", "wanted"),
    [("2-3", [20, 30]), ("4-", [40, 50]), ("5, 1,1", [50, 10]), (3, [30]), ([2, 4], [20, 40])],
)
def test_pages_are_chosen_with_their_delays(five, pages, wanted):
    [result] = run_batch(Pipeline(), five, "out/", pages=pages).written
    assert levels(result.output) == wanted
    delays = megimg.read(result.output, frame=None, with_metadata=True)[1].delays
    assert delays == (tuple(wanted) if len(wanted) > 1 and "tif" not in five else None)


def test_each_page_may_have_a_file(five, run, decodes):
    run(f"convert '{five}' --pages 2,4- --widths 6,12 -o 'out/{{page:03}}-{{width}}.png'")
    assert len(decodes) == 3
    made = {path.stem: levels(path) for path in Path("out").iterdir()}
    assert made == {f"00{n}-{width}": [10 * n] for n in (2, 4, 5) for width in (6, 12)}


@pytest.mark.parametrize(
    ("pages", "code", "message"),
    [
        *((text, 2, "counted from 1") for text in ("0", "3-2", "x", "1,,2", "-2")),
        ("6", 1, "no page 6: its last is 5"),
        ("4-9", 0, "no page 9: its last is 5"),
    ],
)
@pytest.mark.parametrize("output", ["b.tif", "{page}.png"])
def test_pages_that_do_not_exist(pages, code, message, output, run):
    megimg.write("a.tif", FRAMES, layout="NHWC")
    result = run(f"convert a.tif --pages {pages} -o {output}")
    assert (result.exit_code, message in result.stderr) == (code, True), result.stderr


@pytest.mark.parametrize("suffix", ["tif", "pdf", "gif", "png", "webp"])
def test_a_folder_is_joined_in_the_order_of_its_numbers(suffix, run):
    os.mkdir("in")
    for name, frame in zip(["p1", "P2", "p9", "p10", "q"], FRAMES, strict=True):
        megimg.write(f"in/{name}.png", frame)
    for _ in range(2):  # The first result is then among the inputs.
        assert run(f"convert in --join --lossless --overwrite -o in/all.{suffix}").exit_code == 0
        if suffix == "pdf":
            found = [pixels for _, pixels, _ in pdf_pages(Path("in/all.pdf").read_bytes())]
        else:
            found = megimg.read(f"in/all.{suffix}", frame=None)
        assert_array_equal(found, FRAMES)


def test_named_files_keep_their_order_and_a_named_output_is_not_replaced(run):
    for name, frame in zip("ba", FRAMES, strict=False):
        megimg.write(f"{name}.tif", frame)
    run("convert b.tif a.tif --join -o all.tif")
    result = run("convert a.tif all.tif --join -o all.tif --overwrite")
    assert (result.exit_code, levels("all.tif")) == (1, [10, 20])


@pytest.fixture
def mixed(rng):
    """Bilevel, a photograph, 16-bit grey, indexed and clear."""
    os.mkdir("in")
    Image.fromarray(rng.random((60, 90)) < 0.3).save("in/1.tif", compression="group4")
    megimg.write("in/2.png", scene(rng))
    megimg.write("in/3.png", rng.integers(0, 2, (60, 1), np.uint16).repeat(90, 1) * 25700)
    Image.fromarray(scene(rng)).quantize(4).save("in/4.png")
    megimg.write("in/5.png", np.zeros((60, 90, 4), np.uint8))
    return [megimg.read(f"in/{name}", mode="RGB") for name in sorted(os.listdir("in"))]


def test_each_page_of_a_pdf_is_coded_as_suits_it(mixed, run):
    run("convert in --join -o all.pdf")
    pages = pdf_pages(Path("all.pdf").read_bytes())
    assert [coding for coding, *_ in pages] == ["CCITTFax", "DCT", "Flate", "Flate", "CCITTFax"]
    for (coding, pixels, box), wanted in zip(pages, mixed, strict=True):
        assert abs(np.atleast_3d(pixels) - wanted.astype(int)).mean() <= 6 * (coding == "DCT")
        assert box == (90, 60)


def test_each_page_of_a_tiff_keeps_its_kind(mixed, run):
    run("convert in --join -o all.tif")
    with tifffile.TiffFile("all.tif") as file:
        assert [own.bitspersample for own in file.pages] == [1, 8, 16, 8, 8]
    for number, wanted in enumerate(mixed):
        assert_array_equal(megimg.read("all.tif", frame=number, mode="RGB"), wanted)


def test_an_animation_has_what_its_inputs_can_share(mixed, run):
    run("convert in --join --delay 70 -o all.png")
    frames, metadata = megimg.read("all.png", frame=None, mode="RGB", with_metadata=True)
    assert_array_equal(frames, mixed)
    assert metadata.delays == (70,) * 5


@pytest.mark.parametrize("options", ["--join --format pdf", "--join --format tif", "--format tif"])
def test_pages_fit_their_bytes(options, rng, run, monkeypatch):
    monkeypatch.setattr(sources, "LARGE_PICTURE", 0)
    megimg.write("a.tif", np.stack([scene(rng), scene(rng)]), layout="NHWC")
    result = run(f"convert a.tif {options} --compression jpeg --max-bytes 3000 -o b")
    assert "quality was lowered" in result.stderr
    assert 2700 < os.path.getsize("b") <= 3000


@pytest.mark.parametrize("dry_run", ["", "-n"])
@pytest.mark.parametrize(
    ("inputs", "output", "message"),
    [
        ("a.png small.png", "all.gif", "--pad or --cover"),
        ("a.png lost.png", "all.pdf", "lost.png: No such file"),
        ("a.png 'lost*'", "all.pdf", "no image matches"),
        ("a.png bad.png", "all.tif", "cannot read bad.png"),
        (". --exclude '*.png'", "all.pdf", "no input is left"),
        ("a.png a.png", "all.jpg", "name a PDF or a TIFF"),
    ],
)
def test_no_file_is_joined_without_an_input(inputs, output, message, dry_run, run, pictures):
    pictures("a.png")
    pictures("small.png", shape=(5, 5))
    Path("bad.png").write_bytes(b"no picture")
    result = run(f"convert {inputs} --join -o {output} {dry_run}")
    assert (result.exit_code > 0, message in result.stderr) == (True, True), result.stderr
    assert sorted(os.listdir()) == ["a.png", "bad.png", "small.png"]


@pytest.mark.parametrize("output", ["all.pdf", "all.tif"])
def test_few_pages_are_held_at_a_time(output):
    megimg.write("a.png", np.full((500, 500), 7, np.uint8))
    peaks = []
    for count in 20, 200:
        tracemalloc.start()
        try:
            how = {"join": True, "overwrite": True, "jobs": 2}
            assert run_batch(Pipeline(), ["a.png"] * count, output, **how).written
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[1] - peaks[0] < 10 * 500 * 500


def test_each_page_of_a_file_is_straightened_by_its_own_angle(rng, run):
    megimg.write("a.tif", np.stack([page(rng, 6), page(rng, -3)]), layout="NHW")
    run("deskew a.tif -o b.tif")
    assert [abs(megimg.skew_angle(own)) <= 0.2 for own in megimg.read("b.tif", frame=None)] == [
        1,
        1,
    ]
