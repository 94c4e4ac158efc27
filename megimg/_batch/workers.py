"""Taking jobs through their stages: on a pool of threads, or on an executor.

Only a few jobs are in flight at a time, so memory does not grow with their number. Results are
told in the calling thread, as they come.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from threading import Semaphore
from typing import TYPE_CHECKING, NamedTuple

from .._files.streams import Place, text_of
from .._machine import threads_that_fit, usable_cores
from .._options import IN_SHELL
from .._runtime.threads import get_num_threads
from .job import Job
from .results import FileResult
from .signals import stops_deferred
from .stages import Stage, advance, broke
from .turns import CORES, LONG_JOBS

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    _Task = Future[list[FileResult | None]]

Numbered = tuple[int, Job]
Tell = Callable[[int, FileResult], None]

# A Dask task costs about 2.5 ms, a tenth of one photograph.
_LARGEST_CHUNK = 16
_CHUNKS_IN_FLIGHT = 256


class Workers(NamedTuple):
    """Where jobs run."""

    jobs: int | None
    """Cores to use, or with an executor, chunks in flight."""
    executor: Executor | None
    show: Callable[[int, int], None] | None = None
    """It is told, in another thread, how many of a streamed file's pieces are done."""

    @property
    def may_repeat(self) -> bool:
        """Whether a job might run twice, as on a cluster that loses a worker."""
        if self.executor is None:
            return False
        from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

        return not isinstance(self.executor, ThreadPoolExecutor | ProcessPoolExecutor)

    def run(
        self, stages: Sequence[Stage], numbered: Iterable[Numbered], count: int, tell: Tell
    ) -> None:
        """Take about `count` families of jobs through the stages. The last passes none on."""
        if self.executor is not None:
            # A task of its own for each stage: one that is repeated must not screen the files
            # that its first attempt wrote.
            chunk = min(max(count // 64, 1), _LARGEST_CHUNK)
            tasks = [[stage] for stage in stages]
            flight = _Flight(self.executor, tasks, 1, tell, is_remote=True)
            flight.run(numbered, chunk, self.jobs or _CHUNKS_IN_FLIGHT)
            return

        cores = self.jobs or usable_cores()
        busy = threads_that_fit(min(cores, count))
        threads = min(cores // busy, get_num_threads())
        # The others read and write meanwhile. One job keeps the files in their order.
        workers = max(busy, threads_that_fit(min(2 * busy, count))) if self.jobs != 1 else 1
        # Threads, since processes would outlive a parent that is killed. Even one job has its own,
        # as this one must be free to hear a signal.
        from concurrent.futures import ThreadPoolExecutor

        def start(shared: Semaphore) -> None:
            CORES.set(shared)
            LONG_JOBS.set(watch)

        def watch(done: int, total: int) -> None:
            if flight.is_stopping:
                raise InterruptedError("it was stopped, and nothing was written")
            if self.show:
                self.show(done, total)

        with ThreadPoolExecutor(workers, "megimg", start, (Semaphore(busy),)) as pool:
            flight = _Flight(pool, [stages], threads, tell, is_remote=False)
            flight.run(numbered, 1, workers + busy - 1)


class _Flight:
    """Chunks of jobs on an executor. Each chunk goes through `tasks`, one submission for each."""

    def __init__(
        self,
        executor: Executor,
        tasks: Sequence[Sequence[Stage]],
        threads: int,
        tell: Tell,
        *,
        is_remote: bool,
    ) -> None:
        from queue import SimpleQueue

        self._executor, self._tasks, self._threads = executor, tasks, threads
        self._tell, self._is_remote = tell, is_remote
        self._pending: dict[_Task, tuple[int, list[Numbered]]] = {}
        self._done: SimpleQueue[_Task | None] = SimpleQueue()
        self.is_stopping = False
        # Dask blames every task that a dying worker held, so these get a last try, each alone.
        self._suspects: list[tuple[int, list[Numbered]]] = []
        self._is_trying_alone = False

    def run(self, numbered: Iterable[Numbered], chunk_size: int, window: int) -> None:
        try:
            with stops_deferred(lambda: self._done.put(None)):
                for chunk in _chunks(numbered, chunk_size):
                    self._submit(0, chunk)
                    if not self._wait_until_fewer(window):
                        return
                while self._wait_until_fewer(1) and self._suspects:
                    self._is_trying_alone = True
                    self._submit(*self._suspects.pop())
        except (KeyboardInterrupt, SystemExit):
            # Files that were begun are finished, so that they are told of too.
            for future in self._stop():
                self._settle(future)
            raise
        finally:
            self._stop()

    def _wait_until_fewer(self, chunks: int) -> bool:
        """False if a signal came first."""
        while len(self._pending) >= chunks:
            if (future := self._done.get()) is None:
                return False
            self._settle(future)
        return True

    def _stop(self) -> list[_Task]:
        self.is_stopping = True
        return [future for future in self._pending if not future.cancel()]

    def _submit(self, task: int, chunk: list[Numbered]) -> None:
        if self.is_stopping or not chunk:
            return
        jobs = [_anchored(job) if self._is_remote else job for _, job in chunk]
        try:
            future = self._executor.submit(
                _task, os.urandom(8), self._tasks[task], self._threads, IN_SHELL.get(), jobs
            )
        except Exception as error:  # The executor is shut down or broken.
            for number, job in chunk:
                self._tell(number, broke(job, error))
            return
        self._pending[future] = task, chunk
        future.add_done_callback(self._done.put)

    def _settle(self, future: _Task) -> None:
        task, chunk = self._pending.pop(future)
        if error := OSError("its task was cancelled") if future.cancelled() else future.exception():
            if len(chunk) > 1:  # One file may have killed its worker. The others are not to blame.
                for one in chunk:
                    self._submit(task, [one])
            elif type(error).__name__ == "KilledWorker" and not self._is_trying_alone:
                self._suspects.append((task, chunk))
            else:
                self._tell(chunk[0][0], broke(chunk[0][1], error))
            return
        results = list(zip(chunk, future.result(), strict=True))
        self._submit(task + 1, [one for one, result in results if result is None])
        for (number, job), result in results:
            if result is not None:
                names = text_of(job.source), text_of(job.target)
                self._tell(number, replace(result, input=names[0], output=names[1]))


def _chunks(numbered: Iterable[Numbered], size: int) -> Iterator[list[Numbered]]:
    """Of about that size. A family is not parted."""
    chunk: list[Numbered] = []
    for number, job in numbered:
        last = chunk[-1][1] if len(chunk) >= size else None
        if last and (last.source, last.family) != (job.source, job.family):
            yield chunk
            chunk = []
        chunk.append((number, job))
        if len(chunk) >= size and job.family is None:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def _task(
    _unique: bytes, stages: Sequence[Stage], threads: int, in_shell: bool, jobs: Sequence[Job]
) -> list[FileResult | None]:
    """Dask would take a call with the arguments of an earlier one for done."""
    return copy_context().run(advance, stages, threads, in_shell, jobs)


def _anchored(job: Job) -> Job:
    """Other processes have other working folders."""
    joined = tuple(map(_absolute, job.joined))
    return replace(job, source=_absolute(job.source), target=_absolute(job.target), joined=joined)


def _absolute(place: Place) -> Place:
    return place.absolute() if isinstance(place, Path) else place
