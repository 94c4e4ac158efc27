"""What workers do with a job. Each stage says what came of it, or None to pass it on."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .._files.encode import over_budget
from .._files.errors import ImageFileError, file_errors, name_of, printable
from .._files.streams import chunks_of, exists, output_file, text_of, write_output
from .._options import IN_SHELL, spelled
from .._pipeline.pipeline import Pipeline
from .._runtime.threads import num_threads
from .._version import VERSION
from .job import FileOptions, Job, Made
from .opening import SHARED
from .results import FileResult, Status
from .transform import transform_file
from .turns import turn

if TYPE_CHECKING:
    from .record import Record

Stage = Callable[[Job], FileResult | None]

ALREADY_DONE = "a run that did not finish has already changed it"
_IN_PLACE = "it is its own output, so it was skipped whether or not it has been changed"

_LATER_OPTIONS = "progressive", "lossless", "colors", "effort", "max_bytes", "srgb"


class Work(NamedTuple):
    """What is the same for every file. Its methods are stages."""

    pipeline: Pipeline
    options: FileOptions
    skip_existing: bool
    seed: int | None = None
    record: "Record | None" = None
    """Where a batch that changes any file in place notes each of its results first."""

    def request(self, format: object) -> str:
        """All that decides a result, in words that later releases keep while they mean the same."""
        options, encoding = self.options, self.options.encoding
        given = {
            "format": getattr(format, "label", None),
            "quality": encoding.quality,
            "background": encoding.background[:3] != (255, 255, 255) and encoding.background[:3],
            "range": encoding.value_range,
            "keep_location": encoding.keep_location,
            "layout": options.layout,
            "strip": options.strip,
            "full_decode": options.full_decode,
            "multiband": options.multiband,
            **{name: str(getattr(encoding, name)) for name in encoding.tiff_options},
            **{name: getattr(encoding, name) for name in _LATER_OPTIONS},
            "flatten": encoding.flatten and encoding.flatten[:3],
            "pages": options.pages and options.pages.spans,
            "sizing": options.sizing,
            "delay": options.delay,
            "seed": None if self.seed is None else str(self.seed),
        }
        return " ".join([repr(self.pipeline), *(f"{k}={v}" for k, v in given.items() if v)])

    def version(self) -> str:
        """The same, for this release alone: another may have other defaults."""
        return f"{VERSION} {self.request(None)}"

    def screen(self, job: Job) -> FileResult | None:
        """Stop a job whose output is there already."""
        # A missing input is the more useful thing to hear of, so it is looked for first.
        if isinstance(job.source, Path):
            with file_errors("read", job.source):
                job.source.stat()
        with file_errors("write", job.target):
            if self.options.overwrite or not exists(job.target):
                return None
        if self.skip_existing:
            in_place = self.pipeline._steps and job.source == job.target
            return FileResult(*_names(job), "skipped", notices=(_IN_PLACE,) if in_place else ())
        return failed(
            job,
            f"{name_of(job.target)} already exists; "
            f"give {spelled('overwrite')} to replace it, or {spelled('skip_existing')}",
        )

    def plan(self, job: Job) -> FileResult:
        """Work out the result's size from the input's headers."""
        if job.joined:
            from .joining import plan_joined as plan
        else:
            from .foreseeing import plan_file as plan
        with turn():
            return _result(job, "planned", plan(self.pipeline, job, self.options))

    def measure(self, job: Job) -> FileResult:
        from .foreseeing import measure_file

        with turn():
            return _result(job, "planned", measure_file(self.pipeline, job, self.options))

    def write(self, job: Job) -> FileResult:
        how = {"overwrite": self.options.overwrite, "flush": job.in_place}
        with turn():
            made = self._made(job)
            if made.write:
                with output_file(job.target, **how) as file:
                    made.write(file)
                    size = self._checked(file.seek(0, os.SEEK_END))
                    if self.record is not None:
                        self.record.add(job.source, job.target, chunks_of(file))
        if not made.write:
            with file_errors("write", job.target):
                size = self._checked(sum(map(len, made.parts)))
            if self.record is not None:
                self.record.add(job.source, job.target, made.parts)
            write_output(job.target, *made.parts, **how)
        return _result(job, "written", made, size)

    def _made(self, job: Job) -> Made:
        if not job.joined:
            return transform_file(self.pipeline, job, self.options)
        from .joining import join_files

        return join_files(self.pipeline, job, self.options)

    def _checked(self, size: int) -> int:
        if (most := self.options.encoding.max_bytes) and size > most:
            raise over_budget(size, most)
        return size


def _result(job: Job, status: Status, made: Made, size: int | None = None) -> FileResult:
    source, target = _names(job)
    facts = made.width, made.height, _once(made.notices), made.has_location
    return FileResult(source, target, status, *facts, bytes=size, _pages=made.pages)


def _once(notices: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(notices))


def already_done(job: Job) -> FileResult:
    return FileResult(*_names(job), "skipped", notices=(ALREADY_DONE,))


def failed(job: Job, error: str) -> FileResult:
    return FileResult(*_names(job), "failed", error=error)


def broke(job: Job, error: BaseException) -> FileResult:
    """The result of a job that raised."""
    if isinstance(error, ImageFileError):
        return failed(job, str(error))
    cause = str(error) or ("not enough memory" if isinstance(error, MemoryError) else repr(error))
    return failed(job, f"cannot process {name_of(job.source)}: {printable(cause)}")


def advance(
    stages: Sequence[Stage], threads: int, in_shell: bool, jobs: Sequence[Job]
) -> list[FileResult | None]:
    """Take each job through the stages. None is for a job that all of them passed on."""
    IN_SHELL.set(in_shell)
    SHARED.set({})
    with num_threads(threads):
        return [_advance(stages, job) for job in jobs]


def _advance(stages: Sequence[Stage], job: Job) -> FileResult | None:
    try:
        for stage in stages:
            if result := stage(job):
                return result
    except Exception as error:
        return broke(job, error)
    return None


def _names(job: Job) -> tuple[str, str]:
    return text_of(job.source), text_of(job.target)
