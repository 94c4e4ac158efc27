"""The inputs, output and options that every transforming command shares."""

from typing import Literal

import click

from megimg._arrays.limits import MAX_COPIES, MAX_THREADS
from megimg._options import COMPRESSIONS, LAYOUT_NAMES, LayoutName
from megimg._records import record

from .params import check_background, parse_range


@record()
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
    keep_location: bool
    max_pixels: int | None
    full_decode: bool
    multiband: bool
    compression: str | None
    tile: int | None
    pyramid: bool
    seed: int | None
    copies: int
    overwrite: bool
    skip_existing: bool
    recursive: bool
    jobs: int | None
    scheduler: str | None
    report: str | None
    dry_run: bool
    quiet: bool


# A file that cannot be read is that file's failure, not bad usage: this type is for completion.
PATH = click.Path(readable=False, allow_dash=True)
_FORMATS = ("jpeg", "png", "webp", "tiff", "gif", "bmp", "pnm", "avif", "heic", "npy")

INPUTS = click.argument("inputs", nargs=-1, type=PATH, required=True, metavar="INPUT...")
RECURSIVE = click.option(
    "-r", "--recursive", is_flag=True, help="Look in the folders under an input folder too."
)

FILE_PARAMETERS = (
    INPUTS,
    click.option(
        "-o",
        "--output",
        required=True,
        type=PATH,
        metavar="PATH",
        help="A file, a folder, or a template such as 'out/{stem}_{width}.webp'. End a new "
        "folder's name with /. - is standard output.",
    ),
    click.option(
        "--format",
        metavar="NAME",
        shell_complete=click.Choice(_FORMATS).shell_complete,
        help=f"One of {', '.join(_FORMATS)}.  [default: what the output's name says]",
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
        help="1 to 100; at 100 WebP is lossless.  "
        "[default: 85 for JPEG and WebP, 75 for AVIF and HEIC]",
    ),
    click.option(
        "--background",
        type=check_background,
        metavar="COLOUR",
        help="For padding and borders, and behind transparency in a format without it: a name, "
        "'#rrggbb' or transparent.  [default: white]",
    ),
    click.option(
        "--range",
        "value_range",
        type=parse_range,
        metavar="LOW,HIGH",
        help="What becomes black and white if the output cannot hold the values; or auto, for "
        "the least and the greatest.",
    ),
    click.option(
        "--compression",
        type=click.Choice(COMPRESSIONS, case_sensitive=False),
        metavar="NAME",
        help=f"For TIFF: {', '.join(COMPRESSIONS)}.  [default: a lossless input's, or deflate]",
    ),
    click.option(
        "--tile",
        type=int,
        metavar="N",
        help="For TIFF: the side of its tiles, or 0 for strips.  [default: as in the input]",
    ),
    click.option("--pyramid", is_flag=True, help="For TIFF: add smaller copies, for viewers."),
    click.option("--strip", is_flag=True, help="Remove EXIF, XMP, IPTC, text and DPI."),
    click.option(
        "--keep-location",
        is_flag=True,
        help="Keep GPS positions, which are otherwise left out of copies.",
    ),
    click.option(
        "--max-pixels",
        type=click.IntRange(min=1),
        metavar="N",
        help="Refuse to hold more pixels at once.  [default: 2^30]",
    ),
    click.option(
        "--full-decode",
        is_flag=True,
        help="Decode every pixel of a JPEG or a pyramid, even before a large shrink. Slower.",
    ),
    click.option(
        "--multiband",
        is_flag=True,
        help="The channels are separate measurements: take none for alpha, whatever the file says.",
    ),
    click.option(
        "--seed",
        type=click.IntRange(0, 2**128),
        metavar="N",
        help="Have random steps give the same results each time.",
    ),
    click.option(
        "--copies",
        type=click.IntRange(1, MAX_COPIES),
        default=1,
        metavar="N",
        help="Draw random steps so many times for each input. The output needs {copy}.",
    ),
    click.option("--overwrite", is_flag=True, help="Replace existing files."),
    click.option(
        "--skip-existing", is_flag=True, help="Leave existing files be: finishes a stopped batch."
    ),
    RECURSIVE,
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1, MAX_THREADS),
        metavar="N",
        help="Files to work on at once.  [default: one for each core]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option(
        "--report", type=PATH, metavar="FILE", help="Write a line of JSON for each input."
    ),
    click.option("-n", "--dry-run", is_flag=True, help="Say what would be written, and stop."),
    click.option("-q", "--quiet", is_flag=True, help="Print only failures."),
)
