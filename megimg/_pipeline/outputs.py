"""Which output file each input becomes."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._files.formats import USUAL_SUFFIXES, Format, format_of_path

_TEMPLATE_FIELD = re.compile(r"\{(stem|name|suffix|width|height)\}")


@dataclass(frozen=True)
class Job:
    """One file to read and one to write."""

    source: Path
    target: Path
    format: Format | None
    """None for the source's own."""
    rival: Path | None = None
    """Another source with the same target, which rules both out."""


def plan_jobs(inputs: Sequence[str], output: str, format: Format | None) -> list[Job]:
    """Pair inputs with outputs. Raises `ValueError` for a request that no file could satisfy.

    `output` is a folder if it ends in a slash, is one already, or has several inputs.
    """
    if "-" in (*inputs, output):
        raise ValueError("standard input and output are not supported; give file names")
    if not output or _TEMPLATE_FIELD.search(output):
        raise ValueError(f"output must be the plain name of a file or a folder, got {output!r}")
    if len(inputs) > 1 or output.endswith(("/", os.sep)) or os.path.isdir(output):
        sources = dict.fromkeys(map(Path, inputs))  # A file named twice is done once.
        return _into_folder(list(sources), Path(output), format)
    return [Job(Path(inputs[0]), Path(output), _format_of_file(output, format))]


def _format_of_file(output: str, requested: Format | None) -> Format:
    promised = format_of_path(output)
    if requested is not None and promised not in (None, requested):
        raise ValueError(f"the format is {requested.label}, but {output!r} is named as another")
    format = requested or promised
    if format is None:
        raise ValueError(
            f"cannot tell a format from the output {output!r}: end it in one of "
            f"{USUAL_SUFFIXES}, or in / for a folder, or give a format"
        )
    return format


def _into_folder(sources: Sequence[Path], folder: Path, format: Format | None) -> list[Job]:
    targets = {source: folder / _output_name(source, format) for source in sources}
    claimants = defaultdict(list)
    for source, target in targets.items():
        claimants[target].append(source)
    return [
        Job(
            source,
            target,
            format_of_path(target),
            rival=next((other for other in claimants[target] if other != source), None),
        )
        for source, target in targets.items()
    ]


def _output_name(source: Path, format: Format | None) -> str:
    promised = format_of_path(source)
    if format is None or format is promised:
        return source.name
    # In "scan.001" the suffix is part of the name.
    return (source.stem if promised else source.name) + format.suffixes[0]
