"""Running jobs. A file that fails stops no other."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .._files.errors import ImageFileError, file_errors, name_of, printable
from .._pipeline.job import FileOptions, Job, Written
from .._pipeline.pipeline import Pipeline
from .._pipeline.transform import transform_file


@dataclass(frozen=True)
class Failed:
    """A job that left no output. Its reason is one printable line that names the file."""

    job: Job
    reason: str


def run_jobs(
    pipeline: Pipeline, jobs: Iterable[Job], options: FileOptions
) -> Iterator[Written | Failed]:
    """Do each job, yielding its outcome as soon as it has one."""
    for job in jobs:
        yield run_job(pipeline, job, options)


def run_job(pipeline: Pipeline, job: Job, options: FileOptions) -> Written | Failed:
    """Do one job. Whatever goes wrong with it is returned, not raised."""
    source, target = name_of(job.source), name_of(job.target)
    if job.rival is not None:
        return Failed(job, f"{source} and {name_of(job.rival)} would both be written to {target}")
    try:
        # A missing input is the more useful thing to hear of, so it is looked for first.
        if isinstance(job.source, Path):
            with file_errors("read", job.source):
                job.source.stat()
        if isinstance(job.target, Path) and not options.overwrite and os.path.lexists(job.target):
            return Failed(job, f"{target} already exists; give --overwrite to replace it")
        return transform_file(pipeline, job, options)
    except ImageFileError as error:
        return Failed(job, str(error))
    except MemoryError:
        return Failed(job, f"cannot process {source}: not enough memory")
    except Exception as error:
        return Failed(job, f"cannot process {source}: {printable(str(error) or repr(error))}")
