"""``megimg convert``."""

from __future__ import annotations

import click

import megimg

from .transforming import file_options


@click.command()
@file_options
def convert(*, background: str | None) -> megimg.Pipeline:
    """Write pictures in another format.

    A note names anything that the new format cannot hold.

    \b
    Examples:
      megimg convert photo.avif -o photo.jpg --strip
      megimg convert scans/*.tif -o previews/ --format png --range auto
    """
    return megimg.Pipeline()
