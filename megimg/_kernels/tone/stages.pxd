"""A program of stages, each a short loop over the planes of some pixels.

Any row of tone steps is such a program, and so is a `normalize` after them, so memory is read and
written once. Between steps a stage rounds as storing would have, which keeps the bits of separate
runs. Values are in stored units. NaN stays NaN, except where a stage compares.
"""

from libc.math cimport pow
from libc.stdint cimport uint8_t
from libc.string cimport memset

from ..colour.channels cimport Orders, Run, plan_orders
from ..common.floats cimport load_as_f32
from ..common.pixels cimport F16, BF16, F32, F64, U8, Pixels, holds
from ..common.reals cimport (add, at_least, at_most, less, magnitude, mul, mul_add, rounded_down,
                             splat, sub)
from ..common.tasks cimport ceil_div, round_up, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport (VEC_BYTES, add_f32, add_i32, at_least_f32, bit_and, bit_or, div_f32,
                     i32_to_f32, less_f32, load, mul_add_f32, mul_f32, mul_i32, round_f32,
                     select_bytes, shift_right_i32, splat_f32, splat_i32, store, sub_f32, sub_i32,
                     truncate_f32_to_i32, vec)
from .jitter cimport Jitter, hue_shift, jitter_run, plan_jitter
from .planes cimport (PLANE_PITCH, Piece, Pieces, Place, Transfer, channels_of, next_place,
                      piece_of, pieces_of, read_planes, row_at, write_planes)


# With their numbers a to e. `_plans/tone.py` has the same names.
cdef enum Kind:
    LINEAR  # (v - a) * b + c, clamped from d to e
    LEVELS  # the same for integers to come, so NaN gives d
    SATURATE  # by a, clamped from 0 to b
    HUE  # by a turns
    POWER  # b * (v / b) ** a, for v from 0 to b
    STEP  # c where v > a, else b
    FOLD  # b - v where v >= a
    FLOOR  # down to a multiple of a, and at most b
    ROUND
    NORMALIZE  # (v - a - b) * c
    TABLE
    JITTER  # of 8-bit RGB, by brightness, contrast, mean luma, saturation and hue; it rounds


cdef enum:
    _MOST_JITTERS = 4


ctypedef void (*JitterRun)(const Jitter*, const Run*, const Run*, Py_ssize_t) noexcept nogil


cdef struct Stage:
    int kind
    Py_ssize_t first, end  # of the channels
    double a, b, c, d, e
    const char* table  # of floats


cdef struct ProgramJob:
    Pixels src, dst
    const Stage* stages
    Py_ssize_t count
    int size
    Pieces pieces
    Transfer read, write
    Orders reading, writing  # for three channels of bytes
    Py_ssize_t jitters  # the first stages, if they can work on the source's own bytes
    bint then_normalizes  # and does nothing else, into planes of float32


cdef inline int run_program(ProgramJob* job, int threads) except -1:
    cdef Py_ssize_t channels = channels_of(&job.src)
    cdef double samples = <double>job.src.batch * job.src.height * job.src.width * channels
    job.pieces, job.read, job.write = pieces_of(&job.src), read_planes, write_planes
    job.jitters = 0
    while (job.jitters < min(job.count, _MOST_JITTERS) and job.stages[job.jitters].kind == JITTER
           and _is_rgb8(&job.src)):
        job.jitters += 1
    if job.jitters:
        plan_orders(&job.reading, 1, False, True)
        plan_orders(&job.writing, 1, False, False)
    job.then_normalizes = (job.count == job.jitters + 3 and job.dst.lanes == 1
                           and holds(&job.dst, F32) and job.stages[job.jitters].kind == NORMALIZE
                           and job.stages[job.count - 1].first == 2)
    return run_tasks(_program_task, job, job.pieces.tasks, scratch_of(2 * channels * PLANE_PITCH),
                     threads_worth_waking(threads, samples * job.size * (2 + job.count) / 100))


cdef inline bint _is_rgb8(const Pixels* pixels) noexcept nogil:
    return holds(pixels, U8) and channels_of(pixels) == 3


