"""The view of an image that kernels see, and the making and handing back of results.

Every call passes through here. It is compiled because a kernel can finish a small image in less
time than Python takes over these few steps.
"""

cimport cython
from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.string cimport memcmp, memcpy

from .._kernels.common.pixels cimport Curve, Described, data_of, describe_array

import math

import numpy as np

from .._machine import LARGE_BYTES, require_memory
from .dtypes import sample_of
from .images import as_array, checked_out, unwrapped
from .layouts import LAYOUTS, named_layout
from .limits import MAX_SIDE
from .missing import held, mask_of, masked_like
from .quantized import NIBBLE_KINDS, STORAGE, Quantized
from .spec import ImageSpec
from .traces import set_trace, trace_of, traced

cdef object ndarray = np.ndarray, empty = np.empty, HW = LAYOUTS["HW"], HWC = LAYOUTS["HWC"]
cdef object CHWN4 = LAYOUTS["CHWN4"], BYTES = np.dtype(np.uint8)
cdef object new_tuple = tuple.__new__
cdef Py_ssize_t IS_MASKED = ImageSpec._fields.index("is_masked")
cdef tuple plain = tuple(ImageSpec._field_defaults.values())
cdef double large_bytes = LARGE_BYTES
cdef Py_ssize_t max_side = MAX_SIDE


@cython.final
@cython.no_gc
cdef class View(Described):
    """An array with its layout. `origin` is what the caller passed.

    If its spec `is_masked`, `mask` is a view of bytes, which are not 0 for missing samples.

    In CHWN4 the images of a batch are interleaved pixel by pixel. Such a view is `folded`: kernels
    see one image with the lanes of all, and so need those to lie together.
    """

    def __init__(self, array, layout, origin):
        self.see(array, layout, origin)

    cdef View see(self, array, layout, origin):
        self.folded = layout is CHWN4
        if self.folded and array.shape[3] > 1 and array.strides[3] != 4 * array.strides[4]:
            array = copied(array)
        self.array, self.layout, self.origin, self.dtype = array, layout, origin, array.dtype
        if self.dtype is not latest.dtype:
            _learn(self.dtype)
        self.sample, self.pixels.sample = latest.sample, latest.pixels.sample
        self.pixels.swapped = latest.pixels.swapped
        describe_array(array, layout.axes, self.folded, &self.pixels)
        return self

    @property
    def axes(self):
        return self.layout.axes

    @property
    def height(self):
        return self.pixels.height

    @property
    def width(self):
        return self.pixels.width

    @property
    def lanes(self):
        return self.pixels.lanes

    @property
    def channels(self):
        return 4 * self.pixels.groups if self.folded else self.pixels.groups * self.pixels.lanes

    def see_as_light(self, bint premultiply, curve=None):
        """Have kernels weigh colours by alpha, and undo a curve, which comes in a capsule."""
        self.pixels.premultiply = premultiply
        self.pixels.curve = NULL if curve is None else <Curve>PyCapsule_GetPointer(curve, "Curve")

    def planes(self):
        """The same memory as (batch, groups, height, width, lanes)."""
        array = self.array.transpose([axis for axis in self.axes if axis >= 0])
        return array[tuple([slice(None) if axis >= 0 else None for axis in self.axes])]

    def part(self, rows, columns):
        index = [slice(None)] * self.layout.rank
        index[self.layout.y_axis], index[self.layout.x_axis] = rows, columns
        cdef View part = _view(self.array[tuple(index)], self.layout, None)
        if self.mask is not None:
            part.mask = _view(self.mask.array[tuple(index)], self.layout, None)
        return part

    @property
    def spec(self):
        """What the caller's image says of itself. Of any other view, just the form."""
        origin, quantized = self.origin, None
        if origin is self.array or origin is None:
            return new_tuple(ImageSpec, (self.array.shape, self.layout, self.dtype) + plain)
        if isinstance(origin, Quantized):
            quantized = origin.kind, origin.scale, origin.zero_point
        meaning = "P" if getattr(origin, "mode", None) in ("P", "PA") else None  # Pillow's
        trace = trace_of(origin)
        return ImageSpec(self.array.shape, self.layout, self.dtype, quantized,
                         "P" if trace and trace.has_classes else meaning,
                         nodata=held(trace and trace.nodata, self.dtype),
                         is_masked=self.mask is not None)


# What is known of the last dtype seen, which is nearly always the next one.
cdef View latest = View.__new__(View)


cdef int _learn(dtype) except -1:
    sample, swapped = sample_of(dtype), not dtype.isnative
    latest.sample, latest.pixels.sample, latest.pixels.swapped = sample, sample, swapped
    latest.dtype, latest.pixels.sample_bytes = dtype, dtype.itemsize
    return 0


cdef inline View _view(array, layout, origin):
    return (<View>View.__new__(View)).see(array, layout, origin)


@cython.final
cdef class Form:
    """All of a plain array's view but where it lies, to view others like it with less work."""

    def __init__(self, View view not None):
        cdef Py_buffer buffer
        PyObject_GetBuffer(view.array, &buffer, PyBUF_STRIDES)
        self.rank, self.sizes = buffer.ndim, view.array.shape
        memcpy(self.shape, buffer.shape, self.rank * sizeof(Py_ssize_t))
        memcpy(self.strides, buffer.strides, self.rank * sizeof(Py_ssize_t))
        PyBuffer_Release(&buffer)
        self.model = _twin(view, None, view.pixels.data)

    cdef View view(self, array):
        """Or None, if the array has another form."""
        if type(array) is not ndarray or array.dtype is not self.model.dtype:
            return None
        cdef Py_buffer buffer
        cdef size_t size = self.rank * sizeof(Py_ssize_t)
        PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES)
        cdef char* data = <char*>buffer.buf
        cdef bint fits = (buffer.ndim == self.rank and not memcmp(buffer.shape, self.shape, size)
                          and not memcmp(buffer.strides, self.strides, size)
                          and (<size_t>data ^ <size_t>self.model.pixels.data)
                          & (min(buffer.itemsize, 8) - 1) == 0)
        PyBuffer_Release(&buffer)
        return _twin(self.model, array, data) if fits else None

    cdef View blank(self):
        """For the form of a small, new array."""
        array = empty(self.sizes, self.model.dtype)
        return _twin(self.model, array, <char*>data_of(array))


