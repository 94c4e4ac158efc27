import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

SETTINGS = ("MEGIMG_", "OMP_", "GOMP_", "KMP_")
HUNG_SECONDS = 120


@pytest.fixture
def command(tmp_path):
    """Runs a new interpreter in an empty folder, with no settings but the keywords given."""

    def run(*arguments, **variables):
        kept = {name: text for name, text in os.environ.items() if not name.startswith(SETTINGS)}
        paths = str(Path(__file__).parents[1]), kept.get("PYTHONPATH")
        with subprocess.Popen(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=kept | {"PYTHONPATH": os.pathsep.join(filter(None, paths))} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                output, errors = process.communicate(timeout=HUNG_SECONDS)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)  # its hung children too
                raise
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    return run


@pytest.fixture
def script(command, tmp_path):
    """The words that the given pieces of code print, run as one script that must succeed."""

    def run(*pieces, **variables):
        (tmp_path / "script.py").write_text("\n".join(map(textwrap.dedent, pieces)))
        result = command("script.py", **variables)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    return run
