"""Finding missing samples, and the passes that leave them out of a filter.

A linear filter F leaves samples out like this: F(values, with 0 for the missing) is divided by
1 - F(1 for the missing, else 0). `split` makes those two images and `merge` divides their results.
`survey` says where that is needed at all.

A sample is missing if it equals `nodata`, if it is NaN, or if a mask of bytes is not 0 there.
Integers without a mask must have a `nodata`. Every dtype is handled as runs of float32, or of
float64 if it has more digits. Functions that take a `size` in bytes must be given a constant.
"""

from libc.float cimport DBL_MAX, FLT_MAX
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from ..simd cimport (VEC_BYTES, any_negative_i32, bit_and, bit_or, bit_xor, div_f32, div_f64,
                     less_f32, less_f64, load, min_u16, min_u8, prefetch_far, select_bytes,
                     splat_f32, splat_f64, splat_i32, store, sub_f32, sub_f64, sub_i32, vec,
                     where_equal)
from .floats cimport read_floats, write_floats
from .pixels cimport (F32, F64, I16, Pixels, data_of, describe, holds, plane_at, read_samples,
                      write_samples)
from .tasks cimport Task, ceil_div, run_tasks, scratch_of, threads_worth_waking

cdef enum:
    ROWS = 16  # of a task, and of a cell of the survey
    CELL = 128  # samples across a cell
    PIECE = 1024  # samples that are handled at a time
    WHOLE = 64  # samples that are whole vectors of any type
    BUFFER = 8 * PIECE + 320  # bytes; the spare ones keep buffers out of each other's cache sets

cpdef enum Found:
    MISSING = 1
    VALID = 2

CELL_ROWS, CELL_SAMPLES = ROWS, CELL


cdef struct Job:
    Pixels image, mask, values, missing
    bint has_mask
    double nodata  # NaN if there is none
    double fill  # for what is missing
    double beside  # for a valid result that would equal `nodata`
    bint rescales, keeps_untouched
    Py_ssize_t length, bands  # the samples of a row, and the tasks of a plane
    uint8_t* cells


cdef struct Marks:
    vec nodata, beside, fill


# Part of a row.
cdef struct Piece:
    Py_ssize_t plane, y, first, count


def survey(src, mask, double nodata, cells, int threads):
    """Add to each of the `cells` what is `Found` there in any plane.

    They are contiguous zeroed bytes, one for every CELL_ROWS rows by CELL_SAMPLES samples.
    """
    cdef Job job = _job(src, mask, nodata)
    job.cells = <uint8_t*>data_of(cells)
    _run(_survey_band, &job, job.bands, threads)


def split(src, mask, double nodata, double neutral, values, missing, int threads):
    """Write the samples to `values`, with `neutral` for missing ones, and 1 or 0 to `missing`."""
    cdef Job job = _job(src, mask, nodata)
    describe(values, &job.values)
    describe(missing, &job.missing)
    job.fill = neutral
    _run(_split_band, &job, _planes(&job) * job.bands, threads)


def merge(values, missing, dst, mask, double nodata, double fill, double beside, bint rescales,
          bint keeps_untouched, int threads):
    """Make `dst`, and any `mask`, from the filtered `values` and the weight of the `missing`.

    If it `keeps_untouched` samples, those to which nothing missing contributes stay as they are.
    """
    cdef Job job = _job(dst, mask, nodata)
    describe(values, &job.values)
    describe(missing, &job.missing)
    job.fill, job.beside = fill, beside
    job.rescales, job.keeps_untouched = rescales, keeps_untouched
    _run(_merge_band, &job, _planes(&job) * job.bands, threads)


def step_away(dst, double nodata, double beside, int threads):
    """Replace each `nodata` by `beside`."""
    cdef Job job = _job(dst, None, nodata)
    job.beside = beside
    _run(_step_band, &job, _planes(&job) * job.bands, threads)


cdef Job _job(image, mask, double nodata) except *:
    cdef Job job
    describe(image, &job.image)
    job.has_mask, job.nodata = mask is not None, nodata
    if job.has_mask:
        describe(mask, &job.mask)
    job.length, job.bands = job.image.width * job.image.lanes, ceil_div(job.image.height, ROWS)
    return job


cdef int _run(Task task, const Job* job, Py_ssize_t count, int threads) except -1:
    cdef double samples = <double>_planes(job) * job.image.height * job.length
    threads = threads_worth_waking(threads, samples / 5)
    return run_tasks(task, job, count, scratch_of(4 * BUFFER), threads)


