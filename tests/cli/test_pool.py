import numpy as np
import pytest

import megimg


def test_pairs_put_x_first(megimg_command, photo):
    megimg_command("pool in.png -o out.png --window 5x3 --stride 4,2 --padding 2,1")
    expected = megimg.pool(photo, (3, 5), stride=(2, 4), padding=(1, 2))
    assert np.array_equal(megimg.read("out.png"), expected)


def test_adaptive_pool_of_a_tensor(megimg_command, rng):
    batch = rng.random((2, 6, 8, 12), np.float32)
    np.save("in.npy", batch)
    megimg_command("adaptive-pool in.npy -o out.npy --size 3x2 --mode MAX --layout NCHW")
    assert np.array_equal(np.load("out.npy"), batch.reshape(2, 6, 2, 4, 3, 4).max((3, 5)))


@pytest.mark.parametrize(
    "command", ["pool --window 2x1 --mode average", "adaptive-pool --size 1x1"]
)
def test_means_of_pictures_alone_are_weighed_by_alpha(megimg_command, command):
    pixels = np.array([[[200, 0, 0, 254], [0, 100, 0, 0]]], np.uint8)
    megimg.write("in.png", pixels)
    np.save("in.npy", pixels)
    megimg_command(f"{command} in.png in.npy -o out/")
    assert megimg.read("out/in.png").tolist() == [[[200, 0, 0, 127]]]
    assert np.load("out/in.npy").tolist() == [[[100, 50, 0, 127]]]


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("pool --window 0", 2, "window must be from 1"),
        ("pool --window 2 --padding 2", 2, "less than the window"),
        ("pool --window 41", 1, "must fit in the image"),
        ("adaptive-pool --size 61x1", 1, "cannot enlarge"),
    ],
)
def test_bad_windows(megimg_command, photo, command, status, cause):
    result = megimg_command(f"{command} in.png -o out.png")
    assert result.exit_code == status
    assert cause in result.stderr
