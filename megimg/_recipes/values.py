"""The kinds of value that options take, and how each is read from text."""

import math
import re
from functools import partial

from .definition import Kind, Option, named
from .typed_numbers import parse_numbers

Shape = tuple[int, int]


def choice(names: tuple[str, ...]) -> Kind:
    quoted = ", ".join(f'"{name}"' for name in names)
    parse, form = partial(named, names=names, what="a choice"), f"One of {', '.join(names)}."
    return Kind("NAME", parse, f"one of {quoted}", choices=names, form=form)


def _or_scale(text: str) -> str:
    return f" For a share, resize takes --scale {text[:20]}." if text.endswith("%") else ""


def parse_length(text: str) -> int:
    if not re.fullmatch(r"\+?0*[1-9][0-9]*", text.strip()):
        raise ValueError(
            f"{text[:60]!r} is not a whole number of pixels above 0, such as 640.{_or_scale(text)}"
        )
    return int(text)


def parse_angle(text: str) -> float:
    numbers = parse_numbers(text) or []
    if len(numbers) != 1:
        raise ValueError(f"{text[:60]!r} is not a finite number of degrees, such as -90 or 2.5.")
    return numbers[0]


def parse_real(text: str) -> float:
    numbers = parse_numbers(text) or []
    if len(numbers) != 1:
        raise ValueError(f"{text[:60]!r} is not a finite number, such as 2 or 0.5.")
    return numbers[0]


def parse_gain(text: str) -> float:
    """A number, or a percentage."""
    return parse_real(text.strip()[:-1]) / 100 if text.strip().endswith("%") else parse_real(text)


def parse_count(text: str) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,18}", text.strip()):
        raise ValueError(f"{text[:60]!r} is not a whole number, such as 3.")
    return int(text)


def parse_level(text: str) -> float | str:
    return parse_real(text) if parse_numbers(text) else named(text, ("otsu", "mean"), "a method")


def parse_range(text: str) -> list[float]:
    numbers = parse_numbers(text) or []
    if len(numbers) != 2:
        raise ValueError(f"{text[:60]!r} is not LOW,HIGH, such as 0,4095.")
    return numbers


def parse_span(text: str) -> float | list[float]:
    numbers = parse_numbers(text) or []
    if len(numbers) not in (1, 2):
        raise ValueError(f"{text[:60]!r} is not one number or LOW,HIGH, such as 0.5,2.")
    return numbers if len(numbers) == 2 else numbers[0]


def parse_number(text: str) -> float:
    """Any, with NaN and the infinities. A whole one stays exact."""
    try:
        return int(text) if text.strip().lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{text[:60]!r} is not a number, such as -9999 or nan.") from None


def parse_size(text: str) -> Shape:
    """WIDTHxHEIGHT in the shell; (height, width) for the library."""
    match = re.fullmatch(r"0*([1-9][0-9]*) *[xX×] *0*([1-9][0-9]*)", text.strip())
    if match is None:
        raise ValueError(
            f"{text[:60]!r} is not WIDTHxHEIGHT in pixels, such as 640x480.{_or_scale(text)}"
        )
    return int(match[2]), int(match[1])


def parse_bounds(text: str) -> tuple[int | None, int | None]:
    """The same, or with one side free: 800x or x600."""
    if match := re.fullmatch(r"0*([1-9][0-9]*) *[xX×]|[xX×] *0*([1-9][0-9]*)", text.strip()):
        return match[2] and int(match[2]), match[1] and int(match[1])  # type: ignore[return-value]
    if text.strip().isdecimal():
        side = text.strip()[:20]
        raise ValueError(f"{side!r} is one side: give {side}x{side}, {side}x or x{side}.")
    return parse_size(text)


def parse_focus(text: str) -> list[float] | str:
    if text.strip().lower() == "auto":
        return "auto"
    is_percent = text.count("%") == 2
    numbers = parse_numbers(text.replace("%", "") if is_percent else text) or []
    shares = [number / 100 if is_percent else number for number in numbers]
    if len(shares) != 2 or not all(0 <= share <= 1 for share in shares):
        raise ValueError(f"{text[:60]!r} is not auto, or X,Y from 0 to 1, such as 0.5,0.3.")
    return shares


def parse_factor(text: str) -> float:
    """A positive number, or a percentage."""
    try:
        factor = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        factor = math.nan
    if not 0 < factor < math.inf:
        raise ValueError(f"{text[:60]!r} is not a positive number, such as 0.5 or 50%.")
    return factor


def parse_aspect(text: str) -> float:
    """Width over height, as one number or as two."""
    try:
        width, height = [*map(float, re.split("[:/xX]", text, maxsplit=1)), 1][:2]
    except ValueError:
        width = height = math.nan
    if not (height > 0 and 0 < width / height < math.inf):
        raise ValueError(f"{text[:60]!r} is not width over height, such as 210:297 or 0.707.")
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
        raise ValueError(f"{text[:60]!r} is not one number, or two as X,Y or WxH.")
    return numbers[-1], numbers[0]


