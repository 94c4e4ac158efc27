"""Running a command's pipeline over its files."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from megimg._arrays.colours import as_colour
from megimg._arrays.limits import MAX_PIXELS
from megimg._batch.batch import Batch
from megimg._batch.request import Request, checked_formats
from megimg._batch.settings import batch_of
from megimg._batch.workers import Workers
from megimg._files.errors import ImageFileError
from megimg._files.formats import AnyFormat, Format
from megimg._pipeline.pipeline import Pipeline
from megimg._recipes.recipe import Recipe

from .failures import EXIT_SOME_FAILED, usage_errors, without_library_warnings
from .messages import Messages

Given = dict[str, Any]
"""The options that all commands share, as click has read them."""


def run_and_report(recipe: Recipe, given: Given) -> None:
    """Run `recipe` on every input. Exits with status 1 if any of them failed."""
    messages = Messages(quiet=given["quiet"], dry_run=given["dry_run"], is_joined=given["join"])
    try:
        with usage_errors():
            batch = _batch(recipe, given)
        _run(batch, given, messages)
    except ImageFileError as error:  # With the report or the output's store, not with one file.
        messages.say(f"megimg: {error}")
        click.get_current_context().exit(EXIT_SOME_FAILED)
    if messages.counts["failed"]:
        click.get_current_context().exit(EXIT_SOME_FAILED)


def _batch(recipe: Recipe, given: Given) -> Batch:
    background, listed = given["background"] or "white", None
    if as_colour("background", background).alpha < 255:  # That suits padding, but hides nothing.
        background = "white"
    if given["files_from"] is not None:
        from .name_lists import read_names

        listed = read_names(given["files_from"], given["null"])
    elif given["null"]:
        raise ValueError("-0 is for the list that --files-from names")
    request = Request(
        given["inputs"],
        given["output"],
        raw=recipe.raw,
        tiling=recipe.tiling,
        listed=listed,
        is_list=listed is not None,
    )
    given = given | {"background": background, "max_pixels": given["max_pixels"] or MAX_PIXELS}
    batch = batch_of(Pipeline(recipe.steps), request, given, recipe.sizing)
    if given["scheduler"] is not None:
        batch.check_shareable()
    return batch


def _uses(format: AnyFormat | None, option: str) -> bool:
    if not isinstance(format, Format):
        return format is None
    return {
        "quality": format.is_lossy,
        "progressive": format.label in ("JPEG", "PDF"),
        "colors": format.takes_colors,
        "effort": format.label in ("PNG", "WebP", "AVIF", "HEIC", "JXL", "PDF"),
    }[option]


def _note_idle_options(given: Given, messages: Messages) -> None:
    formats = checked_formats(given["format"]) or messages.formats
    labels = ", ".join(sorted({format.label for format in formats if format}))
    for option in "quality", "progressive", "colors", "effort":
        is_used = any(_uses(format, option) for format in formats)
        is_used |= option == "quality" and given["compression"] == "jpeg"
        if given[option] and labels and not is_used:
            messages.note(f"--{option} was not used, as it does nothing for {labels}")


def _run(batch: Batch, given: Given, messages: Messages) -> None:
    with ExitStack() as stack:
        executor = None
        if given["scheduler"] is not None:
            from .cluster import dask_executor

            executor = stack.enter_context(dask_executor(given["scheduler"], messages.note))
        stack.enter_context(without_library_warnings())
        stack.enter_context(_second_interrupt_kills())
        stack.callback(
            lambda: messages.close(batch.is_several, batch.passed_over, batch.unfinished)
        )
        with messages.progress(lambda: batch.total, batch.is_several):
            batch.run(Workers(given["jobs"], executor, messages.show_part), messages.tell)
        _note_idle_options(given, messages)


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
