"""The pieces of one long job, on several threads. The job can be watched, and stopped."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar, copy_context
from typing import TypeVar

import numpy as np

from .._machine import threads_that_fit
from .threads import num_threads, wanted_threads

Piece = TypeVar("Piece")
Made = TypeVar("Made")

WATCHER: ContextVar[Callable[[int, int], None] | None] = ContextVar("megimg_watcher", default=None)
"""It is told how many of how many pieces are done. It may raise, to stop the job."""


def in_order(make: Callable[[Piece], Made], pieces: Sequence[Piece]) -> Iterator[Made]:
    """As `map`. Only a few are made ahead, so memory does not grow with their number."""
    watch, threads = WATCHER.get(), min(wanted_threads(), len(pieces))
    if len(pieces) > 2 * threads:
        _keep_freed_memory()
    made = map(make, pieces) if threads <= 1 else _ahead(make, pieces, threads_that_fit(threads))
    for done, result in enumerate(made, 1):
        if watch:
            watch(done, len(pieces))
        yield result


def _keep_freed_memory() -> None:
    """glibc gives freed memory back, and a piece would then spend a quarter of its time in page
    faults. It keeps twice the largest block that has been freed, up to one of 32 MiB."""
    np.empty(31 << 20, np.uint8)


def _ahead(make: Callable[[Piece], Made], pieces: Sequence[Piece], threads: int) -> Iterator[Made]:
    from concurrent.futures import Future, ThreadPoolExecutor

    def alone(piece: Piece) -> Made:
        WATCHER.set(None)
        with num_threads(1):
            return make(piece)

    waiting: deque[Future[Made]] = deque()
    pool = ThreadPoolExecutor(threads, "megimg-piece")
    try:
        for piece in pieces:
            waiting.append(pool.submit(copy_context().run, alone, piece))
            if len(waiting) > threads + 1:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
