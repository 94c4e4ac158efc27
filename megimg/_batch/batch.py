"""A batch: which file becomes which, and the running of them all."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from .._files.atomic import remove_leftovers
from .._files.errors import ImageFileError, name_of
from .._files.formats import PNG, AnyFormat, promised_format
from .._files.raw import RawFrame
from .._files.streams import Stream, text_of
from .._pipeline.job import Job
from .._pipeline.step import Size
from . import outputs
from .clashes import Clashes, identity
from .inputs import Listing, Name
from .report import check_report, recording
from .results import FileResult
from .stages import Work, failed
from .workers import Numbered, Tell, Workers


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
    ) -> None:
        """With `is_list`, even one input is a batch: an output without a suffix is a folder."""
        if work.skip_existing and work.options.overwrite:
            raise ValueError("existing files cannot be both skipped and overwritten; choose one")
        if output == "-" == report:
            raise ValueError("the picture and the report cannot both go to standard output")
        self._uses_stream = output == "-" or "-" in inputs
        if self._uses_stream and len(inputs) != 1:
            raise ValueError("- (standard input or output) needs exactly one input")
        self._work, self._raw, self._recursive, self._dry_run = work, raw, recursive, dry_run
        self._report = None if report is None else check_report(report, dry_run)

        names_format = format or (PNG if raw else None)
        template = outputs.template_of(output, names_format)
        is_named_file = output == "-" or bool(promised_format(output))
        listing = Listing(
            inputs,
            recursive=recursive,
            is_wanted=promised_format if raw is None else bool,
            output_folder=(template or outputs.in_folder(output, None)).folder,
        )
        self._files, self._unlisted = listing.files, listing.failures
        self.passed_over = listing.passed_over
        self.is_several = len(inputs) != 1 or is_list or listing.has_folders or listing.has_globs

        if not template and (len(inputs) > 1 or (self.is_several and not is_named_file)):
            template = outputs.in_folder(output, names_format)
        if not template and len(self._files) > 1:
            raise ValueError(
                f"{len(self._files)} pictures cannot all be written to {output!r}: "
                "name a folder, or a template such as 'out/{stem}.png'"
            )
        if template and "-" in inputs:
            raise ValueError("standard input has no name to take into a folder; name a file")
        self._output: outputs.Output = template or outputs.one_file(output, format)
        self._sizes: dict[int, Size] = {}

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
        with recording(self._report) as record:

            def settle(number: int, result: FileResult) -> None:
                record(result)
                tell(number, result)

            for result in self._unlisted:
                settle(-1, result)
            numbers: Sequence[int] = range(len(self._files))
            if self._output.needs_size:
                numbers = self._measure(workers, settle)
            clashes = Clashes(
                numbers, self._job, lambda n: self._files[n].path is not None, self._overwrites
            )
            self.passed_over += len(clashes.earlier_results)

            if self._work.skip_existing and not self._dry_run:
                remove_leftovers(self._targets(numbers))
            stages = self._work.screen, self._work.plan if self._dry_run else self._work.write
            workers.run(stages, self._jobs(numbers, clashes, workers, settle), len(numbers), settle)
            if workers.executor is not None and not self._dry_run:  # A worker may have been lost.
                remove_leftovers(self._targets(numbers))

    @property
    def _overwrites(self) -> bool:
        return self._work.options.overwrite

    def _job(self, number: int) -> Job | FileResult:
        file = self._files[number]
        tree = file.path.rpartition("/")[0] if file.path and self._recursive else ""
        try:
            target, format = self._output.target(file.name, tree, self._sizes.get(number))
        except ImageFileError as error:
            return FileResult(text_of(file.place), None, "failed", error=str(error))
        return Job(file.place, target, format, self._raw)

    def _measure(self, workers: Workers, settle: Tell) -> list[int]:
        """Find the size of each result, for its name. Returns the files that have one."""

        def note(number: int, result: FileResult) -> None:
            if result.height and result.width:
                self._sizes[number] = result.height, result.width
            else:
                settle(number, FileResult(result.input, None, "failed", error=result.error))

        jobs = _numbered(range(len(self._files)), self._job, settle)
        workers.run([self._work.plan], jobs, len(self._files), note)
        return sorted(self._sizes)

    def _jobs(
        self, numbers: Sequence[int], clashes: Clashes, workers: Workers, settle: Tell
    ) -> Iterator[Numbered]:
        report = None if isinstance(self._report, Stream | None) else identity(self._report)
        guards_inputs = self._overwrites and workers.may_repeat

        def checked(number: int) -> Job | FileResult:
            job = clashes.refused.get(number) or self._job(number)
            if isinstance(job, FileResult):
                return job
            if report is not None and identity(job.target) == report:
                return failed(job, f"{name_of(job.source)} would be written over the report")
            if guards_inputs and identity(job.source) == identity(job.target):
                return failed(
                    job,
                    f"{name_of(job.source)} cannot be changed in place on a cluster, "
                    "where a repeated task would change it twice",
                )
            return job

        dropped = clashes.repeats | clashes.earlier_results
        return _numbered((n for n in numbers if n not in dropped), checked, settle)

    def _targets(self, numbers: Sequence[int]) -> Iterator[Path]:
        for job in map(self._job, numbers):
            if isinstance(job, Job) and isinstance(job.target, Path):
                yield job.target


def _numbered(
    numbers: Iterable[int], job_at: Callable[[int], Job | FileResult], settle: Tell
) -> Iterator[Numbered]:
    for number in numbers:
        if isinstance(job := job_at(number), Job):
            yield number, job
        else:
            settle(number, job)