cdef inline void _program_task(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const ProgramJob* job = <const ProgramJob*>context
    cdef Py_ssize_t channels = channels_of(&job.src), i
    cdef char* spare = scratch + channels * PLANE_PITCH
    cdef Piece piece = piece_of(&job.pieces, task)
    cdef Place place = Place(0, 0, 0, 0)
    cdef bint may_be_nan = job.src.sample in (F16, BF16, F32, F64)
    cdef Py_ssize_t done
    cdef bint is_last = False
    cdef Jitter later
    cdef Jitter[_MOST_JITTERS] jitters
    cdef volatile JitterRun jitter = jitter_run  # so that it is compiled once
    cdef Run source = _run_of(&job.src, &job.reading), target = _run_of(&job.dst, &job.writing)
    cdef Run staged = source
    staged.planar = True
    for i in range(3):
        staged.planes[i] = spare + i * PLANE_PITCH
    for i in range(job.jitters):
        _plan_jitter(jitters + i, job.stages + i)

    if (job.jitters == job.count == 1 and _is_rgb8(&job.dst)
            and piece.right - piece.left >= VEC_BYTES):
        for i in range(piece.top, piece.bottom):  # whole rows, since nothing is staged
            _move_to(&source, &job.src, Place(piece.image, i, piece.left, 0))
            _move_to(&target, &job.dst, Place(piece.image, i, piece.left, 0))
            jitter(jitters, &source, &target, piece.right - piece.left)
        return
    while next_place(piece, job.size, &place):
        done = job.jitters if place.count >= VEC_BYTES else 0
        if done:
            _move_to(&source, &job.src, place)
            _move_to(&target, &job.dst, place)
            for i in range(done):
                is_last = i + 1 == job.count and _is_rgb8(&job.dst)
                jitter(jitters + i, &staged if i else &source, &target if is_last else &staged,
                       round_up(place.count, VEC_BYTES) if i and not is_last else place.count)
            if is_last:
                continue
            if job.then_normalizes:
                for i in range(3):
                    _normalize_bytes(job.stages + done + i, staged.planes[i], place.count,
                                     <float*>target.planes[i])
                continue
        for i in range(channels if place.count * job.size % VEC_BYTES else 0):
            memset(scratch + i * PLANE_PITCH + place.count * job.size, 0, VEC_BYTES)
        if done:
            _convert_planes(&staged, scratch, place.count, False)
        else:
            job.read(&job.src, place, job.size, scratch, spare)
        for i in range(done, job.count):
            if job.stages[i].kind == JITTER:
                _plan_jitter(&later, job.stages + i)
                _convert_planes(&staged, scratch, place.count, True)
                jitter(&later, &staged, &staged, round_up(place.count, VEC_BYTES))
                _convert_planes(&staged, scratch, place.count, False)
            elif job.size == 8:
                _run_stage(job.stages[i], scratch, channels, place.count, 8, True)
            elif may_be_nan:
                _run_stage(job.stages[i], scratch, channels, place.count, 4, True)
            else:
                _run_stage(job.stages[i], scratch, channels, place.count, 4, False)
        job.write(&job.dst, place, job.size, scratch, spare)


cdef inline void _plan_jitter(Jitter* plan, const Stage* stage) noexcept nogil:
    plan_jitter(plan, stage.a, stage.b, stage.c, stage.d, stage.e)


cdef inline Run _run_of(const Pixels* pixels, const Orders* orders) noexcept nogil:
    cdef Run run
    memset(&run, 0, sizeof(run))
    run.orders, run.channels, run.planar = orders[0], 3, pixels.lanes == 1
    return run


cdef inline void _move_to(Run* run, const Pixels* pixels, Place place) noexcept nogil:
    cdef Py_ssize_t group
    for group in range(pixels.groups):
        run.planes[group] = row_at(pixels, place, group) + place.x * pixels.pixel_stride


cdef inline void _convert_planes(const Run* staged, char* planes, Py_ssize_t count,
                                 bint to_bytes) noexcept nogil:
    """Between whole float32 and bytes."""
    cdef Py_ssize_t i, k
    cdef float* floats
    cdef uint8_t* levels
    for k in range(3):
        floats, levels = <float*>(planes + k * PLANE_PITCH), <uint8_t*>staged.planes[k]
        for i in range(count if to_bytes else 0):
            levels[i] = <uint8_t><int>floats[i]
        for i in range(0 if to_bytes else count):
            floats[i] = levels[i]


cdef inline void _normalize_bytes(const Stage* stage, const char* levels, Py_ssize_t count,
                                  float* dst) noexcept nogil:
    cdef vec a = splat(stage.a, 4), b = splat(stage.b, 4), c = splat(stage.c, 4)
    cdef Py_ssize_t x = 0, step = VEC_BYTES // 4
    while x + step < count:
        store(dst + x, mul_f32(sub_f32(sub_f32(load_as_f32(levels + x, U8), a), b), c))
        x += step
    x = count - step
    store(dst + x, mul_f32(sub_f32(sub_f32(load_as_f32(levels + x, U8), a), b), c))


cdef inline vec _clamped(vec v, vec low, vec high, int size, bint keeps_nan) noexcept nogil:
    if not keeps_nan:
        return at_most(at_least(v, low, size), high, size)
    return select_bytes(less(v, low, size), low, select_bytes(less(high, v, size), high, v))


cdef inline void _run_stage(Stage stage, char* planes, Py_ssize_t channels, Py_ssize_t count,
                            int size, bint keeps_nan) noexcept nogil:
    cdef Py_ssize_t vectors = ceil_div(count * size, VEC_BYTES), channel, i
    cdef char* plane
    if stage.kind == SATURATE:
        _saturate(stage, planes, vectors, size, keeps_nan)
        return
    if stage.kind == HUE:
        _turn_hue(stage.a, planes, vectors, size, keeps_nan)
        return
    for channel in range(stage.first, min(stage.end, channels)):
        plane = planes + channel * PLANE_PITCH
        if stage.kind == LINEAR:
            _map_plane(stage, plane, vectors, LINEAR, size, keeps_nan)
        elif stage.kind == LEVELS:
            _map_plane(stage, plane, vectors, LINEAR, size, False)
        elif stage.kind == ROUND:
            _map_plane(stage, plane, vectors, ROUND, size, keeps_nan)
        elif stage.kind == NORMALIZE:
            _map_plane(stage, plane, vectors, NORMALIZE, size, keeps_nan)
        elif stage.kind == TABLE:
            for i in range(count):
                if size == 4:
                    (<float*>plane)[i] = (<const float*>stage.table)[<int>(<float*>plane)[i]]
                else:
                    (<double*>plane)[i] = (<const double*>stage.table)[<int>(<double*>plane)[i]]
        elif stage.kind == POWER and size == 8:
            for i in range(count):
                (<double*>plane)[i] = stage.b * pow((<double*>plane)[i] / stage.b, stage.a)
        elif stage.kind == POWER:
            _map_plane(stage, plane, vectors, POWER, 4, keeps_nan)
        else:
            _map_plane(stage, plane, vectors, stage.kind, size, keeps_nan)


cdef inline void _map_plane(Stage stage, char* plane, Py_ssize_t vectors, int kind, int size,
                            bint keeps_nan) noexcept nogil:
    cdef vec a = splat(stage.a, size), b = splat(stage.b, size), c = splat(stage.c, size)
    cdef vec low = splat(stage.d, size), high = splat(stage.e, size), v, whole
    cdef Py_ssize_t i
    for i in range(vectors):
        v = load(plane + i * VEC_BYTES)
        if kind == LINEAR:
            v = _clamped(mul_add(sub(v, a, size), b, c, size), low, high, size, keeps_nan)
        elif kind == ROUND:  # halves away from zero, and never to -0
            whole = rounded_down(add(magnitude(v, size), splat(0.5, size), size), size)
            v = add(bit_or(whole, bit_and(v, splat(-0.0, size))), splat(0, size), size)
        elif kind == NORMALIZE:
            v = mul(sub(sub(v, a, size), b, size), c, size)
        elif kind == POWER and size == 4:
            v = mul_f32(_power(div_f32(v, b), a), b)
        elif kind == STEP:
            v = select_bytes(less(a, v, size), c, b)
        elif kind == FOLD:
            v = select_bytes(less(v, a, size), v, sub(b, v, size))
        else:
            v = mul(rounded_down(mul(v, splat(1 / stage.a, size), size), size), a, size)
            v = _clamped(v, splat(0, size), b, size, keeps_nan)
        store(plane + i * VEC_BYTES, v)


cdef inline vec _power(vec v, vec exponent) noexcept nogil:
    """Of float32 from 0 to 1, through series for log2 and exp2."""
    cdef float[5] odd = [2 / 9.0, 2 / 7.0, 2 / 5.0, 2 / 3.0, 2]
    cdef float[8] taylor = [1 / 5040.0, 1 / 720.0, 1 / 120.0, 1 / 24.0, 1 / 6.0, 0.5, 1, 1]
    cdef vec one = splat_f32(1), octave = splat_i32(1 << 23), total = splat_f32(0), whole, t
    cdef vec octaves = shift_right_i32(sub_i32(v, splat_f32(0.70710678)), 23)
    cdef int k
    t = sub_i32(v, mul_i32(octaves, octave))
    t = div_f32(sub_f32(t, one), add_f32(t, one))
    for k in range(5):
        total = mul_add_f32(total, mul_f32(t, t), splat_f32(odd[k]))
    t = mul_add_f32(mul_f32(total, t), splat_f32(1.44269504), i32_to_f32(octaves))
    t = at_least_f32(mul_f32(t, exponent), splat_f32(-125))
    whole = round_f32(t)
    t, total = mul_f32(sub_f32(t, whole), splat_f32(0.69314718)), splat_f32(0)
    for k in range(8):
        total = mul_add_f32(total, t, splat_f32(taylor[k]))
    total = add_i32(total, mul_i32(truncate_f32_to_i32(whole), octave))
    return select_bytes(less_f32(splat_f32(0), v), total, v)


cdef inline void _saturate(Stage stage, char* planes, Py_ssize_t vectors, int size,
                           bint keeps_nan) noexcept nogil:
    cdef double[3] luma = [0.299, 0.587, 0.114]
    cdef vec[3] v, weights
    cdef vec gain = splat(stage.a, size), zero = splat(0, size), full = splat(stage.b, size), grey
    cdef Py_ssize_t i
    cdef int k
    for k in range(3):
        weights[k] = splat(luma[k] * (1 - stage.a), size)
    for i in range(vectors):
        grey = zero
        for k in range(3):
            v[k] = load(planes + k * PLANE_PITCH + i * VEC_BYTES)
            grey = mul_add(v[k], weights[k], grey, size)
        for k in range(3):
            store(planes + k * PLANE_PITCH + i * VEC_BYTES,
                  _clamped(mul_add(v[k], gain, grey, size), zero, full, size, keeps_nan))


cdef inline void _turn_hue(double turns, char* planes, Py_ssize_t vectors, int size,
                           bint keeps_nan) noexcept nogil:
    """A turn keeps the greatest and least channel. Hue is measured in sixths of a turn times their
    difference, the chroma, which needs no division."""
    cdef vec[3] v, shifts
    cdef vec top, bottom, chroma, hue, upper, half_turn, start, t, two = splat(2, size)
    cdef Py_ssize_t i
    cdef int k
    for k in range(3):
        shifts[k] = splat(hue_shift(turns, k), size)
    for i in range(vectors):
        for k in range(3):
            v[k] = load(planes + k * PLANE_PITCH + i * VEC_BYTES)
        upper = at_least(v[1], v[2], size)
        top, bottom = at_least(v[0], upper, size), at_most(v[0], at_most(v[1], v[2], size), size)
        chroma = sub(top, bottom, size)
        if keeps_nan:  # which the comparisons may have dropped
            chroma = mul_add(add(add(v[0], v[1], size), v[2], size), splat(0, size), chroma, size)
        hue = select_bytes(less(v[1], v[2], size),
                           mul_add(chroma, splat(4, size), sub(v[0], v[1], size), size),
                           mul_add(chroma, two, sub(v[2], v[0], size), size))
        hue = select_bytes(less(v[0], upper, size), hue, sub(v[1], v[2], size))
        half_turn, start = mul(chroma, splat(3, size), size), sub(bottom, chroma, size)
        for k in range(3):
            t = magnitude(mul_add(chroma, shifts[k], hue, size), size)
            t = add(magnitude(sub(t, half_turn, size), size), start, size)
            store(planes + k * PLANE_PITCH + i * VEC_BYTES,
                  _clamped(t, bottom, top, size, keeps_nan))
