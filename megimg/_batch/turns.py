"""Taking turns at the cores, so that files are read and written while others are worked on.

A local batch has more threads than cores. Each reads its file, waits for a core, makes the result,
gives the core up and then writes. So only as many pictures as cores are held decoded.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Semaphore

CORES: ContextVar[Semaphore | None] = ContextVar("megimg_cores", default=None)
"""Those that this thread's batch shares. An executor of the user's has none."""

_HAS_CORE: ContextVar[bool] = ContextVar("megimg_has_core", default=False)


def wait_for_core() -> None:
    """Inside `turn`, once the input is at hand."""
    if (cores := CORES.get()) is not None and not _HAS_CORE.get():
        cores.acquire()
        _HAS_CORE.set(True)


@contextmanager
def turn() -> Iterator[None]:
    try:
        yield
    finally:
        if (cores := CORES.get()) is not None and _HAS_CORE.get():
            _HAS_CORE.set(False)
            cores.release()
