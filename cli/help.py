"""Help in groups, and the right spelling for what people type from habit."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import click

_COMMAND_GROUPS = {
    "Files": "run convert split info",
    "Size and position": "resize crop trim pad flip rotate deskew rectify warp-affine "
    "warp-perspective remap",
    "Filters": "blur box-blur median-blur sharpen correlate erode dilate opening closing",
    "Tone and colour": "adjust autocontrast equalize threshold invert posterize solarize lut "
    "cvt-color convert-dtype",
    "Two pictures": "composite blend",
    "Arrays": "pool adaptive-pool tile repeat normalize",
}
_OTHER_COMMANDS = "Random steps"

_RESIZING = "megimg resize takes --width 640, --fit 800x600 or --scale 50%"
# By what ImageMagick, vipsthumbnail, GDAL and the encoders call the same.
_HABITS = {
    "resize thumbnail geometry outsize mogrify scale shrink": _RESIZING,
    "watermark overlay logo": "megimg composite takes --overlay logo.png",
    "identify": "megimg info describes files",
    "montage merge append join pdf": "megimg convert takes --join, with -o all.pdf",
    "gray grey grayscale greyscale": "megimg cvt-color takes --code RGB2GRAY",
    "gravity smartcrop": "megimg resize takes --cover 400x400 with --focus X,Y or auto",
    "unsharp": "megimg sharpen takes --sigma and --amount",
    "auto-orient autorotate": "pictures always come out upright",
    "interlace": "give --progressive",
    "colours palette": "give --colors N",
    "max-size target-size filesize": "give --max-bytes 150k",
    "force f": "give --overwrite",
    "out outdir out-dir output-dir path dest": "give -o PATH",
    "type of": "give --format NAME",
    "threads workers": "give --jobs N",
    "speed method": "give --effort N",
    "colorspace export-profile": "give --srgb",
}


class GroupedOption(click.Option):
    """One that help lists under a heading."""

    heading = "Options"


def habit(word: str) -> str | None:
    name = word.lstrip("-").partition("=")[0].lower()
    return next((cure for names, cure in _HABITS.items() if name in names.split()), None)


def check_habits(command: click.Command, ctx: click.Context, words: Sequence[str]) -> None:
    """Refuse the words that click would misread, or could only call unknown."""
    options = {name: p for p in command.get_params(ctx) for name in p.opts if name[0] == "-"}
    words = words[: words.index("--")] if "--" in words else words
    is_value = False
    for word, following in pairwise([*words, ""]):
        if not is_value and (cure := _cure(word, following, options, ctx.command.name)):
            raise click.UsageError(cure, ctx)
        is_value = not is_value and _awaits_value(word, options)


def _awaits_value(word: str, options: Mapping[str, click.Parameter]) -> bool:
    """Short options may be run together, as in -ro, and the first with a value takes the rest."""
    names = [f"-{letter}" for letter in word[1:]] if re.match(r"-\w", word) else [word]
    has_value = [name in options and not getattr(options[name], "is_flag", False) for name in names]
    return has_value[-1] and not any(has_value[:-1])


def _cure(word: str, following: str, options: Iterable[str], command: str | None) -> str | None:
    start = "" if command == "resize" else "megimg resize "
    if word == "-q" and following.isdecimal() and not os.path.exists(following):
        return f"-q is --quiet; did you mean --quality {following}?"
    if re.fullmatch(r"-[a-z][a-z-]+", word) and f"-{word}" in options:
        return f"No such option {word}; did you mean -{word}?"
    if re.fullmatch(r"--?[a-z][a-z-]*(=.*)?", word) and word.partition("=")[0] not in options:
        is_short = len(word) < 4 and word[:2] in options  # as in -of, which is -o f
        cure = None if is_short else habit(word)
        if cure is _RESIZING and (exact := _sizing(word.partition("=")[2] or following)):
            cure = f"did you mean {start}{exact}?"
        return cure and f"No such option {word.partition('=')[0]}; {cure}"
    if (exact := _sizing(word)) and not word.isdecimal() and not os.path.exists(word):
        return f"{word} is no file; did you mean {start}{exact}?"
    return None


def _sizing(word: str) -> str | None:
    if re.fullmatch(r"[0-9.]{1,9}%", word):
        return f"--scale {word}"
    if found := re.fullmatch(r"([0-9]{1,9}x[0-9]{0,9}|x[0-9]{1,9})([!^>]?)", word):
        return f"--{ {'!': 'size', '^': 'cover'}.get(found[2], 'fit') } {found[1]}"
    return f"--width {word}" if word.isdecimal() and len(word) < 10 else None


def format_options(command: click.Command, ctx: click.Context, to: click.HelpFormatter) -> None:
    groups: dict[str, list[tuple[str, str]]] = {"Options": []}
    for parameter in command.get_params(ctx):
        if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
            groups.setdefault(getattr(parameter, "heading", "Options"), []).append(row)
    _write(groups, to)


def format_commands(group: click.Group, ctx: click.Context, to: click.HelpFormatter) -> None:
    groups = {heading: names.split() for heading, names in _COMMAND_GROUPS.items()}
    placed = {name for names in groups.values() for name in names}
    groups[_OTHER_COMMANDS] = [name for name in group.commands if name not in placed]
    room = to.width - 6 - max(map(len, group.commands))
    rows = {
        heading: [(name, group.commands[name].get_short_help_str(room)) for name in names]
        for heading, names in groups.items()
    }
    _write(rows, to)


def _write(groups: dict[str, list[tuple[str, str]]], to: click.HelpFormatter) -> None:
    for heading, rows in groups.items():
        with to.section(heading):
            to.write_dl(rows)
