import pickle
import time

import numpy as np
import pytest

from megimg import Pipeline

CLEAN = """version = 1
[[step]]
op = "warp-affine"
matrix = [1, 0, 2, 0, 1, 0]
border = "reflect_101"
no-antialias = true
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        path = tmp_path / "mine.toml"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return Pipeline.from_recipe(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\N{BYTE ORDER MARK}\r\n" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  # café\n\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}").replace("\n", "\N{ZERO WIDTH SPACE}\n"),
        CLEAN.replace("\n", " # it's\n\N{NARROW NO-BREAK SPACE}"),
        CLEAN.replace("version = 1", 'version = "1"'),
        CLEAN.replace("version = 1", "version = 1.0"),
        CLEAN.upper().replace("TRUE", "true"),
        CLEAN.replace("-", "_"),
        CLEAN.replace("_", "-"),
        CLEAN.replace("[1, 0, 2, 0, 1, 0]", "[[1.0, 0, 2e0],\n [0, 1, 0], [0, 0, 1]]"),
        CLEAN.replace("[1, 0, 2, 0, 1, 0]", '"""\n1 0 2\n0 1 0\n"""'),
    ],
)
def test_the_way_it_was_saved_or_spelled_makes_no_difference(read, text):
    steps = read(text)
    assert steps == read(CLEAN) == pickle.loads(pickle.dumps(steps))


def test_files_are_found_from_the_recipe(read, tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    for name in ("m.txt", "m2"):
        (tmp_path / name).write_text("1 0 2\n0 1 0\n")
        (tmp_path / "elsewhere" / name).write_text("9 0 0\n0 9 0\n")
    np.save(tmp_path / "m.npy", [[1, 0, 2], [0, 1, 0]])
    for name in ("m.txt", "m2", "m.npy", (tmp_path / "m.txt").as_posix()):
        assert read(CLEAN.replace("[1, 0, 2, 0, 1, 0]", f"'{name}'")) == read(CLEAN)

    (tmp_path / "m.txt").unlink()
    with pytest.raises(ValueError, match=r"step 1 \(warp-affine\): matrix: cannot read .*m\.txt"):
        read(CLEAN.replace("[1, 0, 2, 0, 1, 0]", "'m.txt'"))


@pytest.mark.parametrize(
    ("op", "keys", "message"),
    [
        ("resize", "widht = 5", "'widht' is not a key of this step; did you mean width? Use"),
        ("resize", "width = 5\nWidth = 6", "width is given twice, as 'width' and 'Width'"),
        ("resize", "no-antialias = true\nno_antialias = true", "no-antialias is given twice"),
        ("resize", "width = 5\nOP = 'blur'", "op is given twice"),
        ("resize", "width = 5\nquality = 80", "give --quality to megimg run"),
        ("resize", "", "give one size: width and/or height, size, scale"),
        ("resize", "width = true", "width: expected a whole number, such as 640, got true"),
        ("resize", "width = 1.5", "width: '1.5' is not a whole number"),
        ("resize", "width = 0", "width: '0' is not a whole number of pixels above 0"),
        ("resize", "width = 99999999999999", "width must be from 1 to"),
        ("resize", "width = [5]", "got [5]"),
        ("resize", "width = {n = 5}", "got a table"),
        ("resize", "width = 2024-01-02", "got 2024-01-02"),
        ("resize", "fit = 400", 'fit: expected a size, such as "640x480" or [640, 480], got 400'),
        ("resize", "fit = 0x400", "fit: expected a size"),
        ("resize", "fit = [4, 4, 3]", "is not WIDTHxHEIGHT"),
        ("resize", "fit = [4, true]", "expected a size"),
        ("resize", "scale = nan", "got nan"),
        ("resize", "scale = 2\nenlarge = 1", "enlarge: expected true or false, got 1"),
        ("resize", "scale = 2\nenlarge = 'false'", "expected true or false, got 'false'"),
        ("resize", "scale = 2\ninterpolation = 'cubik'", "did you mean cubic?"),
        ("resize", "scale = 2\ninterpolation = 3", 'expected one of "nearest", '),
        ("resize", "scale = 2\nbackground = 'blurple'", "must be a colour"),
        ("resize", '"\\u001b[2J" = 1', "'\\x1b[2J' is not a key"),
        ("crop", "", "box is missing: give [left, top, right, bottom]"),
        ("crop", "box = [0, 0, 1.5, 4]", "whole pixels"),
        ("crop", "box = [[0, 0], [4, 4]]", "expected [left, top, right, bottom]"),
        ("pad", "padding = 1\nborder-value = []", "got []"),
        ("pad", "padding = 1\nborder = 'wrap'\nborder-value = 3", "is for border constant"),
        ("warp-affine", "matrix = [[1, 0], [0, 1], [5, 5]]", "6 numbers, in rows of 2, 2, 2"),
        ("warp-affine", "matrix = [[1, 0, 0], [0, '1', 0]]", "expected rows"),
        ("warp-affine", "matrix = ''", "got 0 numbers"),
        ("warp-affine", "matrix = [1, 2, 0, 2, 4, 0]", "singular"),
        ("remap", "map = [[0, 0]]", "expected a file's name"),
        ("cvt-color", "code = 'RGB2GREY'", "the nearest are RGB2GRAY"),
        ("cvt-color", "code = 'RGB2BGR'\nframe-size = '4x4'", "only step 1 can have it"),
    ],
)
def test_a_faulty_step_is_named_with_what_would_work(read, op, keys, message):
    with pytest.raises(ValueError, match=rf"mine\.toml: step 2 \({op}\): ") as caught:
        read(f"{CLEAN}[[step]]\nop = '{op}'\n{keys}")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "put version = 1 above the first [[step]]"),
        ("version = 2\nnovelty = 1", "version 2 recipe, and this megimg reads version 1: upgrade"),
        ("version = 0", "version cannot be 0: write version = 1"),
        ("version = true", "version cannot be true"),
        ("version = '2'", "it is a version 2 recipe"),
        ("version = 1.5", "version cannot be 1.5"),
        ("version = 'one'", "version cannot be 'one'"),
        ("version = 1\nVersion = 1", "version is given twice"),
        ("version = 1", "it has no steps"),
        ("version = 1\n[[steps]]", "did you mean step?"),
        ("version = 1\n[step]\nop = 'flip'", "[[step]], in double brackets"),
        ("version = 1\n[step]\n[step]", "start each step with [[step]]"),
        ("version = 1\nstep = ['flip']", "must be a table"),
        (CLEAN + "[[step]]\nwidth = 5", "step 2: it has no op"),
        (CLEAN + "[[step]]\nop = 5", "step 2: op cannot be 5"),
        (CLEAN + "[[step]]\nop = 'resise'", "step 2: 'resise' is not a step; did you mean resize?"),
        (CLEAN + "[[step]]\nop = 'run'", "Use one of resize, warp-affine, "),
        (CLEAN + "size = 400x400\n", "(at line 7, column 11): `size = 400x400`; write key = value"),
        (CLEAN + "op = 'blur'\n", "once in each [[step]]"),
        (CLEAN + 'map = "maps\\lens.npy"', "write paths with /"),
        pytest.param(CLEAN + "size = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param(CLEAN + "#" * 1_000_000, "longer than a recipe may be", id="long"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (CLEAN.encode("utf-16-le"), "save it as UTF-8"),
        ((CLEAN + "# café").encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_faulty_file_is_named_with_the_cause(read, text, message):
    with pytest.raises(ValueError, match=r"mine\.toml: ") as caught:
        read(text)
    assert message in str(caught.value)


def test_an_unreadable_recipe_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.toml"):
        Pipeline.from_recipe(tmp_path / "gone.toml")


@pytest.mark.parametrize("quote", ["'", '"', "'''", '"""'])
def test_a_no_break_space_in_a_files_name_stays(read, tmp_path, quote):
    name = "my\N{NO-BREAK SPACE}matrix.txt"
    (tmp_path / name).write_text("1 0 2\n0 1 0\n")
    text = CLEAN.replace("[1, 0, 2, 0, 1, 0]", f"\N{NO-BREAK SPACE}{quote}{name}{quote}")
    assert read(text) == read(CLEAN)


