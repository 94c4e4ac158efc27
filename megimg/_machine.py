"""What the machine has to give this process: cores and memory.

Linux grants more memory than it has, and kills the process that then writes to it. So whatever
takes a large block asks `require_memory` first.
"""

from __future__ import annotations

import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ._affinity import allowed_cores

# Smaller blocks are taken unasked. Asking takes a hundredth as long as first writing to this much.
LARGE_BYTES = 1 << 26

_ROOT = Path("/")
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC, among a process's flags
_SAMPLED_PAGES = 64
_THREAD_BYTES = (8 + 64) << 20  # a stack, and the arena that glibc reserves for its heap
# Large arrays that are still to be written, and that the system so counts as free.
_promised: WeakValueDictionary[int, Any] = WeakValueDictionary()
# The bytes and threads of each block that is running under `reserved`.
_reservations: list[tuple[int, int]] = []
_turns = threading.Condition()


def usable_cores() -> int:
    """The cores in the affinity mask, or fewer if a container's CPU quota says so."""
    return min([len(allowed_cores()), *(math.ceil(quota) for quota in cpu_quotas(_ROOT))])


def was_forked() -> bool:
    """Whether Linux says that this process is a copy of another, and not a program started anew."""
    fields = _text(_ROOT, "proc/self/stat").rpartition(")")[2].split()
    return bool(fields and int(fields[6]) & _FORKED_WITHOUT_EXEC)


def cpu_quotas(root: Path) -> Iterator[float]:
    """The quota, in cores, of each Linux control group that this process is in or under."""
    for version, group in _control_groups(root, "cpu"):
        files = ["cpu.max"] if version == 2 else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        words = " ".join(_text(group, file) for file in files).split()
        if len(words) == 2 and all(word.isdigit() and int(word) for word in words):  # not "max"
            yield int(words[0]) / int(words[1])


def require_memory(size: int, what: str, threads: int = 0) -> None:
    """Raise MemoryError, naming `what`, unless a further `size` bytes can be had and written.

    New `threads` take address space too, but write little of it.
    """
    if size < LARGE_BYTES and not threads:
        return
    rooms = list(memory_rooms(_ROOT))
    unwritten = _unwritten_bytes() if rooms else 0
    limits = [(room - unwritten, cause, size) for room, cause in rooms]
    limits += [(*room, size + threads * _THREAD_BYTES) for room in address_rooms(_ROOT)]
    for room, cause, need in sorted([*limits, (sys.maxsize, "the address space has", size)]):
        if need > room:
            raise MemoryError(
                f"{what} cannot fit in memory: it needs {_in_units(need)}, "
                f"and {cause} {_in_units(max(room, 0))} left"
            )


@contextmanager
def reserved(size: int, what: str, threads: int = 0) -> Iterator[None]:
    """`require_memory`, for a library that allocates as it goes and may crash if it cannot.

    A block that does not fit beside those of other threads waits for them.
    """
    if size < LARGE_BYTES and not threads:
        yield
        return
    with _turns:
        while True:
            sizes, counts = zip((size, threads), *_reservations, strict=True)
            try:
                require_memory(sum(sizes), what, sum(counts))
                break
            except MemoryError:
                if not _reservations:
                    raise
            _turns.wait()
        _reservations.append((size, threads))
    try:
        yield
    finally:
        with _turns:
            _reservations.remove((size, threads))
            _turns.notify_all()


def _forget_reservations() -> None:
    global _turns
    _turns = threading.Condition()
    _reservations.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_reservations)


def has_address_limit() -> bool:
    return any(address_rooms(_ROOT))


