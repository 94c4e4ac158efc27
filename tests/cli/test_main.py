import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner
from megimg.cli.main import main

from megimg._files.formats import FORMAT_NAMES


@pytest.mark.parametrize("arguments", [["--help"], ["resize", "--help"], ["run", "--help"]])
def test_help_imports_neither_numpy_nor_pillow(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "megimg", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("Usage: megimg ")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "PIL"}


def test_version(megimg_command):
    assert megimg_command("--version").stdout == f"megimg {version('megimg')}\n"


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("res", ["plain,resize"]),
        ("resize ph", ["file,ph"]),
        ("info ph", ["file,ph"]),
        ("resize a.png -o o", ["file,o"]),
        ("run a.png --recipe t", ["file,t"]),
        ("resize a.png --skip", ["plain,--skip-existing"]),
        ("resize a.png --format we", ["plain,webp"]),
        ("resize a.png --interpolation lan", ["plain,lanczos3", "plain,lanczos4"]),
    ],
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": f"megimg {typed}", "COMP_CWORD": str(len(typed.split()))}
    result = CliRunner().invoke(main, env={"_MEGIMG_COMPLETE": "bash_complete", **words})
    assert result.stdout.split() == offered


def test_help_lists_every_format(megimg_command):
    assert FORMAT_NAMES in " ".join(megimg_command("resize --help").stdout.split())


def test_a_command_on_one_file_loads_only_what_it_uses(photo, tmp_path):
    code = """if True:
        import gc, sys
        from megimg.cli.main import main
        main("resize in.png -o out.png --width 9".split(), standalone_mode=False)
        print(gc.isenabled(), *sys.modules)
    """
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    collects, *loaded = output.split()
    assert collects == "True"
    unused = {"tomllib", "PIL", "megimg._ops.warp", "megimg._ops.colour_codes"}
    assert not unused & set(loaded)
