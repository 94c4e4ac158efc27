from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import megimg
from megimg import read

SHRINK = [[2.5, 0.5, -9], [-0.5, 2.5, 3]]
TILT = [*SHRINK, [0.01, 0, 1]]
CORNERS = [(5, 3), (52, 6), (57, 38), (2, 33)]
CLEAR = [255, 255, 255, 0]


def typed(rows):
    return str(rows).replace(" ", "")


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        (f"warp-affine --matrix {typed(SHRINK)}", {"matrix": SHRINK, "antialias": True}),
        (
            f"warp-affine --matrix {typed(SHRINK)} --size 9x7 --no-antialias --border-value 1,2,3",
            {"matrix": SHRINK, "shape": (7, 9), "border": "constant", "border_value": (1, 2, 3)},
        ),
        (
            f"warp-perspective --matrix {typed(TILT)} --direction src_to_dst --border wrap",
            {"matrix": TILT, "direction": "src_to_dst", "border": "wrap", "antialias": True},
        ),
        (
            f"rectify --corners {typed(CORNERS)} --size 20x10 --interpolation Cubic",
            {"corners_xy": CORNERS, "shape": (10, 20), "interpolation": "cubic", "antialias": True},
        ),
        (
            f"rectify --corners {typed(CORNERS)} --aspect 3:4 --no-antialias",
            {"corners_xy": CORNERS, "aspect": 0.75},
        ),
        ("rotate --degrees -20", {"degrees": -20, "border_value": 255}),
        (
            "rotate --degrees 20 --no-expand --background #010203",
            {"degrees": 20, "expand": False, "border_value": (1, 2, 3)},
        ),
    ],
)
def test_a_command_is_its_operator(line, arguments, photo, megimg_command):
    assert megimg_command(f"{line} in.png -o out.png").exit_code == 0
    operator = getattr(megimg, line.split()[0].replace("-", "_"))
    assert_array_equal(read("out.png"), operator(photo, **arguments))


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("warp-affine --matrix -1,0,59,0,1,0", np.fliplr),
        ("warp-affine --matrix 1,0,20;0,1,0 --border wrap", lambda a: np.roll(a, -20, 1)),
        ("rotate --degrees 90", np.rot90),
        ("flip --horizontal", np.fliplr),
        ("flip --vertical", np.flipud),
        ("crop --box 1,2,30,10", lambda a: a[2:10, 1:30]),
        ("pad --padding 2 --border-value 0", lambda a: np.pad(a, [(2, 2), (2, 2), (0, 0)])),
        ("pad --padding 3,1 --border wrap", lambda a: np.pad(a, [(1, 1), (3, 3), (0, 0)], "wrap")),
        ("pad --padding 1,2,3,4 --border-value 0", lambda a: np.pad(a, [(2, 4), (1, 3), (0, 0)])),
    ],
)
def test_moves_change_no_value_even_under_alpha(line, move, rng, megimg_command):
    pixels = rng.integers(0, 256, (40, 60, 4), np.uint8)
    pixels[::3, :, 3] = 0
    megimg.write("in.png", pixels)
    megimg_command(f"{line} in.png -o out.png")
    assert_array_equal(read("out.png"), move(pixels))


def test_remap(photo, rng, megimg_command):
    positions = rng.uniform(-5, 65, (8, 9, 2)).astype(np.float32)
    positions[0, 0] = np.nan
    np.save("map.npy", positions)
    megimg_command("remap in.png -o out.png --map map.npy")
    expected = megimg.remap(photo, positions, border="replicate", border_value=255)
    assert_array_equal(read("out.png"), expected)


