import platform
from pathlib import Path

import pytest
from PIL import Image

import megimg
from megimg._kernels.common import cpu
from megimg._runtime.isa import AVAILABLE_ISAS, kernels

LACKING = [isa for isa in ("avx2", "avx512", "neon") if isa not in AVAILABLE_ISAS]
REPORT = """
    import sys, numpy, megimg
    megimg.resize(numpy.zeros((9, 9), "uint8"), (5, 5))
    loaded = [name.rpartition("_")[2] for name in sys.modules if ".resample.resample_" in name]
    print(megimg.runtime_info().isa, *loaded)
"""


@pytest.mark.parametrize("variables", [{}, {"MEGIMG_ISA": ""}])
def test_the_best_is_the_default(script, variables):
    assert script(REPORT, **variables) == [AVAILABLE_ISAS[-1]] * 2


@pytest.mark.parametrize("name", [*AVAILABLE_ISAS, " Portable "])
def test_the_variable_picks_the_only_kernels_loaded(script, name):
    assert script(REPORT, MEGIMG_ISA=name) == [name.strip().lower()] * 2


@pytest.mark.parametrize("name", ["sse9", *LACKING])
def test_an_unknown_or_lacking_set_is_refused_with_the_choices(command, name):
    result = command("-c", "import megimg; megimg.flip([[1]])", MEGIMG_ISA=name)
    assert result.stderr.splitlines()[-1] == (
        "ValueError: MEGIMG_ISA must be one that this CPU and build have "
        f"({', '.join(AVAILABLE_ISAS)}), got {name!r}"
    )


@pytest.mark.parametrize(
    ("variable", "value"),
    [("MEGIMG_ISA", "sse9"), ("MEGIMG_ISA", LACKING[0]), ("MEGIMG_NUM_THREADS", "0")],
)
def test_the_command_reports_a_bad_variable_in_one_line(command, tmp_path, variable, value):
    Image.new("RGB", (9, 9)).save(tmp_path / "in.png")
    arguments = ["resize", "in.png", "-o", "out.png", "--width", "5"]
    result = command("-m", "megimg", *arguments, **{variable: value})
    [line] = result.stderr.splitlines()
    assert line.startswith(f"megimg: {variable} must be")
    assert result.returncode == 2
    assert not (tmp_path / "out.png").exists()


def test_help_needs_no_good_variables(command):
    result = command("-m", "megimg", "resize", "--help", MEGIMG_ISA="sse9")
    assert result.stdout.startswith("Usage:")


def test_runtime_info(isa):
    with megimg.num_threads(3):
        info = megimg.runtime_info()
    assert info == megimg.RuntimeInfo(isa, AVAILABLE_ISAS, 3 if info.openmp else 1, info.openmp)
    assert info.available_isas[0] == "portable"
    assert kernels.resample.__file__.rpartition("/")[2].startswith(f"resample_{isa}.")


@pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="reads x86 Linux's flags"
)
def test_detection_agrees_with_the_operating_system():
    flags = set(Path("/proc/cpuinfo").read_text().split())
    avx512 = {f"avx512{part}" for part in ("f", "bw", "dq", "vl", "vbmi", "_vnni")}
    needs = {"avx2": {"avx2", "fma"}, "avx512": avx512}
    assert cpu.instruction_sets() == ["portable", *(isa for isa in needs if needs[isa] <= flags)]
