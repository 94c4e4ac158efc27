import numpy as np
import pytest

import megimg


def test_a_picture_becomes_a_models_input(megimg_command, photo):
    megimg_command("normalize in.png -o out.npy --mean 0.4,0.5,0.6 --std 0.25 --layout CHW")
    expected = (photo / 255 - [0.4, 0.5, 0.6]) / 0.25
    assert np.load("out.npy").dtype == np.float32
    np.testing.assert_allclose(np.load("out.npy"), expected.transpose(2, 0, 1), atol=1e-6)


def test_a_tiff_keeps_the_values(megimg_command, photo):
    megimg_command("normalize in.png -o out.tif --mean 0.5 --std 0.5")
    np.testing.assert_allclose(megimg.read("out.tif"), photo / 127.5 - 1, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--mean 0.5", 2, "--std"),
        ("--mean half --std 1", 2, "one for each channel"),
        ("--mean 0.5 --std 0", 2, "other than 0"),
        ("--mean 0,5 --std 1", 1, "each of 3 channels"),
    ],
)
def test_bad_statistics_are_refused(megimg_command, photo, options, status, message):
    result = megimg_command(f"normalize in.png -o out.npy {options}")
    assert result.exit_code == status
    assert message in result.stderr
