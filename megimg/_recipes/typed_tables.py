"""Rows of numbers as people type them, and as Python, MATLAB and spreadsheets write them out."""

import re
from typing import NamedTuple

from .table_headings import (
    heading_in_comment,
    labelled_points,
    points_under_headings,
    refuse_unread,
    without_numbering,
)
from .typed_numbers import DASHES, FIELD, NUMBER, numbers_in, parse_numbers

Rows = list[list[float]]

_BRACKET = r"[()\[\]{}]"

# Not a spreadsheet's #N/A or #DIV/0!, which stands where a number is missing.
_COMMENT = re.compile(r"(#(?!N/A|[A-Z/0]+[!?])|//|^\s*%|^```).*")
# What Python prints around numbers. CSS's matrix(a, b, ...) lists columns first, so it is not here.
_WRAPPING = re.compile(
    r"""
    ,\s*(dtype|device|shape)=(\([\d,\s]*\)|[\w.:'"]+)
    | \b(\w+\.)?(array|asarray|tensor|matrix|float\d+)(?=\(\s*[(\[])
    | ^[ \t]*\w+[ \t]*=
    | "\w+"\s*:(?=\s*\[)
    """,
    re.VERBOSE | re.MULTILINE,
)
_NUMPY_SCALAR = re.compile(r"\bnp\.\w+\(([^()\[\]]*)\)")
# What programs write where a number is missing or not finite.
_NO_NUMBER = re.compile(r"[-+]?(nan|inf|infinity|n/?a|<na>|null|none|#[\w/]+[!?]?)", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d]{3}")
_INNER_COMMA = re.compile(r"(?<=\d),(?=\d)")
_THOUSANDS = re.compile(r"(?<![\d,])[1-9]\d{0,2},\d{3}(?!\d)")


class Table(NamedTuple):
    """The numbers that an option wants."""

    columns: int
    row_counts: tuple[int, ...]
    description: str


def parse_table(text: str, table: Table) -> Rows:
    """The rows that `text` spells, with or without breaks between them.

    Raises `ValueError` with the cause if it spells anything else.

    >>> parse_table("[1 -2; 3e2 .5]", Table(2, (2,), "two pairs"))
    [[1.0, -2.0], [300.0, 0.5]]
    """
    text, are_points = text.translate(DASHES), table.columns == 2
    text = _NUMPY_SCALAR.sub(r"\1", "\n".join(_without_comments(text.splitlines())))
    if are_points and (points := labelled_points(text)):
        return _shaped(_groups(points), table)
    lines = _WRAPPING.sub("", text).split("\n")
    if are_points and (columns := points_under_headings(lines)):
        lines, start = columns, 0
    else:
        lines = without_numbering(lines, _first_row(lines), max(table.row_counts))
        start = _first_row(lines)
    titles = [line for line in lines[:start] if FIELD.search(line)]
    refuse_unread(titles, lines[start], are_points)
    for number, line in enumerate(lines[start:], start + 1):
        numbers_in(line, f" on line {number}" if len(lines) > 1 else "")

    body = "\n".join(lines[start:])
    try:
        rows = _shaped(_groups(body), table)
    except ValueError as error:
        rows = _with_decimal_commas(body, table)
        if not rows:
            raise ValueError(f"{error}{_hint(titles, body, table)}") from None
    if len(rows) + 1 in table.row_counts and titles and _may_be_a_row(titles[-1], table):
        raise ValueError(
            f"{titles[-1].strip()[:40]!r} is no row of numbers: correct it, or put # before a title"
        )
    return rows


def parse_rows(text: str) -> Rows:
    """The same for any number of rows and columns, which only the breaks can then tell.

    >>> parse_rows("1 2 1; 2 4 2"), parse_rows("0,5;1\\n2;0,25")
    ([[1.0, 2.0, 1.0], [2.0, 4.0, 2.0]], [[0.5, 1.0], [2.0, 0.25]])
    """
    text = "\n".join(_COMMENT.sub("", line) for line in text.translate(DASHES).splitlines())
    lines = _WRAPPING.sub("", _NUMPY_SCALAR.sub(r"\1", text)).split("\n")
    start = _first_row(lines)
    for number, line in enumerate(lines[start:], start + 1):
        numbers_in(line, f" on line {number}" if len(lines) > 1 else "")
    body = "\n".join(lines[start:]).strip()
    cells = [re.findall(r"[^\s;]+", line) for line in body.split("\n")]
    if (
        _INNER_COMMA.search(body)
        and max(map(len, cells)) > 1
        and all(NUMBER.fullmatch(cell.replace(",", ".")) for line in cells for cell in line)
    ):
        if len(cells) == 1 and not re.search(r"\d\s+[-\d]", body):
            raise ValueError("its commas may be decimal points or lie between numbers: use spaces")
        if "." in body:
            raise ValueError("its numbers have both points and commas: use decimal points only")
        body = body.replace(",", ".")
    rows = _groups(body)
    if len(rows) == 1 and len(rows[0]) == len(list(filter(NUMBER.search, body.split(";")))):
        rows = [[number] for number in rows[0]]  # a column, as in 1; 2; 1
    if len(lengths := {len(row) for row in rows}) != 1:
        got = f"rows of {' and '.join(map(str, sorted(lengths)))}" if rows else "none"
        raise ValueError(f"expected rows of numbers that are all as long, got {got}")
    if titles := [
        line for line in lines[:start] if _may_be_a_row(line, Table(len(rows[0]), (), ""))
    ]:
        raise ValueError(
            f"{titles[-1].strip()[:40]!r} is no row of numbers: correct it, or put # before a title"
        )
    return rows


