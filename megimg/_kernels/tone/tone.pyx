"""Tone, statistics and compositing: the entry points. Each module says how it works.

The Views may differ in layout, but none may be folded. Every result has the same bits however the
image is cut up, since a pixel depends on no other.
"""

from libc.stdint cimport int64_t, uint16_t

from ..common.pixels cimport Pixels, data_of, describe
from ..common.tasks cimport threads_worth_waking
from .clahe cimport ClaheJob, equalize_tiles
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


def capped_means(src, double cap, int threads):
    """For each channel of one image, the mean of min(value, cap). NaN is left out."""
    cdef SumJob job
    cdef Py_ssize_t channel, band, lanes
    cdef double total, others
    cdef const double* sums
    describe(src, &job.src)
    cdef bint is_exact = sums_bytes(&job.src)
    cdef double count = <double>job.src.height * job.src.width
    threads = _threads_for(&job.src, threads, 0.03 if is_exact else 1)
    job.bands = min(threads if is_exact else 16, job.src.height)
    job.cap, lanes = min(cap, 255) if is_exact else cap, job.src.lanes
    cdef bytearray memory = bytearray(16 * job.src.batch * channels_of(&job.src) * job.bands)
    job.sums = <double*><char*>memory
    sum_capped(&job, threads)
    means = []
    for channel in range(channels_of(&job.src)):
        total = others = 0
        for band in range(job.bands):
            sums = job.sums + 2 * ((channel // lanes * job.bands + band) * lanes + channel % lanes)
            total, others = total + sums[0], others + sums[1]
        means.append((total + others * (job.cap - <int>job.cap)) / count if is_exact else
                     total / max(count - others, 1))
    return means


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


def clahe(src, padded, dst, tables, int64_t limit, int threads):
    """Each View is one packed plane. `tables` is room for uint16 as (down, across, levels)."""
    cdef ClaheJob job
    describe(src, &job.src)
    describe(padded, &job.padded)
    describe(dst, &job.dst)
    job.down, job.across, job.levels = tables.shape
    job.tables, job.limit = <uint16_t*>data_of(tables), limit
    equalize_tiles(&job, _threads_for(&job.src, threads, 0.5))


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
