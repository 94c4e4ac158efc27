"""Random steps in the shell."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import megimg
from megimg._ops.registry import MODULES, declared

NEEDED = {"random_resized_crop": " --size 16x16", "random_crop": " --size 70x20"}
NEEDED |= {"random_scale": " --factors 0.5,2", "random_affine": " --degrees 20"}
NEEDED |= {"color_jitter": " --hue 0.2 --contrast 0.3"}
RECIPE = """version = 1
[[step]]
op = "random-scale"
factors = [0.5, 2]
[[step]]
op = "maybe"
p = 0.5
steps = [{op = "rotate", degrees = 10}]
[[step]]
op = "one-of"
steps = [{op = "invert"}, [{op = "random-noise"}, {op = "random-flip"}]]
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def run(megimg_command, photo):
    Path("train.toml").write_text(RECIPE)
    return lambda rest: megimg_command(f"run in.png --recipe train.toml {rest}")


def test_a_seed_repeats_copies_that_differ(run):
    for folder, more in ("a", "--seed 0"), ("b", "--seed 0 --jobs 1"), ("c", "--seed 2"):
        assert run(f"-o {folder}/{{stem}}_{{copy}}.png --copies 4 {more}").exit_code == 0
    assert sorted(contents("a")) == [f"in_{copy}.png" for copy in (1, 2, 3, 4)]
    assert contents("a") == contents("b") != contents("c")
    assert len(set(contents("a").values())) == 4


def test_a_name_has_the_size_that_was_drawn(run):
    assert run("-o a/{stem}_{copy}_{width}.png --copies 6").exit_code == 0
    assert len(contents("a")) == 6
    for path in Path("a").iterdir():
        assert path.stem.endswith(f"_{megimg.read(path).shape[1]}")


def test_a_dry_run_foresees_the_names(run):
    line = "-o a/{stem}_{copy}_{width}.png --copies 3 --seed 5"
    foreseen = run(f"{line} --dry-run").output
    assert not Path("a").exists()
    run(line)
    assert [name in foreseen for name in contents("a")] == [True] * 3


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("-o a/ --copies 2", "{copy}"),
        ("-o a.png --copies 0", "--copies"),
        ("-o a.png --seed -1", "--seed"),
    ],
)
def test_faults_are_named(run, rest, words):
    result = run(rest)
    assert (result.exit_code, words in result.output) == (2, True)


@pytest.mark.parametrize("name", [name for name in MODULES if declared(name).is_random])
def test_every_kind_of_file(megimg_command, photo, name):
    Path("in").mkdir()
    picture = Image.fromarray(photo)
    Image.fromarray(np.dstack([photo, photo[..., 0]])).save("in/alpha.png")
    picture.convert("LA").save("in/grey.png")
    picture.convert("1").save("in/bits.png")
    picture.convert("CMYK").save("in/inks.jpg")
    picture.quantize(16).save("in/palette.png")
    picture.quantize(16).save("in/table.tif")
    picture.save("in/moving.gif", save_all=True, append_images=[picture.rotate(180)])
    megimg.write("in/deep.png", photo * np.uint16(257))
    megimg.write("in/floats.tif", photo[..., 0] / np.float32(255))
    line = f"{name.replace('_', '-')} in -o out/{{stem}}_{{copy}}{{suffix}} --copies 8 --seed 1"
    result = megimg_command(line + NEEDED.get(name, ""))
    assert result.exit_code == 0, result.output
    assert len(contents("out")) == 72
