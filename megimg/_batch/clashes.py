"""Finding the jobs that would spoil one another's files, before any of them runs."""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np

from .._files.errors import name_of
from .._files.streams import Place, text_of
from .._files.urls import Url
from .job import Job
from .results import FileResult
from .stages import failed

# Their usual file systems take "A.jpg" and "a.jpg" for one name.
_IGNORES_CASE = sys.platform in ("darwin", "win32")


def identity(place: Place) -> str:
    """Equal for two names of one file."""
    if isinstance(place, Url) and place.is_web:
        return place.root  # whose query may say which picture
    if not isinstance(place, Path):
        return text_of(place)
    path = os.path.realpath(place)
    return path.casefold() if _IGNORES_CASE else path


class Clashes:
    """The jobs, by number, that must not run."""

    def __init__(
        self,
        numbers: Sequence[int],
        job_at: Callable[[int], Job | FileResult],
        was_found: Callable[[int], bool],
        is_recorded: Callable[[Place], bool],
        overwrite: bool,
    ) -> None:
        """`is_recorded` says whether an unfinished run of this batch wrote a file."""
        self.repeats: set[int] = set()
        """A file named twice is done once."""
        self.earlier_results: set[int] = set()
        """Files found in a folder that are what another job writes."""
        self.refused: dict[int, FileResult] = {}

        jobs: dict[int, Job] = {}
        ends: dict[tuple[str, str], int] = {}
        for number in _suspects(numbers, job_at) if len(numbers) > 1 else []:
            if isinstance(job := job_at(number), Job):
                jobs[number] = job
                if ends.setdefault((identity(job.source), identity(job.target)), number) != number:
                    self.repeats.add(number)

        writers = defaultdict(list)
        for (_, target), number in ends.items():
            writers[target].append(number)
        for (source, target), number in ends.items():
            others = [other for other in writers.get(source, []) if other != number]
            # What an output merely links to is not its earlier result.
            is_result = others and not any(_is_link(jobs[other].target) for other in others)
            may_be_result = was_found(number) and not (overwrite and source == target)
            if is_result and (may_be_result or is_recorded(jobs[number].source)):
                self.earlier_results.add(number)
            elif overwrite:
                for other in others:
                    if identity(jobs[other].source) != source:
                        self._refuse(jobs[other], other, "would replace another input,")

        for rivals in writers.values():
            rivals = [number for number in rivals if number not in self.earlier_results]
            for number in rivals if len(rivals) > 1 else []:
                rival = jobs[rivals[number == rivals[0]]].source
                clash = f"and {name_of(rival)} would both be written to"
                self._refuse(jobs[number], number, clash, _advice(jobs[number].source, rival))

    def _refuse(self, job: Job, number: int, clash: str, advice: str = "") -> None:
        reason = f"{name_of(job.source)} {clash} {name_of(job.target)}{advice}"
        self.refused[number] = failed(job, reason)


def _is_link(place: Place) -> bool:
    return isinstance(place, Path) and os.path.islink(place)


def _advice(*sources: object) -> str:
    names = {os.path.basename(name_of(source)) for source in sources}
    return "; {name} in the output would keep them apart" if len(names) > 1 else ""


def _suspects(numbers: Sequence[int], job_at: Callable[[int], Job | FileResult]) -> Iterable[int]:
    """The jobs that may share a file with another. Only a hash of each name is held."""
    hashes = np.zeros((len(numbers), 2), np.int64)
    for row, number in enumerate(numbers):
        if isinstance(job := job_at(number), Job):
            hashes[row] = hash(identity(job.source)), hash(identity(job.target))
    ordered = np.sort(hashes, axis=None)
    counts = ordered.searchsorted(hashes, "right") - ordered.searchsorted(hashes, "left")
    own = 1 + (hashes[:, 0] == hashes[:, 1])
    return (numbers[row] for row in np.flatnonzero(counts.max(axis=1) > own).tolist())
