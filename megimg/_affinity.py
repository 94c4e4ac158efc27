"""The cores that this process may use, although OpenMP has bound some of its threads to fewer.

Under OMP_PROC_BIND, OMP_PLACES or GOMP_CPU_AFFINITY, libgomp pins the thread that loads it to its
first place, and every thread that this one starts inherits the pin. Another library, such as
PyTorch, may have loaded it, so it is found among the process's mapped files and asked.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

_MAY_BIND = hasattr(os, "sched_getaffinity") and any(
    name in os.environ for name in ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY")
)


class _Binding(NamedTuple):
    first_place: frozenset[int]
    cores_before: frozenset[int]


def allowed_cores() -> frozenset[int]:
    """The calling thread's affinity, or what it would be had libgomp not pinned it."""
    if not hasattr(os, "sched_getaffinity"):
        return frozenset(range(os.cpu_count() or 1))
    own = frozenset(os.sched_getaffinity(0))
    for path in loaded_libgomps() if _MAY_BIND else ():
        if (binding := _binding_of(path)) and own == binding.first_place:
            return binding.cores_before
    return own


@contextmanager
def unpinned() -> Iterator[None]:
    """Run the calling thread on all the allowed cores, and then give it back its own affinity."""
    if _MAY_BIND:
        with _affinity(allowed_cores()):
            yield
    else:
        yield


def loaded_libgomps() -> list[str]:
    """The paths of this process's copies of gcc's OpenMP runtime; a wheel may bring its own."""
    try:
        with open("/proc/self/maps", "rb") as maps:
            paths = {line.split(maxsplit=5)[-1].strip() for line in maps if b"/libgomp" in line}
    except OSError:
        return []
    return sorted(map(os.fsdecode, paths))


@contextmanager
def _affinity(cores: frozenset[int]) -> Iterator[None]:
    before = os.sched_getaffinity(0)
    with suppress(OSError):  # A sandbox may forbid it.
        os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        with suppress(OSError):
            os.sched_setaffinity(0, before)


@cache
def _binding_of(path: str) -> _Binding | None:
    import ctypes

    try:
        runtime = ctypes.CDLL(path, os.RTLD_NOLOAD)
    except OSError:
        return None
    places = []
    for place in range(runtime.omp_get_num_places()):
        cores = (ctypes.c_int * runtime.omp_get_place_num_procs(place))()
        runtime.omp_get_place_proc_ids(place, cores)
        places.append(frozenset(cores))
    if not places:
        return None
    # The places need not cover the affinity that libgomp found, of which it tells only the size.
    with _affinity(frozenset(range(os.cpu_count() or 1))):
        widest = frozenset(os.sched_getaffinity(0))
    had_all = len(widest) == runtime.omp_get_num_procs()
    return _Binding(places[0], widest if had_all else frozenset().union(*places))
