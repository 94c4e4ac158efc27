"""The generated references leave out nothing that is public."""

import inspect
import re
import subprocess
import sys

import click
import pytest
from manual import ROOT, blocks_in, rows_in, section, text_of
from megimg.cli.main import main

import megimg
from megimg._files.formats import FORMATS


def generated(name):
    """The text under each heading that has an anchor, and under "Shared options"."""
    assert f"\n<!-- reference: {name} -->\n" in text_of(f"docs/{name}.md")
    command = [sys.executable, ROOT / "tools" / "reference.py", name]
    text = subprocess.check_output(command, encoding="utf-8")
    _, *parts = re.split(r"^#+ (?:.* \{#)?(.+?)\}?$", text, flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.fixture(scope="module")
def api():
    return generated("api")


@pytest.fixture(scope="module")
def commands():
    return generated("commands")


def public(name, value):
    """Every public object under this one, but for the fields of a class."""
    yield name, value
    if inspect.ismodule(value):
        for member in value.__all__:
            yield from public(f"{name}.{member}", getattr(value, member))
    elif inspect.isclass(value) and not issubclass(value, Exception):
        for member, attribute in inspect.getmembers(value):
            if member[0] != "_" and (callable(attribute) or isinstance(attribute, property)):
                yield f"{name}.{member}", attribute


def test_every_public_name_is_in_the_api_reference(api):
    names = {name for name, _ in public("megimg", megimg)} - {"megimg"}
    assert names | {"megimg.Pipeline.call", "megimg.Pipeline.resize"} <= set(api)


def test_every_argument_is_in_its_signature(api):
    for name, value in public("megimg", megimg):
        if inspect.isroutine(value):
            shown = re.findall(r"\w+", blocks_in(api[name])[0].code)
            assert set(inspect.signature(value).parameters) - {"self"} <= set(shown), name


def test_every_operator_on_tensors_is_in_the_api_reference(api):
    pytest.importorskip("torch")
    from megimg import torch

    assert {f"megimg.torch.{name}" for name in torch.__all__} <= set(api)


def test_numpydoc_sections_become_markdown(api):
    text = api["megimg.read"]
    assert "**Parameters**\n\n`source` " in text
    assert "\n`orient` bool\n:   " in text
    assert "```pycon\n>>> " in api["megimg.resize"]
    assert [name for name, text in api.items() if "\n---" in text] == []


@pytest.mark.parametrize("name", main.commands)
def test_every_option_is_listed_once_for_its_command(name, commands):
    text = commands[name]
    if "(#shared-options)" in text:
        text += commands["Shared options"]
    terms = re.findall(r"^`(-.*)`\n: ", text, re.M)
    listed = [flag for term in terms for flag in re.findall(r"(?<!\S)--?[\w-]+", term)]
    options = [p for p in main.commands[name].params if isinstance(p, click.Option)]
    assert sorted(listed) == sorted(flag for p in options for flag in p.opts + p.secondary_opts)


def test_a_shared_option_is_described_once(commands):
    assert [name for name, text in commands.items() if "`--overwrite`\n: " in text] == [
        "Shared options"
    ]


def test_the_default_qualities_are_those_that_were_measured():
    rows = rows_in(section(text_of("docs/files.md"), "write"), "Format")
    stated = {name.replace("JPEG XL", "JXL"): int(quality) for name, quality, *_ in rows}
    assert stated == {format.label: format.quality for format in FORMATS if format.is_lossy}
