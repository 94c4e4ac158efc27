"""Numbers as people type them."""

import math
import re

NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
FIELD = re.compile(r"""[^\s,;()\[\]{}"'|]+""")
DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")


def parse_numbers(text: str) -> list[float] | None:
    """The numbers in `text`, however they are separated; None if it holds anything else."""
    try:
        return numbers_in(text.translate(DASHES))
    except ValueError:
        return None


def numbers_in(text: str, place: str = "") -> list[float]:
    fields = FIELD.findall(text)
    for field in fields:
        if not (NUMBER.fullmatch(field) and math.isfinite(float(field))):
            raise ValueError(f"{field[:40]!r}{place} is not a finite number")
    return [float(field) for field in fields]
