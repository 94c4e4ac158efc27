import sys

import numpy as np
import pytest

from megimg import _machine
from megimg._arrays.view import allocate


@pytest.fixture
def lay_out(tmp_path, monkeypatch):
    """Stands a folder in for the system's files, on a machine of eight cores."""
    monkeypatch.setattr(_machine, "_ROOT", str(tmp_path))
    monkeypatch.setattr(_machine, "allowed_cores", lambda: set(range(8)))

    def write(membership, group_files, proc_files=()):
        files = {f"sys/fs/cgroup/{name}": text for name, text in group_files.items()}
        for name, text in (files | {"proc/self/cgroup": membership} | dict(proc_files)).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


def version_1(quota, folder="cpu"):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


CONTROL_GROUPS = {
    "v2": ("0::/", {"cpu.max": "150000 100000\n"}, 2),
    "v2 above the cores": ("0::/", {"cpu.max": "16000 1000\n"}, 8),
    "v2 unlimited": ("0::/", {"cpu.max": "max 100000\n"}, 8),
    "v2 nested": ("0::/a/b", {"a/b/cpu.max": "8000 1000", "a/cpu.max": "2000 1000"}, 2),
    "v2 sibling": ("0::/a", {"b/cpu.max": "1000 1000"}, 8),
    "v2 colon in name": ("0::/a:b", {"a:b/cpu.max": "1000 1000"}, 1),
    "v1": ("4:cpu,cpuacct:/job", version_1(50000, "cpu/job"), 1),
    "v1 unlimited": ("4:cpu,cpuacct:/", version_1(-1), 8),
    "v1 under the host's name": ("5:memory:/x\n4:cpu:/docker/ab\n0::/", version_1(300000), 3),
    "v1 other controller": ("3:cpuset:/", version_1(100000), 8),
    "no control groups": ("", {}, 8),
    "not mounted": ("0::/", {}, 8),
    "no period": ("0::/", {"cpu.max": "1000 0"}, 8),
    "garbled": ("nonsense\n\n0::/", {"cpu.max": "1000 1000"}, 1),
}


@pytest.mark.parametrize("case", CONTROL_GROUPS)
def test_the_tightest_quota_counts_rounded_up(lay_out, case):
    membership, files, cores = CONTROL_GROUPS[case]
    lay_out(membership, files)
    assert _machine.usable_cores() == cores


MIB = 1 << 20
V1_LIMIT = "memory/memory.limit_in_bytes"
# The machine has 700 MiB available, and the process holds 100 MiB.
MEMORY_GROUPS = {
    "v2": ("0::/", {"memory.max": f"{500 * MIB}\n"}, 0, "its container", 400),
    "v2 unlimited": ("0::/", {"memory.max": "max\n"}, 0, "the machine", 700),
    "v2 parent's": ("0::/a", {"memory.max": f"{500 * MIB}\n"}, 0, "its container", 400),
    "v2 swap": ("0::/", {"memory.max": f"{500 * MIB}\n"}, 50, "its container", 450),
    "v1": ("4:memory:/docker/ab", {V1_LIMIT: f"{500 * MIB}\n"}, 0, "its container", 400),
    "v1 unlimited": ("4:memory:/", {V1_LIMIT: f"{2**63 - 4096}\n"}, 50, "the machine", 750),
}


@pytest.mark.parametrize("case", MEMORY_GROUPS)
def test_the_tightest_limit_on_memory_is_named(lay_out, case):
    membership, files, swap, owner, room = MEMORY_GROUPS[case]
    meminfo = f"MemAvailable:   {700 << 10} kB\nSwapFree: {swap << 10} kB\n"
    status = f"RssAnon:\t{100 << 10} kB\n"
    lay_out(membership, files, {"proc/meminfo": meminfo, "proc/self/status": status})
    _machine.require_memory(room * MIB, "a block")
    message = f"a block cannot fit in memory: it needs {room + 1}.0 MiB, and {owner} has {room}.0 "
    with pytest.raises(MemoryError, match=message):
        _machine.require_memory((room + 1) * MIB, "a block")


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")
def test_an_array_larger_than_this_machine_is_refused():
    with pytest.raises(MemoryError, match=r"uint8 .+ needs 64\.0 TiB, and .+ has .+ left"):
        allocate((1 << 46,), np.dtype("u1"))
