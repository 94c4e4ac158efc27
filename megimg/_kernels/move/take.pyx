"""Moves pixels of any type: dst[y, x] = src[rows[y], columns[x]].

Every row is rearranged alike, so the rearrangement is compiled once into a *program*: byte
shuffles wherever the bytes of a piece of output lie close together in the source, and plain
copies for long runs. Source strides, even negative ones, are folded into its offsets.

Rows that are copied whole need no program, nor do most mirrored ones.
"""

from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc
from libc.stdint cimport uint8_t
from libc.string cimport memcmp, memcpy

from ..common.pixels cimport Pixels, data_of, describe, plane_at
from ..common.tasks cimport Task, ceil_div, run_tasks, scratch_of, threads_worth_waking
from ..simd cimport (BLOCK_BYTES, TABLE_BYTES, VEC_BYTES, load, load_tables, lookup, lookup_pair,
                     prefetch, reversed_tables, shuffle_block, store, store_first, vec)
from .mirror_triples cimport Triples, mirror_triples, plan_triples, suits_triples
from .row_program cimport Code, Piece, Rows, compile_row, shuffle_width

from ..._machine import require_memory

cdef enum:
    TASK_BYTES = 1 << 16
    ROWS_TOGETHER = 4  # they share the loads of the program
    CACHED_PROGRAMS = 8
    LONGEST_CACHED = 1 << 16  # bytes in a row; that keeps the cache to a few megabytes


cdef struct Job:
    Pixels src, dst
    const Py_ssize_t* rows  # or NULL, for all in order
    Code code
    Py_ssize_t band, bands  # a task is `band` rows of a plane


def take(src, dst, rows, columns, int threads):
    """Fill the View `dst` from `src`. `rows` and `columns` are contiguous intp arrays."""
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.rows = <const Py_ssize_t*>data_of(rows)
    _start(&job, <const Py_ssize_t*>data_of(columns), threads)


def flip(src, dst, bint horizontal, bint vertical, int threads):
    """Fill the View `dst` from `src`, which has its size."""
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    if horizontal and job.src.width > 1:
        job.src.data += (job.src.width - 1) * job.src.pixel_stride
        job.src.pixel_stride *= -1
    if vertical:
        job.src.data += (job.src.height - 1) * job.src.row_stride
        job.src.row_stride *= -1
    job.rows = NULL
    _start(&job, NULL, threads)


