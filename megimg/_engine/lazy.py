"""A pipeline as a Dask array. Each chunk is a task that reads only what it needs."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from .._arrays.canvas import Canvas, pixel_bytes
from .._arrays.images import Array
from .._arrays.layouts import LAYOUTS, Shape
from .._arrays.spec import ImageSpec, Region, Size
from .._arrays.view import View, as_view
from .._files.canvases import spans_of
from .._ops.declaration import Step
from .planning import plan_steps
from .streaming import Through, findings_of, with_findings

_MOST_READ = 1 << 27  # bytes, for one chunk


class Sliced(Canvas):
    """Anything that gives an array for slices."""

    def __init__(self, array: Any, spec: ImageSpec, origin: Size = (0, 0)) -> None:
        self._array, self.spec, self._origin = array, spec, origin

    def read(self, region: Region) -> View:
        spans = spans_of(self.spec, region.shifted(-self._origin[0], -self._origin[1]))
        part = self._array[tuple(slice(*span) for span in spans)]
        part = part.compute() if hasattr(part, "compute") else part
        is_masked = self.spec.is_masked
        values = np.ma.asarray(part) if is_masked else np.asarray(part)
        return as_view(values, self.spec.layout.name)


class _Job(NamedTuple):
    """What a worker needs in order to plan, since plans cannot be sent."""

    steps: Sequence[Step]
    spec: tuple[Any, ...]
    findings: list[object]

    def through(self, array: Any, origin: Size = (0, 0)) -> Through:
        shape, layout, *rest = self.spec
        spec = ImageSpec(shape, LAYOUTS[layout], *rest)
        chain = with_findings(spec, plan_steps(self.steps, spec).plans, self.findings)
        return Through(Sliced(array, spec, origin), chain)


def _chunk(job: _Job, source: Any, origin: Size, region: Region) -> Array:
    """`source` is an array to slice, or nested lists of the blocks from `origin` on."""
    if isinstance(source, list):
        from dask.array.core import concatenate3

        source = concatenate3(source)
    made = job.through(source, origin).read(region)
    values = made.array if made.array.flags.owndata else made.array.copy()
    return values if made.mask is None else np.ma.MaskedArray(values, made.mask.array != 0)


def lazy(steps: Sequence[Step], source: Sliced, array: Any, chunks: Size | None) -> Any:
    try:
        import dask.array as da
        from dask.highlevelgraph import HighLevelGraph
        from dask.task_spec import DataNode, List, Task, TaskRef
    except ImportError as error:
        raise ImportError("Pipeline.lazy needs Dask: install megimg[dask]") from error

    spec, name = source.spec, f"megimg-{uuid4().hex}"
    job = _Job(
        steps,
        (spec.shape, spec.layout.name, *spec[2:]),
        findings_of(source, plan_steps(steps, spec)),
    )
    through, is_dask = job.through(array), isinstance(array, da.Array)
    output = through.spec
    sides = chunks or _chunk_size(through, spec, getattr(array, "chunks", None))
    rows, columns = ([*range(0, n, k), n] for n, k in zip(output.size, sides, strict=True))
    graph: dict[Any, Any] = {f"{name}-steps": DataNode(f"{name}-steps", job)}
    if not is_dask:
        graph[f"{name}-source"] = DataNode(f"{name}-source", array)
    edges = [[0, *accumulate(sizes)] for sizes in array.chunks] if is_dask else []

    def blocks(index: tuple[int, ...], ranges: Sequence[range]) -> Any:
        if not ranges:
            return TaskRef((array.name, *index))
        return List(*(blocks((*index, i), ranges[1:]) for i in ranges[0]))

    for (i, down), (j, across) in product(enumerate(pairwise(rows)), enumerate(pairwise(columns))):
        region, index = Region.of(down, across), [0] * output.layout.rank
        index[output.layout.y_axis], index[output.layout.x_axis] = i, j
        given, origin = TaskRef(f"{name}-source"), (0, 0)
        if is_dask:
            spans = zip(edges, spans_of(spec, through.needs(region)), strict=True)
            ranges = [range(bisect_right(at, a) - 1, bisect_left(at, b)) for at, (a, b) in spans]
            y, x = (
                edges[axis][ranges[axis].start] for axis in (spec.layout.y_axis, spec.layout.x_axis)
            )
            given, origin = blocks((), ranges), (y, x)
        key = name, *index
        graph[key] = Task(key, _chunk, TaskRef(f"{name}-steps"), given, origin, region)

    sizes: list[Shape] = [(side,) for side in output.shape]
    for axis, ends in (output.layout.y_axis, rows), (output.layout.x_axis, columns):
        sizes[axis] = tuple(np.diff(ends).tolist())
    meta = np.empty((0,) * len(sizes), output.dtype)
    layers = HighLevelGraph.from_collections(name, graph, [array] if is_dask else [])
    return da.Array(
        layers, name, tuple(sizes), meta=np.ma.asarray(meta) if output.is_masked else meta
    )


def _chunk_size(through: Through, source: ImageSpec, chunks: Any) -> Size:
    """The source's own chunks, but smaller where a shrink would read too much."""
    axes = source.layout.y_axis, source.layout.x_axis
    height, width = (int(np.max(chunks[axis])) if chunks else 1024 for axis in axes)
    output = through.spec
    shrink = math.prod(source.size) * pixel_bytes(source) / math.prod(output.size)
    while height * width * shrink > _MOST_READ and min(height, width) > 32:
        height, width = height // 2, width // 2
    return height, width
