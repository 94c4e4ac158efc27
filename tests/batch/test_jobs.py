"""A site, a shop, a pile of scans and a list of names, each from one command line."""

import json
import os
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from jobs import AWKWARD, page, pdf_pages, scene
from megimg.cli.main import main
from numpy.testing import assert_array_equal
from PIL import Image

import megimg


def listing(line, names):
    return CliRunner().invoke(main, shlex.split(line), input=names, catch_exceptions=False)


def test_a_site(run, rng, decodes, tree):
    Path("site/sub dir").mkdir(parents=True)
    megimg.write("site/été {1}.jpg", scene(rng, 60, 900))
    megimg.write("site/sub dir/-50%.png", scene(rng, 60, 300))
    megimg.write("logo.png", np.full((4, 30, 4), (255, 0, 255, 255), np.uint8))
    line = (
        "run site/ --recursive --widths 400,800,1600 --format jpg,webp,avif --srgb --progressive "
        "--max-bytes 150k --update --step 'sharpen --amount 0.4' "
        "--step 'composite --overlay logo.png --position bottom-right --overlay-width 15%' "
        "-o 'out/{stem}-{width}.{ext}' --report r.jsonl"
    )
    result = run(line)
    assert result.exit_code == 0, result.stderr
    stems = "été {1}-400", "été {1}-800", "été {1}-900", "sub dir/-50%-300"
    names = {f"out/{stem}.{ext}" for stem in stems for ext in ("jpg", "webp", "avif")}
    lines = [json.loads(text) for text in Path("r.jsonl").read_text().splitlines()]
    assert sorted(line["output"] for line in lines) == sorted(names)
    for told in lines:
        pixels = megimg.read(told["output"]).astype(int)
        assert told["bytes"] == os.path.getsize(told["output"])
        assert pixels.shape[:2] == (told["height"], told["width"])
        is_logo = abs(pixels[-2] - (255, 0, 255)).max(axis=1) < 60
        assert abs(is_logo.mean() - 0.15) < 0.02
    with Image.open("out/été {1}-400.jpg") as image:
        assert image.info["progressive"]

    made = tree("out")
    decodes.clear()
    assert "0 written, 12 up to date, 0 failed" in run(line).stderr
    assert len(decodes) <= 1  # the logo
    assert made.items() - tree("out").items() <= {(n, made[n]) for n in made if n[0] == "."}


def test_a_shop(run, rng):
    Path("shop").mkdir()
    thing, shot = scene(rng, 30, 40) // 2, np.zeros((80, 100, 4), np.uint8)
    shot[20:50, 10:50] = np.dstack([thing, np.full((30, 40), 255)])
    for name in AWKWARD[:3]:
        megimg.write(f"shop/{name}.png", shot)
    result = run(
        "run shop/ --step 'trim --tolerance 8' --step 'resize --pad 1000x1000 --no-enlarge' "
        "--flatten white -o out/"
    )
    assert result.exit_code == 0, result.stderr
    wanted = np.full((1000, 1000, 3), 255, np.uint8)
    wanted[485:515, 480:520] = thing
    for name in AWKWARD[:3]:
        assert_array_equal(megimg.read(f"out/{name}.png"), wanted, strict=True)


def test_a_pile_of_scans(run, rng):
    Path("scans").mkdir()
    for number, name in enumerate(AWKWARD):
        pixels = page(rng, 3 * number - 8, width=300 + number)
        megimg.write(f"scans/{number} {name}.tif", pixels, metadata=megimg.Metadata(dpi=(144, 144)))
    result = run("run scans/*.tif --step deskew --step threshold --join -o scans.pdf")
    assert result.exit_code == 0, result.stderr
    pages = pdf_pages(Path("scans.pdf").read_bytes())
    assert [box for *_, box in pages] == [(150 + n / 2, 210) for n in range(len(AWKWARD))]
    for coding, pixels, _ in pages:
        assert coding == "CCITTFax"
        assert 0.7 < (pixels == 255).mean() < 0.95
        assert abs(megimg.skew_angle(pixels)) <= 0.2


def test_the_names_that_find_prints(pictures):
    pictures(*(f"{name}.jpg" for name in AWKWARD), shape=(10, 1000, 3))
    names = b"".join(os.fsencode(f"./{name}.jpg\0") for name in AWKWARD)
    line = "resize --files-from - -0 --fit 800x -o out/"
    assert listing(line, names).exit_code == 0
    assert {megimg.read(f"out/{name}.jpg").shape for name in AWKWARD} == {(8, 800, 3)}
    again = listing(f"{line} --overwrite", names + b"./out/a b.jpg\0./out\0")
    assert "6 written, 0 failed, 2 passed over" in again.stderr


@pytest.mark.parametrize(
    "text",
    [
        "a b.png\nin/é.png",
        "\ufeffa b.png\r\nin/é.png\r\n",
        "a b.png\rin/é.png\r",
        '\n"a b.png"\n \n\tin/é.png  \n\n',
        ".\n./in\n./a b.png\n./in/é.png\n./in/._é.png\n./a b.png\n",
        "{here}/a b.png\n{here}/in/é.png\n{here}/out/é.png\n",
    ],
)
def test_lists_as_people_save_them(text, run, pictures):
    pictures("a b.png", "in/é.png", "out/é.png")
    Path("list.txt").write_bytes(text.format(here=os.getcwd()).encode())
    result = run("convert --files-from list.txt -o out --overwrite")
    assert "2 written, 0 failed" in result.stderr
    assert_array_equal(megimg.read("out/é.png"), megimg.read("in/é.png"))


def test_a_list_may_lie_wholly_in_the_output_folder(pictures):
    pictures("in/a.png", "in/b.png")
    result = listing("convert --files-from - -o in/ --format bmp", "in/a.png\nin/b.png\n")
    assert "2 written, 0 failed" in result.stderr


@pytest.mark.parametrize(
    ("options", "names", "code", "message"),
    [
        ("", b"a.png\0", 2, "give -0"),
        ("-0", b"a.png\nb.png\n", 2, "leave out -0"),
        ("", "a.png".encode("utf-16"), 2, "save it as UTF-8"),
        ("", b"*.png\n", 1, "*.png: No such file"),
        ("", b"x" * 5000, 1, "name too long"),
        ("", b"", 0, "0 written"),
    ],
    ids=range(6),
)
def test_other_lists(options, names, code, message, pictures):
    pictures("a.png")
    result = listing(f"convert --files-from - -o out/ {options}", names)
    assert (result.exit_code, message in result.stderr) == (code, True), result.stderr


@pytest.mark.parametrize(
    ("globs", "gone"),
    [
        (["drafts"], "bc"),
        (["./drafts/"], "bc"),
        (["d*"], "bcd"),
        (["data"], ""),
        (["data/drafts"], "bc"),
        (["*/drafts/*"], "bc"),
        (["drafts/*.png"], "b"),
        (["drafts/**/*.png"], "bc"),
        (["**/old", "a.*"], "ac"),
        (["[x]"], "d"),
    ],
)
def test_exclude(globs, gone, pictures):
    names = "a.png", "drafts/b.png", "drafts/old/c.png", "[x]/d.png"
    pictures(*(f"data/{name}" for name in names))
    report = megimg.run_batch(megimg.Pipeline(), "data", "out", recursive=True, exclude=globs)
    assert {Path(result.input).stem for result in report.written} == set("abcd") - set(gone)
