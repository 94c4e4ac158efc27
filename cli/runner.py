"""Running a command's pipeline over its files."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import click

from megimg._arrays.colours import as_colour
from megimg._arrays.limits import MAX_PIXELS
from megimg._batch.batch import Batch
from megimg._batch.job import FileOptions
from megimg._batch.stages import Work
from megimg._batch.workers import Workers
from megimg._files.encoding import Encoding
from megimg._files.errors import ImageFileError
from megimg._files.formats import output_format_named
from megimg._pipeline.pipeline import Pipeline
from megimg._recipes.recipe import Recipe

from .failures import EXIT_SOME_FAILED, usage_errors, without_library_warnings
from .file_options import Files
from .messages import Messages


def run_and_report(recipe: Recipe, files: Files) -> None:
    """Run `pipeline` on every input. Exits with status 1 if any of them failed."""
    messages = Messages(quiet=files.quiet, dry_run=files.dry_run)
    try:
        with usage_errors():
            batch = _batch(recipe, files)
        _run(batch, files, messages)
    except ImageFileError as error:  # With the report or the output's store, not with one file.
        messages.say(f"megimg: {error}")
        click.get_current_context().exit(EXIT_SOME_FAILED)
    if messages.counts["failed"]:
        click.get_current_context().exit(EXIT_SOME_FAILED)


def _batch(recipe: Recipe, files: Files) -> Batch:
    background = as_colour("background", files.background or "white")
    if background.alpha < 255:  # That suits padding, but hides nothing.
        background = as_colour("background", "white")
    options = FileOptions(
        Encoding(files.quality, background, files.value_range, files.keep_location).for_tiff(
            files.compression, files.tile, files.pyramid
        ),
        files.overwrite,
        files.layout,
        files.strip,
        files.max_pixels or MAX_PIXELS,
        files.full_decode,
        files.multiband,
    )
    batch = Batch(
        Work(Pipeline(recipe.steps), options, files.skip_existing, files.seed),
        files.inputs,
        files.output,
        format=None if files.format is None else output_format_named(files.format),
        recursive=files.recursive,
        report=files.report,
        dry_run=files.dry_run,
        raw=recipe.raw,
        copies=files.copies,
        tiling=recipe.tiling,
    )
    if files.scheduler is not None:
        batch.check_shareable()
    return batch


def _note_idle_quality(files: Files, messages: Messages) -> None:
    formats = [output_format_named(files.format)] if files.format else messages.formats
    labels = {format.label for format in formats if format}
    is_used = any(not format or getattr(format, "is_lossy", False) for format in formats)
    if files.quality is not None and labels and not (is_used or files.compression == "jpeg"):
        messages.note(f"--quality was not used, as it does nothing for {', '.join(sorted(labels))}")


def _run(batch: Batch, files: Files, messages: Messages) -> None:
    with ExitStack() as stack:
        executor = None
        if files.scheduler is not None:
            from .cluster import dask_executor

            executor = stack.enter_context(dask_executor(files.scheduler, messages.note))
        stack.enter_context(without_library_warnings())
        stack.enter_context(_second_interrupt_kills())
        stack.callback(
            lambda: messages.close(batch.is_several, batch.passed_over, batch.unfinished)
        )
        with messages.progress(len(batch)):
            batch.run(Workers(files.jobs, executor, messages.show_part), messages.tell)
        _note_idle_quality(files, messages)


@contextmanager
def _second_interrupt_kills() -> Iterator[None]:
    """The first Ctrl-C lets the files in hand finish, which may take longer than one can wait."""
    is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_usual or threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
