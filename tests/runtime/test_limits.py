"""Requests that are past a limit or the memory are refused, at once and with the cause."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import megimg
from megimg._arrays import limits

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")

ROWS = {
    "MAX_SIDE": "A side of an image",
    "MAX_SIGMA": "A blur's σ",
    "MAX_KSIZE": "A blur's `ksize`",
    "MAX_TAPS": "Weights in a kernel",
    "MAX_BYTE_MEDIAN": "A median's `ksize`, for uint8",
    "MAX_MEDIAN": "A median's `ksize`, for other",
    "MAX_TILES": "Tiles along",
    "MAX_BINS": "Bins",
    "MAX_THREADS": "Threads",
    "MAX_PIXELS": "Pixels of a file",
    "MAX_PIXELS_PER_BYTE": "Beyond that, pixels for each byte",
    "MAX_GROWTH": "Beyond that, pixels of a streamed result",
    "MAX_TILE": "The side of a TIFF's tile",
    "MAX_SPLIT_TILES": "Tiles that `split`",
    "MAX_COPIES": "Copies",
    "MAX_VARIANTS": "Widths",
    "MAX_LIST_BYTES": "Bytes of a `--files-from`",
    "MAX_RECIPE_DEPTH": "Depth",
    "MAX_VALUES_PER_PIXEL": "Values in a command's result",
    "MAX_METADATA_BYTES": "Bytes of a PNG's",
    "MAX_RECIPE_CHARACTERS": "Characters in a recipe",
}
CAPPED = """
    import re, resource, sys, numpy, megimg

    def leave(mebibytes):
        used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
        resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), resource.RLIM_INFINITY))
