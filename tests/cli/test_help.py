"""Help, and the hints for what people type from habit."""

import re
import shutil
from pathlib import Path

import pytest
from megimg.cli.main import main

pytestmark = pytest.mark.usefixtures("photo")


@pytest.mark.parametrize("name", list(main.commands))
def test_every_command_is_listed_and_has_an_example_with_its_own_options(name, megimg_command):
    assert re.search(rf"^  {name} ", megimg_command("--help").stdout, re.MULTILINE)
    text = megimg_command(f"{name} --help").stdout
    examples = re.findall(rf"^ +megimg {name} .*", text, re.MULTILINE)
    assert examples
    for option in re.findall(r" (--[a-z-]+)", re.sub("'.*?'", "", " ".join(examples))):
        assert re.search(rf"^  (-., )?{option}\b", text, re.MULTILINE), option


def test_options_are_in_groups(megimg_command):
    headings = re.findall(r"^(\w.*):$", megimg_command("resize --help").stdout, re.MULTILINE)
    assert headings == [
        "Options",
        "Inputs",
        "Results",
        "Encoding",
        "Colour and metadata",
        "Running",
    ]


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("convert in.png --resize 50% -o b.png", "megimg resize --scale 50%"),
        ("convert in.png -resize 800x600^ -o b.png", "megimg resize --cover 800x600"),
        ("convert in.png --resize=640 -o b.png", "megimg resize --width 640"),
        ("resize in.png 50% -o b.png", "mean --scale 50%"),
        ("resize in.png 800x -o b.png", "mean --fit 800x"),
        ("resize in.png --width 50% -o b.png", "--scale 50%"),
        ("resize in.png --fit 800 -o b.png", "800x800, 800x or x800"),
        ("convert in.png -q 80 -o b.jpg", "--quality 80"),
        ("convert in.png -quality 80 -o b.jpg", "mean --quality"),
        ("convert in.png --force -o b.png", "--overwrite"),
        ("run in.png --step resize=50% -o b.png", "resize"),
        ("identify in.png", "megimg info"),
        ("in.png -o b.png", "a command comes before the files"),
    ],
)
def test_a_wrong_guess_gets_the_right_spelling(line, hint, megimg_command):
    result = megimg_command(line)
    assert (result.exit_code, hint in result.stderr) == (2, True), result.stderr


@pytest.mark.parametrize("name", ["50%", "800x600", "80", "x600", "-resize", "--force"])
@pytest.mark.parametrize("option", ["-o", "-qo", "-rqo", "--output"])
def test_no_valid_line_is_taken_for_a_guess(name, option, megimg_command):
    assert megimg_command(f"convert in.png --format png {option} {name}").exit_code == 0
    shutil.move(name, "kept")
    assert megimg_command(f"convert in.png -o b.png --exclude {name}").exit_code == 0
    shutil.move("kept", name)
    assert megimg_command(f"convert -o c.png -q {'-- ' * (name[0] == '-')}{name}").exit_code == 0
    assert Path("c.png").read_bytes() == Path("b.png").read_bytes()
