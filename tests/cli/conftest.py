import numpy as np
import pytest
from click.testing import CliRunner
from megimg.cli.main import main
from PIL import Image


@pytest.fixture
def megimg_command(tmp_path, monkeypatch):
    """Runs a command line, split at spaces, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split(" "), catch_exceptions=False)


@pytest.fixture
def photo(tmp_path):
    """The pixels of in.png, which is 60 wide and 40 high."""
    pixels = np.random.default_rng(2).integers(0, 256, (40, 60, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    return pixels
