# From a tile and its route to its finished coordinates.
#
# Every tile that is blended or copied by offsets goes through here: the route's way to cells and
# fractions, then the border if the tile needs it, then the weights. Each way is compiled for each
# format, so that its loop tests nothing. `choose_route` must have filled in the plan.

from ..common.pixels cimport U16, U8
from .apply_border cimport apply_border
from .exact_coords cimport exact_coords, map_coords
from .incremental_coords cimport incremental_coords
from .perspective_deltas cimport perspective_deltas
from .routes cimport APPLY_BORDER, EXACT_COORDS, INCREMENTAL_COORDS, PERSPECTIVE_DELTAS, TilePlan
from .source cimport FLOATS, NEAREST, PACKED, Format, Source
from .tile cimport VEC_PIXELS
from .tile_coords cimport CoordsFormat, TileCoords, coords_format, reset_coords
from .weights cimport expand_weights


cdef inline void compute_coords(const Source* src, const TilePlan* plan, int route,
                                Py_ssize_t stride, TileCoords* coords) noexcept nogil:
    """`stride` is that of the tile's results."""
    cdef bint final = not route & APPLY_BORDER
    cdef unsigned rows
    cdef int axis
    reset_coords(src, &plan.tile, stride, coords)
    if route & EXACT_COORDS:
        rows = (1u << plan.tile.height) - 1
    elif src.format == NEAREST:
        rows = _choose_final(src, plan, route, NEAREST, coords)
    elif src.format == PACKED:
        rows = _choose_final(src, plan, route, PACKED, coords)
    else:
        rows = _choose_final(src, plan, route, FLOATS, coords)

    if rows and src.format == NEAREST:
        exact_coords(&plan.tile, rows, plan.reach.bounds.known, False,
                     coords_format(src, &plan.reach, NEAREST, final), coords)
    elif rows:
        exact_coords(&plan.tile, rows, plan.reach.bounds.known,
                     src.pixels.sample in (U8, U16) and not src.pixels.premultiply,
                     coords_format(src, &plan.reach, PACKED if src.format == PACKED else FLOATS,
                                   final), coords)

    if final:
        for axis in range(2 if src.taps > 2 else 0):
            expand_weights(src.filter,
                           <float*>coords.vertical if axis else <float*>coords.horizontal,
                           coords.vectors * VEC_PIXELS)
    elif src.format == NEAREST:
        apply_border(src, &plan.reach, NEAREST, coords)
    elif src.format == PACKED:
        apply_border(src, &plan.reach, PACKED, coords)
    else:
        apply_border(src, &plan.reach, FLOATS, coords)


cdef inline unsigned _choose_final(const Source* src, const TilePlan* plan, int route,
                                   Format format, TileCoords* coords) noexcept nogil:
    if route & APPLY_BORDER:
        return _fast_coords(src, plan, route, coords_format(src, &plan.reach, format, False),
                            coords)
    return _fast_coords(src, plan, route, coords_format(src, &plan.reach, format, True), coords)


cdef inline unsigned _fast_coords(const Source* src, const TilePlan* plan, int route,
                                  CoordsFormat out, TileCoords* coords) noexcept nogil:
    """Returns a bit for each row that is left to `exact_coords`."""
    if route & INCREMENTAL_COORDS:
        return incremental_coords(src, &plan.tile, &plan.steps, plan.reach.row_stride, out, coords)
    if route & PERSPECTIVE_DELTAS:
        return perspective_deltas(&plan.tile, &plan.deltas, out, coords)
    map_coords(&plan.tile, out, coords)
    return 0
