import numpy as np
import pytest
from click.testing import CliRunner
from megimg.cli.main import main
from support import noise

import megimg


def blur(tmp_path, image, options):
    megimg.write(tmp_path / "in.png", image)
    files = [str(tmp_path / "in.png"), "-o", str(tmp_path / "out.png")]
    return CliRunner().invoke(main, ["blur", *files, *options.split()])


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--sigma 2.5", {"sigma": 2.5}),
        ("--sigma 3,0.5 --border wrap", {"sigma": (0.5, 3), "border": "wrap"}),
        ("--ksize 7x1", {"ksize": (1, 7)}),
        ("--sigma 0,2 --ksize 5,0", {"sigma": (2, 0), "ksize": (0, 5)}),
        ("--sigma 1 --border-value 9", {"sigma": 1, "border": "constant", "border_value": 9}),
    ],
)
def test_options_put_x_first(tmp_path, rng, options, arguments):
    image = noise(rng, (20, 30, 3))
    assert blur(tmp_path, image, options).exit_code == 0
    expected = megimg.gaussian_blur(image, **arguments)
    np.testing.assert_array_equal(megimg.read(tmp_path / "out.png"), expected)


def test_hidden_colours_do_not_bleed(tmp_path):
    image = np.zeros((9, 20, 4), np.uint8)
    image[:, :10] = 200, 100, 50, 255
    blur(tmp_path, image, "--sigma 2")
    result = megimg.read(tmp_path / "out.png")
    assert (result[result[..., 3] > 0, :3] == (200, 100, 50)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give --sigma"),
        ("--ksize 4", "odd"),
        ("--sigma -1", "from 0"),
        ("--sigma big", "one number"),
    ],
)
def test_bad_usage(tmp_path, options, message):
    result = blur(tmp_path, np.zeros((4, 4), np.uint8), options)
    assert result.exit_code == 2
    assert message in result.output


def test_linear_light(tmp_path):
    board = (np.indices((16, 16)).sum(axis=0) % 2 * 255).astype(np.uint8)
    blur(tmp_path, board, "--ksize 3 --linear-light")
    assert (megimg.read(tmp_path / "out.png") == 188).all()
