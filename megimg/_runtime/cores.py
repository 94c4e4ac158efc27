"""How many cores this process can keep busy."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores() -> int:
    """The cores in the affinity mask, or fewer if a container's CPU quota says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *(math.ceil(quota) for quota in cpu_quotas(Path("/")))])


def cpu_quotas(root: Path) -> Iterator[float]:
    """The quota, in cores, of each Linux control group that this process is in or under."""
    mount = root / "sys/fs/cgroup"
    for line in _text(root / "proc/self/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not path:
            continue
        if not controllers:  # version 2
            top, files = mount, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            top, files = mount / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        group = Path(path.lstrip("/"))
        for folder in (group, *group.parents):
            words = " ".join(_text(top / folder / file) for file in files).split()
            if len(words) == 2 and all(word.isdigit() and int(word) for word in words):  # not "max"
                yield int(words[0]) / int(words[1])


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
