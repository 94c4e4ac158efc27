"""Which results a batch is asked for, and whether its output can name them all."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .._arrays import checks
from .._arrays.limits import MAX_VARIANTS
from .._arrays.tiling import Tiling
from .._files.formats import PNG, AnyFormat, Format, output_format_named
from .._files.raw import RawFrame
from .._options import spelled
from . import outputs
from .inputs import Name


class Request(NamedTuple):
    inputs: Sequence[Name]
    output: str
    formats: tuple[AnyFormat, ...] = ()
    widths: tuple[int, ...] = ()
    copies: int = 1
    tiling: Tiling | None = None
    join: bool = False
    raw: RawFrame | None = None
    recursive: bool = False
    listed: Sequence[str] | None = None
    """Further inputs, from a file of names."""
    exclude: Sequence[str] = ()
    is_list: bool = False
    """Even one input is a batch: an output without a suffix is a folder."""
    update: bool = False
    report: Name | None = None
    dry_run: bool = False

    @property
    def format(self) -> AnyFormat | None:
        """The one that names are made for."""
        return self.formats[0] if self.formats else PNG if self.raw else None

    def in_folder(self) -> outputs.Template:
        pattern = "{stem}-{width}{suffix}" if len(self.widths) > 1 else "{name}"
        return outputs.in_folder(self.output, self.format, pattern)

    def template(self) -> outputs.Template | None:
        """The one that the output is on its face."""
        template = outputs.template_of(self.output, self.format)
        return self.in_folder() if template and template.is_folder else template

    def check_names(self, output: outputs.Output) -> None:
        fields = output.fields if isinstance(output, outputs.Template) else set()
        needs = [
            (self.copies, "copies", ["copy"], "{stem}_{copy}.jpg"),
            (len(self.widths), "widths", ["width", "height"], "{stem}-{width}.{ext}"),
            (len(self.formats), "format", ["ext", "suffix", "name"], "{stem}.{ext}"),
        ]
        for count, option, names, example in needs:
            given = spelled(option, count if option == "copies" else ...)
            if count > 1 and self.join:
                raise ValueError(f"{spelled('join')} makes one file, and {given} asks for {count}")
            if count > 1 and fields.isdisjoint(names):
                raise ValueError(
                    f"{given} needs {{{names[0]}}} in the output, as in 'out/{example}'"
                )
        if isinstance(output, outputs.Template) and len(self.formats) > 1:
            for format in self.formats:
                output.check_format(format)
        if len({"row", "column"} & fields) != 2 * bool(self.tiling):
            raise ValueError(
                "the output needs {row} and {column}, as in 'tiles/{row}_{column}.png'"
                if self.tiling
                else "{row} and {column} in the output are for megimg split"
            )
        if self.tiling and self.widths:
            raise ValueError(f"tiles have one size: split takes no {spelled('widths', ...)}")
        if self.join and not (
            isinstance(output, outputs.File)
            and isinstance(output.format, Format)
            and output.format.frames
        ):
            raise ValueError(
                f"{spelled('join')} makes one file: name a PDF or a TIFF, "
                "or for an animation a GIF, PNG, WebP or AVIF"
            )


def checked_formats(given: object) -> tuple[AnyFormat, ...]:
    """From one name, several, or a text of them with commas between."""
    if isinstance(given, str):
        given = given.replace(",", " ").replace(";", " ").split() or [given]
    names = given if isinstance(given, Iterable) else [] if given is None else [given]
    return tuple(dict.fromkeys(map(output_format_named, names)))


def checked_widths(given: object) -> tuple[int, ...]:
    if given is None:
        return ()
    name = spelled("widths", ...)
    if isinstance(given, str):
        words = given.replace(",", " ").replace(";", " ").split()
        if not words or not all(word.isdecimal() and len(word) < 19 for word in words):
            raise ValueError(checks.wrong(name, "whole pixels, such as 400,800,1600", given[:60]))
        given = map(int, words)
    widths = {checks.integer(name, w) for w in (given if isinstance(given, Iterable) else [given])}
    if not 0 < len(widths) <= MAX_VARIANTS:
        raise ValueError(f"{name} must be 1 to {MAX_VARIANTS} numbers, got {len(widths)}")
    return tuple(sorted(widths))
