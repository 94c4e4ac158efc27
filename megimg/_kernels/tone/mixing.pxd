"""One image from two of the same size: a blend, one laid over the other, or a change of luma.

All work on planes of floats. Only a blend of uint8 by one weight, which memory then limits, has a
route of its own.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from ..common.pixels cimport U8, Pixels, holds
from ..common.reals cimport add, at_least, at_most, divide, less, mul, mul_add, splat, sub
from ..common.tasks cimport ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport (VEC_BYTES, add_i16, load, mul_q15, narrow_i16_to_u8, select_bytes, splat_i32,
                     store, sub_i16, vec, zip_high, zip_low)
from .planes cimport (PLANE_PITCH, Piece, Pieces, Place, Transfer, channels_of, next_place,
                      piece_of, pieces_of, read_planes, row_at, write_planes)


cdef enum Mixture:
    BLEND  # a and b, by the weight
    OVER  # b over a, with its alpha times the weight
    SHIFT  # a + b - weights, where those two have one channel


cdef struct MixJob:
    Pixels a, b, weights, dst
    int mixture, size
    bint has_weights
    double weight  # a factor for the weights, or the one weight
    double a_full, b_full
    Py_ssize_t colours  # the channels before any alpha
    Pieces pieces
    Transfer read, write


cdef inline bint _has_q15_weight(const MixJob* job) noexcept nogil:
    return (job.mixture == BLEND and not job.has_weights and 0 <= job.weight <= 1
            and job.a.sample == job.b.sample == U8)


cdef inline bint blends_bytes(const MixJob* job) noexcept nogil:
    return (_has_q15_weight(job) and holds(&job.a, U8) and holds(&job.b, U8)
            and job.a.lanes == job.b.lanes == 1)


cdef inline int mix_images(MixJob* job, int threads) except -1:
    cdef Py_ssize_t channels = channels_of(&job.a) + 1
    cdef double samples = <double>job.a.batch * job.a.height * job.a.width * (channels - 1)
    job.pieces, job.read, job.write = pieces_of(&job.a), read_planes, write_planes
    if _has_q15_weight(job):  # Floats are then exact too, and so give the same bits.
        job.weight = <int32_t>min(job.weight * 32768 + 0.5, 32767) / 32768.0
    if blends_bytes(job):
        return run_tasks(_blend_bytes_task, job, job.pieces.tasks, scratch_of(0),
                         threads_worth_waking(threads, samples / 16))
    return run_tasks(_mix_task, job, job.pieces.tasks, scratch_of(4 * channels * PLANE_PITCH),
                     threads_worth_waking(threads, samples / 4))


cdef inline void _blend_bytes_task(const void* context, Py_ssize_t task,
                                   char* scratch) noexcept nogil:
    cdef const MixJob* job = <const MixJob*>context
    cdef Piece piece = piece_of(&job.pieces, task)
    cdef Py_ssize_t count = piece.right - piece.left, group, y, i, x
    cdef int32_t weight = <int32_t>(job.weight * 32768)
    cdef vec weights = splat_i32(weight * 0x10001), zero = splat_i32(0), u, v, low, high
    cdef const uint8_t* a
    cdef const uint8_t* b
    cdef uint8_t* dst
    for group in range(job.a.groups):
        for y in range(piece.top, piece.bottom):
            a = <const uint8_t*>row_at(&job.a, Place(piece.image, y, 0, 0), group) + piece.left
            b = <const uint8_t*>row_at(&job.b, Place(piece.image, y, 0, 0), group) + piece.left
            dst = <uint8_t*>row_at(&job.dst, Place(piece.image, y, 0, 0), group) + piece.left
            for i in range(count // VEC_BYTES):
                u, v = load(a + i * VEC_BYTES), load(b + i * VEC_BYTES)
                low, high = zip_low(u, zero, 1), zip_high(u, zero, 1)
                low = add_i16(low, mul_q15(sub_i16(zip_low(v, zero, 1), low), weights))
                high = add_i16(high, mul_q15(sub_i16(zip_high(v, zero, 1), high), weights))
                store(dst + i * VEC_BYTES, narrow_i16_to_u8(low, high))
            for x in range(count - count % VEC_BYTES, count):
                dst[x] = <uint8_t>(a[x] + (((b[x] - a[x]) * weight + 16384) >> 15))


cdef inline void _mix_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const MixJob* job = <const MixJob*>context
    cdef Py_ssize_t pitch = (channels_of(&job.a) + 1) * PLANE_PITCH
    cdef char* spare = scratch + 3 * pitch
    cdef Piece piece = piece_of(&job.pieces, task)
    cdef Place place = Place(0, 0, 0, 0)
    if (piece.right - piece.left) * job.size % VEC_BYTES:
        memset(scratch, 0, 3 * pitch)
    while next_place(piece, job.size, &place):
        job.read(&job.a, place, job.size, scratch, spare)
        job.read(&job.b, place, job.size, scratch + pitch, spare)
        if job.has_weights:
            job.read(&job.weights, place, job.size, scratch + 2 * pitch, spare)
        if job.size == 4:
            _mix(job, scratch, scratch + pitch, scratch + 2 * pitch, place.count, 4)
        else:
            _mix(job, scratch, scratch + pitch, scratch + 2 * pitch, place.count, 8)
        job.write(&job.dst, place, job.size, scratch, spare)


cdef inline void _mix(const MixJob* job, char* a, const char* b, char* weights, Py_ssize_t count,
                      int size) noexcept nogil:
    cdef Py_ssize_t vectors = ceil_div(count * size, VEC_BYTES), i, x
    cdef bint is_over = job.mixture == OVER, varies = job.has_weights or is_over
    cdef vec w = splat(job.weight, size), v, one = splat(1, size)
    cdef vec unit = one if is_over else w, gain = splat(job.a_full / job.b_full, size)
    cdef Py_ssize_t b_pitch = PLANE_PITCH if channels_of(&job.b) >= job.colours else 0
    cdef Py_ssize_t w_pitch = PLANE_PITCH * (job.has_weights and channels_of(&job.weights) > 1)
    if is_over:
        _shares_of_overlay(job, a, b, weights, vectors, size)
    for _ in range(job.colours):
        for i in range(vectors if job.mixture == SHIFT else 0):
            x = i * VEC_BYTES
            store(a + x, add(load(a + x), sub(load(b + x), load(weights + x), size), size))
        for i in range(0 if job.mixture == SHIFT else vectors):
            x = i * VEC_BYTES
            if varies:
                w = mul(load(weights + x), unit, size)
            v = mul(load(a + x), sub(one, w, size), size)
            store(a + x, mul_add(mul(load(b + x), gain, size), w, v, size))
        a, b, weights = a + PLANE_PITCH, b + b_pitch, weights + w_pitch


cdef inline void _shares_of_overlay(const MixJob* job, char* a, const char* b, char* weights,
                                    Py_ssize_t vectors, int size) noexcept nogil:
    """`weights` becomes the overlay's share of each colour, and the base's alpha the result's."""
    cdef bint a_has_alpha = channels_of(&job.a) > job.colours
    cdef bint b_has_alpha = channels_of(&job.b) % 2 == 0, has_weights = job.has_weights
    cdef char* a_alpha = a + job.colours * PLANE_PITCH
    cdef const char* b_alpha = b + (channels_of(&job.b) - 1) * PLANE_PITCH
    cdef vec factor = splat(job.weight / (job.b_full if b_has_alpha else 1), size)
    cdef vec zero = splat(0, size), one = splat(1, size), full = splat(job.a_full, size)
    cdef vec share, alpha
    cdef Py_ssize_t i, x
    for i in range(vectors):
        x = i * VEC_BYTES
        share = mul(load(b_alpha + x), factor, size) if b_has_alpha else factor
        if has_weights:
            share = mul(share, load(weights + x), size)
        share = at_most(at_least(share, zero, size), one, size)
        if a_has_alpha:
            alpha = mul_add(load(a_alpha + x), sub(one, share, size), mul(share, full, size), size)
            store(a_alpha + x, alpha)
            share = select_bytes(less(zero, alpha, size),
                                 divide(mul(share, full, size), alpha, size), zero)
        store(weights + x, share)
