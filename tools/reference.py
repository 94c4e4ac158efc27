"""Prints a reference as Markdown: ``python tools/reference.py api``, or ``commands``.

Both come from the public objects of the installed package, as `help()` and `--help` do.
"""

import inspect
import re
import sys
import textwrap
from importlib import import_module
from itertools import groupby
from typing import Literal, get_args, get_origin
from unittest.mock import MagicMock

import click
from megimg.cli.main import main

import megimg

LINE_LENGTH = 88
NUMPYDOC_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.M)
LISTS_OF_ENTRIES = {"Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns"}


def prose(text):
    """Plain text as Markdown. Code stays as it is, and the manual's pages become links."""
    pieces = re.split(r"(``.+?``|`[^`]+`)", text, flags=re.S)
    for index in range(0, len(pieces), 2):
        escaped = re.sub(r"[\\*\[\]]|(?<!\w)_", r"\\\g<0>", pieces[index]).replace("<", "&lt;")
        pieces[index] = re.sub(r"docs/([\w-]+)\.md", r"[\1](\1.md)", escaped)
    return "".join(pieces)


def fenced(language, code):
    return f"```{language}\n{code}\n```"


def definition(term, text):
    paragraphs = [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]
    return f"{term}\n:   " + "\n\n    ".join(paragraphs)


def paragraphs(text):
    """Running text, in which a doctest or an indented paragraph is code."""
    for paragraph in filter(str.strip, re.split(r"\n\n+", text.strip("\n"))):
        if paragraph.startswith(">>>"):
            yield fenced("pycon", paragraph)
        elif paragraph.startswith(" "):
            yield fenced("text", textwrap.dedent(paragraph))
        else:
            yield prose(paragraph)


def entries(text):
    """A numpydoc list, in which each ``name : type`` line has its description indented below."""
    for entry in re.split(r"\n+(?=\S)", text.strip()):
        head, _, description = entry.partition("\n")
        names, _, kind = head.partition(" : ")
        if not description and head.endswith("."):  # a closing remark
            yield prose(head)
        elif description:
            yield definition(f"`{names}` {prose(kind)}".strip(), prose(description))
        else:
            yield definition(f"`{names}`", prose(kind)) if kind else f"`{names}`"


def docstring(value):
    text = inspect.getdoc(value) or ""
    if inspect.isclass(value) and text.startswith(f"{value.__name__}("):
        return  # A dataclass without a docstring is given its signature as one.
    summary, *sections = NUMPYDOC_HEADING.split(text)
    yield from paragraphs(summary)
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        yield from entries(body) if title in LISTS_OF_ENTRIES else paragraphs(body)


def signature(name, value):
    """The call with its defaults. The docstring gives the types, in words that a user knows."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self" and not parameter.name.startswith("_")
    ]
    if inspect.isclass(value):  # A generic constructor's *args say nothing.
        parameters = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    call = f"{name}{inspect.Signature(parameters)}"
    lines = textwrap.wrap(call, LINE_LENGTH, subsequent_indent="    ", break_long_words=False)
    return fenced("python", "\n".join(lines))


def heading(level, title, anchor):
    anchor = anchor.replace("__", "")  # Markdown would take them for bold text.
    return f"{'#' * level} `{title}` {{#{anchor}}}"


def describe(name, value, level=3):
    yield heading(level, name.removeprefix("megimg."), name)
    if get_origin(value) is Literal:
        yield f"One of {', '.join(f'`{choice!r}`' for choice in get_args(value))}."
        return
    if inspect.isclass(value) and issubclass(value, Exception):
        yield f"A subclass of `{value.__base__.__name__}`."
    elif not isinstance(value, property):
        yield signature(name, value)
    yield from docstring(value)
    if inspect.isclass(value):
        for member_name, member in members_of(value):
            yield from describe(f"{name}.{member_name}", member, level + 1)


def members_of(cls):
    """The public methods and properties, with those inherited from megimg's other classes."""
    for name, member in inspect.getmembers(cls):
        is_public = name == "__call__" or not name.startswith("_")
        is_ours = (getattr(member, "__module__", None) or "").startswith("megimg")
        if is_public and (isinstance(member, property) or (inspect.isroutine(member) and is_ours)):
            yield name, member


def torch_module():
    """`megimg.torch`, over a stand-in for PyTorch, which its signatures do not need."""
    sys.modules["torch"] = MagicMock()
    return import_module("megimg.torch")


def api():
    public = {f"megimg.{name}": getattr(megimg, name) for name in megimg.__all__}
    modules = [value for value in public.values() if inspect.ismodule(value)]
    for title, are_classes in (("Functions", False), ("Classes", True)):
        yield f"## {title}"
        for name, value in public.items():
            if value not in modules and inspect.isclass(value) == are_classes:
                yield from describe(name, value)
    for module in (*modules, torch_module()):
        yield heading(2, module.__name__, module.__name__)
        yield from docstring(module)
        for name in module.__all__:
            yield from describe(f"{module.__name__}.{name}", getattr(module, name))


def options_of(command):
    """Each option's line of `--help`, as a pair of its flags and its description."""
    context = click.Context(command)
    return [p.get_help_record(context) for p in command.params if isinstance(p, click.Option)]


def option_list(options):
    for flags, description in options:
        yield definition(f"`{flags}`", help_prose(description))


def help_prose(text):
    return prose(re.sub(r"(?<![\w-])--[a-z][\w-]*", r"`\g<0>`", text))


def command_help(command):
    r"""The help text. In a paragraph that click's \b keeps whole, indented lines are examples."""
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        lines = paragraph.removeprefix("\b\n").splitlines()
        for is_example, run in groupby(lines, lambda line: line.startswith(" ")):
            text = textwrap.dedent("\n".join(run))
            yield fenced("sh", text) if is_example else help_prose(text)


def commands():
    options = {name: options_of(command) for name, command in main.commands.items()}
    writers = [name for name in options if any("--output" in flags for flags, _ in options[name])]
    shared = [o for o in options[writers[0]] if all(o in options[name] for name in writers)]
    others = ", ".join(f"`{name}`" for name in options if name not in writers)

    yield heading(2, "megimg", "megimg")
    yield from command_help(main)
    yield from option_list(options_of(main))
    yield "## Shared options"
    yield f"Every command except {others} takes these options."
    yield from option_list(shared)
    for name, command in sorted(main.commands.items()):
        yield heading(2, name, name)
        yield from command_help(command)
        if name in writers:
            yield from option_list(option for option in options[name] if option not in shared)
            yield "It takes the [shared options](#shared-options)."
        else:
            yield from option_list(options[name])


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    print(*{"api": api, "commands": commands}[sys.argv[1]](), sep="\n\n")