def test_a_value_beside_another_border_fills_positions_that_are_not_finite(megimg_command):
    Image.fromarray(np.array([[1, 2]], np.uint8)).save("in.png")
    np.save("map.npy", [[[-1, 0], [np.nan, 0]]])
    megimg_command("remap in.png -o a.png --map map.npy --border wrap --border-value red")
    assert read("a.png").tolist() == [[[2, 2, 2], [255, 0, 0]]]
    horizon = "--matrix 1,0,1,0,1,0,1,0,-1 --interpolation nearest"
    megimg_command(f"warp-perspective in.png -o b.png {horizon} --border wrap --border-value 9")
    assert read("b.png").tolist() == [[2, 9]]


@pytest.mark.parametrize("command", ["rotate --degrees 45", "pad --padding 2"])
@pytest.mark.parametrize(
    ("mode", "options", "corner"),
    [
        ("RGB", "", [255, 255, 255]),
        ("RGBA", "", CLEAR),
        ("RGBA", " --background navy", [0, 0, 128, 255]),
        ("I;16", "", 65535),
        ("L", " --border-value red", [255, 0, 0]),
        ("L", " --border replicate --background red", 0),
    ],
)
def test_exposed_corners_suit_the_picture(command, mode, options, corner, megimg_command):
    Image.new(mode, (12, 12), "black").save("in.png")
    megimg_command(f"{command} in.png -o out.png{options}")
    assert read("out.png")[0, 0].tolist() == corner


@pytest.mark.parametrize("hole", [False, True])
def test_neither_hidden_colours_nor_a_clear_border_tint_the_edges(hole, megimg_command):
    picture = Image.new("RGBA", (20, 20), (200, 100, 50, 255))
    if hole:
        picture.paste((0, 255, 0, 0), (5, 5, 15, 15))
    picture.save("in.png")
    megimg_command("rotate in.png -o out.png --degrees 30")
    result = read("out.png")
    assert len(np.unique(result[..., 3])) > 10
    assert np.unique(result[result[..., 3] > 0][:, :3], axis=0).tolist() == [[200, 100, 50]]


def test_a_border_is_weighed_by_its_own_alpha(megimg_command):
    Image.new("RGBA", (2, 2), (200, 0, 0, 50)).save("in.png")
    megimg_command("warp-affine in.png -o out.png --matrix 1,0,-.5,0,1,0 --border-value #0000c896")
    assert_allclose(read("out.png")[0], [(50, 0, 150, 100), (200, 0, 0, 50)], atol=1)


def test_help_says_which_way_a_matrix_maps(megimg_command):
    for command in ("warp-affine", "warp-perspective"):
        assert "maps the output to the input" in megimg_command(f"{command} --help").stdout


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("warp-affine --matrix 1,2,0,2,4,0", 2, "singular"),
        ("warp-affine --matrix 1,0,0,0,1,0,0.1,0,1", 2, "use warp-perspective"),
        ("warp-affine --matrix nowhere/m1.txt", 2, "cannot read nowhere/m1.txt"),
        ("warp-affine --matrix in.png", 2, "in.png: it is not UTF-8 text"),
        ("warp-affine --matrix flat.npy", 2, "shape (4, 4)"),
        ("warp-perspective --matrix 1,0,0,0,1,0", 2, "got 6 numbers"),
        ("rectify --corners 0,0,5,5,9,9,0,20", 2, "on one line"),
        ("rectify --corners 0,0,9,0,9,9,0,9 --aspect 1:0", 2, "width over height"),
        ("rectify --corners 0,0,9,0,9,9,0,9 --aspect 1 --size 5x5", 2, "not both"),
        ("rectify --corners 100,0,109,0,109,9,100,9", 1, "outside the picture"),
        ("remap --map flat.npy", 2, "(height, width, 2), got (4, 4)"),
        ("remap --map pickled.npy", 2, "not a .npy file of numbers"),
        ("remap --map in.png", 2, "not a .npy file of numbers"),
        ("rotate --degrees nan", 2, "finite"),
        ("rotate --degrees 5 --border wrap --border-value 3", 2, "--border constant"),
        ("warp-affine --matrix 1,0,0,0,1,0 --border wrap --border-value 3", 2, "--border constant"),
        (
            "pad --padding 1 --border-value=-9999",
            1,
            "from 0 to 255 for an image of uint8, got -9999",
        ),
        ("rotate --degrees 5 --border-value blurple", 2, "must be a colour"),
        ("rotate --degrees 5 --border-value 1,2", 1, "channel"),
        ("flip", 2, "--horizontal, --vertical or both"),
        ("crop --box 0,0,61,40", 1, "outside the picture, which is 60 wide and 40 high"),
        ("crop --box 0,0,1.5,4", 2, "whole pixels"),
        ("pad --padding 1,2,3", 2, "LEFT,TOP,RIGHT,BOTTOM"),
        ("pad --padding -1", 2, "padding"),
        ("pad --padding 900000", 1, "limit"),
    ],
)
def test_bad_requests_name_the_cause(line, status, message, photo, megimg_command):
    np.save("flat.npy", np.eye(4))
    np.save("pickled.npy", np.array([{}]))
    result = megimg_command(f"{line} in.png -o out.png")
    assert result.exit_code == status
    assert message in result.stderr
    assert not Path("out.png").exists()


