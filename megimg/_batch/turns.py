"""Taking turns at the cores, so that files are read and written while others are worked on.

A local batch has more threads than cores. Each reads its file, waits for a core, makes the result,
gives the core up and then writes. So only as many pictures as cores are held decoded.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Semaphore

from .._runtime.pieces import WATCHER

CORES: ContextVar[Semaphore | None] = ContextVar("megimg_cores", default=None)
"""Those that this thread's batch shares. An executor of the user's has none."""

LONG_JOBS: ContextVar[Callable[[int, int], None] | None] = ContextVar("megimg_long", default=None)
"""What this thread's batch does as a streamed file gets on: it shows that, or stops it."""

_HAS_CORE: ContextVar[bool] = ContextVar("megimg_has_core", default=False)


def wait_for_core() -> None:
    """Inside `turn`, once the input is at hand."""
    if (cores := CORES.get()) is not None and not _HAS_CORE.get():
        cores.acquire()
        _HAS_CORE.set(True)


def watch_this_job() -> None:
    """Inside `turn`. Other jobs are short, so they are let finish."""
    WATCHER.set(LONG_JOBS.get())


@contextmanager
def turn() -> Iterator[None]:
    try:
        yield
    finally:
        WATCHER.set(None)
        if (cores := CORES.get()) is not None and _HAS_CORE.get():
            _HAS_CORE.set(False)
            cores.release()
