"""The entry point: the list of commands, and what all of them do when interrupted."""

import errno
import os
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import Any

import click

from megimg._options import IN_SHELL
from megimg._recipes.catalogue import COMMAND_NAMES, command_named

from . import startup
from .console import say, silence
from .help import format_commands, habit

EXIT_BAD_USAGE = 2
_SIGINT = 2


class _OnDemand(Mapping[str, click.Command]):
    """The commands by name, each made only when it is asked for."""

    _NAMES = (*COMMAND_NAMES, "run", "split", "info")

    def __getitem__(self, name: str) -> click.Command:
        if name in COMMAND_NAMES:
            from .transforming import as_click_command

            return as_click_command(command_named(name))
        if name not in self._NAMES:
            raise KeyError(name)
        command: click.Command = getattr(import_module(f".{name}", __package__), name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(self._NAMES)

    def __len__(self) -> int:
        return len(self._NAMES)


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the whole program."""
        startup.begin()
        try:
            return super().__call__(*args, **kwargs)
        except OSError as error:  # A file's own have been told of, a full disk included.
            silence(sys.stdout)
            action = "cannot write standard output: " if error.errno == errno.ENOSPC else ""
            say(f"megimg: {action}{error.strerror or error}")
            sys.exit(1)
        finally:
            startup.end()

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        format_commands(self, ctx, formatter)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _OnDemand._NAMES and not ctx.resilient_parsing:
            first = "a command comes before the files" if os.path.exists(args[0]) else None
            if cure := habit(args[0]) or first:
                ctx.fail(f"No such command {args[0]!r}; {cure}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        token = IN_SHELL.set(True)
        ctx.call_on_close(lambda: IN_SHELL.reset(token))
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # It quotes what was typed, which may be a signed URL.
            from megimg._files.urls import redacted

            error.message = redacted(error.message)  # type: ignore[misc]
            raise
        except KeyboardInterrupt as stop:
            say("megimg: interrupted")
            ctx.exit(128 + getattr(stop, "number", _SIGINT))
        except ValueError as error:
            # The library reads its environment variables as a command imports it.
            if not str(error).startswith("MEGIMG_"):
                raise
            say(f"megimg: {error}")
            ctx.exit(EXIT_BAD_USAGE)


@click.group(
    "megimg",
    cls=_Commands,
    commands=_OnDemand(),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="megimg", message="megimg %(version)s")
def main() -> None:
    """Fast, exact image processing.

    \b
    Examples:
      megimg resize photo.jpg -o small.jpg --width 640
      megimg run photos/ -o site/ --widths 400,800 --format jpg,webp --update
      megimg run scans/ -o scans.pdf --step deskew --step threshold --join

    Exit status: 0 all done, 1 some file failed, 2 bad usage, 130 Ctrl-C, 143 SIGTERM.
    """
