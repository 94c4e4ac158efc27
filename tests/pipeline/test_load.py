import signal
import threading
from io import BytesIO

import numpy as np
import pytest
from support import BATCH_LAYOUTS, noise

import megimg
from megimg import Pipeline

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
SQUARE = Pipeline().fit(shorter=24, antialias=True).center_crop(20)


@pytest.fixture
def paths(tmp_path, rng):
    shapes = {"a.png": (40, 60, 3), "b.jpg": (70, 30, 3), "c.png": (33, 47), "d.png": (50, 50, 4)}
    for name, shape in shapes.items():
        megimg.write(tmp_path / name, noise(rng, shape))
    return [tmp_path / name for name in shapes]


@pytest.mark.parametrize("jobs", [1, 3, None])
@pytest.mark.parametrize("steps", [SQUARE, SQUARE.normalize(MEAN, STD)])
def test_it_is_read_and_the_steps_for_each_file(paths, steps, jobs):
    each = np.stack([steps(megimg.read(path, mode="RGB")) for path in paths])
    np.testing.assert_array_equal(steps.load(paths, "NHWC", jobs=jobs), each, strict=True)
    batch = steps.load(iter(paths), jobs=jobs)
    np.testing.assert_array_equal(batch, each.transpose(0, 3, 1, 2), strict=True)
    assert batch.flags.c_contiguous


@pytest.mark.parametrize("layout", BATCH_LAYOUTS)
def test_layouts(paths, layout):
    wide = SQUARE.tile((1, 1, 16))
    for steps in wide, wide.normalize(np.arange(64) / 64, 0.5):
        wanted = megimg.convert_layout(steps.load(paths, "NHWC", "RGBA"), "NHWC", layout)
        np.testing.assert_array_equal(steps.load(paths, layout, "RGBA"), wanted, strict=True)


def test_sources_modes_and_out(paths):
    sources = [str(paths[0]), paths[0].read_bytes(), BytesIO(paths[0].read_bytes())]
    out = np.zeros((3, 1, 40, 60), np.uint8)
    assert Pipeline().load(sources, mode="l", out=out) is out
    assert (out == megimg.read(paths[0], mode="L")).all()
    on_black = Pipeline().load(paths[3:], "NHWC", background="black")[0]
    np.testing.assert_array_equal(on_black, megimg.read(paths[3], mode="RGB", background="black"))
    with pytest.raises(ValueError, match=r"out must be float32 of shape \(4, 3, 20, 20\)"):
        SQUARE.normalize(MEAN, STD).load(paths, out=out)


def test_alpha_is_weighed_only_while_the_picture_has_it(paths):
    rgba = megimg.read(paths[3])
    shrink = Pipeline().resize(9, premultiply="auto")
    weighed = megimg.resize(rgba, 9, premultiply=True)
    np.testing.assert_array_equal(shrink.load(paths[3:], "NHWC", "RGBA")[0], weighed)
    steps = Pipeline().cvt_color("RGBA2RGB").resize(9, premultiply="auto")
    plain = megimg.resize(rgba[..., :3], 9)
    np.testing.assert_array_equal(steps.load(paths[3:], "NHWC", "RGBA")[0], plain)


@pytest.mark.parametrize("jobs", [1, 4])
def test_the_first_file_that_does_not_fit_is_named(paths, jobs):
    with pytest.raises(ValueError, match=r"b\.jpg \(paths\[1\]\) ends 30 wide and 70 high.*a\.png"):
        Pipeline().load(paths, jobs=jobs)
    with pytest.raises(ValueError, match=r"c\.png .* 1-channel uint8.*3-channel"):
        SQUARE.load(paths, mode=None, jobs=jobs)
    with pytest.raises(ValueError, match=r"cannot load .*b\.jpg.*reaches outside"):
        Pipeline().crop((0, 0, 40, 30)).load(paths, jobs=jobs)
    for place in 0, 2:
        with pytest.raises(megimg.ImageFileError, match=r"gone\.png"):
            SQUARE.load([*paths[:place], paths[0].with_name("gone.png"), b"x"], jobs=jobs)


def test_bad_arguments(paths):
    for lone in paths[0], str(paths[0]), paths[0].read_bytes(), set(paths), 3:
        with pytest.raises(TypeError, match="paths must be a list of files"):
            SQUARE.load(lone)
    with pytest.raises(ValueError, match="at least one file"):
        SQUARE.load([])
    for name, value in ("layout", "CHW"), ("mode", "CMYK"), ("jobs", 0):
        with pytest.raises(ValueError, match=f"{name} must be"):
            SQUARE.load(paths, **{name: value})


def test_losses_are_warnings_at_the_call(tmp_path):
    from PIL import Image

    Image.new("CMYK", (30, 30)).save(tmp_path / "inks.jpg")
    with pytest.warns(megimg.ImageFileWarning, match=r"inks\.jpg: it is CMYK") as caught:
        SQUARE.load([tmp_path / "inks.jpg"] * 2, jobs=2)
    assert caught[0].filename == __file__


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="it needs POSIX signals")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_stops_it_and_its_threads(paths, jobs):
    class Interrupting(BytesIO):
        def read(self, *size):
            if not self.tell():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            return super().read(*size)

    data = paths[0].read_bytes()
    sources = [*[data] * 20, Interrupting(data), *(BytesIO(data) for _ in range(3000))]
    before, threads = (
        signal.signal(signal.SIGINT, signal.default_int_handler),
        threading.enumerate(),
    )
    try:
        with pytest.raises(KeyboardInterrupt):
            SQUARE.load(sources, jobs=jobs)
    finally:
        signal.signal(signal.SIGINT, before)
    assert sources[-1].tell() == 0
    assert set(threading.enumerate()) <= set(threads)


def test_one_scale_serves_all_files(tmp_path):
    paths = [tmp_path / "low.tif", tmp_path / "high.tif"]
    for path, top in zip(paths, (200, 1000), strict=True):
        megimg.write(path, np.float32([[0, top]]))
    with pytest.raises(ValueError, match=r"low\.tif.*value_range"):
        Pipeline().load(paths)
    for value_range in "auto", (0, 1000):
        batch = Pipeline().load(paths, mode="L", value_range=value_range)
        assert batch.ravel().tolist() == [0, 51, 0, 255]
