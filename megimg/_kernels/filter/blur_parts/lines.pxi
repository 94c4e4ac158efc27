# Rows to lines, which have the border in their margins; and results to rows.

# What a line holds. int16 is coarse.pxi's, whose "row" is the middle of a list of rows to merge.
ctypedef fused held:
    uint8_t
    int16_t
    float
    double


cdef Py_ssize_t _reserve_lines(Job* job, Scratch* used, int count) noexcept:
    """Returns where the first has the panel's first pixel, which is on a cache line."""
    cdef Py_ssize_t margin = round_up(job.reach * job.src.lanes * job.size, 64)
    job.line_pitch = (round_up(job.panel * job.src.lanes * job.size, 64) + 2 * margin + 256) | 64
    return reserve(used, count * job.line_pitch) + margin


cdef inline void _clear_ends(const Job* job, const Panel* panel, char* lines,
                             int count) noexcept nogil:
    """What follows a line's right margin is summed too, and could be slow subnormal floats."""
    cdef int i
    for i in range(count):
        memset(lines + i * job.line_pitch + (panel.count + job.reach * job.src.lanes) * job.size,
               0, STEP)


cdef inline const char* _source_row(const Job* job, const Panel* panel,
                                    Py_ssize_t y) noexcept nogil:
    """What stands at `y`, inside the image or not: NULL for the constant."""
    y = border_index(y, job.src.height, job.border)
    return panel.src + y * job.src.row_stride if y >= 0 else NULL


cdef inline bint _in_place(const Pixels* pixels, int size) noexcept nogil:
    return holds(pixels, U8 if size == 1 else F32 if size == 4 else F64)


# A panel's row is taken in `count` steps. Those from `low` to `high` have all their taps in the
# source's row, and need no line.
cdef struct Steps:
    Py_ssize_t low, high, count


