import os
import sys

import numpy as np
import pytest

from megimg import _machine
from megimg._arrays.view import allocate


def lay_out(root, membership, files):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def version_1(quota, folder="cpu"):
    return {f"{folder}/cpu.cfs_quota_us": f"{quota}\n", f"{folder}/cpu.cfs_period_us": "100000\n"}


CONTROL_GROUPS = {
    "v2": ("0::/", {"cpu.max": "150000 100000\n"}, [1.5]),
    "v2 unlimited": ("0::/", {"cpu.max": "max 100000\n"}, []),
    "v2 nested": ("0::/a/b", {"a/b/cpu.max": "8000 1000", "a/cpu.max": "2000 1000"}, [8, 2]),
    "v2 sibling": ("0::/a", {"b/cpu.max": "1000 1000"}, []),
    "v2 colon in name": ("0::/a:b", {"a:b/cpu.max": "1000 1000"}, [1]),
    "v1": ("4:cpu,cpuacct:/job", version_1(50000, "cpu/job"), [0.5]),
    "v1 unlimited": ("4:cpu,cpuacct:/", version_1(-1), []),
    "v1 under the host's name": ("5:memory:/x\n4:cpu:/docker/ab\n0::/", version_1(300000), [3]),
    "v1 other controller": ("3:cpuset:/", version_1(100000), []),
    "not mounted": ("0::/", {}, []),
    "no period": ("0::/", {"cpu.max": "1000 0"}, []),
    "garbled": ("nonsense\n\n0::/", {"cpu.max": "1000 1000"}, [1]),
}


@pytest.mark.parametrize(
    ("membership", "files", "quotas"), CONTROL_GROUPS.values(), ids=CONTROL_GROUPS
)
def test_quotas(tmp_path, membership, files, quotas):
    lay_out(tmp_path, membership, files)
    assert list(_machine.cpu_quotas(tmp_path)) == quotas


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert list(_machine.cpu_quotas(tmp_path)) == []


@pytest.mark.parametrize(("quotas", "count"), [([], 8), ([16], 8), ([6, 2.5], 3), ([0.1], 1)])
def test_the_tightest_limit_counts_rounded_up(monkeypatch, quotas, count):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    monkeypatch.setattr(_machine, "cpu_quotas", lambda root: quotas)
    assert _machine.usable_cores() == count


V2 = {"memory.max": "900\n", "memory.current": "500\n", "memory.stat": "anon 9\ninactive_file 30\n"}
V1 = {
    "memory/memory.limit_in_bytes": "900\n",
    "memory/memory.usage_in_bytes": "500\n",
    "memory/memory.stat": "active_file 1\ntotal_active_file 30\n",
}
V1_SWAP = {"memory/memory.memsw.limit_in_bytes": "950", "memory/memory.memsw.usage_in_bytes": "500"}
MEMORY_GROUPS = {
    "v2": ("0::/", V2, 0, [430]),
    "v2 unlimited": ("0::/", V2 | {"memory.max": "max\n"}, 0, []),
    "v2 parent's": ("0::/a", V2, 0, [430]),
    "v2 swap": ("0::/", V2, 1, [1454]),
    "v2 swap denied": ("0::/", V2 | {"memory.swap.max": "0", "memory.swap.current": "0"}, 1, [430]),
    "v1": ("4:memory:/docker/ab", V1, 0, [430]),
    "v1 swap": ("4:memory:/", V1 | V1_SWAP, 1, [480]),
    "v1 unlimited": ("4:memory:/", V1 | {"memory/memory.limit_in_bytes": f"{2**63 - 4096}"}, 0, []),
}


@pytest.mark.parametrize("case", MEMORY_GROUPS)
def test_memory_rooms(tmp_path, case):
    membership, files, swap, rooms = MEMORY_GROUPS[case]
    lay_out(tmp_path, membership, files)
    (tmp_path / "proc/meminfo").write_text(f"MemAvailable:   7 kB\nSwapFree: {swap} kB\n")
    assert [room for room, _ in _machine.memory_rooms(tmp_path)] == [(7 + swap) * 1024, *rooms]


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")
def test_arrays_count_until_they_are_written_or_freed(monkeypatch):
    monkeypatch.setattr(_machine, "memory_rooms", lambda root: [(100 << 20, "the machine has")])
    request = (64 << 20,), np.dtype("u1")
    first = allocate(*request)
    with pytest.raises(MemoryError, match=r"needs 64\.0 MiB, and the machine has 3\d\.\d MiB left"):
        allocate(*request)
    first[:] = 1  # The system's own count would now have fallen.
    for _ in range(2):
        allocate(*request)


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")
def test_what_linux_would_grant_but_could_not_give_is_refused():
    room = min(room for room, _ in _machine.memory_rooms(_machine._ROOT))
    with pytest.raises(MemoryError, match="cannot fit in memory"):
        _ = [allocate((room // 2,), np.dtype("u1")) for _ in range(4)]  # never written
