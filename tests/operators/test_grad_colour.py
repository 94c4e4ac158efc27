import numpy as np
import pytest
from support import FLOATS, assert_close, awkward_copies, everywhere, from_nchw, noise

import megimg
from megimg import grad
from megimg._ops.colour_codes import CODES, channels

LINEAR_SPACES = {"GRAY", "RGB", "BGR", "RGBA", "BGRA", "YUV", "YCrCb", "XYZ"}
LINEAR = [code for code in CODES.values() if {code.source, code.target} <= LINEAR_SPACES]


def jacobian(code):
    """What each channel of the source adds to each of the result, from the forward operator."""
    probes = np.eye(channels(code.source) + 1)[None, None, :, 1:]
    results = megimg.cvt_color(probes, code.name, layout="NHWC")[0, 0]
    return results[1:] - results[0]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("layout", ["NCHW", "NHWC"])
@pytest.mark.parametrize("size", [(1, 3), (3, 45)])
def test_it_is_the_forwards_adjoint(rng, dtype, layout, size):
    for code in LINEAR:
        dy = noise(rng, (2, channels(code.target), *size), dtype)
        exact = from_nchw(np.einsum("st,nthw->nshw", jacobian(code), dy.astype(float)), layout)
        arguments = from_nchw(dy, layout), np.zeros(exact.shape), code.name
        result = everywhere(lambda given=arguments: grad.cvt_color(*given, layout=layout))
        assert_close(result, exact, dtype)


@pytest.mark.parametrize("layout", ["NCHW4", "CHWN4", "NHWCD4"])
def test_blocked_layouts(rng, layout):
    dy = noise(rng, (3, 4, 5, 7), "float32")
    image = from_nchw(dy, layout)
    result = grad.cvt_color(image, image, "RGBA2BGRA", layout=layout)
    np.testing.assert_array_equal(result, from_nchw(dy[:, [2, 1, 0, 3]], layout))


@pytest.mark.parametrize("code", ["RGBA2GRAY", "GRAY2BGRA", "RGBA2BGR", "YUV2BGR"])
def test_one_image_in_awkward_memory(rng, code):
    image = np.zeros((4, 37, channels(CODES[code].source))).squeeze()
    dy = noise(rng, megimg.cvt_color(image, code).shape, "float32")
    exact = (np.atleast_3d(dy) @ jacobian(CODES[code]).T).squeeze()
    for copy in awkward_copies(dy).values():
        assert_close(grad.cvt_color(copy, image, code), exact, copy.dtype)


def test_other_codes_are_refused_by_name():
    for code in set(CODES.values()) - set(LINEAR):
        image = np.zeros((6, 6, channels(code.source)), np.uint8)
        with pytest.raises(ValueError, match=f"code {code.name} has no gradient"):
            grad.cvt_color(megimg.cvt_color(image, code.name) / 255, image, code.name)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_alpha_is_as_wide_as_the_float32_that_the_kernel_reads(dtype):
    from megimg._ops.colour_codes import code_named
    from megimg._ops.colour_coefficients import coefficients_for, transposed

    arguments = code_named("RGBA2GRAY"), np.dtype(dtype)
    assert coefficients_for(*arguments).opaque == np.float32(1).tobytes()
    assert transposed(*arguments).opaque[:4] == bytes(4)
