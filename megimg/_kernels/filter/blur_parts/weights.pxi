# Which arithmetic is precise enough, and the weights in it.

cdef int _sample_bytes(const Job* job) noexcept:
    cdef Py_ssize_t pairs = job.down.radius + job.across.radius
    # Each float32 addition may lose 1/500 of a 16-bit level, and in flat areas all lose alike.
    cdef Py_ssize_t float_pairs = 160 if job.src.sample in (U16, I16) else 16384
    if job.src.sample in (U32, I32, F64) or pairs > float_pairs:
        return 8
    # Each pass's averages may lose half a unit more, and the final rounding adds half a level.
    if (job.src.sample == U8 and not as_light(&job.src)
            and _q7_error(&job.down) + _q7_error(&job.across) + 1 < 63):
        return 1
    return 4


cdef inline double _in_q15(const Kernel* kernel, Py_ssize_t k) noexcept:
    """The weight of the mean of tap k and its mirror image."""
    return (<const double*>kernel.weights)[k] * (65536 if k else 32768)


cdef inline uint16_t _q15_weight(const Kernel* kernel, Py_ssize_t k) noexcept:
    return <uint16_t>min(_in_q15(kernel, k) + 0.5, 32767.0)


cdef double _q7_error(const Kernel* kernel) noexcept:
    """The most that a pass in int16 can lose on any image: in its weights and in its products."""
    cdef double over = 0, under = 0, error
    cdef Py_ssize_t k
    for k in range(kernel.radius + 1):
        error = _q15_weight(kernel, k) - _in_q15(kernel, k)
        over, under = over + max(error, 0.0), under - min(error, 0.0)
    return max(over, under) + 0.5 * (kernel.radius + 1)


cdef bytearray _convert(Kernel* kernel, int size):
    """Point a float64 kernel at weights for samples of `size` bytes, which the result holds."""
    cdef bytearray memory = bytearray(4 * (kernel.radius + 1))
    cdef char* weights = memory
    cdef Py_ssize_t k
    for k in range(kernel.radius + 1):
        if size == 1:
            (<int32_t*>weights)[k] = _q15_weight(kernel, k) * 0x10001
        else:
            (<float*>weights)[k] = (<const double*>kernel.weights)[k]
    if size < 8:
        kernel.weights = weights
    return memory
