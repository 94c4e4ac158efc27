"""The manual's Markdown, in the pieces that tests/docs checks."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGES = [
    path.relative_to(ROOT).as_posix()
    for pattern in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md")
    for path in sorted(ROOT.glob(pattern))
]
_BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>[^\n]+) -->\n)?```(?P<language>\w*)\n(?P<code>.*?)^```$", re.M | re.S
)


class Block(NamedTuple):
    language: str
    code: str
    mark: str
    """The comment on the line above, if any."""
    line: int
    """How many lines of the page come before the code."""


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def blocks_in(text):
    assert not re.search(r"^[ >]+```", text, re.M), "an indented block would not be run"
    return [
        Block(m["language"], m["code"], m["mark"] or "", text.count("\n", 0, m.start("code")))
        for m in _BLOCK.finditer(text)
    ]


def prose_in(text):
    return _BLOCK.sub("", text)


def section(text, heading):
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows_in(text, first_heading):
    """The cells in each row of the tables whose first column has this heading."""
    tables = re.findall(rf"^\| {first_heading} \|.*\n\|[-|]+\n((?:\|.*\n)+)", text, re.M)
    rows = "".join(tables).splitlines()
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]
