"""What a table's headings and labels say about its numbers: above all, which are x and which y."""

import csv
import re
from collections.abc import Sequence
from itertools import product

from .typed_numbers import FIELD, NUMBER

_DELIMITERS = ",;\t "
_AXES = {"x": "x", "col": "x", "column": "x", "y": "y", "row": "y"}
# Headings that name an axis only as a whole. The last two are napari's.
_WHOLE_NAMES = {"u": "x", "v": "y", "c": "x", "r": "y", "left": "x", "top": "y"}
_WHOLE_NAMES |= {"axis-1": "x", "axis-0": "y"}
_PIXELS = {"px", "pix", "pixel", "pixels"}
_OTHER_UNITS = {"nm", "um", "µm", "μm", "micron", "microns", "mm", "cm", "m", "inch", "inches"}
_OTHER_UNITS |= {"pt", "deg", "%", "percent", "norm", "normalized", "normalised"}

_WORD = re.compile(r"%|[^\W\d_]+")
# Between the words of cornerX and XPos; and the x of 2x3, which is none.
_NEW_WORD = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[XY])(?=[A-Z][a-z])|(?<=\d)x(?=\d)")
_SPACED_UNIT = re.compile(r"(?<=\w) (?=[(\[][^\s\d]+[)\]])")
_LABELLED = re.compile(
    rf"""(?<![\w.])([xy])["']?[ \t]*[:=]\s*["']?({FIELD.pattern})(,\d)?""", re.IGNORECASE
)


def labelled_points(text: str) -> str | None:
    """One point on a line, x first, if each number has a label: `{"x": 80, "y": 40}` or `x=80`."""
    found = [(axis.lower(), value, rest) for axis, value, rest in _LABELLED.findall(text)]
    axes = [axis for axis, value, _ in found if NUMBER.fullmatch(value)]
    if len(axes) <= 2 or len(set(axes)) < 2:  # a title may have one pair
        return None
    if any(rest for *_, rest in found):
        raise ValueError("after x and y, write decimals with a point")
    points = [
        {axis: value for axis, value, _ in found[at : at + 2]} for at in range(0, len(found), 2)
    ]
    if any(len(point) < 2 for point in points):
        raise ValueError("each point must have one x and one y")
    return "\n".join(f"{point['x']} {point['y']}" for point in points)


def points_under_headings(lines: Sequence[str]) -> list[str] | None:
    """Only the x and y columns, if a line has them as headings. Lines keep their numbers."""
    headed = [(at, ways) for at, line in enumerate(lines) if (ways := _as_headings(line))]
    if not headed:
        return None
    at, ways = headed[0]
    for below, its_ways in headed[1:]:  # a title may mention the axes too
        if any(map(_has_number, lines[at + 1 : below])):
            break
        at, ways = below, its_ways
    for headings, delimiter in product(ways.values(), [*ways, *_DELIMITERS]):
        rows = [_cells(row, delimiter) for row in lines[at + 1 :]]
        if all(len(row) == len(headings) for row in rows if any(row)):
            columns = _point_columns(headings)
            for number, row in enumerate(rows, at + 2):
                if any(row) and (empty := [headings[i] for i in columns if not row[i]]):
                    raise ValueError(f"line {number} has nothing under {empty[0][:40]!r}")
            kept = ("\t".join(row[i] for i in columns) if any(row) else "" for row in rows)
            return [""] * (at + 1) + list(kept)
    if any(sum(map(_is_plain, ways[delimiter])) > 1 for delimiter in ways.keys() - {" "}):
        raise ValueError(f"each row must have one value under each of {lines[at].strip()[:60]!r}")
    return None  # a title that mentions the axes


def heading_in_comment(comment: str) -> str:
    """The text of a comment such as `# y,x`, which is how `np.savetxt` writes headings; or none."""
    text = comment.strip().lstrip("#/% ")
    words = [word for word in _words(text) if word not in _PIXELS]
    is_usual = [_AXES.get(word) for word in words] == ["x", "y"]
    is_heading = set(words) <= _AXES.keys() | _OTHER_UNITS and _as_headings(text)
    return text if is_heading and not is_usual else ""


