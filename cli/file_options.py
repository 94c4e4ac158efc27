"""The inputs, output and options that every transforming command shares."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, Literal

import click

from megimg._options import LAYOUT_NAMES, LayoutName

from .params import check_background, parse_range

if TYPE_CHECKING:
    from megimg import Pipeline


@dataclass(frozen=True)
class Files:
    """What the user said about files, as typed."""

    inputs: tuple[str, ...]
    output: str
    format: str | None
    layout: LayoutName | None
    quality: int | None
    background: str | None
    value_range: tuple[float, float] | Literal["auto"] | None
    strip: bool
    max_pixels: int | None
    overwrite: bool
    quiet: bool


_PARAMETERS = (
    # Not click.Path: a file that cannot be read is that file's failure, not bad usage.
    click.argument("inputs", nargs=-1, required=True, metavar="INPUT..."),
    click.option(
        "-o",
        "--output",
        required=True,
        metavar="PATH",
        help="A file, or a folder if it ends in /, exists as one, or there are several inputs. "
        "- is standard output, or as the input standard input.",
    ),
    click.option(
        "--format",
        metavar="NAME",
        help="One of jpeg, png, webp, tiff, gif, bmp, pnm, avif, heic, npy.  "
        "[default: what the output's name says]",
    ),
    click.option(
        "--layout",
        type=click.Choice(LAYOUT_NAMES, case_sensitive=False),
        metavar="NAME",
        help=f"The axes of .npy files: {', '.join(LAYOUT_NAMES)}.  "
        "[default: HW, or HWC with up to 4 channels]",
    ),
    click.option(
        "--quality",
        type=click.IntRange(1, 100),
        metavar="N",
        help="1 to 100.  [default: 85 for JPEG and WebP, 75 for AVIF and HEIC]",
    ),
    click.option(
        "--background",
        type=check_background,
        metavar="COLOUR",
        help="For padding and borders, and behind transparency in a format without it: a name or "
        "'#rrggbb'.  [default: white]",
    ),
    click.option(
        "--range",
        "value_range",
        type=parse_range,
        metavar="LOW,HIGH",
        help="What becomes black and white if the output cannot hold the values; or auto, for "
        "the least and the greatest.",
    ),
    click.option("--strip", is_flag=True, help="Remove EXIF, XMP and DPI, location included."),
    click.option(
        "--max-pixels",
        type=click.IntRange(min=1),
        metavar="N",
        help="Refuse pictures with more pixels, in all their frames.  [default: 2^30]",
    ),
    click.option("--overwrite", is_flag=True, help="Replace existing files."),
    click.option("-q", "--quiet", is_flag=True, help="Print only failures."),
)


def file_options(build: Callable[..., "Pipeline"]) -> Callable[..., None]:
    """Make a function from options to a pipeline into one that runs it over files.

    Of the shared parameters, `build` is given only `background`, which may be what it paints with.
    A command's own `frame_size`, if it has one, makes the inputs raw frames.
    """

    @functools.wraps(build)
    def run(**arguments: Any) -> None:
        from .runner import run_and_report, usage_errors

        files = Files(**{field.name: arguments.pop(field.name) for field in fields(Files)})
        with usage_errors():
            pipeline = build(background=files.background, **arguments)
        run_and_report(pipeline, files, arguments.get("frame_size"))

    for parameter in reversed(_PARAMETERS):
        parameter(run)
    return run
