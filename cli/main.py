"""The entry point: the list of commands, and what all of them do when interrupted."""

from typing import Any

import click

from megimg._pipeline.commands.catalogue import COMMANDS

from .info import info
from .run import run
from .transforming import as_click_command

EXIT_BAD_USAGE = 2
EXIT_INTERRUPTED = 130


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("megimg: interrupted", err=True)
            ctx.exit(EXIT_INTERRUPTED)
        except ValueError as error:
            # The library reads its environment variables as a command imports it.
            if not str(error).startswith("MEGIMG_"):
                raise
            click.echo(f"megimg: {error}", err=True)
            ctx.exit(EXIT_BAD_USAGE)


@click.group(
    "megimg",
    cls=_Commands,
    commands=[*map(as_click_command, COMMANDS.values()), run, info],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="megimg", message="megimg %(version)s")
def main() -> None:
    """Fast, exact image processing.

    \b
    Example:
      megimg resize photo.jpg -o small.jpg --width 640

    Exit status: 0 all done, 1 some file failed, 2 bad usage, 130 interrupted.
    """