def _without_comments(lines: list[str]) -> list[str]:
    """Headings above all else stay, even in a comment."""
    kept = [_COMMENT.sub("", line) for line in lines]
    first = next((at for at, line in enumerate(kept) if line.strip()), 0)
    for at in range(first):
        kept[at] = heading_in_comment(lines[at])
    return kept


def _first_row(lines: list[str]) -> int:
    """Where the numbers start, below any titles and headings; 0 if no line looks like a row."""
    for index, line in enumerate(lines):
        numeric = [
            bool(NUMBER.fullmatch(field) or _NO_NUMBER.fullmatch(field))
            for field in FIELD.findall(line)
        ]
        # "Page 2" is a title, and "2 pages" a faulty row.
        if numeric and 2 * sum(numeric) + numeric[0] > len(numeric):
            return index
    return 0


def _may_be_a_row(title: str, table: Table) -> bool:
    """Whether it is as long as one, and has a digit and no real word: `l O 5`, with two slips."""
    is_as_long = len(FIELD.findall(title)) == table.columns
    return is_as_long and bool(re.search(r"(?<![^\W\d])\d", title)) and not _WORD.search(title)


def _groups(text: str) -> Rows:
    """The numbers, in the rows that brackets, lines or semicolons make."""
    if re.search(_BRACKET, text):
        text = re.sub(r",\s*\n", ",", text)  # Python wraps a long list after a comma.
    for breaks in (rf"{_BRACKET}|\n|;", rf"{_BRACKET}|\n"):
        groups = [group for part in re.split(breaks, text) if (group := numbers_in(part))]
        if any(len(group) > 1 for group in groups):  # If not, semicolons separate columns.
            return groups
    return groups


def _shaped(groups: Rows, table: Table) -> Rows:
    numbers = [number for group in groups for number in group]
    lengths = [len(group) for group in groups]
    unbroken = len(groups) <= 1 or set(lengths) == {1}
    whole = len(numbers) in (count * table.columns for count in table.row_counts)
    if whole and (unbroken or set(lengths) == {table.columns}):
        return [numbers[at : at + table.columns] for at in range(0, len(numbers), table.columns)]
    got = f"{len(numbers)} number{'s' * (len(numbers) != 1)}"
    if not unbroken and len(groups) < 10:
        got += f", in rows of {', '.join(map(str, lengths))}"
    raise ValueError(f"expected {table.description}, got {got}")


def _with_decimal_commas(text: str, table: Table) -> Rows:
    """The rows, one on a line, if commas in numbers can only be decimal marks; otherwise none."""
    if "." in text or _THOUSANDS.search(text):
        return []
    rows = [parse_numbers(line) for line in _INNER_COMMA.sub(".", text).split("\n")]
    if None in rows:
        return []
    try:
        filled = [row for row in rows if row]
        return filled if filled == _shaped(filled, table) else []
    except ValueError:
        return []


def _hint(titles: list[str], body: str, table: Table) -> str:
    if titles and _may_be_a_row(titles[-1], table):
        faulty = next(field for field in FIELD.findall(titles[-1]) if not NUMBER.fullmatch(field))
        shown = titles[-1].strip()[:40]
        return f"; {shown!r} was taken as a title, since {faulty[:40]!r} is not a number"
    if _INNER_COMMA.search(body) and re.search(r"\d[ \t;]+[-\d]", body):
        return "; write decimals with a point, and nothing between thousands"
    skipped = [line.strip() for line in titles if re.search(r"\d", line)]
    if skipped:
        return f"; {skipped[-1][:40]!r} was taken as a title"
    return "; put quotes around numbers with spaces between" if NUMBER.fullmatch(body) else ""
