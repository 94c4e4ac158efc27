"""Tone, statistics and compositing: the entry points. Each module says how it works.

The Views may differ in layout, but none may be folded. Every result has the same bits however the
image is cut up, since a pixel depends on no other.
"""

from libc.stdint cimport int64_t, uint16_t

from ..common.pixels cimport Pixels, data_of, describe
from ..common.tasks cimport threads_worth_waking
from .clahe cimport ClaheJob, blend_tables, make_tables, table_of
from .counting cimport (ContentJob, CountJob, SumJob, count_values, find_content, sum_capped,
                        sums_bytes)
from .lookup cimport LookupJob, look_up
from .mixing cimport BLEND, MixJob, blends_bytes, mix_images
from .planes cimport channels_of, forget_lanes, join_rows, rows_abut
from .stages cimport HUE, JITTER, SATURATE, TABLE, ProgramJob, Stage, run_program

import numpy as np


cdef void _simplify(Pixels** images, int count, bint are_channels_alike) noexcept:
    """Make rows as long as they can be, in all of these images."""
    cdef bint abut = True
    cdef int i
    for i in range(count):
        abut &= rows_abut(images[i])
        are_channels_alike &= images[i].packed and images[i].lanes == images[0].lanes
    for i in range(count):
        if abut:
            join_rows(images[i])
        if are_channels_alike:
            forget_lanes(images[i])


cdef void _simplify_two(Pixels* src, Pixels* dst, bint are_channels_alike) noexcept:
    cdef Pixels* images[2]
    images[0], images[1] = src, dst
    _simplify(images, 2, are_channels_alike)


def run(src, dst, list stages, int size, int threads):
    """Run a program in floats of `size` bytes.

    A stage is (kind, first channel, end of channels, up to five numbers or a table of floats).
    """
    cdef ProgramJob job
    cdef bytearray memory = bytearray((len(stages) + 1) * sizeof(Stage))
    cdef Stage* stage = <Stage*><char*>memory
    cdef double[5] numbers = [0, 0, 0, 0, 0]
    cdef bint are_channels_alike = True
    cdef tuple given
    cdef int i
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.stages, job.count, job.size = stage, len(stages), size
    for given in stages:
        stage.kind, stage.first, stage.end = given[0], given[1], given[2]
        if stage.kind == TABLE:
            stage.table = <const char*>data_of(given[3])
        for i in range(0 if stage.kind == TABLE else min(len(given) - 3, 5)):
            numbers[i] = given[3 + i]
        stage.a, stage.b, stage.c = numbers[0], numbers[1], numbers[2]
        stage.d, stage.e = numbers[3], numbers[4]
        are_channels_alike &= (stage.end - stage.first == channels_of(&job.src)
                               and stage.kind not in (SATURATE, HUE, JITTER))
        stage += 1
    _simplify_two(&job.src, &job.dst, are_channels_alike)
    run_program(&job, threads)


def lookup(src, dst, tables, int threads):
    """`src` has packed rows, and `tables` a contiguous row for all its channels or one for each.

    Returns the route's name.
    """
    cdef LookupJob job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.tables = <const char*>data_of(tables.view(np.uint8))
    job.pitch = tables.strides[0] if len(tables) > 1 else 0
    _simplify_two(&job.src, &job.dst, not job.pitch)
    look_up(&job, threads)
    return ("entries", "shuffles", "comparing")[<int>job.route]


cdef int _threads_for(const Pixels* src, int threads, double nanoseconds) noexcept:
    """`nanoseconds` is for a sample."""
    return threads_worth_waking(
        threads, nanoseconds * src.batch * src.height * src.width * channels_of(src))


