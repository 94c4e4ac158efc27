"""From a batch's inputs to its results: one for each page, tile, copy, width and format."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from .._arrays.spec import Size
from .._files.errors import ImageFileError, name_of
from .._files.formats import NPY
from .._files.streams import Place, Stream, held, text_of
from .._pipeline.pipeline import Pipeline
from . import outputs
from .clashes import identity
from .inputs import Input
from .job import Job
from .request import Request
from .results import FileResult
from .stages import Work
from .workers import Numbered, Tell, Workers

_FAMILY = 16  # The results that one task makes of an input, if they differ in page or copy.


class Wanted:
    """Each result has a number, which is its place in `files`."""

    def __init__(
        self, work: Work, request: Request, output: outputs.Output, files: list[Input]
    ) -> None:
        self._work, self._request, self._output, self.files = work, request, output, files
        # One for the whole run, so that a result has the size for which it was named.
        self._seed = os.urandom(16).hex() if work.seed is None else str(work.seed)
        self._sizes: dict[int, Size] = {}
        self._joined = self._to_join() if request.join else ()
        self._variants = [*product(request.widths or [None], request.formats or [None])]
        self._by_page = isinstance(output, outputs.Template) and "page" in output.fields
        self.passed_over = 0
        if request.join:
            self.passed_over = len(files) - len(self._joined)
            self.files = [*map(Input, self._joined[:1])]

    @property
    def each(self) -> int | None:
        """How many results an input has at most, if that does not depend on what it holds."""
        is_open = self._by_page or self._request.tiling
        return None if is_open else self._request.copies * len(self._variants)

    @property
    def families(self) -> int:
        if self.each == 1 or self._request.tiling:
            return len(self.files)
        return len({(file.order, self._family(file)) for file in self.files})

    def _to_join(self) -> tuple[Place, ...]:
        """What was found in one place is in the order of its numbers: page2 before page10."""
        assert isinstance(self._output, outputs.File)
        result, starts = identity(self._output.place), dict[object, int]()

        def place(numbered: tuple[int, Input]) -> tuple[int, list[object]]:
            number, file = numbered
            if file.path is None or self._request.listed is not None:
                return number, []
            parts = re.split("([0-9]{1,18})", file.path)
            words: list[object] = [
                int(part) if i % 2 else part.casefold() for i, part in enumerate(parts)
            ]
            return starts.setdefault(file.root, number), words

        files = (file for _, file in sorted(enumerate(self.files), key=place))
        return tuple(f.place for f in files if not (f.path and identity(f.place) == result))

    def tree(self, file: Input) -> str:
        return file.path.rpartition("/")[0] if file.path and self._request.recursive else ""

    def _family(self, file: Input) -> int | None:
        """The jobs of one input and one family are done by one task, which decodes it once."""
        if self.each == 1 or file.tile:
            return None
        place = (file.page or 0) * self._request.copies + file.copy - 1
        return place // max(_FAMILY // len(self._variants), 1)

    def job(self, number: int) -> Job | FileResult:
        file, request = self.files[number], self._request
        try:
            target, format = self._output.target(file, self.tree(file), self._sizes.get(number))
        except ImageFileError as error:
            return FileResult(text_of(file.place), None, "failed", error=str(error))
        job = Job(
            *(file.place, target, format, request.raw),
            # By its name, so that a draw does not depend on which other files there are.
            key=os.fsencode(f"{self._seed} {file.copy} {self.tree(file)}/{file.name}"),
            box=file.tile and file.tile.box,
            page=file.page,
            width=file.width,
            widest=max(request.widths, default=None),
            joined=self._joined,
            family=self._family(file),
        )
        is_in_place = self._work.options.overwrite and is_own_output(job)
        return replace(job, in_place=True) if is_in_place else job

    def multiply(self) -> None:
        """As far as that takes no look at the files."""
        copies = range(1, self._request.copies + 1)
        self.files = [
            file._replace(order=order, copy=copy, width=width, format=format)
            for order, file in enumerate(self.files)
            for copy in copies
            for width, format in self._variants
        ]

    def look(self, workers: Workers, settle: Tell) -> Iterable[int]:
        """Read the headers that the names depend on. Returns the results that have names."""
        if self._by_page or self._request.tiling or self._output.needs_size or self.each != 1:
            self._hold_pipes()
        if self._by_page:
            self._expand(workers, settle, lambda found: [{"page": p} for p in found._pages])
        if tiling := self._request.tiling:
            self._expand(
                workers,
                settle,
                lambda found: [{"tile": t} for t in tiling.tiles(found.height, found.width)],
            )
            self._sizes = {n: file.tile.box.size for n, file in enumerate(self.files) if file.tile}
        elif self._output.needs_size:
            return self._measure(workers, settle)
        return range(len(self.files))

    def _hold_pipes(self) -> None:
        kept = {}
        for root in {file.root for file in self.files if not file.path}:
            with suppress(ImageFileError):  # which its job will meet too
                kept[root] = held(root)
        self.files = [file._replace(root=kept.get(file.root, file.root)) for file in self.files]

    def _expand(
        self, workers: Workers, settle: Tell, parts: Callable[..., list[dict[str, object]]]
    ) -> None:
        """Each input, or page, becomes one for each of its parts."""
        groups: dict[tuple[int, int | None], list[Input]] = {}
        for file in self.files:
            groups.setdefault((file.order, file.page), []).append(file)
        alike, found = list(groups.values()), dict[int, list[dict[str, object]]]()

        def note(number: int, result: FileResult) -> None:
            error = result.error
            try:
                if result.status == "planned":
                    found[number] = parts(result)
                    return
            except ValueError as cause:
                error = f"cannot split {name_of(result.input)}: {cause}"
            settle(-1, FileResult(result.input, None, "failed", error=error))

        # The whole picture may be larger than the results' format holds.
        jobs = (Job(f.place, f.place, NPY, self._request.raw, page=f.page) for f, *_ in alike)
        as_it_is = self._work._replace(pipeline=Pipeline()).plan
        workers.run([as_it_is], enumerate(jobs), len(alike), note)
        self.files = [
            file._replace(**part)  # type: ignore[arg-type]
            for number in sorted(found)
            for part in found[number]
            for file in alike[number]
        ]

    def _measure(self, workers: Workers, settle: Tell) -> list[int]:
        """Find the size of each result, for its name. Returns the results that have one."""
        told = set()

        def note(number: int, result: FileResult) -> None:
            if result.height and result.width:
                self._sizes[number] = result.height, result.width
            elif (failure := (self.files[number].order, result.error)) not in told:
                told.add(failure)
                settle(number, FileResult(result.input, None, "failed", error=result.error))

        earlier = self._results_of_other_sizes(workers)
        self.passed_over += len({self.files[number].order for number in earlier})
        numbers = (number for number in range(len(self.files)) if number not in earlier)
        workers.run([self._work.measure], numbered(numbers, self.job, settle), self.families, note)
        return sorted(self._sizes)

    def _results_of_other_sizes(self, workers: Workers) -> set[int]:
        """The files found in a folder that are named as another's result of the size they have."""
        output = self._output
        assert isinstance(output, outputs.Template)
        inputs = {(self.tree(file), outputs.stem_of(file.name)): file for file in self.files}
        claims: dict[int, Size] = {}
        for number, file in enumerate(self.files):
            if file.path and (made := output.may_have_made(identity(file.place))):
                stem, sides = made
                size = sides.get("height", 0), sides.get("width", 0)
                other = inputs.get((self.tree(file), stem))
                if (
                    other
                    and other.order != file.order
                    and output.would_name(other, self.tree(other), size, file.place)
                ):
                    claims[number] = size
        earlier: set[int] = set()

        def note(number: int, result: FileResult) -> None:
            sides = zip(claims[number], (result.height, result.width), strict=True)
            if all(claimed in (0, found) for claimed, found in sides):
                earlier.add(number)

        if claims:
            as_they_are = self._work._replace(pipeline=Pipeline()).plan
            jobs = ((n, replace(job, width=None)) for n, job in numbered(claims, self.job, note))
            workers.run([as_they_are], jobs, len(claims), note)
        return earlier


def is_own_output(job: Job) -> bool:
    return not isinstance(job.target, Stream) and identity(job.target) in map(
        identity, job.joined or [job.source]
    )


def numbered(
    numbers: Iterable[int], job_at: Callable[[int], Job | FileResult], settle: Tell
) -> Iterator[Numbered]:
    for number in numbers:
        if isinstance(job := job_at(number), Job):
            yield number, job
        else:
            settle(number, job)