def paint_around(dst, box, fill):
    """Paint the View `dst` outside (left, top, right, bottom) with a pixel for each group."""
    cdef Pixels image
    describe(dst, &image)
    cdef Py_ssize_t left, top, right, bottom, plane, y, at, size = image.pixel_stride
    left, top, right, bottom = box
    cdef const char* pixels = <const char*>data_of(fill)
    cdef char[512] repeated
    cdef Py_ssize_t length = max(min(<Py_ssize_t>sizeof(repeated) // size, image.width), 1) * size
    cdef const char* pattern
    cdef char* row
    with nogil:
        for plane in range(image.batch * image.groups):
            pattern = pixels + plane % image.groups * size
            if length > size:
                memcpy(repeated, pattern, size)
                at, pattern = size, repeated
                while at < length:
                    memcpy(repeated + at, repeated, min(at, length - at))
                    at *= 2
            for y in range(image.height):
                row = plane_at(&image, plane) + y * image.row_stride
                if top <= y < bottom:
                    _paint(row, left * size, pattern, length)
                    _paint(row + right * size, (image.width - right) * size, pattern, length)
                else:
                    _paint(row, image.width * size, pattern, length)


cdef inline void _paint(char* dst, Py_ssize_t size, const char* pattern,
                        Py_ssize_t length) noexcept nogil:
    while size > 0:
        memcpy(dst, pattern, min(size, length))
        dst, size = dst + length, size - length


def place(src, dst, Py_ssize_t top, Py_ssize_t left, int threads):
    """Copy the View `src` into `dst`, inside which it must lie."""
    cdef Job job
    describe(src, &job.src)
    describe(dst, &job.dst)
    job.dst.data += top * job.dst.row_stride + left * job.dst.pixel_stride
    job.dst.height, job.dst.width, job.rows = job.src.height, job.src.width, NULL
    _start(&job, NULL, threads)


cdef int _start(Job* job, const Py_ssize_t* columns, int threads) except -1:
    cdef Py_ssize_t size = job.dst.pixel_stride, row_bytes = job.dst.width * size
    cdef Py_ssize_t planes = job.dst.batch * job.dst.groups
    cdef bint whole = columns == NULL and job.src.lane_stride == job.src.sample_bytes
    cdef double each = row_bytes / 40.0
    cdef Task task = _take_band
    cdef Program program
    if whole and job.src.pixel_stride == size:
        task = _copy_band
    elif (whole and job.src.pixel_stride == -size and BLOCK_BYTES % size == 0
          and row_bytes >= VEC_BYTES):
        task = _mirror_band
    elif whole and job.src.pixel_stride == -size and suits_triples(size, row_bytes):
        task = _mirror_band_of_triples
    else:
        program = _program_for(&job.src, columns, job.dst.width)
        job.code = program.code
        each += job.code.shuffle_count / 2.0
    job.band = max(TASK_BYTES // row_bytes, 8)
    job.bands = ceil_div(job.dst.height, job.band)
    return run_tasks(task, job, planes * job.bands, scratch_of(0),
                     threads_worth_waking(threads, each * planes * job.dst.height))


cdef class Program:
    cdef Code code
    cdef Rows rows
    cdef bytes columns

    def __dealloc__(self):
        PyMem_RawFree(self.code.shuffles)
        PyMem_RawFree(self.code.orders)
        PyMem_RawFree(self.code.copies)


cdef list cached_programs = []


cdef Program _program_for(const Pixels* src, const Py_ssize_t* columns, Py_ssize_t count):
    """`columns` may be NULL, for all in order."""
    cdef Rows rows = Rows(src.width, src.lanes, src.pixel_stride, src.lane_stride,
                          src.sample_bytes, count)
    cdef Py_ssize_t size = count * sizeof(Py_ssize_t) if columns else 0
    cdef Program program
    for program in cached_programs:
        if not (memcmp(&program.rows, &rows, sizeof(Rows)) or len(program.columns) != size
                or (size and memcmp(<const char*>program.columns, columns, size))):
            return program
    program = Program.__new__(Program)
    compile_row(&program.code, rows, columns, _reallocate)
    if count * src.lanes * src.sample_bytes <= LONGEST_CACHED:
        program.rows, program.columns = rows, (<const char*>columns)[:size] if size else b""
        cached_programs.insert(0, program)
        del cached_programs[CACHED_PROGRAMS:]
    return program


cdef void* _reallocate(void* items, Py_ssize_t size) except NULL:
    require_memory(size // 2, "the plan of a row")  # a list doubles, so half of it is new
    items = PyMem_RawRealloc(items, size)
    if items == NULL:
        raise MemoryError("cannot allocate the plan of a row")
    return items


cdef struct Band:
    const char* src
    char* dst
    const Py_ssize_t* rows
    Py_ssize_t src_stride, dst_stride, row_bytes, top, bottom, last


cdef inline Band _band(const Job* job, Py_ssize_t task) noexcept nogil:
    cdef Py_ssize_t plane = task // job.bands, top = task % job.bands * job.band
    return Band(plane_at(&job.src, plane), plane_at(&job.dst, plane), job.rows,
                job.src.row_stride, job.dst.row_stride, job.dst.width * job.dst.pixel_stride,
                top, min(top + job.band, job.dst.height), job.dst.height - 1)


cdef inline const char* _source(const Band* band, Py_ssize_t y) noexcept nogil:
    """The source of a row. Past the last it is the last's, so that it is safe to look ahead."""
    y = min(y, band.last)
    return band.src + (band.rows[y] if band.rows else y) * band.src_stride


cdef inline bint _repeats(const Band* band, Py_ssize_t y) noexcept nogil:
    return band.rows != NULL and band.rows[y] == band.rows[y - 1]


cdef void _copy_band(const void* job, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef Band band = _band(<const Job*>job, task)
    cdef Py_ssize_t y
    for y in range(band.top, band.bottom):
        _stream(band.dst + y * band.dst_stride, _source(&band, y), band.row_bytes,
                _source(&band, y + 1), NULL, 1)


cdef void _mirror_band(const void* job, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef Band band = _band(<const Job*>job, task)
    cdef Py_ssize_t y, size = (<const Job*>job).dst.pixel_stride, start = size - band.row_bytes
    cdef uint8_t[TABLE_BYTES] places
    cdef int i
    for i in range(<int>TABLE_BYTES):
        places[i] = i ^ (TABLE_BYTES - size)
    cdef vec order = load_tables(places, 0)
    for y in range(band.top, band.bottom):
        _stream(band.dst + y * band.dst_stride, _source(&band, y) + start, band.row_bytes,
                _source(&band, y + 1) + start, &order, size)


cdef void _mirror_band_of_triples(const void* job, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef Band band = _band(<const Job*>job, task)
    cdef Py_ssize_t y, size = (<const Job*>job).dst.pixel_stride, start = size - band.row_bytes
    cdef Triples plan
    plan_triples(&plan, <int>size)
    for y in range(band.top, band.bottom):
        mirror_triples(&plan, band.dst + y * band.dst_stride, _source(&band, y) + start,
                       band.row_bytes, _source(&band, y + 1) + start)


cdef inline void _stream(char* dst, const char* src, Py_ssize_t length, const char* following,
                         const vec* mirror, Py_ssize_t size) noexcept nogil:
    """Copy a row of pixels of `size` bytes, or mirror it.

    Aligning the stores and fetching the `following` row meanwhile beats memcpy by a quarter.
    """
    cdef Py_ssize_t at = (VEC_BYTES - <Py_ssize_t>(<size_t>dst % VEC_BYTES)) & -size
    cdef Py_ssize_t last = length - VEC_BYTES
    if last < 0:
        memcpy(dst, src, length)
        return
    store(dst, _streamed(src, 0, length, mirror))
    while at + 64 - VEC_BYTES < last:
        prefetch(following + at)
        for _ in range(64 // VEC_BYTES):
            store(dst + at, _streamed(src, at, length, mirror))
            at += VEC_BYTES
    while at < last:
        store(dst + at, _streamed(src, at, length, mirror))
        at += VEC_BYTES
    store(dst + last, _streamed(src, last, length, mirror))


cdef inline vec _streamed(const char* src, Py_ssize_t at, Py_ssize_t length,
                          const vec* mirror) noexcept nogil:
    if mirror == NULL:
        return load(src + at)
    return lookup(reversed_tables(load(src + length - at - VEC_BYTES)), mirror[0])


cdef void _take_band(const void* context, Py_ssize_t task, char* scratch) noexcept nogil:
    cdef const Job* job = <const Job*>context
    if TABLE_BYTES == BLOCK_BYTES or job.code.reach == BLOCK_BYTES:
        _take_rows(job.code, _band(job, task), BLOCK_BYTES)
    elif job.code.reach == TABLE_BYTES:
        _take_rows(job.code, _band(job, task), TABLE_BYTES)
    else:
        _take_rows(job.code, _band(job, task), 2 * TABLE_BYTES)


cdef inline void _take_rows(Code code, Band band, int reach) noexcept nogil:
    cdef Py_ssize_t y = band.top, first, i, ahead
    cdef const char* sources[ROWS_TOGETHER]
    cdef char* targets[ROWS_TOGETHER]
    cdef char* dst
    cdef int count, row, together = ROWS_TOGETHER if reach == BLOCK_BYTES else 2
    while y < band.bottom:
        first, count = y, 0
        while y < band.bottom and count < together:
            sources[count], targets[count] = _source(&band, y), band.dst + y * band.dst_stride
            count, y = count + 1, y + 1
            while y < band.bottom and _repeats(&band, y):
                y += 1
        ahead = _source(&band, y) - _source(&band, first)
        if count == together:
            _run(code, sources, targets, together, reach, ahead)
        else:
            for row in range(count):
                _run(code, sources + row, targets + row, 1, reach, ahead)
        for i in range(first + 1, y if y - first > count else 0):
            if _repeats(&band, i):  # copied while it is in the cache
                dst = band.dst + i * band.dst_stride
                _stream(dst, dst - band.dst_stride, band.row_bytes, dst, NULL, 1)


cdef inline void _run(Code code, const char** sources, char** targets, int rows,
                      int reach, Py_ssize_t ahead) noexcept nogil:
    cdef const char* src[ROWS_TOGETHER]
    cdef char* dst[ROWS_TOGETHER]
    cdef uint8_t[BLOCK_BYTES] order, block
    cdef Py_ssize_t i, width = shuffle_width(reach)
    cdef Piece piece
    cdef vec wide
    cdef int row
    for row in range(rows):
        src[row], dst[row] = sources[row], targets[row]
    for i in range(code.whole_count):
        piece = code.shuffles[i]
        if reach == BLOCK_BYTES:
            memcpy(order, code.orders + i * width, BLOCK_BYTES)
            for row in range(rows):
                shuffle_block(dst[row] + piece.dst, src[row] + piece.src, order)
        else:
            wide = load(code.orders + i * width)
            for row in range(rows):
                prefetch(src[row] + piece.src + ahead)
                store(dst[row] + piece.dst, _looked_up(src[row] + piece.src, wide, reach))
    for i in range(code.whole_count, code.shuffle_count):
        piece = code.shuffles[i]
        for row in range(rows):
            if reach == BLOCK_BYTES:
                shuffle_block(block, src[row] + piece.src, code.orders + i * width)
                memcpy(dst[row] + piece.dst, block, piece.size)
            else:
                wide = _looked_up(src[row] + piece.src, load(code.orders + i * width), reach)
                store_first(dst[row] + piece.dst, piece.size, wide)
    for row in range(rows):
        for i in range(code.copy_count):
            piece = code.copies[i]
            if piece.size == 1:
                dst[row][piece.dst] = src[row][piece.src]
            else:
                memcpy(dst[row] + piece.dst, src[row] + piece.src, piece.size)


cdef inline vec _looked_up(const char* src, vec order, int reach) noexcept nogil:
    if reach == TABLE_BYTES:
        return lookup(load(src), order)
    return lookup_pair(load(src), load(src + TABLE_BYTES), order)