@pytest.mark.parametrize("kept", [np.s_[...], np.s_[..., 0]])
@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
@pytest.mark.parametrize(
    ("options", "alpha"),
    [("--background Transparent", 0), ("--border-value none", 0), ("--background #00000080", 128)],
)
def test_a_clear_border_gives_a_picture_alpha(megimg_command, photo, options, alpha, dtype, kept):
    pixels, full = photo[kept].astype(dtype), np.iinfo(dtype).max
    megimg.write("plain.png", pixels)
    megimg_command(f"pad plain.png -o out.png --padding 2 {options}")
    result = read("out.png")
    assert_array_equal(result[2:-2, 2:-2], np.dstack([pixels, np.full((40, 60), full)]))
    assert (result[:2, :, -1] == alpha * full // 255).all()


@pytest.mark.parametrize("line", ["rotate --degrees 30", "resize --pad 90x90"])
def test_transparent_corners_leave_no_fringe_and_are_white_in_a_bmp(megimg_command, line):
    megimg.write("red.png", np.full((40, 60, 3), (200, 0, 0), np.uint8))
    for name in "out.png", "out.bmp":
        assert megimg_command(f"{line} red.png -o {name} --background transparent").exit_code == 0
    result = read("out.png")
    assert (result[0, 0, 3], result[..., 3].max()) == (0, 255)
    assert (result[result[..., 3] > 0, :3] == (200, 0, 0)).all()
    assert read("out.bmp")[0, 0].tolist() == [255, 255, 255]
    megimg_command(f"{line} red.png -o default.png")
    assert read("default.png")[0, 0].tolist() == [255, 255, 255]


def test_measurements_get_no_alpha(megimg_command):
    megimg.write("heights.tif", np.int16([[-5, 7]]))
    np.save("heights.npy", np.int16([[-5, 7]]))
    for name in "heights.tif", "heights.npy":
        result = megimg_command(f"pad {name} -o {name}.tif --padding 1,0 --background transparent")
        assert read(f"{name}.tif").tolist() == [[0, -5, 7, 0]]
        assert "not transparent" in result.stderr


def test_a_clear_border_takes_none_of_the_contrast(megimg_command):
    megimg.write("heights.tif", np.float32([[1000, 1100]]))
    megimg_command("pad heights.tif -o out.png --padding 1,0 --background transparent")
    assert read("out.png")[0, 1:].tolist() == [[0, 255], [255, 255], [0, 0]]


def test_measurements_are_padded_with_zero_and_float_pictures_with_white(megimg_command):
    for value, padding in (1000, 0), (0.5, 1):
        megimg.write("in.tif", np.float32([[value]]))
        megimg_command("pad in.tif -o out.tif --padding 1,0 --overwrite")
        assert read("out.tif").tolist() == [[padding, value, padding]]
