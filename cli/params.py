"""Kinds of option value, as functions for click's `type`."""

import math
import re

import click

PIXELS = click.IntRange(min=1)


def parse_size(text: str) -> tuple[int, int]:
    """WIDTHxHEIGHT in the shell; (height, width) for the library."""
    match = re.fullmatch(r"0*([1-9][0-9]*)x0*([1-9][0-9]*)", text, re.IGNORECASE)
    if match is None:
        raise click.BadParameter(f"{text!r} is not WIDTHxHEIGHT in pixels, such as 640x480.")
    return int(match[2]), int(match[1])


def parse_factor(text: str) -> float:
    """A positive number, or a percentage."""
    try:
        factor = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        factor = math.nan
    if not 0 < factor < math.inf:
        raise click.BadParameter(f"{text!r} is not a positive number, such as 0.5 or 50%.")
    return factor


def check_background(text: str) -> str:
    """An opaque CSS colour."""
    from megimg._files.colours import as_background

    try:
        as_background(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    return text