cdef Steps _steps_of(const Job* job, const Panel* panel, Py_ssize_t samples) noexcept nogil:
    cdef Py_ssize_t lanes = job.src.lanes, whole = panel.count // samples
    cdef Py_ssize_t low = ceil_div(max(job.reach - panel.left, 0) * lanes, samples)
    cdef Py_ssize_t high = min((job.src.width - job.reach - panel.left) * lanes // samples, whole)
    if low >= high or not _in_place(&job.src, job.size):
        low = high = whole
    return Steps(low, high, ceil_div(panel.count, samples))


cdef inline void _fill_for_steps(const Job* job, const Panel* panel, Steps steps,
                                 Py_ssize_t samples, const char** rows, int count,
                                 sample* lines) noexcept nogil:
    """Put into the lines what the steps that need them read."""
    cdef Py_ssize_t lanes = job.src.lanes, left = panel.left
    if steps.low == steps.high:
        _fill_lines(job, panel, rows, count, left, panel.right, lines)
        return
    if steps.low:
        _fill_lines(job, panel, rows, count, left, left + ceil_div(steps.low * samples, lanes),
                    lines)
    if steps.high < steps.count:
        _fill_lines(job, panel, rows, count, left + steps.high * samples // lanes, panel.right,
                    lines)


cdef void _fill_lines(const Job* job, const Panel* panel, const char** rows, int count,
                      Py_ssize_t left, Py_ssize_t right, held* lines) noexcept nogil:
    """Put into a line for each of `count` rows what the pixels from `left` to `right` read."""
    cdef Py_ssize_t lanes = job.src.lanes, width = job.src.width, x, source, run, i
    cdef Py_ssize_t first = left - job.reach, end = right + job.reach
    cdef Py_ssize_t low = max(first, 0), high = min(end, width)
    cdef Py_ssize_t pitch = job.line_pitch // sizeof(held), origin = panel.left
    cdef Border border = job.border
    for i in range(count):
        _read(job, panel, rows + i if rows[i] else NULL, low, high - low,
              lines + i * pitch + (low - origin) * lanes)

    x = first if first < low else high
    while x < end:
        source, run = border_index(x, width, border), (low if x < low else end) - x
        if border != WRAP and low <= source < high:
            if border != REPLICATE:  # the first mirror image runs backwards
                run = min(run, source - low + 1) if -width < x < 2 * width - 1 else 1
            _copy_pixels(<char*>(lines + (x - origin) * lanes),
                         <char*>(lines + (source - origin) * lanes), lanes * sizeof(held),
                         Copies(count, pitch * sizeof(held), run, border != REPLICATE))
        else:
            if source >= 0:
                run = min(run, width - source) if border == WRAP else 1
            for i in range(count):
                _read(job, panel, rows + i if rows[i] and source >= 0 else NULL, source, run,
                      lines + i * pitch + (x - origin) * lanes)
        x = high if x + run == low else x + run


# In each of some lines, a run of pixels: all the same one, or going backwards through the source.
cdef struct Copies:
    Py_ssize_t lines, pitch, run
    bint backwards


cdef void _copy_pixels(char* dst, const char* src, Py_ssize_t size, Copies copies) noexcept nogil:
    if size > 16:
        _copy_in_units(dst, src, size, copies, size)
    elif size >= 8:
        _copy_in_units(dst, src, size, copies, 8)
    elif size >= 4:
        _copy_in_units(dst, src, size, copies, 4)
    elif size >= 2:
        _copy_in_units(dst, src, size, copies, 2)
    else:
        _copy_in_units(dst, src, 1, copies, 1)


cdef inline void _copy_in_units(char* dst, const char* src, Py_ssize_t size, Copies copies,
                                Py_ssize_t unit) noexcept nogil:
    """Two moves of a fixed size, which may overlap, beat a call to memcpy."""
    cdef Py_ssize_t i
    for _ in range(copies.run):
        for i in range(copies.lines):
            memcpy(dst + i * copies.pitch, src + i * copies.pitch, unit)
            if size > unit:
                memcpy(dst + i * copies.pitch + size - unit, src + i * copies.pitch + size - unit,
                       unit)
        dst, src = dst + size, src - size * copies.backwards


cdef inline void _read(const Job* job, const Panel* panel, const char** row, Py_ssize_t left,
                       Py_ssize_t pixels, held* values) noexcept nogil:
    """Some pixels of a row, or of the constant if that is NULL."""
    cdef Py_ssize_t lanes = job.src.lanes, first = left * lanes, count = pixels * lanes, lane, x
    cdef held value
    if not row:
        for lane in range(lanes):
            value = <held>(job.fill[panel.channel + lane] * (128 if held is int16_t else 1))
            for x in range(pixels):
                values[x * lanes + lane] = value
    elif held is int16_t:
        _merge_rows(<const CoarseJob*>job, row, first, count, values)
    elif _in_place(&job.src, sizeof(held)):
        memcpy(values, row[0] + first * sizeof(held), count * sizeof(held))
    elif held is float:
        read_floats(&job.src, row[0], first, count, values)
    else:
        read_samples(&job.src, row[0], first, count, U8 if held is uint8_t else F64, values)


cdef void _write_rest(const Job* job, const Panel* panel, Py_ssize_t top, Py_ssize_t bottom,
                      Py_ssize_t done) noexcept nogil:
    """Write the panel's rows from sample `done` on, for which there are results in scratch."""
    cdef Py_ssize_t first = panel.left * job.src.lanes + done, count = panel.count - done, y
    cdef const char* results = panel.scratch + job.results + done * job.size
    cdef char* row
    for y in range(top, bottom if count else top):
        row = panel.dst + y * job.dst.row_stride
        if _in_place(&job.dst, job.size):
            memcpy(row + first * job.size, results, count * job.size)
        elif job.size == 4:
            write_floats(&job.dst, row, first, count, <const float*>results)
        else:
            write_samples(&job.dst, row, first, count, F64, results)
        results += job.pitch
