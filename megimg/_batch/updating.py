"""The stages of a batch that makes only the results which are missing or out of date."""

from dataclasses import replace
from typing import NamedTuple

from .._files.errors import ImageFileError, file_errors, name_of
from .._files.streams import exists, text_of
from .._options import spelled
from .job import Job
from .opening import shared_by
from .results import UP_TO_DATE, FileResult
from .stages import Work, failed
from .stamps import Receipt, Stamp, stamp_of

_EMPTY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"  # as a crash leaves it


class Update(NamedTuple):
    work: Work

    def screen(self, job: Job) -> FileResult | None:
        """Stop a job whose result is what it would be."""
        earlier, present = job.earlier, _own_result(job)
        if not (earlier and present and earlier.request == job.request):
            return None
        source = _input_stamp(job)
        if (source.sha256, present.sha256) != (earlier.input.sha256, earlier.output.sha256):
            return None
        return FileResult(
            *(text_of(job.source), text_of(job.target), "skipped", earlier.width, earlier.height),
            *((UP_TO_DATE,), earlier.has_location, None, earlier.bytes),
            _receipt=earlier._replace(input=source, output=present),
        )

    def plan(self, job: Job) -> FileResult:
        result = self.work.plan(job)
        if self._may_replace(job) or not exists(job.target):
            return result
        return replace(result, notices=(*result.notices, f"unless it is the same, {_kept(job)}"))

    def write(self, job: Job) -> FileResult:
        """A file that is not known to be a result is kept, and becomes one if it is the same."""
        source, work = _input_stamp(job), self.work  # before it is read, in case it changes
        options = replace(work.options, overwrite=self._may_replace(job))
        try:
            result = work._replace(options=options).write(job)
        except ImageFileError as error:
            if isinstance(error.__cause__, FileExistsError) and exists(job.target):
                return failed(job, _kept(job))
            raise
        written = stamp_of([job.target], None, is_result=True)
        facts = result.width, result.height, result.bytes, result.has_location
        return replace(result, _receipt=Receipt(job.request, source, written, *facts))

    def _may_replace(self, job: Job) -> bool:
        return self.work.options.overwrite or _own_result(job) is not None


def _kept(job: Job) -> str:
    target, cure = name_of(job.target), f"give {spelled('overwrite')} to replace it"
    if job.earlier:
        return f"{target} has been changed since it was made, so it is kept; {cure}"
    return f"{target} was not made with {spelled('update')}, so it is kept; {cure}"


def _own_result(job: Job) -> Stamp | None:
    """That of the target, if it is there and no one else has written it."""
    with file_errors("write", job.target):
        if job.earlier is None or not exists(job.target):
            return None
    present = stamp_of([job.target], job.earlier.output, is_result=True)
    return present if present.sha256 in (job.earlier.output.sha256, _EMPTY) else None


def _input_stamp(job: Job) -> Stamp:
    shared = shared_by(job)
    if "stamp" not in shared:
        shared["stamp"] = stamp_of(job.joined or [job.source], job.earlier and job.earlier.input)
    stamp: Stamp = shared["stamp"]
    return stamp
