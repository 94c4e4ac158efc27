"""The figures in docs/coming-from.md, measured from its own rows."""

import math
import re
import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from manual import blocks_in, rows_in, section, text_of
from megimg.cli.main import main
from recorded import CASES, replay

import megimg

PAGE = text_of("docs/coming-from.md")
PEERS = {"OpenCV": "cv2", "Pillow": "PIL", "torchvision": "torchvision"}


def code_in(cell):
    return cell.split("`")[1]


def power_of_ten(value):
    return f"1e{math.ceil(math.log10(value))}" if value else "0"


def measure(peer, theirs, ours):
    """The largest and the mean difference, as the page writes them."""
    names = {name: getattr(megimg, name) for name in megimg.__all__}
    for block in (blocks_in(PAGE)[0], *blocks_in(section(PAGE, peer))):
        exec(block.code, names)
    expected, result = (np.asarray(eval(code_in(cell), names)) for cell in (theirs, ours))
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    difference = np.abs(result.astype(float) - expected)
    if result.dtype.kind == "f":
        return power_of_ten(difference.max()), ""
    return f"{difference.max():.0f}", f"{difference.mean():.1f}"


def measure_recorded(ours):
    """The number of cases, and the largest difference in integers and in float32."""
    operator = re.match(r"[\w.]+", code_in(ours))[0]
    pairs = [replay(case) for case in CASES if case["call"] == operator]
    integers, floats = [], []
    for result, expected in pairs:
        largest = np.abs(result.astype(float) - expected).max()
        if expected.dtype.kind in "iu":
            integers.append(largest)
        elif expected.dtype == np.float32:
            floats.append(largest and largest / np.abs(expected).max())
    return [str(len(pairs)), f"{max(integers):.0f}" if integers else "", power_of_ten(max(floats))]


@pytest.mark.parametrize(
    ("peer", "row"),
    [
        pytest.param(peer, row, id=code_in(row[0]))
        for peer in PEERS
        for row in rows_in(section(PAGE, peer), "Theirs")
    ],
)
def test_a_peers_row(peer, row):
    pytest.importorskip(PEERS[peer], reason=f"{peer} is not installed")
    theirs, ours, stated_largest, stated_mean = row
    largest, mean = measure(peer, theirs, ours)
    # A peer's rounding varies with its CPU, so the largest is a bound; the mean keeps it honest.
    assert float(largest) <= float(stated_largest)
    assert float(mean or 0) == pytest.approx(float(stated_mean or 0), abs=0.11)


@pytest.mark.parametrize("row", rows_in(PAGE, "MegEngine"), ids=lambda row: code_in(row[1]))
def test_a_megengine_row(row):
    assert measure_recorded(row[1]) == row[2:]


def test_no_row_goes_unmeasured():
    measured = rows_in(PAGE, "Theirs") + rows_in(PAGE, "MegEngine")
    assert len(measured) == len(re.findall(r"^\|.*`.*\| [\d.e-]* \|$", PAGE, re.M)) > 0


@pytest.mark.parametrize("tool", ["ImageMagick", "vipsthumbnail", "GDAL"])
def test_the_commands_for_another_tools_jobs_run(tool, among_samples):
    for number, (_, ours) in enumerate(rows_in(PAGE, tool)):
        words = shlex.split(code_in(ours))
        words = words if words[0] in main.commands else ["resize", "--width", "40", *words]
        output = "all.tif" if "--join" in words else "{row}_{column}.tif" * ("split" in words)
        if words[0] != "info" and "-o" not in words:
            words += "-o", f"{tool}{number}/{output}"
        source = "stack.tif" if "--pages" in words else "photo.jpg"
        if tool == "GDAL":
            source = "heights.tif"
            megimg.write(source, np.ones((600, 800), np.float32))
        result = CliRunner().invoke(main, [*words, source])
        assert result.exit_code == 0, f"{ours}\n{result.output}"