cdef inline View _twin(View model, array, char* data):
    cdef View view = View.__new__(View)
    view.pixels, view.folded, view.dtype = model.pixels, model.folded, model.dtype
    view.layout, view.sample = model.layout, model.sample
    view.array = view.origin = array
    view.pixels.data, view.pixels.premultiply, view.pixels.curve = data, False, NULL
    return view


cpdef resolve_layout(tuple shape, name):
    """The layout called `name`, checked against `shape`; for None, a safe guess."""
    if name is None and len(shape) == 2:
        return HW
    if name is None and len(shape) == 3 and shape[2] <= 4:
        return HWC
    return named_layout(shape, name)


def as_view(image, layout):
    is_plain = type(image) is ndarray and image.dtype is latest.dtype and image.size
    array = image if is_plain else as_array(image)
    cdef tuple shape = array.shape
    layout = resolve_layout(shape, layout)
    cdef View view = _view(array, layout, image)
    if view.pixels.height > max_side or view.pixels.width > max_side:
        raise ValueError(f"image sides must be at most {MAX_SIDE}, got shape {shape}")
    if array is not image and (mask := mask_of(image)) is not None:
        view.mask = _view(mask.view(BYTES), layout, None)
    return view


cpdef View blank(spec):
    """A new image, whose values are yet to be written."""
    cdef tuple fields = <tuple>spec
    cdef View view = _view(allocate(fields[0], fields[2]), fields[1], None)
    if fields[IS_MASKED]:
        view.mask = _view(allocate(fields[0], BYTES), fields[1], None)
    return view


def output(View src not None, spec, out, bint keep=False):
    """Where a kernel writes a result of this spec; `finish` hands it to the caller.

    Kernels need packed rows apart from their input. An `out` that has none is stood in for by a
    fresh array, which `finish` copies into it. With `keep`, the stand-in starts as its copy.
    """
    if out is None:
        if keep:
            raise ValueError("border transparent needs out, the picture to draw over")
        return blank(spec)
    shape, layout, dtype = spec[0], spec[1], spec[2]
    array = checked_out(unwrapped(out, spec[3]), shape, dtype)
    cdef View dst = _view(array, layout, out)
    if dst.dtype != dtype or not dst.pixels.packed or np.may_share_memory(array, src.array):
        dst = _view(copied(array, dtype) if keep else allocate(shape, dtype), layout, out)
    if spec[IS_MASKED]:
        dst.mask = _view(copied(np.ma.getmaskarray(out)).view(BYTES), layout, None)
    return dst


cpdef allocate(shape, dtype, bint zeroed=False):
    """A new array, or a MemoryError if writing all of it would exhaust the memory."""
    cdef double size = latest.pixels.sample_bytes if dtype is latest.dtype else dtype.itemsize
    try:
        for side in tuple(shape):
            size *= <double><Py_ssize_t>side
    except OverflowError:
        size = large_bytes
    make = np.zeros if zeroed else empty
    if size < large_bytes:
        return make(shape, dtype)
    require_memory(math.prod(shape) * dtype.itemsize, f"an array of {dtype} and shape {shape}")
    return make(shape, dtype)


cpdef copied(array, dtype=None):
    """A contiguous copy, converted to `dtype` if there is one, and refused as `allocate` is."""
    copy = allocate(array.shape, array.dtype if dtype is None else np.dtype(dtype))
    copy[...] = array
    return copy


cpdef clamp(View dst, spec):
    """Bring 4-bit values into their range. Kernels clamp only to the dtype's."""
    if spec[3] is not None and spec[3][0] in NIBBLE_KINDS:
        dst.array.clip(*STORAGE[spec[3][0]][1:], out=dst.array)


def finish(View src not None, View dst not None, plan):
    """The result of a plan, in the caller's terms: in `out` if there is one, and like its image."""
    spec = plan.output
    out, array, quantized = dst.origin, dst.array, (<tuple>spec)[3]
    if quantized is not None:
        clamp(dst, spec)
    if out is None and quantized is not None:
        return Quantized(array, *quantized)
    if out is None and dst.mask is None and (src.origin is src.array or src.origin is None):
        return array
    trace = trace_of(src.origin)
    if trace is not None:
        trace = trace.after(plan.source, spec, plan.matrix, plan.units)
    if out is not None:
        target = out.data if isinstance(out, Quantized) else np.asarray(out)
        if target is not array:
            target[...] = array
        if target is not out:
            _describe_out(out, dst, trace, plan.draws_over)
        if dst.mask is None or isinstance(out, np.ma.MaskedArray):
            return out
        array = target
    if trace is not None:
        array = traced(array, trace)
    return array if dst.mask is None else masked_like(src.origin, array, dst.mask.array)


cdef _describe_out(out, View dst, trace, bint was_drawn_over):
    """What a subclass of ndarray says of its old values must now be true of the new ones."""
    if hasattr(out, "mask") and dst.mask is not None:
        out.mask = dst.mask.array.view(bool)
    elif hasattr(out, "mask") and not was_drawn_over:
        out.mask = False
    if not was_drawn_over:
        set_trace(out, trace)
