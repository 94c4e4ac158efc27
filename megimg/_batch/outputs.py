"""Which output file each input becomes."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from .._arrays.checks import wrong
from .._files.formats import (
    FORMAT_NAMES,
    NPY,
    PNG,
    USUAL_SUFFIXES,
    format_named,
    format_of_path,
)
from .._files.raw import RawFrame
from .._files.streams import STANDARD_INPUT, STANDARD_OUTPUT, place_of
from .._pipeline.job import AnyFormat, Job

_TEMPLATE_FIELD = re.compile(r"\{(stem|name|suffix|width|height)\}")


def plan_jobs(
    inputs: Sequence[str], output: str, format: AnyFormat | None, raw: RawFrame | None = None
) -> list[Job]:
    """Pair inputs with outputs. Raises `ValueError` for a request that no file could satisfy.

    `output` is a folder if it ends in a slash, is one already, or has several inputs.
    """
    source = place_of(inputs[0], STANDARD_INPUT)
    if "-" in (*inputs, output) and len(inputs) > 1:
        raise ValueError("- (standard input or output) needs exactly one input")
    if output == "-":
        return [Job(source, STANDARD_OUTPUT, format, raw=raw)]
    if not output or _TEMPLATE_FIELD.search(output):
        raise ValueError(f"output must be the plain name of a file or a folder, got {output!r}")
    if len(inputs) > 1 or output.endswith(("/", os.sep)) or os.path.isdir(output):
        if source is STANDARD_INPUT:
            raise ValueError("standard input has no name to take into a folder; name a file")
        sources = dict.fromkeys(map(Path, inputs))  # A file named twice is done once.
        jobs = _into_folder(list(sources), Path(output), format or (PNG if raw else None))
        return [replace(job, raw=raw) for job in jobs]
    return [Job(source, Path(output), _format_of_file(output, format), raw=raw)]


def output_format_named(name: str) -> AnyFormat:
    """The format that a user means by "jpeg" or "npy"."""
    if "." + name.lower().removeprefix(".") in NPY.suffixes:
        return NPY
    try:
        return format_named(name)
    except ValueError:
        raise ValueError(wrong("format", f"one of {FORMAT_NAMES}, npy", name)) from None


def _promised_format(path: str | Path) -> AnyFormat | None:
    return NPY if Path(path).suffix.lower() in NPY.suffixes else format_of_path(path)


def _format_of_file(output: str, requested: AnyFormat | None) -> AnyFormat:
    promised = _promised_format(output)
    if requested and promised and requested.label != promised.label:
        raise ValueError(f"the format is {requested.label}, but {output!r} is named as another")
    format = promised or requested
    if format is None:
        raise ValueError(
            f"cannot tell a format from the output {output!r}: end it in one of "
            f"{USUAL_SUFFIXES}, .npy, or in / for a folder, or give a format"
        )
    return format


def _into_folder(sources: Sequence[Path], folder: Path, format: AnyFormat | None) -> list[Job]:
    targets = {source: folder / _output_name(source, format) for source in sources}
    claimants = defaultdict(list)
    for source, target in targets.items():
        claimants[target].append(source)
    return [
        Job(
            source,
            target,
            _promised_format(target),
            rival=next((other for other in claimants[target] if other != source), None),
        )
        for source, target in targets.items()
    ]


def _output_name(source: Path, format: AnyFormat | None) -> str:
    promised = _promised_format(source)
    if format is None or format is promised:
        return source.name
    # In "scan.001" the suffix is part of the name.
    return (source.stem if promised else source.name) + format.suffixes[0]