"""


def test_the_manual_lists_every_limit():
    page = Path(__file__).parents[2] / "docs/conventions.md"
    section = page.read_text("utf-8").partition("## Limits")[2]
    table = dict(re.findall(r"^\| (.+?) \| ([\d,]+)\b", section, re.MULTILINE))
    listed = {
        name: int(number.replace(",", ""))
        for name, start in ROWS.items()
        for what, number in table.items()
        if what.startswith(start)
    }
    assert listed == {name: value for name, value in vars(limits).items() if name.isupper()}
    assert len(table) == len(listed)


PAST = limits.MAX_SIDE + 1


@pytest.mark.parametrize(
    ("operator", "arguments", "options"),
    [
        ("resize", [PAST], {}),
        ("resize", [], {"scale": 1e300}),
        ("warp_affine", [np.eye(2, 3), (1, PAST)], {}),
        ("remap", [np.broadcast_to(0.0, (1, PAST, 2))], {}),
        ("rectify", [[[0, 0], [8, 0], [8, 8], [0, 8]], PAST], {}),
        ("pad", [PAST], {}),
        ("pad", [PAST // 2], {}),
        ("pool", [PAST], {}),
        ("pool", [1], {"stride": 10**30}),
        ("pool", [1], {"padding": PAST // 2, "mode": "average"}),
        ("adaptive_pool", [PAST], {"windows": "proportional"}),
        ("gaussian_blur", [limits.MAX_SIGMA + 1], {}),
        ("gaussian_blur", [], {"ksize": limits.MAX_KSIZE + 2}),
    ],
)
def test_a_refusal_gives_the_limit(operator, arguments, options):
    limit = f"{limits.MAX_SIDE}|{limits.MAX_SIGMA}|{limits.MAX_KSIZE}"
    with pytest.raises(ValueError, match=rf"(to|at most) ({limit})\b"):
        getattr(megimg, operator)(np.ones((9, 9), "u1"), *arguments, **options)


@pytest.mark.parametrize("scales", [(1e4, 1e4), (1e4, 1e-9), (1e30, 1), (1e300, 1e300)])
@pytest.mark.parametrize("border", ["replicate", "wrap"])
def test_an_antialiased_warp_of_any_scale_ends(scales, border):
    flat, matrix = np.full((300, 400), 77, "u1"), np.diag(scales) @ np.eye(2, 3)
    assert (megimg.warp_affine(flat, matrix, 40, antialias=True, border=border) == 77).all()


@needs_linux
@pytest.mark.parametrize(("limit", "cause"), [("address", "ulimit -v"), ("container", "container")])
def test_what_cannot_fit_is_refused_before_memory_is_spent(command, limit, cause):
    result = command(str(Path(__file__).with_name("absurd.py")), limit)
    assert result.returncode == 0, result.stderr
    outcomes = [json.loads(line) for line in result.stdout.splitlines()]
    assert len(outcomes) > 100
    for name, error, growth in outcomes:
        assert re.match(
            f"MemoryError: .+ cannot fit in memory: .+ {cause}", f"{error}".replace("(", "")
        ), name
        assert growth < 64 << 20, name


@needs_linux
@pytest.mark.parametrize("stack", [None, "60M", "300000B"])
def test_a_call_makes_do_with_the_threads_that_can_start(script, stack):
    code = """
        image = numpy.random.default_rng(0).random((1000, 1000), "f4")
        with megimg.num_threads(1):
            expected = megimg.gaussian_blur(image, 3)
        for mebibytes in (7, 30, 300, 7):
            megimg.set_num_threads(2)
            leave(100)
            megimg.gaussian_blur(image, 3)
            megimg.set_num_threads(64)
            leave(mebibytes)
            print((megimg.gaussian_blur(image, 3) == expected).all())
    """
    variables = {"OMP_STACKSIZE": stack} if stack else {}
    assert script(CAPPED, code, **variables) == ["True"] * 4


@needs_linux
@pytest.mark.parametrize("format", ["avif", "heic"])
def test_an_encoder_is_not_started_without_room_to_finish(script, format):
    """These libraries crash when an allocation fails, or blame the file."""
    if format == "heic":
        pytest.importorskip("pillow_heif")
    code = f"""
        import warnings
        warnings.simplefilter("ignore")
        seeds = numpy.random.default_rng(0).integers(0, 256, (9, 9, 4), "u1")
        image = megimg.resize(seeds, 1500)
        megimg.write("warm.{format}", seeds)
        megimg.set_num_threads(1)
        for mebibytes in (30, 65, 90, 130, 200, 300, 450, 650, 950, 1400):
            leave(mebibytes)
            try:
                megimg.write("out.{format}", image)
                print(megimg.read("out.{format}").shape[0])
                break
            except MemoryError as error:
                assert "ulimit -v" in str(error), error
    """
    assert script(CAPPED, code) == ["1500"]


@needs_linux
def test_loading_and_batches_make_do_too(script, tmp_path):
    for number in range(40):
        Image.new("RGB", (9, 9), (number,) * 3).save(tmp_path / f"{number}.png")
    code = """
        paths, steps = [f"{number}.png" for number in range(40)], megimg.Pipeline().resize(5)
        steps.load(paths[:2], jobs=1), megimg.run_batch(steps, paths[:2], "warm/", jobs=1)
        import concurrent.futures.thread
        for mebibytes in (6, 24):
            leave(mebibytes)
            print(steps.load(paths, jobs=40)[:, 0, 0, 0].tolist() == list(range(40)))
            report = megimg.run_batch(steps, paths, f"{mebibytes}/", jobs=40)
            print(len(report.written), *(result.error for result in report.failed))
    """
    assert script(CAPPED, code) == ["True", "40"] * 2


@needs_linux
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("resize --size 30000x30000", "cannot fit in memory"),
        ("resize --scale 1e12", "at most 67108864"),
        ("resize --size 60000x60000", "limit of 1073741824 pixels"),
        ("pad --padding 15000", "cannot fit in memory"),
        ("tile --times 3000x3000", "cannot fit in memory"),
        ("repeat --times 99999999999x1", "to 67108864"),
        ("blur --sigma 1e9", "1000000"),
        ("pool --window 99999999999", "67108864"),
    ],
)
def test_the_command_refuses_in_a_line(command, tmp_path, words, cause):
    Image.new("RGB", (9, 9)).save(tmp_path / "in.png")
    code = "import resource, runpy; resource.setrlimit(resource.RLIMIT_AS, (1 << 30,) * 2); "
    code += "runpy.run_module('megimg', run_name='__main__')"
    result = command("-c", code, *words.split(), "in.png", "-o", "out.png")
    assert result.returncode in (1, 2)
    assert "Traceback" not in result.stderr
    assert re.search(cause, result.stderr.splitlines()[-1])
    assert not (tmp_path / "out.png").exists()
