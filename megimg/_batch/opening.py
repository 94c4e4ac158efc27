"""Opening a job's source, once for all the results that one task makes of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BufferedReader
from typing import Any, cast

from .._files.decode import Decoder
from .._files.errors import Notify, file_errors
from .._files.npy import holds_npy
from .._files.reading import open_image
from .._files.streams import length_of, open_input
from .._options import spelled
from .job import FileOptions, Job
from .turns import wait_for_core

_MOST_READ_AHEAD = 1 << 26  # bytes

SHARED: ContextVar[dict[str, Any]] = ContextVar("megimg_shared")
"""What the jobs of one family have found out about their source."""


def shared_by(job: Job) -> dict[str, Any]:
    shared = {} if job.family is None else SHARED.get()
    if shared.get("source") != job.source:
        shared.clear()
        shared["source"] = job.source
    return shared


@contextmanager
def opened(
    job: Job, options: FileOptions, notify: Notify
) -> Iterator[tuple[BufferedReader, Decoder | None]]:
    """A .npy file, or else a picture's decoder, which has just the pages that are wanted."""
    shared = shared_by(job)
    if decoder := shared.get("decoder"):
        decoder.start_again()
    else:
        with open_input(job.source) as file:
            is_npy = holds_npy(file)
            if is_npy or (length_of(file) or 0) > _MOST_READ_AHEAD:
                wait_for_core()
            if is_npy:
                if options.pages:
                    raise OSError(f"it is an array, which has no pages for {spelled('pages', ...)}")
                yield file, None
                return
            decoder = shared["decoder"] = open_image(file)
        decoder.remembers = job.family is not None
    with file_errors("read", job.source):
        if options.pages:  # Even one page's job tells of those that the file lacks.
            decoder.take_frames(options.pages.among(decoder.frames, notify))
        if job.page is not None:
            decoder.take_frames([job.page])
    yield cast(BufferedReader, None), decoder