def test_corners_may_be_tables(read):
    step = "version = 1\n[[step]]\nop = 'rectify'\ncorners = "
    tables = "[{x = 5, y = 3}, {y = 6, x = 52}, {x = 57, y = 38.5}, {x = 2, y = 33}]"
    assert read(step + tables) == read(step + "[[5, 3], [52, 6], [57, 38.5], [2, 33]]")


@pytest.mark.parametrize("unit", ["1", "1.", "1,", "0", "x ", "x:", " ", "a", "[", '\\"', "\\n#"])
@pytest.mark.parametrize(
    "key", ["rotate degrees", "resize size", "blur sigma", "rectify corners", "warp-affine matrix"]
)
def test_a_long_faulty_value_is_refused_quickly_and_briefly(read, key, unit):
    op, key = key.split()
    start = time.process_time()
    with pytest.raises(ValueError, match=f"{key}: ") as caught:
        read(f'version = 1\n[[step]]\nop = "{op}"\n{key} = "1 {unit * 30_000}z"\n')
    assert time.process_time() - start < 2  # a time that grew as the square would be far more
    assert len(str(caught.value)) < 500


@pytest.mark.parametrize("keys", ["op = 'resize'\nscale = 2", "op = 'rotate'\ndegrees = 5"])
def test_other_libraries_names_for_interpolations(read, keys):
    step = f"version = 1\n[[step]]\n{keys}\ninterpolation = "
    for theirs, ours in ("BILINEAR", "linear"), ("bicubic", "cubic"):
        assert read(f"{step}'{theirs}'") == read(f"{step}'{ours}'")
