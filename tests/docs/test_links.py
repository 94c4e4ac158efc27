"""Links, anchors and pictures lead somewhere, and something leads to every page and picture."""

import re

import pytest
from manual import PAGES, ROOT, prose_in, rows_in, text_of


def links_in(page):
    """The file and the anchor of each link that stays in the project."""
    prose = re.sub(r"`[^`]*`", "", prose_in(text_of(page)))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        yield ((ROOT / page).parent / path if path else ROOT / page).resolve(), anchor


def anchors_in(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)$", prose_in(text_of(page)), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for path, anchor in links_in(page):
        assert path.exists()
        assert not anchor or anchor in anchors_in(path), path.name


def test_the_readme_lists_every_page():
    listed = {path for path, _ in links_in("README.md")}
    assert {(ROOT / page).resolve() for page in PAGES if page != "README.md"} <= listed


def test_every_picture_is_shown():
    shown = {path for page in PAGES for path, _ in links_in(page)}
    assert {path.resolve() for path in ROOT.glob("docs/images/*")} <= shown


def test_pages_that_the_source_names_exist():
    for source in (*ROOT.glob("megimg/**/*.py"), *ROOT.glob("cli/*.py")):
        named = re.findall(r"docs/[\w-]+\.md", source.read_text(encoding="utf-8"))
        assert set(named) <= set(PAGES), source


def test_the_files_that_contributors_are_sent_to_exist():
    models = [row[1].strip("`") for row in rows_in(text_of("CONTRIBUTING.md"), "Step")]
    assert models
    assert [name for name in models if not (ROOT / name).exists()] == []
