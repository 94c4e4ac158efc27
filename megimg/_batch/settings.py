"""From the options that `run_batch` and the commands share to a batch."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from .._arrays import checks
from .._arrays.limits import MAX_COPIES
from .._files.encoding import Encoding
from .._ops.declaration import Step
from .._ops.registry import declared
from .._options import LAYOUT_NAMES
from .._pipeline.pipeline import Pipeline
from .batch import Batch
from .job import FileOptions
from .pages import Pages
from .request import Request, checked_formats, checked_widths
from .stages import Work

_OF_ENCODING = """quality background value_range keep_location compression tile pyramid progressive
    lossless colors effort max_bytes srgb flatten"""


def batch_of(
    steps: Pipeline, request: Request, given: dict[str, Any], sizing: Step | None = None
) -> Batch:
    """`request` has just what is not among the options. `sizing` makes each of the widths."""

    def flag(name: str) -> bool:
        return checks.flag(name, given[name])

    def whole(name: str, low: int, high: int) -> int | None:
        return None if given[name] is None else checks.integer(name, given[name], low, high)

    widths, layout = checked_widths(given["widths"]), given["layout"]
    if widths and sizing is None:
        how = {"interpolation": "lanczos3", "antialias": True, "premultiply": "auto"}
        sizing = declared("fit").of(shape=1, enlarge=flag("enlarge"), **how)
    options = FileOptions(
        Encoding.checked(**{name: given[name] for name in _OF_ENCODING.split()}),
        flag("overwrite"),
        None if layout is None else checks.choice("layout", layout, LAYOUT_NAMES),
        flag("strip"),
        checks.integer("max_pixels", given["max_pixels"], high=2**64),
        flag("full_decode"),
        flag("multiband"),
        None if given["pages"] is None else Pages.checked(given["pages"]),
        sizing,
        whole("delay", 1, 2**24 - 1),
    )
    request = request._replace(
        formats=checked_formats(given["format"]),
        widths=widths,
        copies=checks.integer("copies", given["copies"], 1, MAX_COPIES),
        join=flag("join"),
        recursive=flag("recursive"),
        exclude=names_of("exclude", given["exclude"]),
        update=flag("update"),
        report=None if given["report"] is None else name_of_place("report", given["report"]),
        dry_run=flag("dry_run"),
    )
    return Batch(Work(steps, options, flag("skip_existing"), whole("seed", 0, 2**128)), request)


def is_several(names: object) -> bool:
    return isinstance(names, Iterable) and not isinstance(names, str | bytes)


def names_of(argument: str, names: Any) -> Sequence[str]:
    return [name_of_place(argument, name) for name in (names if is_several(names) else [names])]


def name_of_place(argument: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise TypeError(checks.wrong(argument, "a path or a URL", value))
    return os.fsdecode(value)
