# From a tile to its route: a set of flags that say how it is sampled.
#
# `choose_route` is the one place where that is decided. How positions are rounded (the four ways to
# coordinates) depends only on the tile, its matrix and the dtypes. The other choices may depend on
# the CPU and on which part of the source is held, so all of them give a pixel the same bits.
#
# The figures are how many times slower a warp is without the route, on one AVX-512 core.

from ..common.pixels cimport F64
from .classify_tile cimport CROSSING, OUTSIDE, Reach, classify_tile, plan_offsets
from .ewa_footprints cimport shrinks_everywhere
from .halo cimport plan_halo
from .incremental_coords cimport PATCH_HEIGHT, Steps, plan_steps
from .permute_affine cimport Patches, plan_patches, tables_are_held
from .permute_rows cimport rows_are_held
from .perspective_deltas cimport Deltas, plan_deltas
from .source cimport NEAREST, Source
from .tile cimport AFFINE, MAP_F32, PERSPECTIVE, Mapping, Tile, enter_result

cdef enum:
    # What is done about the border, if anything.
    FILL_OUTSIDE = 1 << 0  # the tile is cleared; 1.4 for a small picture on a large canvas
    HALO = 1 << 1  # 1.4 for a turn of 224 by 224 pixels
    APPLY_BORDER = 1 << 2
    # The way to coordinates.
    EXACT_COORDS = 1 << 3
    INCREMENTAL_COORDS = 1 << 4  # 1.2 for float32; `permute_affine` builds on it too
    PERSPECTIVE_DELTAS = 1 << 5  # 1.6 for RGB
    MAP_COORDS = 1 << 6  # 1.25 for a lens correction
    # The way to pixels.
    GATHER = 1 << 7
    PERMUTE_AFFINE = 1 << 8  # 2.0 for RGB, and 2.7 for grey
    PERMUTE_ROWS = 1 << 9  # 1.3 for a mild perspective
    MANY_LANES = 1 << 10
    FLOAT64 = 1 << 11
    EWA = 1 << 12
    AXIS_ALIGNED = 1 << 13  # 2 to 6; the plan gives that part of the output to other kernels
    ROUTE_COUNT = 14


# What is settled about a result and its present tile before any pixel is read.
cdef struct TilePlan:
    Steps steps
    Patches patches
    bint has_steps, has_patches
    Tile tile
    Reach reach
    Deltas deltas


cdef inline void plan_result(const Source* src, const Mapping* mapping, Py_ssize_t result,
                             int allowed, TilePlan* plan) noexcept nogil:
    enter_result(mapping, result, &plan.tile)
    plan.has_steps = plan_steps(mapping, &plan.tile, src.format, &plan.steps)
    plan.has_patches = (allowed & PERMUTE_AFFINE and plan.has_steps
                        and plan_patches(src, plan.tile.matrix, &plan.patches))


cdef inline int choose_route(const Source* src, int allowed, TilePlan* plan) noexcept nogil:
    """The route of `plan.tile`, with the rest of `plan` filled in for it.

    EWA, HALO, PERSPECTIVE_DELTAS and the permutes are chosen only if they are `allowed`. The
    permutes may still decline a tile once they have seen its coordinates, and then it is gathered.
    """
    cdef const Tile* tile = &plan.tile
    cdef Reach* reach = &plan.reach
    if allowed & EWA and shrinks_everywhere(tile):
        return EWA
    cdef int route = 0 if tile.kind == AFFINE else allowed & EWA
    classify_tile(src, tile, plan.has_steps, reach)
    if reach.place == OUTSIDE:
        return route | FILL_OUTSIDE
    if src.pixels.sample == F64 and src.format != NEAREST:
        plan_offsets(src, tile, reach)
        return route | FLOAT64
    if reach.place == CROSSING and allowed & HALO and plan_halo(src, reach):
        route |= HALO
    else:
        plan_offsets(src, tile, reach)
        if reach.place == CROSSING or not reach.in_place:
            route |= APPLY_BORDER

    if plan.has_steps:
        route |= INCREMENTAL_COORDS
    elif tile.kind == MAP_F32 and reach.bounds.known:
        route |= MAP_COORDS
    elif (tile.kind == PERSPECTIVE and reach.bounds.known and allowed & PERSPECTIVE_DELTAS
          and plan_deltas(tile, src.format, reach.bounds.error_bound, &plan.deltas)):
        route |= PERSPECTIVE_DELTAS
    else:
        route |= EXACT_COORDS

    if src.pixels.lanes > 4 and src.format != NEAREST:
        return route | MANY_LANES
    if route & APPLY_BORDER:
        return route | GATHER
    if (plan.has_patches and tile.height % PATCH_HEIGHT == 0
            and (route & HALO or tables_are_held(src, reach))):
        return route | PERMUTE_AFFINE
    if allowed & PERMUTE_ROWS and not route & HALO and rows_are_held(src, reach):
        return route | PERMUTE_ROWS
    return route | GATHER
