"""Every command that is a step."""

from .commands import COMMANDS
from .definition import Command, named

_CONVERT_HELP = """Write pictures in another format.

A note names anything that the new format cannot hold.

\b
  megimg convert photo.avif -o photo.jpg --strip
  megimg convert scans/*.tif -o previews/ --format png --range auto"""

_BY_NAME = {c.name: c for c in (*COMMANDS, Command("convert", None, _CONVERT_HELP, (), {}))}
COMMAND_NAMES = tuple(_BY_NAME)


def command_named(text: str) -> Command:
    return _BY_NAME[named(text, COMMAND_NAMES, "a step")]