def histograms(src, edges, int threads):
    """Counts as (batch, channels, bins), between float64 `edges` that are evenly spaced.

    With None, each level of packed uint8 or uint16 has a bin.
    """
    cdef CountJob job
    describe(src, &job.src)
    job.edges, job.bins = NULL, 1 << 8 * min(job.src.sample_bytes, 2)
    if edges is not None:
        job.edges, job.bins = <const double*>data_of(edges), len(edges) - 1
    threads = _threads_for(&job.src, threads, 0.2 * 256 / max(job.bins // 16, 256))
    job.bands = min(threads, job.src.height)
    counts = np.zeros((job.src.batch, job.src.groups, job.bands, job.src.lanes, job.bins), np.int64)
    job.counts = <int64_t*>data_of(counts)
    count_values(&job, threads)
    return (counts.sum(axis=2) if job.bands > 1 else counts).reshape(job.src.batch, -1, job.bins)


def capped_sums(src, double cap, int threads):
    """For one image, the pairs that `sum_capped` gives, as (groups, bands, lanes, 2).

    Bytes are summed exactly. Otherwise each row is a band, which has the same sums in any part.
    """
    cdef SumJob job
    describe(src, &job.src)
    cdef bint is_exact = sums_bytes(&job.src)
    threads = _threads_for(&job.src, threads, 0.03 if is_exact else 1)
    job.bands, job.cap = min(threads, job.src.height) if is_exact else job.src.height, cap
    sums = np.zeros((job.src.groups, job.bands, job.src.lanes, 2))
    job.sums = <double*>data_of(sums)
    sum_capped(&job, threads)
    return sums


def content_spans(src, bounds, int size, int threads):
    """For each row, its first column outside `bounds` and the one after its last; or (width, 0).

    `bounds` holds a float64 pair for each channel, which floats of `size` bytes can hold.
    """
    cdef ContentJob job
    describe(src, &job.src)
    spans = np.empty((job.src.batch, job.src.height, 2), np.intp)
    job.bounds, job.spans = <const double*>data_of(bounds), <Py_ssize_t*>data_of(spans)
    job.size = size
    find_content(&job, _threads_for(&job.src, threads, 0.1))
    return spans


cdef ClaheJob _clahe_job(src, tables, tile) except *:
    cdef ClaheJob job
    describe(src, &job.src)
    job.down, job.across, job.levels = tables.shape
    job.tile_height, job.tile_width = tile
    job.tables = <uint16_t*>data_of(tables)
    return job


def clahe_tables(src, tables, tile, int64_t limit, int threads):
    """Fill uint16 `tables` of (down, across, levels), for a packed plane of tiles of this size."""
    cdef ClaheJob job = _clahe_job(src, tables, tile)
    job.limit = limit
    make_tables(&job, _threads_for(&job.src, threads, 0.5))


def clahe_table(counts, table, int64_t area, int64_t limit):
    """Fill one of them from a tile's int64 `counts`, which are spoilt."""
    table_of(<int64_t*>data_of(counts), len(counts), area, limit, <uint16_t*>data_of(table))


def clahe(src, dst, tables, tile, origin, int threads):
    """The Views are packed, and hold the part of a plane that starts at the (y, x) of `origin`."""
    cdef ClaheJob job = _clahe_job(src, tables, tile)
    describe(dst, &job.dst)
    job.top, job.left = origin
    blend_tables(&job, _threads_for(&job.src, threads, 0.5))


def mix(int mixture, a, b, weights, dst, double weight, Py_ssize_t colours, full_scales, int size,
        int threads):
    """`weights` is a View or None. Returns the route's name."""
    cdef MixJob job
    cdef Pixels* images[4]
    describe(a, &job.a)
    describe(b, &job.b)
    describe(dst, &job.dst)
    job.mixture, job.weight, job.colours, job.size = mixture, weight, colours, size
    job.a_full, job.b_full = full_scales
    job.has_weights = weights is not None
    if job.has_weights:
        describe(weights, &job.weights)
    images[0], images[1], images[2], images[3] = &job.a, &job.b, &job.dst, &job.weights
    _simplify(images, 3 + job.has_weights, mixture == BLEND)
    if mixture == BLEND:
        job.colours = channels_of(&job.a)
    mix_images(&job, threads)
    return "bytes" if blends_bytes(&job) else "floats"
