# From the gradient of a warp's output to that of its matrix or map, a row of the output at a time.
#
# A pixel's gradient is the image's slope at its position, weighed by the output's gradient. Linear
# windows inside the image need only the differences along their cell's four sides, which planar
# float32 sums in vectors. All other pixels go through the border tap by tap. The image must be held
# whole. `size` is a sample's bytes, 4 or 8, and must be a constant.

from libc.math cimport fabs, isfinite
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memset

from ..common.pixels cimport CONSTANT, F32, Pixels
from ..common.tasks cimport ceil_div
from ..simd cimport add_f32, afresh, gather32x2, load, load_first, mul_f32, store, sub_f32, vec
from .exact_taps cimport ExactTaps, find_exact_taps
from .source cimport Source
from .tile cimport AFFINE, MAP_F32, VEC_PIXELS, Mapping, Tile, enter_result, move_tile, position_of

cdef enum:
    CHUNK = 256  # pixels of a row that are taken together


cdef struct CoordsGradient:
    Source src
    Pixels dy  # the output's gradient
    Mapping mapping
    const Py_ssize_t* images  # the source image of each result
    const char* fill
    double* result


# One row of one result.
cdef struct GradientRow:
    const char* image
    const char* gradients
    Py_ssize_t width, group_stride  # of the gradients


cdef inline void grad_coords_task(const void* context, Py_ssize_t task,
                                  char* scratch) noexcept nogil:
    cdef const CoordsGradient* job = <const CoordsGradient*>context
    cdef const Pixels* dy = &job.dy
    cdef Py_ssize_t result = task // dy.height, y = task % dy.height
    cdef double* sums = job.result + task * (2 * dy.width if job.mapping.kind >= MAP_F32 else 9)
    cdef GradientRow row
    cdef Tile tile
    row.image = job.src.pixels.data + job.images[result] * job.src.pixels.batch_stride
    row.gradients = dy.data + result * dy.batch_stride + y * dy.row_stride
    row.width, row.group_stride = dy.width, dy.group_stride
    enter_result(&job.mapping, result, &tile)
    move_tile(&job.mapping, 0, y, &tile)
    if job.src.pixels.sample == F32:
        _slopes_of_row(&job.src, &tile, &row, job.fill, sums, 4)
    else:
        _slopes_of_row(&job.src, &tile, &row, job.fill, sums, 8)


cdef inline double _value(const char* samples, Py_ssize_t i, int size) noexcept nogil:
    return (<const float*>samples)[i] if size == 4 else (<const double*>samples)[i]


cdef inline void _slopes_of_row(const Source* src, const Tile* tile, const GradientRow* row,
                                const char* fill, double* sums, int size) noexcept nogil:
    cdef const double* m = tile.matrix
    cdef double[3] g, plain = [0, 0, 0], by_x = [0, 0, 0]
    cdef double u, v, scale, right = src.pixels.width - 1, bottom = src.pixels.height - 1
    cdef bint in_vectors = (size == 4 and src.taps == 2 and src.pixels.lanes == 1
                            and min(right, bottom) > 0
                            and INT32_MAX > bottom * fabs(<double>src.pixels.row_stride)
                            + 4 * right)
    cdef float[4][CHUNK] sides
    cdef Py_ssize_t x, i
    for x in range(row.width):
        i = <size_t>x % CHUNK
        if in_vectors and i == 0:
            _sum_sides(src, tile, row, x, sides)
        position_of(tile, x, 0, &u, &v)
        g[0] = g[1] = 0
        if src.taps == 2 and 0 <= u < right and 0 <= v < bottom:
            if in_vectors:
                _between_sides(sides[0][i], sides[1][i], sides[2][i], sides[3][i], u, v, g)
            else:
                _linear_slopes(src, row, x, u, v, g, size)
        elif (isfinite(u) and isfinite(v) if src.border < CONSTANT
              else -src.taps < u < right + src.taps and -src.taps < v < bottom + src.taps):
            _pixel_slopes(src, row, fill, x, u, v, g, size)
        if tile.kind >= MAP_F32:
            sums[2 * x], sums[2 * x + 1] = g[0], g[1]
        elif g[0] or g[1]:
            scale = 1 if tile.kind == AFFINE else 1 / (m[6] * x + m[7] * tile.top + m[8])
            g[2] = -(g[0] * u + g[1] * v)
            for i in range(3):
                plain[i] += g[i] * scale
                by_x[i] += g[i] * scale * x
    for i in range(3 if tile.kind < MAP_F32 else 0):
        sums[3 * i], sums[3 * i + 1], sums[3 * i + 2] = by_x[i], plain[i] * tile.top, plain[i]


