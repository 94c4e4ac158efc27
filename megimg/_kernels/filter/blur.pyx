"""A symmetric separable filter that keeps the image's size.

Its taps are the same at every pixel, so unlike a resize it needs no turn: filtering across is
loads at a few offsets, from the source itself or, near its sides, from a `line` that has margins.
Both passes add a tap to its mirror image before they multiply. The image is taken in panels narrow
enough for the rows between the passes to stay cached. There are three methods:

- ring.pxi filters rows across into a ring, and that down.
- short.pxi gives the same bits for short kernels, with both passes in registers.
- coarse.pxi filters uint8 by wide kernels, from a fraction of the rows and taps.
"""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from ..common.floats cimport read_floats, write_floats
from ..common.pixels cimport (F32, F64, I16, I32, REPLICATE, U8, U16, U32, WRAP, Border, Pixels,
                              as_light, border_index, data_of, describe, holds, plane_at,
                              read_samples, write_samples)
from ..simd cimport (VEC_BYTES, add_dot_i16, add_f32, add_f64, add_i16, average_u16,
                     average_u8_as_q7, load, load_once, load_u8_as_i16, mul_add_f32, mul_f32,
                     mul_f64, mul_q15, narrow_i16_to_u8, narrow_i32_to_i16, narrow_i32_to_u16,
                     narrowed_in_order, prefetch, prefetch_far, shift_right_i16, shift_right_i32,
                     splat_f32, splat_f64, splat_i32, store, store_first, sub_i16, vec, zip_high,
                     zip_low)
from ..common.tasks cimport (Scratch, ceil_div, reserve, round_up, run_tasks, scratch_of,
                             threads_worth_waking)

# What is filtered across. The sums of uint8 are int16 in Q7, whose mirrored taps are averaged
# rather than added, and a vector of it makes two: from the low and the high half of each block.
ctypedef fused sample:
    uint8_t
    float
    double

cdef enum:
    PARTS = 4  # vectors filtered across at a time
    STEP = PARTS * VEC_BYTES
    CACHED_BYTES = 3 << 17  # for the rows between the passes


cdef struct Kernel:
    Py_ssize_t radius
    const void* weights  # from the centre outwards


cdef struct Job:
    Pixels src, dst
    Kernel down, across
    Border border
    const double* fill  # the constant border, as (groups, lanes)
    int size  # of a sample in a line
    Py_ssize_t reach  # pixels in each of a line's margins
    Py_ssize_t panel, panels, band, bands  # a task is a band of rows of a panel of a plane
    Py_ssize_t slots  # rows in the ring; if as many as the image has, they are simply its rows
    Py_ssize_t lines, ring, constant, pointers, results  # offsets in scratch
    Py_ssize_t line_pitch, pitch


# A task's part of the image. `count` is the samples in one of its rows.
cdef struct Panel:
    const char* src
    char* dst
    Py_ssize_t channel  # the plane's first
    Py_ssize_t left, right, top, bottom, count
    char* scratch


include "blur_parts/weights.pxi"
include "blur_parts/sums.pxi"
include "blur_parts/lines.pxi"
include "blur_parts/ring.pxi"
include "blur_parts/short.pxi"
include "blur_parts/coarse.pxi"


def blur(src, dst, down, across, Border border, fill, int threads):
    """Filter the View `src` into `dst`.

    `down` and `across` are float64 weights from the centre outwards. `fill` is float64 too;
    only the constant border needs one.
    """
    cdef Job job
    _start(&job, src, dst, border, fill)
    job.down, job.across = _kernel_of(down), _kernel_of(across)
    job.size, job.reach = _sample_bytes(&job), job.across.radius
    weights = [_convert(&job.down, job.size), _convert(&job.across, job.size)]
    threads = _threads_for(&job, threads, (job.down.radius + job.across.radius + 3) * job.size)
    if job.size < 8 and 1 <= job.down.radius == job.across.radius <= SHORT:
        _blur_short(&job, threads)
    else:
        _blur_by_ring(&job, threads)
    del weights


cdef Kernel _kernel_of(weights) except *:
    return Kernel(len(weights) - 1, data_of(weights))


cdef int _start(Job* job, src, dst, Border border, fill) except -1:
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.border, job.fill = border, NULL
    if fill is not None:
        job.fill = <const double*>data_of(fill)


cdef int _threads_for(const Job* job, int threads, double effort) noexcept:
    """`effort` is for one sample, in 80ths of a nanosecond."""
    return threads_worth_waking(threads, effort * job.src.batch * job.src.groups * job.src.height
                                * job.src.width * job.src.lanes / 80)


cdef Py_ssize_t _split(Job* job, Py_ssize_t samples, Py_ssize_t overlap, int threads) noexcept:
    """Plan panels of about so many samples, and bands that share `overlap` rows with the next.

    Returns the number of tasks.
    """
    cdef Py_ssize_t planes = job.src.batch * job.src.groups, width = job.src.width
    job.panels = ceil_div(width, max(samples // job.src.lanes, job.reach // 32, 4))
    job.panel = ceil_div(width, job.panels)
    job.panel = min(round_up(job.panel, 64) if job.panel > 64 else job.panel, width)
    job.panels = ceil_div(width, job.panel)
    job.bands = 1
    if threads > 1:
        job.bands = min(ceil_div(4 * threads, planes * job.panels),
                        round_up(ceil_div(job.src.height, 8 * overlap + 1), threads))
    job.band = max(ceil_div(job.src.height, job.bands), overlap)
    job.bands = ceil_div(job.src.height, job.band)
    return planes * job.panels * job.bands


cdef Panel _panel_of(const Job* job, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef Py_ssize_t plane = task // job.panels // job.bands
    cdef Py_ssize_t top = task // job.panels % job.bands * job.band
    cdef Py_ssize_t left = task % job.panels * job.panel
    cdef Py_ssize_t right = min(left + job.panel, job.src.width)
    return Panel(plane_at(&job.src, plane), plane_at(&job.dst, plane),
                 plane % job.src.groups * job.src.lanes, left, right, top,
                 min(top + job.band, job.src.height), (right - left) * job.src.lanes, scratch)
