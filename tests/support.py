"""Images to test with, and the ways that a result is judged."""

import ctypes
import mmap
from functools import cache

import ml_dtypes
import numpy as np

import megimg
from megimg._arrays.view import as_view, blank
from megimg._engine.planning import plan_steps
from megimg._runtime.isa import AVAILABLE_ISAS, kernels

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DTYPES = INTEGERS + FLOATS
TUNED = ["uint8", "uint16", "float32"]
BLOCKS = {"NCHW4": 4, "NCHW44": 4, "NCHW88": 8, "NCHW32": 32, "NCHW64": 64, "CHWN4": 4, "NHWCD4": 4}
BATCH_LAYOUTS = ["NCHW", "NHWC", *BLOCKS]


def noise(rng, shape, dtype="uint8"):
    """Uniform over an integer type's whole range, or over -1 to 1."""
    dtype = np.dtype(dtype)
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return rng.uniform(-1, 1, shape).astype(dtype)


def harsh(rng, shape, dtype="uint8"):
    """Only the least and the greatest value, which makes filters overshoot most."""
    info = np.iinfo(dtype)
    return np.where(rng.random(shape) < 0.5, info.min, info.max).astype(dtype)


def assert_close(result, exact, dtype, float32_error=2e-6, unbiased=True):
    """Integers are under a level from the exact values, without bias; floats lose little."""
    assert (result.shape, result.dtype) == (exact.shape, np.dtype(dtype))
    if result.dtype.kind in "iu":
        info = np.iinfo(result.dtype)
        error = result - exact.clip(info.min, info.max)
        assert np.abs(error).max() < (1 if result.itemsize < 4 else 0.501)
        ties = np.abs(exact % 1 - 0.5) < 1e-6  # round one way by definition
        if unbiased and (~ties).sum() > 1000:
            assert abs(error[~ties].mean()) < 0.2
        return
    name = result.dtype.name
    rounding = ml_dtypes.finfo(name).eps * 0.51 if result.itemsize == 2 else 0
    atol = 1e-11 if name == "float64" else float32_error
    np.testing.assert_allclose(result.astype(np.float64), exact, rtol=float(rounding), atol=atol)


def everywhere(call):
    """call()'s result, which must be the same bits on every instruction set and thread count."""
    before, results = kernels.isa, []
    try:
        for isa in AVAILABLE_ISAS:
            kernels.select(isa)
            for threads in (1, 3):
                with megimg.num_threads(threads):
                    results.append(call())
                same = results[-1].tobytes() == results[0].tobytes()
                assert same, f"{isa} on {threads} threads differs from portable on one"
    finally:
        kernels.select(before)
    return results[0]


def plans_of(steps, image):
    return plan_steps(steps._steps, as_view(image, None).spec).plans


def route_of(steps, image):
    """What the one plan of a pipeline returns."""
    [plan] = plans_of(steps, image)
    return plan.run(as_view(image, None), blank(plan.output))


def from_nchw(batch, layout):
    n, c, h, w = batch.shape
    if layout not in BLOCKS:
        return np.ascontiguousarray(batch.transpose(["NCHW".index(axis) for axis in layout]))
    blocked = batch.reshape(n, c // BLOCKS[layout], BLOCKS[layout], h, w)
    order = {"CHWN4": (1, 3, 4, 0, 2), "NHWCD4": (0, 3, 1, 4, 2)}.get(layout, (0, 1, 3, 4, 2))
    return np.ascontiguousarray(blocked.transpose(order))


def from_nhwc(batch, layout):
    """Any layout; one that lacks an axis takes the first along it."""
    if layout in BATCH_LAYOUTS:
        return from_nchw(batch.transpose(0, 3, 1, 2), layout)
    if layout == "NHW":
        return batch[..., 0].copy()
    image = batch[0]
    return {"HW": image[..., 0], "HWC": image, "CHW": image.transpose(2, 0, 1)}[layout].copy()


def to_nhwc(array, layout):
    if layout in BLOCKS:
        order = {"CHWN4": (3, 1, 2, 0, 4), "NHWCD4": (0, 1, 3, 2, 4)}.get(layout, (0, 2, 3, 1, 4))
        blocked = array.transpose(order)
        return blocked.reshape(*blocked.shape[:3], -1)
    array = array.transpose([layout.index(axis) for axis in "NHWC" if axis in layout])
    return array[tuple(slice(None) if axis in layout else None for axis in "NHWC")]


def _spaced(image):
    spaced = np.zeros([2 * side for side in image.shape], image.dtype)
    spaced = spaced[tuple(slice(None, None, 2) for _ in image.shape)]
    spaced[...] = image
    return spaced


def _unaligned(image):
    unaligned = np.ndarray(image.shape, image.dtype, bytearray(image.nbytes + 1), offset=1)
    unaligned[...] = image
    return unaligned


def _odd_pitch(image):
    """The first row is aligned and the second is not, as in a field of a packed record."""
    rows = np.zeros(len(image), [("row", image.dtype, image.shape[1:]), ("tag", "u1")])["row"]
    rows[...] = image
    return rows


def _read_only(image):
    read_only = image.copy()
    read_only.flags.writeable = False
    return read_only


def _cropped(image):
    doubled = np.concatenate([image, image], axis=min(image.ndim - 1, 1))
    return doubled[tuple(map(slice, image.shape))]


# Each copies an array into a kind of memory that kernels cannot simply walk through.
AWKWARD = {
    "spaced": _spaced,
    "unaligned": _unaligned,
    "odd pitch": _odd_pitch,
    "read-only": _read_only,
    "fortran": lambda image: image.copy(order="F"),
    "reversed": lambda image: np.flip(np.flip(image).copy()),
    "upside down": lambda image: image[::-1].copy()[::-1],
    "channels reversed": lambda image: image[..., ::-1].copy()[..., ::-1],
    "cropped": _cropped,
    "swapped": lambda image: image.astype(image.dtype.newbyteorder()),
}


def awkward_copies(image):
    return {name: copy(image) for name, copy in AWKWARD.items()}


@cache
def _libc():
    return ctypes.CDLL(None)


def against_guard(image, side):
    """A copy whose "start" or "end" touches a page that kills the process when it is touched."""
    page = mmap.PAGESIZE
    size = -(-image.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for offset in (0, page + size):
        address = ctypes.c_void_p(memory.ctypes.data + offset)
        assert _libc().mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page if side == "start" else page + size - image.nbytes
    copy = memory[start : start + image.nbytes].view(image.dtype).reshape(image.shape)
    copy[...] = image
    return copy
