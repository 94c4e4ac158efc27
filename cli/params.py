"""Kinds of option value, as functions for click's `type`."""

import math
import re
from typing import Literal

import click

from .typed_numbers import parse_numbers

PIXELS = click.IntRange(min=1)

Shape = tuple[int, int]


def parse_size(text: str) -> Shape:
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


def parse_aspect(text: str) -> float:
    """Width over height, as one number or as two."""
    try:
        width, height = [*map(float, re.split("[:/xX]", text, maxsplit=1)), 1][:2]
    except ValueError:
        width = height = math.nan
    if not (height > 0 and 0 < width / height < math.inf):
        raise click.BadParameter(f"{text!r} is not width over height, such as 210:297 or 0.707.")
    return width / height


def parse_box(text: str) -> list[int]:
    """LEFT,TOP,RIGHT,BOTTOM."""
    return _pixels(text, (4,), "LEFT,TOP,RIGHT,BOTTOM in whole pixels, such as 10,20,650,500")


def parse_padding(text: str) -> list[tuple[int, int]]:
    """N, X,Y or LEFT,TOP,RIGHT,BOTTOM in the shell; ((top, bottom), (left, right)) in Python."""
    form = "N, X,Y or LEFT,TOP,RIGHT,BOTTOM in whole pixels, such as 20 or 20,10"
    left, top, right, bottom = (_pixels(text, (1, 2, 4), form) * 4)[:4]
    return [(top, bottom), (left, right)]


def parse_pair(text: str) -> tuple[float, float]:
    """N, X,Y or WxH in the shell; (y, x) for the library."""
    numbers = parse_numbers(text.lower().replace("x", ",")) or []
    if len(numbers) not in (1, 2):
        raise click.BadParameter(f"{text!r} is not one number, or two as X,Y or WxH.")
    return numbers[-1], numbers[0]


def parse_pixel_pair(text: str) -> Shape:
    """The same, in whole pixels."""
    y, x = parse_pair(text)
    if not (y.is_integer() and x.is_integer()):
        raise click.BadParameter(f"{text!r} is not in whole pixels.")
    return int(y), int(x)


def parse_range(text: str) -> tuple[float, float] | Literal["auto"]:
    """LOW,HIGH or auto."""
    if text.lower() == "auto":
        return "auto"
    ends = parse_numbers(text) or []
    if len(ends) != 2 or not -math.inf < ends[0] < ends[1] < math.inf:
        raise click.BadParameter(f"{text!r} is not auto, or LOW,HIGH such as 0,4095.")
    return ends[0], ends[1]


def _pixels(text: str, counts: tuple[int, ...], form: str) -> list[int]:
    numbers = parse_numbers(text) or []
    if len(numbers) not in counts or not all(number.is_integer() for number in numbers):
        raise click.BadParameter(f"{text!r} is not {form}.")
    return [int(number) for number in numbers]


def parse_border_value(text: str) -> str | float | list[float]:
    """One number, one for each channel, or else a colour, which the step checks."""
    numbers = parse_numbers(text)
    if not numbers:
        return text
    return numbers if len(numbers) > 1 else numbers[0]


def check_background(text: str) -> str:
    """An opaque CSS colour."""
    from megimg._files.colours import as_background

    try:
        as_background(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from error
    return text
