"""The cores and the memory that this process may use.

Linux grants more memory than it has, and kills the process that then writes to it. So code that
takes a large block calls `require_memory` first, which refuses what plainly cannot fit.
"""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from itertools import accumulate

# Smaller blocks are not checked. A check takes a hundredth as long as first writing to this much.
LARGE_BYTES = 1 << 26

_ROOT = "/"
_FORKED_WITHOUT_EXEC = 0x40  # PF_FORKNOEXEC, among a process's flags
_THREAD_BYTES = (8 + 64) << 20  # a stack, and the arena that glibc reserves for its heap
# Under these variables libgomp pins the thread that loads it, and new threads inherit the pin.
_MAY_BIND = hasattr(os, "sched_getaffinity") and any(
    name in os.environ for name in ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")
)


def require_memory(size: int, what: str, threads: int = 0) -> None:
    """Raise MemoryError, naming `what`, if a further `size` bytes plainly cannot fit.

    New `threads` count only against `ulimit`, since they write little of what they reserve.
    """
    if size < LARGE_BYTES and not threads:
        return
    limits = [(*room, size) for room in (*memory_rooms(), (sys.maxsize, "the address space"))]
    limits += [(*room, size + threads * _THREAD_BYTES) for room in _ulimit_rooms()]
    for room, owner, need in sorted(limits):
        if need > room:
            raise MemoryError(
                f"{what} cannot fit in memory: it needs {_in_units(need)}, "
                f"and {owner} has {_in_units(max(room, 0))} left"
            )


def threads_that_fit(count: int) -> int:
    """`count` threads, or as few as leave half of a limited address space for the work."""
    return max(1, min([count, *(room // 2 // _THREAD_BYTES for room, _ in _ulimit_rooms())]))


def memory_rooms() -> Iterator[tuple[int, str]]:
    """The most bytes that the machine and the container have left, each with its name."""
    swap = _proc_bytes("meminfo", "SwapFree")
    if available := _proc_bytes("meminfo", "MemAvailable"):
        yield available + swap, "the machine"
    for [limit] in _cgroup_limits("memory", "memory.max", "memory.limit_in_bytes"):
        yield limit + swap - _proc_bytes("self/status", "RssAnon"), "its container"


def _ulimit_rooms() -> Iterator[tuple[int, str]]:
    if sys.platform == "linux":
        from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

        for kind, used, flag in (RLIMIT_AS, "VmSize", "-v"), (RLIMIT_DATA, "VmData", "-d"):
            if (limit := getrlimit(kind)[0]) != RLIM_INFINITY:
                yield limit - _proc_bytes("self/status", used), f"the process (ulimit {flag})"


def usable_cores() -> int:
    """The cores in the affinity mask, or fewer if a container's CPU quota says so."""
    quotas = _cgroup_limits("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([len(allowed_cores()), *(math.ceil(quota / period) for quota, period in quotas)])


def allowed_cores() -> set[int]:
    """The calling thread's affinity, or what it would be had libgomp not pinned it."""
    if not hasattr(os, "sched_getaffinity"):
        return set(range(os.cpu_count() or 1))
    own = os.sched_getaffinity(0)
    for first_place, cores_before in map(_binding_of, loaded_libgomps() if _MAY_BIND else ()):
        if own == first_place:
            return cores_before
    return own


def unpinned() -> AbstractContextManager[None]:
    """Run the calling thread on all the allowed cores, and then give it back its own affinity."""
    return _affinity(allowed_cores()) if _MAY_BIND else nullcontext()


def loaded_libgomps() -> list[str]:
    """The paths of this process's copies of gcc's OpenMP runtime; PyTorch may bring its own."""
    lines = _text("proc/self/maps").splitlines()
    return sorted({line.split(maxsplit=5)[-1] for line in lines if "/libgomp" in line})


def was_forked() -> bool:
    """Whether Linux says that this process is a copy of another, and not a program started anew."""
    fields = _text("proc/self/stat").rpartition(")")[2].split()
    return bool(fields and int(fields[6]) & _FORKED_WITHOUT_EXEC)


@contextmanager
def _affinity(cores: set[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    with suppress(OSError):  # A sandbox may forbid it.
        os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(0, before)


@cache
def _binding_of(path: str) -> tuple[set[int], set[int]]:
    """The cores to which a libgomp pins its first thread, and those that the thread had before."""
    import ctypes

    places = []
    with suppress(OSError):  # The file may have been replaced since it was loaded.
        runtime = ctypes.CDLL(path, os.RTLD_NOLOAD)
        for place in range(runtime.omp_get_num_places()):
            cores = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
            runtime.omp_get_place_proc_ids(place, cores)
            places.append(set(cores))
    if not places:
        return set(), set()
    # The places need not cover the affinity that libgomp found, of which it tells only the size.
    with _affinity(set(range(os.cpu_count() or 1))):
        widest = os.sched_getaffinity(0)
    return places[0], widest if len(widest) == runtime.omp_get_num_procs() else set().union(*places)


def _cgroup_limits(controller: str, v2_file: str, *v1_files: str) -> Iterator[list[int]]:
    """The numbers in these files, for each control group above this process that sets a limit."""
    for line in _text("proc/self/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            mount, files = (controller, v1_files) if controllers else ("", (v2_file,))
            for group in accumulate(f"{name}/" for name in path.rstrip("/").split("/")):
                words = " ".join(_text(f"sys/fs/cgroup/{mount}{group}{f}") for f in files).split()
                if words and all(word.isdigit() and int(word) for word in words):  # not "max" or -1
                    yield [int(word) for word in words]


def _proc_bytes(file: str, name: str) -> int:
    """The size on a line such as `SwapFree: 12 kB`, or 0 if there is no such line."""
    words = _text(f"proc/{file}").partition(f"{name}:")[2].split()
    return int(words[0]) * 1024 if words else 0


def _text(path: str) -> str:
    try:
        with open(os.path.join(_ROOT, path), "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def _in_units(size: float) -> str:
    for power, unit in enumerate(("MiB", "GiB", "TiB", "PiB"), 2):
        if size < 1024 ** (power + 1):
            return f"{size / 1024**power:.1f} {unit}"
    return "an exbibyte or more"
