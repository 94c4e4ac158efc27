"""`run_batch`: a pipeline over files, from Python."""

import signal
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import get_args

from .._arrays import checks
from .._arrays.colours import ColourLike
from .._arrays.limits import MAX_PIXELS, MAX_THREADS
from .._files import depth
from .._options import Compression, LayoutName
from .._pipeline.pipeline import Pipeline
from .inputs import Name
from .request import Request
from .results import BatchReport, FileResult, Status
from .settings import batch_of, is_several, name_of_place, names_of
from .signals import Terminated
from .workers import Workers


def run_batch(
    steps: Pipeline,
    inputs: Name | Iterable[Name],
    output: Name,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    recursive: bool = False,
    overwrite: bool = False,
    skip_existing: bool = False,
    dry_run: bool = False,
    report: Name | None = None,
    progress: Callable[[FileResult], object] | None = None,
    format: str | Iterable[str] | None = None,
    quality: int | None = None,
    background: ColourLike = "white",
    value_range: depth.ValueRangeLike = None,
    strip: bool = False,
    layout: LayoutName | None = None,
    max_pixels: int = MAX_PIXELS,
    full_decode: bool = False,
    multiband: bool = False,
    keep_location: bool = False,
    compression: Compression | None = None,
    tile: int | None = None,
    pyramid: bool = False,
    seed: int | None = None,
    copies: int = 1,
    widths: Iterable[int] | None = None,
    enlarge: bool = False,
    pages: str | int | Iterable[int] | None = None,
    join: bool = False,
    delay: int | None = None,
    exclude: str | Iterable[str] = (),
    update: bool = False,
    progressive: bool = False,
    lossless: bool = False,
    colors: int | None = None,
    effort: int | None = None,
    max_bytes: int | str | None = None,
    srgb: bool = False,
    flatten: ColourLike | None = None,
) -> BatchReport:
    """Run a pipeline from files to files, as the commands do. A file that fails stops no other.

    Parameters
    ----------
    steps : Pipeline
    inputs : path, or iterable of them
        Files, folders, globs and URLs.
    output : path
        A folder, a template such as ``"out/{stem}_{width}.webp"``, or for one input a file.
    jobs : int, optional
        The cores to use; by default all. With `executor`, the most chunks of files in flight.
    executor : concurrent.futures.Executor, optional
        Where to run, such as a Dask client's ``get_executor()``. It is left open.
    recursive : bool
        Look in the folders under an input folder too, and keep their tree in the output.
    overwrite, skip_existing : bool
        What to do where an output exists. By default it is kept, and the file has failed.
    dry_run : bool
        Read only headers, and write no picture.
    report : path, optional
        A file to which a line of JSON is added for each result.
    progress : callable, optional
        Called with each `FileResult` as it comes, in the calling thread.
    format : str, or iterable of them
        As for `write`, or "npy". Each of several gives a result, named by ``{ext}``.
    quality, background, value_range
        As for `write`.
    progressive, lossless, colors, effort, max_bytes, srgb, flatten
        As for `write`.
    strip : bool
        Leave out EXIF, XMP, IPTC, text and DPI.
    layout
        The axes of .npy files, read or written.
    max_pixels : int
        As for `read`.
    full_decode : bool
        Decode every pixel of a JPEG, even before a large shrink.
    multiband : bool
        Take no channel for alpha, whatever the file says.
    keep_location : bool
        Keep GPS positions. Without it, only a file that is changed in place keeps its own.
    compression, tile, pyramid
        As for `write`, but by default a TIFF keeps its tiles and any lossless compression.
    seed : int, optional
        For random steps. A file's draw depends on this, on its name and on the copy's number.
    copies : int
        The results to draw for each input. The output then needs ``{copy}``, which counts from 1.
    widths : iterable of int, optional
        Resize to each before the steps, from one decode. Several need ``{width}`` in the output.
    enlarge : bool
        Let `widths` enlarge a picture. Otherwise it keeps its own size, and is written so once.
    pages : str, int or iterable of int, optional
        The pages or frames to take, counted from 1, such as "2-3". With ``{page}`` in the output,
        each is a result.
    join : bool
        Make one PDF, TIFF or animation of all the inputs.
    delay : int, optional
        The milliseconds for each frame that is joined: by default its own, or else 100.
    exclude : str, or iterable of them
        Globs for the files and folders to pass over.
    update : bool
        Make only the results that are missing, or whose input, steps or options have changed.

    Returns
    -------
    BatchReport

    See docs/batches.md.
    """
    options = dict(locals())
    if not isinstance(steps, Pipeline):
        raise TypeError(checks.wrong("steps", "a Pipeline", steps))
    if not isinstance(executor, Executor | None):
        wanted = "a concurrent.futures executor, such as a Dask client's get_executor()"
        raise TypeError(checks.wrong("executor", wanted, executor))
    if progress is not None and not callable(progress):
        raise TypeError(checks.wrong("progress", "a function of one FileResult", progress))
    jobs = None if jobs is None else checks.integer("jobs", jobs, 1, MAX_THREADS)
    names = names_of("inputs", inputs), name_of_place("output", output)
    batch = batch_of(steps, Request(*names, is_list=is_several(inputs)), options)
    results: list[tuple[tuple[int, int], FileResult]] = []

    def keep(number: tuple[int, int], result: FileResult) -> None:
        results.append((number, result))
        if progress is not None:
            progress(result)

    try:
        batch.run(Workers(jobs, executor), keep)
    except Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise
    results.sort(key=lambda numbered: numbered[0])
    lists = {status: [r for _, r in results if r.status == status] for status in get_args(Status)}
    return BatchReport(**lists, passed_over=batch.passed_over)
