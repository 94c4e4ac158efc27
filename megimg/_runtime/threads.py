"""How many threads a call may use."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from .._arrays.checks import integer, wrong
from .._arrays.limits import MAX_THREADS
from .._machine import unpinned, usable_cores, was_forked
from .openmp import OPENMP, tasks


def _from_environment() -> int | None:
    text = os.environ.get("MEGIMG_NUM_THREADS", "").strip()
    if text and not text.isdecimal():
        raise ValueError(wrong("MEGIMG_NUM_THREADS", "a whole number from 1 up", text))
    return integer("MEGIMG_NUM_THREADS", int(text), 1, MAX_THREADS) if text else None


def _from_openmp_variable() -> int | None:
    """It lists a count for each level of nesting. As in OpenMP, a faulty list is ignored."""
    try:
        counts = [int(count) for count in os.environ.get("OMP_NUM_THREADS", "").split(",")]
    except ValueError:
        return None
    return min(counts[0], MAX_THREADS) if min(counts) > 0 else None


def is_worker() -> bool:
    """Whether this process was forked, or started by `multiprocessing`."""
    multiprocessing = sys.modules.get("multiprocessing")
    return _forked or bool(multiprocessing and multiprocessing.parent_process())


def _default() -> int:
    """OpenMP's count or all usable cores, but one in a worker, whose siblings use the others."""
    return 1 if is_worker() else _openmp_setting or _cores


def _note_fork() -> None:
    global _forked
    _forked = True
    tasks.share_out(_cores)  # the parent's other callers are not here


_cores = min(usable_cores(), MAX_THREADS)
tasks.share_out(_cores)
_forked = was_forked()
_openmp_setting = _from_openmp_variable()
_process_setting = _from_environment()
_context_setting: ContextVar[int | None] = ContextVar("megimg_num_threads", default=None)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def get_num_threads() -> int:
    """The most threads that a call from this thread will use."""
    return (_context_setting.get() or _process_setting or _default()) if OPENMP else 1


def wanted_threads() -> int:
    """The same for Python's threads, which a build without OpenMP still has."""
    return _context_setting.get() or _process_setting or _default()


def set_num_threads(n: int) -> None:
    """Let each call in this process use up to `n` threads. Results do not depend on it."""
    global _process_setting
    _process_setting = integer("n", n, 1, MAX_THREADS)


@contextmanager
def num_threads(n: int) -> Iterator[None]:
    """Let calls from this thread, inside the `with` block, use up to `n` threads.

    Examples
    --------
    >>> with num_threads(1):
    ...     get_num_threads()
    1
    """
    token = _context_setting.set(integer("n", n, 1, MAX_THREADS))
    try:
        with unpinned():  # Pools enter this in each thread, which inherits its starter's affinity.
            yield
    finally:
        _context_setting.reset(token)