def threads_that_fit(count: int) -> int:
    """`count` Python threads, or as few as leave half of a limited address space for the work."""
    rooms = address_rooms(_ROOT) if count > 1 else ()
    return max(1, min([count, *(int(room) // 2 // _THREAD_BYTES for room, _ in rooms)]))


def promise(array: Any) -> None:
    """Count a new, large array as taken, although it has not been written."""
    _promised[id(array)] = array


def memory_rooms(root: Path) -> Iterator[tuple[float, str]]:
    """The bytes that may be written before each thing that would kill the process, and its name."""
    system = _table(root, "proc/meminfo")
    swap = system.get("SwapFree", 0) * 1024
    if "MemAvailable" in system:
        yield system["MemAvailable"] * 1024 + swap, "the machine has"
    for version, group in _control_groups(root, "memory"):
        if version == 2:
            room = _left(group, "memory.max", "memory.current")
            room += min(swap, _left(group, "memory.swap.max", "memory.swap.current"))
        else:
            room = _left(group, "memory.limit_in_bytes", "memory.usage_in_bytes") + swap
            if swap:
                both = _left(group, "memory.memsw.limit_in_bytes", "memory.memsw.usage_in_bytes")
                room = min(room, both)
        if room < math.inf:  # Cached files count as used, but make way.
            used, prefix = _table(group, "memory.stat"), "" if version == 2 else "total_"
            kinds = "active_file", "inactive_file", "slab_reclaimable"
            yield room + sum(used.get(prefix + kind, 0) for kind in kinds), "its container has"


def address_rooms(root: Path) -> Iterator[tuple[float, str]]:
    """The same for limits that count memory as soon as it is granted."""
    limits = _text(root, "proc/self/limits")
    for name, used, flag in ("address space", "VmSize", "-v"), ("data size", "VmData", "-d"):
        words = limits.partition(f"Max {name}")[2].split()
        if words and words[0].isdigit():
            taken = _table(root, "proc/self/status").get(used, 0) * 1024
            yield int(words[0]) - taken, f"the process's limit (ulimit {flag}) has"


def _unwritten_bytes() -> int:
    import ctypes

    mincore, state, total = ctypes.pythonapi.mincore, ctypes.create_string_buffer(1), 0
    page_bytes = os.sysconf("SC_PAGE_SIZE")
    for reference in _promised.valuerefs():
        if (array := reference()) is None:
            continue
        share, absent = array.nbytes // _SAMPLED_PAGES, 0
        start = array.ctypes.data + share // 2
        for address in range(start, start + share * _SAMPLED_PAGES, share):
            page = ctypes.c_void_p(address - address % page_bytes)
            absent += mincore(page, ctypes.c_size_t(1), state) == 0 and not state.raw[0] & 1
        if not absent:
            _promised.pop(id(array), None)
        total += absent * share
    return total


def _control_groups(root: Path, controller: str) -> tuple[tuple[int, Path], ...]:
    """The version and the folder of each one that this process is in or under."""
    return _groups_in(_text(root, "proc/self/cgroup"), root, controller)


@lru_cache(maxsize=8)
def _groups_in(membership: str, root: Path, controller: str) -> tuple[tuple[int, Path], ...]:
    mount, groups = root / "sys/fs/cgroup", []
    for line in membership.splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if path and (not controllers or controller in controllers.split(",")):
            version, top = (1, mount / controller) if controllers else (2, mount)
            group = Path(path.lstrip("/"))
            groups += [(version, top / folder) for folder in (group, *group.parents)]
    return tuple(groups)


def _left(group: Path, limit_file: str, used_file: str) -> float:
    limit = _text(group, limit_file).strip()
    if not limit.isdigit() or int(limit) >= 2**62:  # "max", or version 1's number for it
        return math.inf
    return max(int(limit) - int(_text(group, used_file) or 0), 0)


def _table(folder: Path, name: str) -> dict[str, int]:
    """The lines that are a name and a number."""
    lines = (line.split() for line in _text(folder, name).splitlines())
    return {w[0].rstrip(":"): int(w[1]) for w in lines if len(w) > 1 and w[1].isdecimal()}


def _text(folder: Path, name: str) -> str:
    """Without making a Path, which interns its parts, for every large array."""
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _in_units(size: float) -> str:
    for power, unit in enumerate(("MiB", "GiB", "TiB", "PiB"), 2):
        if size < 1024 ** (power + 1):
            return f"{size / 1024**power:.1f} {unit}"
    return "an exbibyte or more"