def refuse_unread(titles: Sequence[str], row: str, are_points: bool) -> None:
    """Refuse lines above the numbers that may give them another order than x first."""
    for title in titles:
        if _axes_in(title)[:2] == ["y", "x"]:
            raise ValueError(f"{title.strip()[:60]!r} puts y before x, but x must come first")
    if not (are_points and titles):
        return
    for delimiter in ",;\t":
        headings = _cells(titles[-1], delimiter)
        if len(headings) == len(_cells(row, delimiter)) == 2 and all(map(_words, headings)):
            raise ValueError(
                f"the headings {titles[-1].strip()[:60]!r} do not say which column is x: "
                "name them x and y, or put # before a title"
            )


def without_numbering(lines: Sequence[str], first_row: int, most_rows: int) -> list[str]:
    """Less the numbers 0, 1, 2... with which pandas heads its columns and starts its rows.

    Its headings are on the line `first_row` if they are numbers, and above it if not.
    """
    for top, delimiter in product((first_row, max(first_row - 1, 0)), ",;\t"):
        headings, *rows = (_cells(line.rstrip(delimiter), delimiter) for line in lines[top:])
        rows = [row for row in rows if any(row)]
        if len(rows) < 2 or any(len(row) != len(headings) for row in rows):
            continue
        has_index = not headings[0] and _counts([row[0] for row in rows])
        is_numbered = _counts(headings[has_index:]) and (has_index or len(rows) == most_rows)
        if has_index or is_numbered:
            heading, *kept = (line.split(delimiter, has_index)[-1] for line in lines[top:])
            return [*lines[:top], "" if is_numbered else heading, *kept]
    return list(lines)


def _cells(line: str, delimiter: str) -> list[str]:
    found = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in found]


def _has_number(line: str) -> bool:
    return any(map(NUMBER.fullmatch, FIELD.findall(line)))


def _counts(texts: Sequence[str]) -> bool:
    return list(texts) == [str(number) for number in range(len(texts))]


def _as_headings(line: str) -> dict[str, list[str]]:
    """Each delimiter that splits `line` into headings for both axes, with those headings."""
    ways = {}
    if not _has_number(line):
        for delimiter in _DELIMITERS:
            headings = _cells(_SPACED_UNIT.sub("", line) if delimiter == " " else line, delimiter)
            if {"x", "y"} <= set(map(_axis, headings)):
                ways[delimiter] = headings
    return ways


def _point_columns(headings: Sequence[str]) -> list[int]:
    """The columns of x and y, in that order; of each point in turn if a row holds several."""
    columns = {}
    for axis in "xy":
        named = [at for at, heading in enumerate(headings) if _axis(heading) == axis]
        in_pixels = [at for at in named if _OTHER_UNITS.isdisjoint(_words(headings[at]))]
        if not in_pixels or re.search(r"[(\[]in[)\]]", headings[in_pixels[0]]):
            raise ValueError(f"{headings[named[0]][:40]!r} is not in pixels: convert it to them")
        plain = [at for at in in_pixels if _is_plain(headings[at])]
        columns[axis] = [at for at in plain if axis in _words(headings[at])] or plain or in_pixels
    across, down = columns["x"], columns["y"]
    if len(across) != len(down) or len(across) not in (1, 4):
        shown = ", ".join(headings[at] for at in sorted(across + down))[:60]
        raise ValueError(f"several columns may be x or y ({shown}): keep one of each")
    return [at for pair in zip(across, down, strict=True) for at in pair]


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(_NEW_WORD.sub(" ", text))]


def _axes_in(text: str) -> list[str]:
    return [_AXES[word] for word in _words(text) if word in _AXES]


def _axis(heading: str) -> str | None:
    named = set(_axes_in(heading))
    if len(named) == 1:
        return named.pop()
    return _WHOLE_NAMES.get(heading.lower().partition("(")[0].strip())


def _is_plain(heading: str) -> bool:
    """Whether it names an axis and says nothing else, but perhaps that it is in pixels."""
    words = [word for word in _words(heading) if word not in _PIXELS]
    return len(words) == 1 and words[0] in _AXES
