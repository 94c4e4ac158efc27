import shlex
from contextlib import contextmanager

import pytest
from click.testing import CliRunner
from megimg.cli.main import main

from megimg._arrays import canvas
from megimg._batch import sources
from megimg._engine import streaming
from megimg._files import ranges


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Runs a command line in this process."""
    return lambda line: CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)


@pytest.fixture
def in_pieces():
    """Within it, small pictures are streamed. It gives a list of the regions that were made."""

    @contextmanager
    def small_limits(piece_bytes=4096):
        made, read = [], streaming.Through.read

        def noted(self, region):
            made.append(region)
            return read(self, region)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ranges, "LARGE_FILE", 0)
            patch.setattr(sources, "LARGE_PICTURE", 0)
            patch.setattr(streaming, "PIECE_BYTES", piece_bytes)
            patch.setattr(canvas, "BAND_BYTES", piece_bytes // 2)
            patch.setattr(streaming.Through, "read", noted)
            yield made

    return small_limits