def parse_pixel_pair(text: str) -> Shape:
    """The same, in whole pixels."""
    y, x = parse_pair(text)
    if not (y.is_integer() and x.is_integer()):
        raise ValueError(f"{text[:60]!r} is not in whole pixels.")
    return int(y), int(x)


def _pixels(text: str, counts: tuple[int, ...], form: str) -> list[int]:
    numbers = parse_numbers(text) or []
    if len(numbers) not in counts or not all(number.is_integer() for number in numbers):
        raise ValueError(f"{text[:60]!r} is not {form}.")
    return [int(number) for number in numbers]


def parse_border_value(text: str) -> str | float | list[float]:
    """One number, one for each channel, or else a colour, which the step checks."""
    numbers = parse_numbers(text)
    if not numbers:
        return text
    return numbers if len(numbers) > 1 else numbers[0]


def parse_per_channel(text: str) -> list[float]:
    numbers = parse_numbers(text)
    if not numbers:
        raise ValueError(f"{text[:60]!r} is not one number or one for each channel, such as 0.5.")
    return numbers


def check_background(text: str) -> str:
    """A CSS colour."""
    from .._arrays.colours import as_colour

    as_colour("background", text)
    return text


LENGTH = Kind("N", parse_length, "a whole number, such as 640", (0,))
ANGLE = Kind("ANGLE", parse_angle, "a number, such as -90", (0,))
NUMBER = Kind("NUMBER", parse_number, "a number, such as -9999 or nan", (0,))
REAL = Kind("NUMBER", parse_real, "a number, such as 2 or 0.5", (0,))
GAIN = Kind("FACTOR", parse_gain, 'a number, such as 0.5 or "50%"', (0,))
COUNT = Kind("N", parse_count, "a whole number, such as 3", (0,))
LEVEL = Kind("VALUE", parse_level, 'a number, "otsu" or "mean"', (0,))
RANGE = Kind("LOW,HIGH", parse_range, "[low, high]", (1,))
SPAN = Kind("LOW,HIGH", parse_span, "a number or [low, high]", (0, 1), form="Or one value.")
SPAN_ABOUT_0 = SPAN._replace(form="Or D, for -D,D.")
SPAN_ABOUT_1 = SPAN._replace(form="Or D, for 1-D,1+D.")
DTYPE = choice(
    ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float16", "float32", "float64")
)
SIZE = Kind("WxH", parse_size, 'a size, such as "640x480" or [640, 480]', (1,), separator="x")
BOUNDS = SIZE._replace(parse=parse_bounds, form="800x and x600 leave a side free.")
FOCUS = Kind(
    "X,Y|auto",
    parse_focus,
    '[x, y] or "auto"',
    (1,),
    form="Shares of the size, such as 0.5,0.3, or auto for the subject.",
)
FACTOR = Kind(
    "FACTOR", parse_factor, 'a number, such as 0.5 or "50%"', (0,), form="Such as 0.5 or 50%."
)
ASPECT = Kind(
    "W:H",
    parse_aspect,
    "a ratio, such as 0.707 or [210, 297]",
    (0, 1),
    separator=":",
    form="Such as 210:297.",
)
BOX = Kind("L,T,R,B", parse_box, "[left, top, right, bottom]", (1,))
PADDING = Kind(
    "PIXELS",
    parse_padding,
    "a number, [x, y] or [left, top, right, bottom]",
    (0, 1),
    form="N all round, X,Y (X at left and right), or LEFT,TOP,RIGHT,BOTTOM.",
)
PAIR = Kind("PIXELS", parse_pair, "a number or [x, y]", (0, 1), form="One number, or X,Y.")
PIXEL_PAIR = Kind(
    "PIXELS",
    parse_pixel_pair,
    "a whole number or [x, y]",
    (0, 1),
    form="One number, or two as X,Y or WxH.",
)
COUNTS = PIXEL_PAIR._replace(metavar="COUNT", form="One number, or ACROSSxDOWN.")
PER_CHANNEL = Kind(
    "NUMBERS",
    parse_per_channel,
    "a number, or one for each channel",
    (0, 1),
    form="One number, or one for each channel.",
)
FILL = Kind(
    "VALUE",
    parse_border_value,
    'a colour, such as "navy", or numbers',
    (0, 1),
    form="A colour, transparent, a number, or a number for each channel.",
)
COLOUR = Kind("COLOUR", check_background, 'a colour, such as "black" or "#202020"')
CODE = Kind("NAME", str.strip, 'a name, such as "RGB2GRAY"')

# Every step takes it. A command has it among the options about files.
BACKGROUND = Option("background", COLOUR, "For this step's padding and borders.", "background")
