import os

import pytest

from megimg._runtime import cores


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
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cores.cpu_quotas(tmp_path)) == quotas


def test_a_system_without_control_groups_has_no_quota(tmp_path):
    assert list(cores.cpu_quotas(tmp_path)) == []


@pytest.mark.parametrize(("quotas", "count"), [([], 8), ([16], 8), ([6, 2.5], 3), ([0.1], 1)])
def test_the_tightest_limit_counts_rounded_up(monkeypatch, quotas, count):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    monkeypatch.setattr(cores, "cpu_quotas", lambda root: quotas)
    assert cores.usable_cores() == count
