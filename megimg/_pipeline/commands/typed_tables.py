"""Rows of numbers as people type them, and as Python, MATLAB and spreadsheets write them out."""

import csv
import re
from typing import NamedTuple

from .typed_numbers import DASHES, FIELD, NUMBER, numbers_in, parse_numbers

Rows = list[list[float]]

_AXES = ("x", "y"), ("col", "row"), ("column", "row")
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
    text = "\n".join(_COMMENT.sub("", line) for line in text.translate(DASHES).splitlines())
    lines = _WRAPPING.sub("", _NUMPY_SCALAR.sub(r"\1", text)).split("\n")
    if table.columns == 2:
        lines = _x_and_y(lines)
    start = _first_row(lines)
    for number, line in enumerate(lines[start:], start + 1):
        numbers_in(line, f" on line {number}" if len(lines) > 1 else "")

    body = "\n".join(lines[start:])
    try:
        rows = _shaped(_groups(body), table)
    except ValueError as error:
        rows = _with_decimal_commas(body, table)
        if not rows:
            raise ValueError(f"{error}{_hint(lines[:start], body)}") from None
    return rows


def _x_and_y(lines: list[str]) -> list[str]:
    """Only those two columns, if a line has them as headings. Lines keep their numbers."""
    for index, line in enumerate(lines):
        for delimiter in ",;\t ":
            headings = _cells(line.lower(), delimiter)
            if names := next((pair for pair in _AXES if set(pair) <= set(headings)), None):
                columns = [headings.index(name) for name in names]
                rows = [_cells(row, delimiter) for row in lines[index + 1 :]]
                if all(len(row) == len(headings) for row in rows if any(row)):
                    pairs = ([row[at] for at in columns if any(row)] for row in rows)
                    return [""] * (index + 1) + ["\t".join(pair) for pair in pairs]
                raise ValueError(f"each row must have one value under each of {line.strip()!r}")
    return lines


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _first_row(lines: list[str]) -> int:
    """Where the numbers start, below any titles and headings; 0 if no line looks like a row."""
    for index, line in enumerate(lines):
        numeric = [bool(NUMBER.fullmatch(field)) for field in FIELD.findall(line)]
        # "Page 2" is a title, and "2 pages" a faulty row.
        if numeric and 2 * sum(numeric) + numeric[0] > len(numeric):
            return index
    return 0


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


def _hint(titles: list[str], body: str) -> str:
    if _INNER_COMMA.search(body) and re.search(r"\d[ \t;]+[-\d]", body):
        return "; write decimals with a point, and nothing between thousands"
    skipped = [line.strip() for line in titles if re.search(r"\d", line)]
    if skipped:
        return f"; {skipped[-1][:40]!r} was taken as a title"
    return "; put quotes around numbers with spaces between" if NUMBER.fullmatch(body) else ""
