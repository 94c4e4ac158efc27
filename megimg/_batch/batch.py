"""A batch: which file becomes which, and the running of them all."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .._arrays.spec import Size
from .._arrays.tiling import Tile, Tiling
from .._files.atomic import remove_leftovers
from .._files.errors import ImageFileError, name_of
from .._files.formats import NPY, PNG, AnyFormat, promised_format
from .._files.raw import RawFrame
from .._files.streams import STANDARD_OUTPUT, Place, Stream, held, place_of, stored_at, text_of
from .._options import spelled
from .._pipeline.pipeline import Pipeline
from . import outputs
from .clashes import Clashes, identity
from .inputs import Input, Listing, Name
from .job import Job
from .report import check_report, recording
from .results import FileResult, Status
from .sources import being_split
from .stages import Work, already_done, failed
from .workers import Numbered, Tell, Workers

if TYPE_CHECKING:
    from .record import Progress


class Batch:
    """Making one lists the inputs, and raises `ValueError` for a request that cannot be met."""

    def __init__(
        self,
        work: Work,
        inputs: Sequence[Name],
        output: str,
        *,
        format: AnyFormat | None,
        recursive: bool,
        report: Name | None,
        dry_run: bool,
        raw: RawFrame | None = None,
        is_list: bool = False,
        copies: int = 1,
        tiling: Tiling | None = None,
    ) -> None:
        """With `is_list`, even one input is a batch: an output without a suffix is a folder."""
        if work.skip_existing and work.options.overwrite:
            raise ValueError("existing files cannot be both skipped and overwritten; choose one")
        if work.options.strip and work.options.encoding.keep_location:
            names = spelled("strip"), spelled("keep_location")
            raise ValueError("{} removes the position that {} keeps; choose one".format(*names))
        is_stream = outputs.is_stream(output)
        if is_stream and report is not None and _same_output(report, output):
            raise ValueError("the picture and the report cannot both go to standard output")
        self._uses_stream = is_stream or "-" in inputs
        if self._uses_stream and len(inputs) != 1:
            raise ValueError("- (standard input or output) needs exactly one input")
        self._format = format
        self._work, self._raw, self._recursive, self._dry_run = work, raw, recursive, dry_run
        self._report = None if report is None else check_report(report, dry_run)

        names_format = format or (PNG if raw else None)
        template = outputs.template_of(output, names_format)
        is_named_file = is_stream or outputs.names_a_file(output)
        listing = Listing(
            inputs,
            recursive=recursive,
            is_wanted=promised_format if raw is None else bool,
            output_folder=(template or outputs.in_folder(output, None)).folder,
        )
        self._files, self._unlisted = listing.files, listing.failures
        self.passed_over = listing.passed_over
        self.is_several = len(inputs) != 1 or is_list or listing.has_folders or listing.has_globs

        if not template and self.is_several and not is_named_file:
            template = outputs.in_folder(output, names_format)
        if not template and (count := max(len(self._files), len(inputs))) > 1:
            raise ValueError(
                f"{count} pictures cannot all be written to {name_of(output)!r}: "
                "end a folder's name with /, or give a template such as 'out/{stem}.png'"
            )
        if template and "-" in inputs:
            raise ValueError("standard input has no name to take into a folder; name a file")
        self._output: outputs.Output = template or outputs.one_file(output, format)
        if copies > 1:
            if not work.pipeline._is_random:
                raise ValueError(
                    f"{spelled('copies', copies)} needs a random step, or all are alike"
                )
            if not (template and "copy" in template.fields):
                raise ValueError(
                    f"{spelled('copies', copies)} needs {{copy}} in the output, "
                    "as in 'out/{stem}_{copy}.jpg'"
                )
            self._files = [f._replace(copy=n + 1) for f in self._files for n in range(copies)]
            self.is_several = True
        places = {"row", "column"} & (template.fields if template else set())
        if len(places) != 2 * bool(tiling):
            raise ValueError(
                "the output needs {row} and {column}, as in 'tiles/{row}_{column}.png'"
                if tiling
                else "{row} and {column} in the output are for megimg split"
            )
        self._tiling, self.is_several = tiling, self.is_several or bool(tiling)
        # One for the whole run, so that a result has the size for which it was named.
        self._seed = os.urandom(16).hex() if work.seed is None else str(work.seed)
        self._sizes: dict[int, Size] = {}
        self.unfinished: Path | None = None
        """The record that a run has left, if it changed files in place and not all were done."""

    def __len__(self) -> int:
        """The most results that `run` will tell of."""
        return len(self._unlisted) + len(self._files)

    def check_shareable(self) -> None:
        """Raise `ValueError` unless other processes can reach the files."""
        if self._uses_stream:
            raise ValueError("- (standard input or output) cannot be used on a cluster")

    def run(self, workers: Workers, tell: Tell) -> None:
        """Do every file, telling of each, with its place among the inputs, once it is done."""
        if workers.executor is not None:
            self.check_shareable()
        progress = self._progress()
        counts: Counter[Status] = Counter()
        resumes = (progress or self._work.skip_existing) and not self._dry_run
        with recording(self._report, self._settled(progress) if resumes else None) as record:

            def settle(number: int, result: FileResult) -> None:
                counts[result.status] += 1
                record(result)
                tell(number, result)

            for result in self._unlisted:
                settle(-1, result)
            try:
                self._run_files(workers, progress, settle)
                if progress is not None and not (counts["failed"] or self._dry_run):
                    progress.finish(job.target for job in self._in_place_jobs())
            finally:
                being_split.clear()
                if progress is not None and progress.record.path.exists():
                    self.unfinished = progress.record.path

    def _run_files(self, workers: Workers, progress: "Progress | None", settle: Tell) -> None:
        if self._tiling:
            self._split(self._tiling, workers, settle)
        numbers: Sequence[int] = range(len(self._files))
        if self._output.needs_size and not self._tiling:
            numbers = self._measure(workers, settle)
        clashes = Clashes(
            numbers,
            self._job,
            lambda number: self._files[number].path is not None,
            lambda place: progress is not None and _is_done(progress, place),
            self._overwrites,
        )
        self.passed_over += len(clashes.earlier_results)

        if (self._work.skip_existing or progress) and not self._dry_run:
            remove_leftovers(self._targets(numbers))
        record = None if progress is None or workers.may_repeat else progress.record
        work = self._work._replace(record=record)
        stages = work.screen, work.plan if self._dry_run else work.write
        jobs = self._jobs(numbers, clashes, workers, progress, settle)
        workers.run(stages, jobs, len(numbers), settle)
        if workers.executor is not None and not self._dry_run:  # A worker may have been lost.
            remove_leftovers(self._targets(numbers))

    def _progress(self) -> "Progress | None":
        """That of earlier runs, if this one changes files in place."""
        if next(self._in_place_jobs(), None) is None:
            return None
        from .record import Progress, Record, digest

        roots = dict.fromkeys(file.root for file in self._files)
        request = digest(self._work.request(self._format))
        return Progress(Record.of(self._output.folder, request, map(identity, roots)))

    def _in_place_jobs(self) -> Iterator[Job]:
        for number in range(len(self._files)) if self._overwrites else ():
            if isinstance(job := self._job(number), Job) and job.in_place:
                yield job

    def _settled(self, progress: "Progress | None") -> Callable[[str], bool]:
        """Whether the output of this name has been changed in place, and will now be skipped."""
        jobs = (job for job in map(self._job, range(len(self._files))) if isinstance(job, Job))
        if progress is not None:
            copies = {text_of(job.target) for job in jobs if not job.in_place}
            return lambda name: name not in copies and _is_done(progress, stored_at(name))
        names = {text_of(job.target) for job in jobs if _is_own_output(job)}
        return names.__contains__

    @property
    def _overwrites(self) -> bool:
        return self._work.options.overwrite

    def _job(self, number: int) -> Job | FileResult:
        file = self._files[number]
        try:
            target, format = self._output.target(
                file.name, self._tree(file), self._sizes.get(number), file.copy, file.tile
            )
        except ImageFileError as error:
            return FileResult(text_of(file.place), None, "failed", error=str(error))
        # By its name, so that a draw does not depend on which other files there are.
        key = os.fsencode(f"{self._seed} {file.copy} {self._tree(file)}/{file.name}")
        job = Job(file.place, target, format, self._raw, key=key, box=file.tile and file.tile.box)
        return replace(job, in_place=True) if self._overwrites and _is_own_output(job) else job

    def _split(self, tiling: Tiling, workers: Workers, settle: Tell) -> None:
        """Each file becomes one for each of its tiles."""
        tiles: dict[int, list[Tile]] = {}

        def note(number: int, result: FileResult) -> None:
            error = result.error
            try:
                if result.height and result.width:
                    tiles[number] = tiling.tiles(result.height, result.width)
                    return
            except ValueError as cause:
                error = f"cannot split {name_of(result.input)}: {cause}"
            settle(number, FileResult(result.input, None, "failed", error=error))

        # The whole picture may be larger than the tiles' format holds.
        jobs = (Job(file.place, file.place, NPY, self._raw) for file in self._files)
        workers.run([self._work.plan], enumerate(jobs), len(self._files), note)
        self._files = [
            self._files[n]._replace(tile=tile) for n in sorted(tiles) for tile in tiles[n]
        ]
        self._sizes = {n: file.tile.box.size for n, file in enumerate(self._files) if file.tile}

    def _measure(self, workers: Workers, settle: Tell) -> list[int]:
        """Find the size of each result, for its name. Returns the files that have one."""

        def note(number: int, result: FileResult) -> None:
            if result.height and result.width:
                self._sizes[number] = result.height, result.width
            else:
                settle(number, FileResult(result.input, None, "failed", error=result.error))

        for number, file in enumerate(self._files):
            with suppress(ImageFileError):  # which its job will meet too
                self._files[number] = file if file.path else file._replace(root=held(file.root))
        earlier = self._results_of_other_sizes(workers)
        self.passed_over += len(earlier)
        numbers = (number for number in range(len(self._files)) if number not in earlier)
        workers.run(
            [self._work.plan], _numbered(numbers, self._job, settle), len(self._files), note
        )
        return sorted(self._sizes)

    def _results_of_other_sizes(self, workers: Workers) -> set[int]:
        """The files found in a folder that are named as another's result of the size they have."""
        assert isinstance(self._output, outputs.Template)
        inputs = {(self._tree(file), outputs.stem_of(file.name)): file for file in self._files}
        claims: dict[int, Size] = {}
        for number, file in enumerate(self._files):
            if file.path and (made := self._output.may_have_made(identity(file.place))):
                stem, sides = made
                size = sides.get("height", 0), sides.get("width", 0)
                other = inputs.get((self._tree(file), stem))
                if (
                    other
                    and other is not file
                    and self._output.would_name(other.name, self._tree(other), size, file.place)
                ):
                    claims[number] = size
        earlier: set[int] = set()

        def note(number: int, result: FileResult) -> None:
            sides = zip(claims[number], (result.height, result.width), strict=True)
            if all(claimed in (0, found) for claimed, found in sides):
                earlier.add(number)

        if claims:
            as_they_are = self._work._replace(pipeline=Pipeline()).plan
            workers.run([as_they_are], _numbered(claims, self._job, note), len(claims), note)
        return earlier

    def _tree(self, file: Input) -> str:
        return file.path.rpartition("/")[0] if file.path and self._recursive else ""

    def _jobs(
        self,
        numbers: Sequence[int],
        clashes: Clashes,
        workers: Workers,
        progress: "Progress | None",
        settle: Tell,
    ) -> Iterator[Numbered]:
        report = None if isinstance(self._report, Stream | None) else identity(self._report)

        def checked(number: int) -> Job | FileResult:
            job = clashes.refused.get(number) or self._job(number)
            if isinstance(job, FileResult):
                return job
            if report is not None and identity(job.target) == report:
                return failed(job, f"{name_of(job.source)} would be written over the report")
            if job.in_place and workers.may_repeat:
                return failed(
                    job,
                    f"{name_of(job.source)} cannot be changed in place on a cluster, "
                    "where a repeated task would change it twice",
                )
            if job.in_place and progress:
                try:
                    return already_done(job) if progress.is_done(job.target) else job
                except ImageFileError as error:
                    return failed(job, str(error))
            return job

        dropped = clashes.repeats | clashes.earlier_results
        return _numbered((n for n in numbers if n not in dropped), checked, settle)

    def _targets(self, numbers: Sequence[int]) -> Iterator[Path]:
        for job in map(self._job, numbers):
            if isinstance(job, Job) and isinstance(job.target, Path):
                yield job.target


def _same_output(first: Name, second: str) -> bool:
    return place_of(first, STANDARD_OUTPUT) == place_of(second, STANDARD_OUTPUT)


def _is_own_output(job: Job) -> bool:
    return not isinstance(job.target, Stream) and identity(job.source) == identity(job.target)


def _is_done(progress: "Progress", target: Place) -> bool:
    try:
        return progress.is_done(target)
    except ImageFileError:
        return False


def _numbered(
    numbers: Iterable[int], job_at: Callable[[int], Job | FileResult], settle: Tell
) -> Iterator[Numbered]:
    for number in numbers:
        if isinstance(job := job_at(number), Job):
            yield number, job
        else:
            settle(number, job)
