"""`run_batch`: a pipeline over files, from Python."""

import os
import signal
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import get_args

from .._arrays import checks
from .._arrays.colours import ColourLike, as_background
from .._arrays.limits import MAX_COPIES, MAX_PIXELS, MAX_THREADS
from .._files import depth
from .._files.encoding import Encoding
from .._files.formats import output_format_named
from .._options import LAYOUT_NAMES, Compression, LayoutName
from .._pipeline.pipeline import Pipeline
from .batch import Batch
from .inputs import Name
from .job import FileOptions
from .results import BatchReport, FileResult, Status
from .signals import Terminated
from .stages import Work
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
    format: str | None = None,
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
        A file to which a line of JSON is added for each input.
    progress : callable, optional
        Called with each `FileResult` as it comes, in the calling thread.
    format, quality, background, value_range
        As for `write`. `format` may also be "npy".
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

    Returns
    -------
    BatchReport

    See docs/batches.md.
    """
    if not isinstance(steps, Pipeline):
        raise TypeError(checks.wrong("steps", "a Pipeline", steps))
    if not isinstance(executor, Executor | None):
        wanted = "a concurrent.futures executor, such as a Dask client's get_executor()"
        raise TypeError(checks.wrong("executor", wanted, executor))
    if progress is not None and not callable(progress):
        raise TypeError(checks.wrong("progress", "a function of one FileResult", progress))
    is_list = isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes)
    names = [_name("inputs", name) for name in (inputs if is_list else [inputs])]  # type: ignore[union-attr]
    options = FileOptions(
        Encoding(
            None if quality is None else checks.integer("quality", quality, 1, 100),
            as_background(background),
            depth.check_range(value_range),
            checks.flag("keep_location", keep_location),
        ).for_tiff(compression, tile, pyramid),
        checks.flag("overwrite", overwrite),
        None if layout is None else checks.choice("layout", layout, LAYOUT_NAMES),
        checks.flag("strip", strip),
        checks.integer("max_pixels", max_pixels, high=2**64),
        checks.flag("full_decode", full_decode),
        checks.flag("multiband", multiband),
    )
    jobs = None if jobs is None else checks.integer("jobs", jobs, 1, MAX_THREADS)
    seed = None if seed is None else checks.integer("seed", seed, 0, 2**128)
    batch = Batch(
        Work(steps, options, checks.flag("skip_existing", skip_existing), seed),
        names,
        _name("output", output),
        format=None if format is None else output_format_named(format),
        recursive=checks.flag("recursive", recursive),
        report=None if report is None else _name("report", report),
        dry_run=checks.flag("dry_run", dry_run),
        is_list=is_list,
        copies=checks.integer("copies", copies, 1, MAX_COPIES),
    )

    results: list[tuple[int, FileResult]] = []

    def keep(number: int, result: FileResult) -> None:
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


def _name(argument: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(checks.wrong(argument, "a path or a URL", value))
    return os.fsdecode(value)
