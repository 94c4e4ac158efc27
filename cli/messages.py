"""What a command says as its files are done: lines, or on a terminal a progress bar."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from megimg._batch.results import UP_TO_DATE, FileResult, Status, summary
from megimg._batch.stages import ALREADY_DONE
from megimg._files.encode import location_notice
from megimg._files.errors import name_of, printable
from megimg._files.formats import AnyFormat, promised_format
from megimg._files.streams import STANDARD_INPUT, STANDARD_OUTPUT

from .console import say

_ERASE_LINE = "\r\x1b[K"


class Messages:
    """Tells of each result, and counts them."""

    def __init__(self, *, quiet: bool, dry_run: bool, is_joined: bool) -> None:
        self.counts: Counter[Status] = Counter()
        self.formats: set[AnyFormat | None] = set()
        """What the outputs' names promise."""
        self._quiet, self._dry_run, self._is_joined = quiet, dry_run, is_joined
        self._said: set[str] = set()
        self._located = self._unlocated = self._fresh = 0
        self._shows_parts, self._percent = False, -1
        self._advance: Callable[[int], None] | None = None

    @contextmanager
    def progress(self, total: Callable[[], int], is_several: bool) -> Iterator[None]:
        is_shown = not (self._quiet or self._dry_run) and bool(sys.stderr and sys.stderr.isatty())
        self._shows_parts = is_shown and not is_several
        if not (is_several and is_shown):
            yield
            return
        try:
            with click.progressbar(length=max(total(), 1), file=sys.stderr, show_pos=True) as bar:

                def advance(count: int) -> None:
                    bar.length = max(total(), bar.pos + count)  # Headers may change it.
                    bar.update(count)

                self._advance = advance
                yield
        finally:
            self._advance = None

    def show_part(self, done: int, total: int) -> None:
        """For the one long file of a command, which may take several passes."""
        if self._shows_parts and (percent := 100 * done // total) != self._percent:
            self._percent = percent
            bar = "#" * (percent * 36 // 100)
            click.echo(f"{_ERASE_LINE}  [{bar:-<36}]  {percent}%", nl=False, err=True)

    def tell(self, _place: object, result: FileResult) -> None:
        self.counts[result.status] += 1
        if UP_TO_DATE not in result.notices:
            self._describe(result)
        else:
            self._fresh += 1
        if self._advance is not None:
            self._advance(1)

    def _describe(self, result: FileResult) -> None:
        self.formats.add(promised_format(result.output or ""))
        self._located += result.has_location
        source = STANDARD_INPUT.name if result.input == "-" else printable(result.input)
        target = STANDARD_OUTPUT.name if result.output == "-" else printable(result.output or "")
        if result.status == "failed":
            self._once(f"megimg: {result.error}")
        elif not self._quiet and self._advance is None:
            is_skipped = result.status == "skipped"
            skipped = "already changed" if ALREADY_DONE in result.notices else "exists"
            detail = f"{skipped}, skipped" if is_skipped else f"{result.width}x{result.height}"
            self.say(f"{source}{', ...' * self._is_joined} -> {target} ({detail})")
        for notice in result.notices:
            if notice.endswith(location_notice()):  # One note at the end tells of them all.
                self._unlocated += 1
            elif notice != ALREADY_DONE and not self._quiet:
                is_its_own = notice.startswith("its quality was lowered")
                start = "" if self._is_joined else f"{target if is_its_own else source}: "
                self._once(f"megimg: note: {start}{notice}")

    def _once(self, line: str) -> None:
        """The results of one input often have the same to say."""
        if line not in self._said:
            self._said = {line} if len(self._said) > 1000 else self._said | {line}
            self.say(line)

    def close(self, is_several: bool, passed_over: int, record: Path | None) -> None:
        counts = self.counts
        if (is_several or self._dry_run or self._fresh) and not self._quiet:
            done = counts["written"], counts["skipped"], counts["failed"], counts["planned"]
            line = summary(*done, passed_over)
            self.say(line.replace("skipped", "up to date") if self._fresh else line)
        if record is not None:
            self.note(
                "the same command will finish the job and change no file twice; "
                f"to start afresh, delete {name_of(record)}"
            )
        if self._unlocated:
            files = "1 file" if self._unlocated == 1 else f"{self._unlocated} files"
            was = "would be" if self._dry_run else "was"
            self.note(f"the GPS position {was} left out of {files}; --keep-location keeps it")
        if self._located == 1:
            self.note("1 written file holds a GPS location; --strip removes it")
        elif self._located:
            self.note(f"{self._located} written files hold a GPS location; --strip removes it")

    def note(self, text: str) -> None:
        if not self._quiet:
            self.say(f"megimg: note: {text}")

    def say(self, line: str) -> None:
        has_bar, self._percent = self._advance is not None or self._percent >= 0, -1
        say(_ERASE_LINE * has_bar + line)
