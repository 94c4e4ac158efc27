"""Standard streams that may be full, or whose reader may have left."""

import os
import sys
from typing import TextIO

import click


def say(line: str) -> None:
    """Print a message. If nobody can hear it, as after `2>&1 | head`, the work goes on."""
    try:
        click.echo(line, err=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: TextIO) -> None:
    """Or what is left in its buffer would fail again as Python exits."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
