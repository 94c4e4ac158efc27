"""Running a command's pipeline over its files, and telling the user how that went."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from megimg._batch.outputs import output_format_named, plan_jobs
from megimg._batch.run import Failed, run_jobs
from megimg._files.colours import as_background
from megimg._files.encode import Encoding
from megimg._files.errors import name_of, printable
from megimg._files.reading import MAX_PIXELS
from megimg._pipeline.job import FileOptions, Written
from megimg._pipeline.pipeline import Pipeline

from .file_options import Files
from .params import Shape

EXIT_SOME_FAILED = 1


@contextmanager
def usage_errors() -> Iterator[None]:
    """Report the library's refusal of an argument as bad usage."""
    try:
        yield
    except ValueError as error:
        raise click.UsageError(printable(str(error)), click.get_current_context()) from error


@contextmanager
def without_pillow_warnings() -> Iterator[None]:
    """Pillow remarks on odd tags without naming the file; what matters comes as a notice."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def run_and_report(pipeline: Pipeline, files: Files, frame_size: Shape | None = None) -> None:
    """Run `pipeline` on every input. Exits with status 1 if any of them failed."""
    with usage_errors():
        format = None if files.format is None else output_format_named(files.format)
        raw = None if frame_size is None else pipeline._steps[0].raw_frame(frame_size)
        jobs = plan_jobs(files.inputs, files.output, format, raw)
    options = FileOptions(
        Encoding(files.quality, as_background(files.background or "white"), files.value_range),
        files.overwrite,
        files.layout,
        files.strip,
        files.max_pixels or MAX_PIXELS,
        files.full_decode,
    )

    with without_pillow_warnings():
        failures, located = _report(run_jobs(pipeline, jobs, options), files.quiet)

    if len(jobs) > 1 and not files.quiet:
        _say(f"{len(jobs) - failures} written, {failures} failed")
    if located and not files.quiet:
        files_hold = "1 written file holds" if located == 1 else f"{located} written files hold"
        _say(f"megimg: note: {files_hold} a GPS location; --strip removes it")
    if failures:
        click.get_current_context().exit(EXIT_SOME_FAILED)


def _report(outcomes: Iterable[Written | Failed], quiet: bool) -> tuple[int, int]:
    """Print each outcome as it comes, and count the failures and the files with a location."""
    failures = located = 0
    for outcome in outcomes:
        if isinstance(outcome, Failed):
            failures += 1
            _say(f"megimg: {outcome.reason}")
        elif not quiet:
            located += outcome.has_location
            source, target = name_of(outcome.job.source), name_of(outcome.job.target)
            _say(f"{source} -> {target} ({outcome.width}x{outcome.height})")
            for notice in outcome.notices:
                _say(f"megimg: note: {source}: {notice}")
    return failures, located


def _say(line: str) -> None:
    click.echo(line, err=True)
