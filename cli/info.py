"""``megimg info``."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

import click

import megimg

from . import startup
from .console import say
from .file_options import INPUTS, RECURSIVE

if TYPE_CHECKING:
    from io import BufferedReader


@click.command()
@INPUTS
@click.option("--json", "as_json", is_flag=True, help="Print one line of JSON for each file.")
@RECURSIVE
def info(inputs: tuple[str, ...], as_json: bool, recursive: bool) -> None:
    """Describe pictures and .npy arrays, without decoding them.

    \b
    Example:
      megimg info photos/*.jpg
    """
    from megimg._batch.inputs import Listing
    from megimg._files.errors import name_of, printable
    from megimg._files.formats import is_readable
    from megimg._files.streams import open_input, text_of

    from .failures import EXIT_SOME_FAILED, usage_errors, without_library_warnings

    startup.end()
    with usage_errors():
        listing = Listing(inputs, recursive=recursive, is_wanted=is_readable)
    failed = bool(listing.failures)
    for failure in listing.failures:
        say(f"megimg: {failure.error}")
    for source in (file.place for file in listing.files):
        try:
            with without_library_warnings(), open_input(source) as file:
                facts = _facts(file)
        except megimg.ImageFileError as error:
            failed = True
            say(f"megimg: {error}")
            continue
        if as_json:
            click.echo(json.dumps({"file": text_of(source), **facts}))
        else:
            click.echo(f"{name_of(source)}: {printable(_in_words(facts))}")
    if failed:
        click.get_current_context().exit(EXIT_SOME_FAILED)


def _facts(file: BufferedReader) -> dict[str, Any]:
    from megimg._files.npy import holds_npy, read_header

    if holds_npy(file):
        shape, _, dtype = read_header(file)
        return {"format": "npy", "shape": shape, "dtype": dtype.name}
    image = megimg.info(file)
    metadata = image.metadata
    return {
        "format": image.format,
        "width": image.width,
        "height": image.height,
        "channels": image.channels,
        "color_model": image.color_model,
        "alpha": image.has_alpha,
        "dtype": image.dtype.name,
        "bits": image.bits,
        "frames": image.frames,
        "delays": metadata.delays,
        "loop": None if metadata.delays is None else metadata.loop,
        "dpi": metadata.dpi and metadata.dpi[::-1],
        "axes": image.axes,
        "shape": image.shape,
        "pixel_size": image.pixel_size and image.pixel_size[::-1],
        "pixel_unit": image.pixel_unit,
        "crs": image.crs,
        # JSON has no NaN or infinity.
        "nodata": image.nodata if math.isfinite(image.nodata or 0) else str(image.nodata),
        "white_is_zero": metadata.white_is_zero,
        "compression": image.compression,
        "icc_profile": metadata.icc_profile is not None,
        "exif": metadata.exif is not None,
        "xmp": metadata.xmp is not None,
        "iptc": metadata.iptc is not None,
        "text": bool(metadata.text),
        "location": metadata.has_location,
    }


def _in_words(facts: dict[str, Any]) -> str:
    if facts["format"] == "npy":
        return "npy, shape {shape}, {dtype}".format_map(facts)
    colours, frames = facts["color_model"], facts["frames"]
    if colours == "bands":
        colours = f"{facts['channels'] - facts['alpha']} bands"
    words = [
        "{format}, {width}x{height}".format_map(facts),
        f"{colours} with alpha" if facts["alpha"] else colours,
        "{dtype} ({bits}-bit)".format_map(facts),
    ]
    if facts["delays"]:
        plays = {0: "looping", 1: "played once"}.get(facts["loop"], f"played {facts['loop']} times")
        words.append(f"{frames} frames in {sum(facts['delays']) / 1000:g} s, {plays}")
    elif frames > 1:
        words.append(f"{frames} pages")
    if facts["axes"]:
        words.append(f"axes {facts['axes']} ({'x'.join(map(str, facts['shape']))})")
    if facts["pixel_size"]:
        sides = "x".join(dict.fromkeys(f"{side:.9g}" for side in facts["pixel_size"]))
        words.append(f"pixel size {sides} {facts['pixel_unit'] or ''}".rstrip())
    for key, label in ("crs", "CRS"), ("nodata", "no-data"), ("compression", "compression"):
        if facts[key] is not None:
            words.append(f"{label} {facts[key]}")
    if facts["dpi"]:
        words.append(
            "x".join(dict.fromkeys(f"{round(dpi, 2):.12g}" for dpi in facts["dpi"])) + " dpi"
        )
    held = {
        "white_is_zero": "white is zero",
        "icc_profile": "colour profile",
        "exif": "EXIF",
        "xmp": "XMP",
        "iptc": "IPTC",
        "text": "text",
        "location": "GPS location",
    }
    return ", ".join([*words, *(label for key, label in held.items() if facts[key])])
