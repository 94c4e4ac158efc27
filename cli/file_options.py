"""The inputs, output and options that every transforming command shares."""

from typing import Any

import click

from megimg._arrays.limits import MAX_COPIES, MAX_THREADS
from megimg._options import COMPRESSIONS, LAYOUT_NAMES

from .help import GroupedOption
from .params import check_background, check_bytes, parse_range

# A file that cannot be read is that file's failure, not bad usage: this type is for completion.
PATH = click.Path(readable=False, allow_dash=True)
_FORMATS = ("jpeg", "png", "webp", "tiff", "gif", "bmp", "pnm", "avif", "heic", "jxl", "pdf", "npy")

INPUTS = click.argument("inputs", nargs=-1, type=PATH, required=True, metavar="INPUT...")
_RECURSIVE_HELP = "Look in the folders under an input folder too."
RECURSIVE = click.option("-r", "--recursive", is_flag=True, help=_RECURSIVE_HELP)


def _option(*names: str, **settings: Any) -> GroupedOption:
    return GroupedOption(names, **settings)


def _flag(*names: str, help: str) -> GroupedOption:
    return GroupedOption(names, is_flag=True, help=help)


def _count(name: str, low: int, high: int | None, help: str, **more: Any) -> GroupedOption:
    return _option(*name.split(), type=click.IntRange(low, high), metavar="N", help=help, **more)


_GROUPS = {
    "Inputs": [
        _flag("-r", "--recursive", help=_RECURSIVE_HELP),
        _option(
            "--exclude",
            multiple=True,
            metavar="GLOB",
            help="Pass over the files and folders that match. It may be repeated.",
        ),
        _option(
            "--files-from",
            type=PATH,
            metavar="FILE",
            help="Take inputs from a list with a name on each line. - is standard input.",
        ),
        _flag("-0", "--null", help="That list's names end in NUL, as from find -print0."),
        _option(
            "--pages", metavar="LIST", help="The pages or frames to take, from 1: 2-3 or 1,4,7-."
        ),
        _option(
            "--layout",
            type=click.Choice(LAYOUT_NAMES, case_sensitive=False),
            metavar="NAME",
            help=f"The axes of .npy files: {', '.join(LAYOUT_NAMES)}.  "
            "[default: HW, or HWC with up to 4 channels]",
        ),
        _flag(
            "--multiband",
            help="The channels are separate measurements: take none for alpha, whatever the file "
            "says.",
        ),
        _flag(
            "--full-decode",
            help="Decode every pixel of a JPEG or a pyramid, even before a large shrink. Slower.",
        ),
        _count("--max-pixels", 1, None, "Refuse to hold more pixels at once.  [default: 2^30]"),
    ],
    "Results": [
        _option(
            "-o",
            "--output",
            required=True,
            type=PATH,
            metavar="PATH",
            help="A file, a folder, or a template such as 'out/{stem}_{width}.webp' or "
            "'{stem}-{page}.png'. End a new folder's name with /. - is standard output.",
        ),
        _option(
            "--format",
            metavar="NAMES",
            shell_complete=click.Choice(_FORMATS).shell_complete,
            help=f"One or more of {', '.join(_FORMATS)}.  [default: what the output's name says]",
        ),
        _option(
            "--widths",
            metavar="N,N",
            help="First resize to each, such as 400,800,1600. A narrower picture keeps its size.",
        ),
        _flag("--enlarge", help="Let --widths enlarge pictures."),
        _flag("--join", help="Make one PDF, TIFF or animation of all the inputs."),
        _option(
            "--delay",
            type=click.IntRange(1, 2**24 - 1),
            metavar="MS",
            help="For each frame that is joined.  [default: its own, or 100]",
        ),
        _count(
            "--copies",
            *(1, MAX_COPIES),
            "Draw random steps so many times for each input. The output needs {copy}.",
            default=1,
        ),
        _count("--seed", 0, 2**128, "Have random steps give the same results each time."),
    ],
    "Encoding": [
        _count("--quality", 1, 100, "At 100 WebP and JXL are lossless.  [default: like JPEG's 85]"),
        _option(
            "--max-bytes",
            type=check_bytes,
            metavar="SIZE",
            help="Such as 150k. The quality is lowered to the highest that fits.",
        ),
        _flag("--lossless", help="Keep every value, or else fail."),
        _flag("--progressive", help="For JPEG: appear whole, and sharpen while loading."),
        _count("--colors", 2, 256, "For PNG, GIF, WebP, TIFF and PDF: dither to so many."),
        _count("--effort", 1, 9, "For PNG, WebP, AVIF, HEIC and JXL: more is slower and smaller."),
        _option(
            "--compression",
            type=click.Choice(COMPRESSIONS, case_sensitive=False),
            metavar="NAME",
            help=f"For TIFF: {', '.join(COMPRESSIONS)}.  [default: a lossless input's, or deflate]",
        ),
        _option(
            "--tile",
            type=int,
            metavar="N",
            help="For TIFF: the side of its tiles, or 0 for strips.  [default: as in the input]",
        ),
        _flag("--pyramid", help="For TIFF: add smaller copies, for viewers."),
    ],
    "Colour and metadata": [
        _flag("--srgb", help="Convert through the colour profile, and leave that out."),
        _option(
            "--flatten", type=check_background, metavar="COLOUR", help="Lay transparency over it."
        ),
        _option(
            "--background",
            type=check_background,
            metavar="COLOUR",
            help="For padding and borders, and behind transparency in a format without it: a name, "
            "'#rrggbb' or transparent.  [default: that of --flatten, or white]",
        ),
        _option(
            "--range",
            "value_range",
            type=parse_range,
            metavar="LOW,HIGH",
            help="What becomes black and white if the output cannot hold the values; or auto, for "
            "the least and the greatest.",
        ),
        _flag("--strip", help="Remove EXIF, XMP, IPTC, text and DPI."),
        _flag(
            "--keep-location", help="Keep GPS positions, which are otherwise left out of copies."
        ),
    ],
    "Running": [
        _flag("--overwrite", help="Replace existing files."),
        _flag("--skip-existing", help="Leave existing files be: finishes a stopped batch."),
        _flag("--update", help="Make only what is missing, or whose input or steps have changed."),
        _flag("-n", "--dry-run", help="Say what would be written, and stop."),
        _option(
            "--report", type=PATH, metavar="FILE", help="Write a line of JSON for each result."
        ),
        _flag("-q", "--quiet", help="Print only failures."),
        _count(
            "-j --jobs", 1, MAX_THREADS, "Files to work on at once.  [default: one for each core]"
        ),
        _option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    ],
}
for _heading, _options in _GROUPS.items():
    for _one in _options:
        _one.heading = _heading

SHARED_PARAMETERS: list[click.Parameter] = [
    click.Argument(["inputs"], nargs=-1, type=PATH, metavar="INPUT..."),
    *(option for options in _GROUPS.values() for option in options),
]
