# What the parts of the sampler share.

cdef enum:
    LANES = VEC_BYTES // 4  # pixels in a vector
    WIDEST = 16  # pixels in the widest vector; tiles are worked on in multiples of it
    TILE_WIDTH = 64
    TILE_HEIGHT = 16
    AREA = TILE_WIDTH * TILE_HEIGHT
    VECTORS = AREA // LANES
    PITCH = AREA + 2 * WIDEST  # of the weights: a tile's, a vector of edges', and a margin
    GROUPS_TOGETHER = 4  # planes that share a tile's coordinates; more would crowd the cache
    PATCH_WIDTH = 8  # of the pixels that share a table; see tables.pxi
    PATCH_HEIGHT = 4
    PATCHES_ACROSS = TILE_WIDTH // PATCH_WIDTH
    MAX_TAPS = 8
    MAX_LEVELS = 28
    PANEL_BYTES = 6144  # of an output row; what so much reads stays cached for the tiles below

cdef enum Source:
    AFFINE
    PERSPECTIVE
    MAP_F32
    MAP_F64


# How the fractions of positions are kept.
cdef enum Form:
    WHOLE  # not at all, for nearest
    PACKED  # for linear on uint8: both in one word of across[1], in Q15
    FLOATS  # in across[1] and down[1]


cdef enum Place:
    INSIDE  # every window lies in the source
    VOID  # every window lies beyond a constant border
    CLAMPED  # replicate, for up to two taps: a window that sticks out need only be moved inside
    MIXED


# What the border does to the cells along one axis. A cell is the pixel that holds a position.
cdef struct Axis:
    int32_t first, last  # the cells whose windows lie inside
    int32_t moved_first, moved_last  # those whose windows lie inside, or may be moved there
    int32_t seen_first, seen_last  # those whose windows touch a pixel
    int32_t period, mirror  # a cell shows the same as `mirror` minus it
    float centre, per_period


# The source or a smaller copy, in which its position u lies at u * scale + shift: across, and down.
cdef struct Level:
    Pixels pixels
    double scale[2]
    double shift[2]


cdef struct Job:
    Pixels src, dst
    Level levels[MAX_LEVELS]  # for antialiasing; the first is the source
    int level_count
    const char* coordinates
    Py_ssize_t coordinates_stride  # from one result's matrix or map to the next
    Source source
    const Py_ssize_t* images  # the source image of each result
    Form form
    bint antialias
    bint ties_up  # nearest rounds halves upwards, and not to even
    Filter filter
    int taps, before  # a window's side, and its taps before the cell
    Border border
    bint moves  # windows that stick out can be moved inside
    bint has_apron
    const char* fill  # a pixel for each group, in the source's type
    Axis across, down
    Py_ssize_t pixel_bytes, tile_height, panel, canvas_stride
    Py_ssize_t left, top, right, bottom  # the part of the output to be made
    Py_ssize_t band, bands, bundles  # a task is `band` rows of a bundle of groups
    Py_ssize_t spare, apron, canvas, under, map  # offsets in scratch, after the Tile
    Py_ssize_t totals, values, runs  # and those for antialiasing
    Py_ssize_t overrun  # pixels that the last block of a run may reach beyond it, at most


# The steps of an affine map along a tile's row: whole cells, and fractions in Q31 and packed.
cdef struct Steps:
    int32_t x[TILE_WIDTH]
    int32_t y[TILE_WIDTH]
    int32_t u[TILE_WIDTH]
    int32_t v[TILE_WIDTH]
    int32_t packed[TILE_WIDTH]


# How the pixels of a patch lie in its table: for the upper two rows, and for the lower two.
cdef struct Patches:
    int32_t places[2][WIDEST]  # in bytes
    int32_t u[2][WIDEST]  # fractions; for linear, both axes' packed
    int32_t v[2][WIDEST]
    # From a strip's first pixel to the corners of its tables: the upper ones, then the lower.
    int32_t corner_x[WIDEST]
    int32_t corner_y[WIDEST]
    int32_t corner_u[WIDEST]
    int32_t corner_v[WIDEST]
    bint fit, shared  # whether there is a table at all, and one for all four rows


# Part of the output, and where it reads. Its pixels are numbered along its vectors.
cdef struct Tile:
    int32_t offsets[PITCH]  # of each pixel's cell, from `origin`
    int32_t x[PITCH]  # unless the tile is inside: that cell
    int32_t y[PITCH]
    float across[MAX_TAPS][PITCH]  # weights
    float down[MAX_TAPS][PITCH]
    Steps steps
    Patches patches
    Py_ssize_t every_start[VECTORS]  # bytes from the tile's corner to each vector's results
    Py_ssize_t kept_starts[VECTORS]  # the same, less the vectors that are all void
    uint16_t voids[AREA]
    uint16_t edges[AREA]
    const Py_ssize_t* starts
    Py_ssize_t vectors, void_count, edge_count
    Py_ssize_t left, top, width, height, padded_width
    Py_ssize_t stride, stride_of_starts, width_of_starts  # of the results
    Place place
    bint has_steps, bounded
    bint in_reach  # windows can be read in place; else all pixels are edges or voids
    bint near_end  # a wide load of one pixel might leave the plane
    bint has_gaps  # vectors were left out
    double low[2]  # if bounded, a box round its positions
    double high[2]
    double doubt  # the most by which rounding in float64 may move them
    Py_ssize_t first[2]  # and the first and last cells that it reads in place
    Py_ssize_t last[2]
    bint on_apron, located, is_level
    Py_ssize_t origin, row_stride  # of its offsets
    Py_ssize_t ahead  # bytes from what it reads to what the tile two below it will
    Source source
    const char* coordinates  # of this result
    const double* matrix
    const char* map  # at the tile's corner
    Py_ssize_t map_stride


# The tile's pixels of one group.
cdef struct Plane:
    const char* src
    const char* windows  # the first tap of the window at offset 0
    const char* fill
    const char* under  # for transparent, what the destination held
    char* results  # these three are in the source's type
    Py_ssize_t index