cdef inline void _linear_slopes(const Source* src, const GradientRow* row, Py_ssize_t x, double u,
                                double v, double* g, int size) noexcept nogil:
    """As _pixel_slopes, for a linear window inside the image. It sums in the image's type."""
    cdef Py_ssize_t lanes = src.pixels.lanes, stride = src.pixels.row_stride, c
    cdef const char* upper = row.image + <Py_ssize_t>v * stride + <Py_ssize_t>u * src.pixel_bytes
    cdef const char* gradients = row.gradients + x * src.pixel_bytes
    cdef float[4] narrow = [0, 0, 0, 0]  # the differences along the top, bottom, left and right
    cdef double[4] wide = [0, 0, 0, 0]
    cdef const char* start
    cdef const char* end
    cdef int side
    for _ in range(src.pixels.groups):
        for c in range(lanes):
            for side in range(4):
                start = upper + (stride if side == 1 else lanes * size if side == 3 else 0)
                end = start + (lanes * size if side < 2 else stride)
                if size == 4:
                    narrow[side] += (<const float*>gradients)[c] * (
                        (<const float*>end)[c] - (<const float*>start)[c])
                else:
                    wide[side] += _value(gradients, c,
                                         8) * (_value(end, c, 8) - _value(start, c, 8))
        upper, gradients = upper + src.pixels.group_stride, gradients + row.group_stride
    if size == 4:
        _between_sides(narrow[0], narrow[1], narrow[2], narrow[3], u, v, g)
    else:
        _between_sides(wide[0], wide[1], wide[2], wide[3], u, v, g)


cdef inline void _between_sides(double top, double bottom, double left, double right, double u,
                                double v, double* g) noexcept nogil:
    g[0] = top + (v - <Py_ssize_t>v) * (bottom - top)
    g[1] = left + (u - <Py_ssize_t>u) * (right - left)


cdef inline void _sum_sides(const Source* src, const Tile* tile, const GradientRow* row,
                            Py_ssize_t first, float (*sides)[CHUNK]) noexcept nogil:
    """The four sums of _linear_slopes for a chunk of planar float32, a plane at a time."""
    cdef Py_ssize_t count = min(row.width - first, CHUNK), stride = src.pixels.row_stride
    cdef Py_ssize_t vector, i, k
    cdef int32_t[CHUNK] offsets
    cdef vec[4] corners, differences
    cdef vec weights
    cdef double u, v, right = src.pixels.width - 1, bottom = src.pixels.height - 1
    memset(offsets, 0, sizeof(offsets))
    memset(sides, 0, 4 * sizeof(sides[0]))
    for i in range(count):
        position_of(tile, first + i, 0, &u, &v)
        if 0 <= u < right and 0 <= v < bottom:
            offsets[i] = <int32_t>(<Py_ssize_t>v * stride + 4 * <Py_ssize_t>u)
    cdef const char* image = row.image
    cdef const char* gradients = row.gradients + 4 * first
    for _ in range(src.pixels.groups):
        for vector in range(ceil_div(count, VEC_PIXELS)):
            i = vector * VEC_PIXELS
            weights = (load(gradients + 4 * i) if i + VEC_PIXELS <= count
                       else load_first(gradients + 4 * i, 4 * (count - i)))
            gather32x2(image, afresh(offsets + i), corners, corners + 1)
            gather32x2(image + stride, afresh(offsets + i), corners + 2, corners + 3)
            for k in range(2):
                differences[k] = sub_f32(corners[2 * k + 1], corners[2 * k])
                differences[2 + k] = sub_f32(corners[2 + k], corners[k])
            for k in range(4):
                store(sides[k] + i, add_f32(load(sides[k] + i), mul_f32(weights, differences[k])))
        image, gradients = image + src.pixels.group_stride, gradients + row.group_stride


cdef inline void _pixel_slopes(const Source* src, const GradientRow* row, const char* fill,
                               Py_ssize_t x, double u, double v, double* g,
                               int size) noexcept nogil:
    """The slopes along u and v of one pixel's outputs, weighed by their gradients."""
    cdef int count = src.taps
    cdef Py_ssize_t k, j, group, c, offset, step, lanes = src.pixels.lanes
    cdef const char* gradients = row.gradients + x * src.pixel_bytes
    cdef const char* pixel
    cdef ExactTaps columns, rows
    cdef double dot, along_u = 0, along_v = 0
    find_exact_taps(src, u, src.pixels.width, count, &columns)
    find_exact_taps(src, v, src.pixels.height, count, &rows)
    for k in range(count):
        for j in range(count):
            offset = rows.index[k] * src.pixels.row_stride + columns.index[j] * src.pixel_bytes
            pixel, step, dot = fill, src.pixel_bytes, 0
            if rows.index[k] | columns.index[j] >= 0:
                pixel, step = row.image + offset, src.pixels.group_stride
            for c in range(lanes):
                for group in range(src.pixels.groups):
                    dot += (_value(pixel + group * step, c,
                                   size) * _value(gradients + group * row.group_stride, c, size))
            along_u += dot * rows.weight[k] * columns.slope[j]
            along_v += dot * rows.slope[k] * columns.weight[j]
    g[0], g[1] = along_u, along_v