cdef inline Py_ssize_t _planes(const Job* job) noexcept nogil:
    return job.image.batch * job.image.groups


cdef inline Piece _before_band(const Job* job, Py_ssize_t task) noexcept nogil:
    return Piece(task // job.bands, task % job.bands * ROWS, 0, 0)


cdef inline bint _advance(const Job* job, Piece* piece) noexcept nogil:
    """Go to the band's next piece, if it has one."""
    piece.first += piece.count
    if piece.first == job.length:
        piece.y, piece.first = piece.y + 1, 0
        if piece.y % ROWS == 0 or piece.y == job.image.height:
            return False
    piece.count = min(job.length - piece.first, <Py_ssize_t>PIECE)
    if piece.count > WHOLE:  # The rest is a piece of its own, so that this one needs no copy.
        piece.count -= piece.count % WHOLE
    return True


cdef void _survey_band(const void* context, Py_ssize_t band, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef uint8_t* cells = job.cells + band * ceil_div(job.length, CELL)
    cdef Py_ssize_t plane
    cdef Piece piece
    for plane in range(_planes(job)):
        piece = _before_band(job, plane * job.bands + band)
        while _advance(job, &piece):
            _survey(job, piece, cells + piece.first // CELL, scratch)


cdef inline void _survey(const Job* job, Piece piece, uint8_t* cells, char* scratch) noexcept nogil:
    cdef Py_ssize_t count = ceil_div(piece.count, CELL), cell
    cdef int found = MISSING | VALID
    for cell in range(count):
        found &= cells[cell]
    if found == MISSING | VALID:  # there is nothing more to learn
        return
    found = _find(job, piece, scratch)
    for cell in range(count):
        if found != MISSING | VALID:
            cells[cell] |= found
        elif cells[cell] != found:
            cells[cell] |= _find(job, Piece(piece.plane, piece.y, piece.first + cell * CELL,
                                            min(piece.count - cell * CELL, CELL)), scratch)


cdef int _find(const Job* job, Piece piece, char* scratch) noexcept nogil:
    cdef const Pixels* image = &job.image
    if image.sample > F32:
        return _find_in_floats(job, piece, scratch, 8)
    if image.sample > I16 or job.has_mask or piece.count % WHOLE or not holds(image, image.sample):
        return _find_in_floats(job, piece, scratch, 4)
    return (_find_in_integers(job, piece, 1) if image.sample_bytes == 1
            else _find_in_integers(job, piece, 2))


cdef inline int _find_in_floats(const Job* job, Piece piece, char* scratch,
                                int size) noexcept nogil:
    cdef const char* src = _read(&job.image, piece, scratch, size)
    cdef const char* mask = _read_mask(job, piece, scratch + BUFFER, size)
    cdef vec nodata = _splat(job.nodata, size), some = splat_i32(0), every = splat_i32(-1), valid
    cdef Py_ssize_t i, ahead = job.image.row_stride
    for i in range(ceil_div(piece.count * size, VEC_BYTES)):
        prefetch_far(src + i * VEC_BYTES + ahead)
        valid = _valid(src, mask, i * VEC_BYTES, nodata, size)
        some, every = bit_or(some, valid), bit_and(every, valid)
    return VALID * any_negative_i32(some) | MISSING * any_negative_i32(_not(every))


cdef inline int _find_in_integers(const Job* job, Piece piece, int size) noexcept nogil:
    """Of 1 or 2 bytes, compared where they lie."""
    cdef const char* src = _row(&job.image, piece) + piece.first * size
    cdef uint32_t one = 0x01010101 if size == 1 else 0x00010001
    cdef uint32_t bits = <int32_t>job.nodata & (0xff if size == 1 else 0xffff)
    cdef vec ones = splat_i32(one), nodata = splat_i32(<int32_t>(bits * one)), valid
    cdef vec zero = splat_i32(0), some = zero, every = ones
    cdef Py_ssize_t i, ahead = job.image.row_stride
    for i in range(piece.count * size // VEC_BYTES):
        prefetch_far(src + i * VEC_BYTES + ahead)
        valid = bit_xor(load(src + i * VEC_BYTES), nodata)
        valid = min_u8(valid, ones) if size == 1 else min_u16(valid, ones)
        some, every = bit_or(some, valid), bit_and(every, valid)
    return (VALID * any_negative_i32(sub_i32(zero, some))
            | MISSING * any_negative_i32(sub_i32(zero, bit_xor(every, ones))))


cdef void _split_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Piece piece = _before_band(job, task)
    while _advance(job, &piece):
        if job.values.sample == F32:
            _split(job, piece, scratch, 4)
        else:
            _split(job, piece, scratch, 8)


cdef inline void _split(const Job* job, Piece piece, char* scratch, int size) noexcept nogil:
    cdef const char* src = _read(&job.image, piece, scratch, size)
    cdef const char* mask = _read_mask(job, piece, scratch + BUFFER, size)
    cdef char* values = _room(&job.values, piece, scratch + 2 * BUFFER, size)
    cdef char* missing = _room(&job.missing, piece, scratch + 3 * BUFFER, size)
    cdef vec nodata = _splat(job.nodata, size), neutral = _splat(job.fill, size), valid
    cdef const char* next_row = _below(&job.image, piece)
    cdef Py_ssize_t i, x, step = VEC_BYTES // size * job.image.sample_bytes
    for i in range(ceil_div(piece.count * size, VEC_BYTES)):
        x = i * VEC_BYTES
        prefetch_far(next_row + i * step)
        valid = _valid(src, mask, x, nodata, size)
        store(values + x, select_bytes(valid, load(src + x), neutral))
        store(missing + x, bit_and(_not(valid), _splat(1, size)))
    _write(&job.values, piece, values, size)
    _write(&job.missing, piece, missing, size)


cdef void _merge_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Piece piece = _before_band(job, task)
    while _advance(job, &piece):
        if job.values.sample == F32:
            _merge(job, piece, scratch, 4)
        else:
            _merge(job, piece, scratch, 8)


cdef inline void _merge(const Job* job, Piece piece, char* scratch, int size) noexcept nogil:
    cdef const char* values = _read(&job.values, piece, scratch, size)
    cdef const char* missing = _read(&job.missing, piece, scratch + BUFFER, size)
    cdef char* dst = (_read(&job.image, piece, scratch + 2 * BUFFER, size) if job.keeps_untouched
                      else _room(&job.image, piece, scratch + 2 * BUFFER, size))
    cdef char* mask = scratch + 3 * BUFFER
    cdef const char* next_row = _below(&job.image, piece)
    cdef bint rescales = job.rescales, keeps_untouched = job.keeps_untouched
    cdef bint is_rounded = job.image.sample != job.values.sample
    cdef Marks marks
    marks.nodata, marks.beside = _splat(job.nodata, size), _splat(job.beside, size)
    marks.fill = _splat(job.fill, size)
    cdef Py_ssize_t i, x, vectors = ceil_div(piece.count * size, VEC_BYTES)
    cdef Py_ssize_t step = VEC_BYTES // size * job.image.sample_bytes
    cdef vec weights, v
    for i in range(vectors):
        x = i * VEC_BYTES
        prefetch_far(next_row + i * step)
        v, weights = load(values + x), load(missing + x)
        if rescales:
            v = _rescaled(v, weights, size)
        if keeps_untouched:
            v = select_bytes(_equal(weights, _splat(0, size), size), load(dst + x), v)
        store(dst + x, bit_and(v, _not(_is_lost(weights, size))) if is_rounded
              else _marked(v, weights, marks, size))
    if is_rounded:  # Only a stored result shows whether it is `nodata`.
        _write(&job.image, piece, dst, size)
        _read(&job.image, piece, dst, size)
        for i in range(vectors):
            x = i * VEC_BYTES
            store(dst + x, _marked(load(dst + x), load(missing + x), marks, size))
    _write(&job.image, piece, dst, size)
    if job.has_mask:
        for i in range(vectors):
            x = i * VEC_BYTES
            store(mask + x, bit_and(_is_lost(load(missing + x), size), _splat(1, size)))
        _write(&job.mask, piece, mask, size)


cdef inline vec _marked(vec v, vec missing, Marks marks, int size) noexcept nogil:
    v = select_bytes(_equal(v, marks.nodata, size), marks.beside, v)
    return select_bytes(_is_lost(missing, size), marks.fill, v)


cdef inline vec _is_lost(vec missing, int size) noexcept nogil:
    """Whether more than half the weight is missing. Exactly half may have been rounded up."""
    return _less(_splat(0.5 + (2e-6 if size == 4 else 1e-12), size), missing, size)


cdef inline vec _rescaled(vec v, vec missing, int size) noexcept nogil:
    """A finite value stays so, even at the end of the range."""
    cdef vec sign = _splat(-0.0, size), most = _splat(FLT_MAX if size == 4 else DBL_MAX, size)
    cdef vec one = _splat(1, size)
    cdef vec mean = (div_f32(v, sub_f32(one, missing)) if size == 4
                     else div_f64(v, sub_f64(one, missing)))
    cdef vec overflows = bit_xor(_less(most, bit_and(mean, _not(sign)), size),
                                 _less(most, bit_and(v, _not(sign)), size))
    return select_bytes(overflows, bit_or(most, bit_and(v, sign)), mean)


cdef void _step_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef Piece piece = _before_band(job, task)
    while _advance(job, &piece):
        if not _find(job, piece, scratch) & MISSING:
            continue
        if job.image.sample <= F32:
            _step(job, piece, scratch, 4)
        else:
            _step(job, piece, scratch, 8)


cdef inline void _step(const Job* job, Piece piece, char* scratch, int size) noexcept nogil:
    cdef char* dst = _read(&job.image, piece, scratch, size)
    cdef vec nodata = _splat(job.nodata, size), beside = _splat(job.beside, size)
    cdef Py_ssize_t i, x
    for i in range(ceil_div(piece.count * size, VEC_BYTES)):
        x = i * VEC_BYTES
        store(dst + x, select_bytes(_equal(load(dst + x), nodata, size), beside, load(dst + x)))
    _write(&job.image, piece, dst, size)


# A piece as whole vectors of floats: where it lies if it is such, and otherwise in a buffer.

cdef inline char* _row(const Pixels* pixels, Piece piece) noexcept nogil:
    return plane_at(pixels, piece.plane) + piece.y * pixels.row_stride


cdef inline char* _below(const Pixels* pixels, Piece piece) noexcept nogil:
    return _row(pixels, piece) + pixels.row_stride + piece.first * pixels.sample_bytes


cdef inline char* _room(const Pixels* pixels, Piece piece, char* buffer, int size) noexcept nogil:
    if holds(pixels, F32 if size == 4 else F64) and piece.count * size % VEC_BYTES == 0:
        return _row(pixels, piece) + piece.first * size
    return buffer


cdef char* _read(const Pixels* pixels, Piece piece, char* buffer, int size) noexcept nogil:
    """The last vector is filled up with copies of the last sample."""
    cdef char* floats = _room(pixels, piece, buffer, size)
    cdef Py_ssize_t x = piece.count * size
    if floats != buffer:
        return floats
    if size == 4:
        read_floats(pixels, _row(pixels, piece), piece.first, piece.count, <float*>buffer)
    else:
        read_samples(pixels, _row(pixels, piece), piece.first, piece.count, F64, buffer)
    while x % VEC_BYTES:
        memcpy(buffer + x, buffer + x - size, size)
        x += size
    return buffer


cdef inline char* _read_mask(const Job* job, Piece piece, char* buffer, int size) noexcept nogil:
    return _read(&job.mask, piece, buffer, size) if job.has_mask else NULL


cdef void _write(const Pixels* pixels, Piece piece, const char* floats, int size) noexcept nogil:
    if _room(pixels, piece, NULL, size) == floats:
        return
    if size == 4:
        write_floats(pixels, _row(pixels, piece), piece.first, piece.count, <const float*>floats)
    else:
        write_samples(pixels, _row(pixels, piece), piece.first, piece.count, F64, floats)


cdef inline vec _valid(const char* src, const char* mask, Py_ssize_t x, vec nodata,
                       int size) noexcept nogil:
    cdef vec v = load(src + x)
    cdef vec valid = bit_xor(_equal(v, v, size), _equal(v, nodata, size))
    return where_equal(valid, load(mask + x), splat_i32(0), size) if mask else valid


cdef inline vec _splat(double value, int size) noexcept nogil:
    return splat_f32(<float>value) if size == 4 else splat_f64(value)


cdef inline vec _equal(vec a, vec b, int size) noexcept nogil:
    return where_equal(splat_i32(-1), a, b, size)


cdef inline vec _less(vec a, vec b, int size) noexcept nogil:
    return less_f32(a, b) if size == 4 else less_f64(a, b)


cdef inline vec _not(vec v) noexcept nogil:
    return bit_xor(v, splat_i32(-1))
