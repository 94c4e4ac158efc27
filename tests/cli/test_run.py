from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from megimg.cli.main import main

import megimg

pytestmark = pytest.mark.usefixtures("megimg_command", "photo")


def run(*arguments, source="in.png", output="out.png"):
    line = ["run", source, "-o", output, *arguments]
    return CliRunner().invoke(main, line, catch_exceptions=False)


def recipe(*steps):
    Path("r.toml").write_text("version = 1\n" + "".join(f"[[step]]\n{step}\n" for step in steps))
    return "--recipe", "r.toml"


@pytest.mark.parametrize(
    ("op", "options", "keys"),
    [
        ("resize", "--width 25", "width = 25"),
        ("resize", "--pad 30x50 --background navy", "pad = [30, 50]\nbackground = 'navy'"),
        ("rotate", "--degrees -20 --no-expand", "degrees = -20\nno_expand = true"),
        ("warp-affine", "--matrix -1,0,50,0,2,0", "matrix = [[-1, 0, 50], [0, 2, 0]]"),
        ("blur", "--sigma 3,1", "sigma = [3, 1]"),
        ("pool", "--window 3x2", "window = [3, 2]"),
        ("convert", "--background red", "background = 'red'"),
    ],
)
def test_a_command_a_step_and_a_recipe_give_the_same_file(megimg_command, op, options, keys):
    megimg.write("clear.png", np.random.default_rng(0).integers(0, 256, (40, 60, 4), np.uint8))
    megimg_command(f"{op} clear.png -o command.jpg {options}")
    run("--step", f"{op} {options}", source="clear.png", output="step.jpg")
    run(*recipe(f"op = '{op}'\n{keys}"), source="clear.png", output="recipe.jpg")
    assert len({Path(f"{name}.jpg").read_bytes() for name in ("command", "step", "recipe")}) == 1


def test_steps_run_in_order(photo):
    shift = "warp-affine --matrix '1 0 2; 0 1 0' --border wrap"
    run("--step", shift, "--step", "Crop --box=0,0,9,7", "--step", " flip  --vertical ")
    assert np.array_equal(megimg.read("out.png"), photo[6::-1, 2:11])


def test_a_step_paints_with_its_own_background_or_else_the_shared_one():
    pad = "op = 'pad'\npadding = 1"
    run(*recipe(f"{pad}\nbackground = 'blue'", pad), "--background", "red")
    assert megimg.read("out.png")[1, :2].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_the_first_step_can_decode_raw_frames():
    frame = np.random.default_rng(0).integers(0, 256, (6, 8), np.uint8)
    frame.tofile("a.nv21")
    decode = "op = 'cvt-color'\ncode = 'YUV2RGB_NV21'"
    assert "--frame-size" in run(*recipe(decode), source="a.nv21").stderr
    run(*recipe(f"{decode}\nframe-size = [8, 4]", "op = 'flip'\nvertical = true"), source="a.nv21")
    assert np.array_equal(megimg.read("out.png"), megimg.cvt_color(frame, "YUV2RGB_NV21")[::-1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --recipe FILE or --step STEP"),
        (["--recipe", "r.toml", "--step", "convert"], "not both"),
        (["--recipe", "r.toml", "--recipe", "r.toml"], "give one --recipe"),
        (["--recipe", "r.toml"], "r.toml: step 1 (resize): width: expected a whole number"),
        (["--recipe", "gone.toml"], "cannot read the recipe gone.toml: No such file"),
        (["--recipe", "."], "cannot read the recipe ."),
        (["--recipe", "in.png"], "in.png: it is not UTF-8 text"),
        (["--step", ""], "step 1: '' is not a step"),
        (["--step", "convert", "--step", "blurr"], "step 2: 'blurr' is not a step; did you mean"),
        (["--step", "resize"], "step 1 (resize): give one size"),
        (["--step", "resize --widht 5"], "Use one of --width, --height"),
        (["--step", "resize --width 1.5"], "step 1 (resize): Invalid value for '--width'"),
        (["--step", "resize --width"], "requires an argument"),
        (["--step", "resize 640"], "unexpected extra argument"),
        (["--step", "resize --width 5 --quality 9"], "--quality is about files"),
        (["--step", "crop"], "Missing option '--box'"),
        (["--step", "crop --box '1"], "step 1: No closing quotation"),
    ],
)
def test_bad_usage_writes_nothing(arguments, message):
    recipe("op = 'resize'\nwidth = true")
    result = run(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not Path("out.png").exists()
