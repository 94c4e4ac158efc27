"""Palette files hold labels, which must outlast whatever only moves pixels."""

import numpy as np
import pytest
from PIL import Image, ImageCms

import megimg

# The last two have one colour, so only the indices tell them apart.
COLOURS = np.uint8([[0, 0, 0], [128, 0, 0], [0, 128, 0], [9, 9, 200], [9, 9, 200]])
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture(params=[{}, {"transparency": b"\0\x80"}, {"icc_profile": PROFILE}], ids=sorted)
def labels(request, tmp_path, rng):
    labels = rng.integers(0, len(COLOURS), (12, 20), np.uint8)
    image = Image.fromarray(labels)
    image.putpalette(COLOURS.tobytes())
    image.save(tmp_path / "mask.png", **request.param)
    return labels


@pytest.mark.parametrize(
    ("line", "move"),
    [
        ("convert", lambda a: a),
        ("flip --horizontal", np.fliplr),
        ("rotate --degrees 90 --background red", np.rot90),
        ("rotate --degrees 180 --border-value 1", lambda a: a[::-1, ::-1]),
        ("warp-perspective --matrix 1,0,0,0,1,0,0,0,1 --interpolation nearest", lambda a: a),
        ("crop --box 1,2,9,7", lambda a: a[2:7, 1:9]),
        ("resize --scale 0.5 --interpolation nearest", lambda a: a[::2, ::2]),
        ("pad --padding 2 --border wrap", lambda a: np.pad(a, 2, "wrap")),
        ("tile --times 2x1", lambda a: np.tile(a, (1, 2))),
    ],
)
def test_moves_keep_the_indices_and_the_look(megimg_command, labels, line, move):
    result = megimg_command(f"{line} mask.png -o out.png")
    assert (result.exit_code, "note" in result.output) == (0, False)
    np.testing.assert_array_equal(megimg.read("out.png", mode="index"), move(labels))
    before, metadata = megimg.read("mask.png", with_metadata=True)
    after = np.dstack([move(plane) for plane in np.moveaxis(before, 2, 0)])
    np.testing.assert_array_equal(megimg.read("out.png"), after)
    assert megimg.info("out.png").metadata == metadata


@pytest.mark.parametrize(
    "line",
    [
        "resize --scale 0.5",
        "resize --pad 30x30 --interpolation nearest",
        "rotate --degrees 30 --interpolation nearest",
        "pad --padding 2",
        "pool --window 2",
        "blur --sigma 1",
        "cvt-color --code RGB2BGR",
    ],
)
def test_other_steps_work_on_the_colours(megimg_command, labels, line):
    image, metadata = megimg.read("mask.png", with_metadata=True)
    megimg.write("plain.png", image, metadata=megimg.Metadata(metadata.icc_profile))
    for name in "mask", "plain":
        result = megimg_command(f"{line} {name}.png -o out/")
        is_noted = name == "mask" and not line.endswith(("0.5", "sigma 1"))
        assert (result.exit_code, "became colours" in result.output) == (0, is_noted)
    np.testing.assert_array_equal(megimg.read("out/mask.png"), megimg.read("out/plain.png"))


def test_options_for_colours_do_not_stop_a_move(labels, tmp_path):
    colour = [9] * megimg.info(tmp_path / "mask.png").channels
    steps = megimg.Pipeline().rotate(90, border_value=colour, premultiply=len(colour) == 4)
    assert megimg.run_batch(steps, tmp_path / "mask.png", tmp_path / "out.png").written
    np.testing.assert_array_equal(megimg.read(tmp_path / "out.png", mode="index"), np.rot90(labels))


def test_loading_refuses_to_blend_labels(labels, tmp_path):
    paths, start = [tmp_path / "mask.png"], megimg.Pipeline().flip(vertical=True)
    blending = start.resize(9), start.gaussian_blur(1), start.rotate(5), start.adaptive_pool(2)
    for steps in blending:
        with pytest.raises(ValueError, match="would blend"):
            steps.load(paths, mode="index")
    steps = start.rotate(90).letterbox(30, interpolation="nearest", border_value=255).pool(2)
    np.testing.assert_array_equal(steps.load(paths, mode="index")[0, 0], steps(labels))


def test_a_fit_that_changes_nothing_keeps_the_palette(megimg_command, photo):
    Image.fromarray(photo).quantize(5).save("small.png")
    megimg_command("resize small.png -o out.png --fit 400x400")
    with Image.open("out.png") as image:
        assert image.mode == "P"
