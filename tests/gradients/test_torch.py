import inspect
import pickle
import tracemalloc
import weakref

import numpy as np
import pytest

import megimg
from megimg import grad, matrices

torch = pytest.importorskip("torch", reason="PyTorch, the extra `torch`, is not installed")

import megimg.torch as mt  # noqa: E402
from megimg._torch.memory import as_array  # noqa: E402

AFFINE = np.array([[0.913, 0.207, -0.331], [-0.173, 1.087, 0.419]])
PERSPECTIVE = np.vstack([AFFINE, [0.011, -0.017, 1]])
MAP = np.random.default_rng(0).uniform(-1, 6, (3, 4, 2))
CALLS = [
    ("adaptive_pool", [(2, 4)], {"windows": "proportional"}),
    ("adaptive_pool", [2], {"mode": "MAX"}),
    ("box_blur", [(2, 3)], {}),
    ("correlate", [[[1, -2], [0.5, 3], [0, 1]]], {"border": "reflect"}),
    ("crop", [(1, 2, 5, 4)], {}),
    ("cvt_color", ["RGB2GRAY"], {}),
    ("cvt_color", ["BGR2YUV"], {}),
    ("flip", [], {"horizontal": True}),
    ("gaussian_blur", [0.8], {}),
    ("pad", [(1, 2)], {"border": "reflect"}),
    ("pool", [3], {"stride": 2, "padding": 1}),
    ("pool", [2], {"mode": "average"}),
    ("remap", [MAP], {"border": "wrap"}),
    ("repeat", [(1, 2, 1, 2)], {}),
    ("resize", [(7, 4)], {"interpolation": "cubic"}),
    ("resize", [], {"scale": 0.6, "interpolation": "lanczos3", "antialias": True}),
    ("rotate", [25], {}),
    ("rotate", [90], {}),
    ("sharpen", [0.7], {"amount": 1.5}),
    ("tile", [(2, 1, 1, 2)], {}),
    ("warp_affine", [AFFINE, (4, 5)], {"border": "constant", "border_value": 0.5}),
    ("warp_perspective", [PERSPECTIVE], {"image_index": [1, 1, 0]}),
]
each_call = pytest.mark.parametrize(("name", "args", "options"), CALLS, ids=[c[0] for c in CALLS])


@pytest.fixture
def image(rng):
    return torch.from_numpy(rng.random((2, 3, 5, 6))).requires_grad_()


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("arrange", [torch.clone, channels_last])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_normalize_gives_float32_and_a_gradient_in_the_images_dtype(image, dtype, arrange):
    image = arrange(image.detach().to(dtype)).requires_grad_()
    mean, std = torch.tensor([0.4, 0.5, 0.6]), torch.tensor([0.2, 0.25, -0.5])
    ours = mt.normalize(image, mean, std)
    theirs = (image.float() - mean[:, None, None]) / std[:, None, None]
    torch.testing.assert_close(ours, theirs)
    assert ours.stride() == image.stride()
    weights = torch.linspace(-1, 1, image.numel()).reshape(image.shape)
    [found], [wanted] = (torch.autograd.grad(y, image, weights) for y in (ours, theirs))
    assert found.dtype == dtype
    torch.testing.assert_close(found, wanted, rtol=max(torch.finfo(dtype).eps, 1e-6), atol=0)


def test_every_operator_with_a_gradient_is_there_and_tested():
    assert set(mt.__all__) == set(grad.__all__) == {"normalize", *(name for name, *_ in CALLS)}
    assert {name for name in vars(mt) if not name.startswith("_")} == set(mt.__all__)
    for name in mt.__all__:
        ours, theirs = (inspect.signature(getattr(module, name)) for module in (mt, megimg))
        assert list(ours.parameters) == list(theirs.parameters)
        assert pickle.loads(pickle.dumps(getattr(mt, name))) is getattr(mt, name)


@each_call
@pytest.mark.parametrize("dtype", ["uint8", "float16", "bfloat16", "float32"])
def test_results_and_gradients_are_those_of_arrays(image, name, args, options, dtype):
    distinct = image.detach().flatten().argsort().reshape(image.shape)  # so that no maximum ties
    tensor = distinct.to(getattr(torch, dtype)).requires_grad_(dtype != "uint8")
    array = as_array("image", tensor)
    layout = {} if name in ("tile", "repeat") else {"layout": "NCHW"}
    expected = getattr(megimg, name)(array, *args, **options, **layout)
    result = getattr(mt, name)(tensor, *args, **options)
    assert result.dtype == tensor.dtype
    assert result.tolist() == expected.astype(float).tolist()
    if tensor.requires_grad:
        result.backward(result.detach())
        expected = getattr(grad, name)(expected, array, *args, **options, **layout)
        assert tensor.grad.tolist() == expected.astype(float).tolist()


@each_call
@pytest.mark.parametrize("arrange", [torch.Tensor.contiguous, channels_last])
def test_gradcheck_of_the_image(image, name, args, options, arrange):
    def function(tensor):
        return getattr(mt, name)(arrange(tensor), *args, **options)

    torch.testing.assert_close(function(image), getattr(mt, name)(image, *args, **options))
    assert torch.autograd.gradcheck(function, image, fast_mode=True)


@pytest.mark.parametrize(
    ("name", "coordinates", "options"),
    [
        ("warp_affine", AFFINE, {"direction": "src_to_dst"}),
        ("warp_affine", np.stack([AFFINE, AFFINE * 0.93]), {"interpolation": "cubic"}),
        ("warp_perspective", PERSPECTIVE, {"border": "constant", "border_value": 2}),
        ("remap", MAP, {}),
    ],
)
def test_gradcheck_of_coordinates(image, name, coordinates, options):
    def function(*tensors):
        return getattr(mt, name)(*tensors, **options)

    coordinates = torch.tensor(coordinates, requires_grad=True)
    assert torch.autograd.gradcheck(function, (image, coordinates), fast_mode=True)
    assert torch.autograd.gradcheck(function, (channels_last(image.detach()), coordinates))


@pytest.mark.parametrize("arrange", [torch.Tensor.contiguous, channels_last])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_max_pooling_picks_the_pixel_that_pytorch_picks(rng, dtype, arrange):
    values = rng.choice([-np.inf, 0, 1, np.nan], (2, 19, 23, 30), p=[0.6, 0.2, 0.17, 0.03])
    image, functional = torch.tensor(values, requires_grad=True), torch.nn.functional
    ours = arrange(image.detach().to(dtype)).requires_grad_()
    for found, wanted in [
        (mt.pool(ours, 2), functional.max_pool2d(image, 2)),
        (mt.pool(ours, 3, stride=2, padding=1), functional.max_pool2d(image, 3, 2, 1)),
        (mt.pool(ours, 11, stride=1, padding=5), functional.max_pool2d(image, 11, 1, 5)),
        (mt.adaptive_pool(ours, 1, mode="max"), functional.adaptive_max_pool2d(image, 1)),
        (
            mt.adaptive_pool(ours, (7, 40), mode="max", windows="proportional"),
            functional.adaptive_max_pool2d(image, (7, 40)),
        ),
    ]:
        weights = torch.from_numpy(rng.integers(1, 3, wanted.shape))
        [gradient] = torch.autograd.grad(found, ours, weights.to(dtype))
        assert gradient.dtype == dtype
        assert torch.equal(gradient.double(), *torch.autograd.grad(wanted, image, weights.double()))


def test_a_matrix_keeps_its_own_dtype(image):
    matrix = torch.tensor(AFFINE, dtype=torch.float32, requires_grad=True)
    mt.warp_affine(image.bfloat16(), matrix).sum().backward()
    exact = grad.warp_affine(
        np.ones(image.shape), image.detach().bfloat16().double(), matrix.detach(),
        layout="NCHW", wrt="matrix",
    )  # fmt: skip
    torch.testing.assert_close(matrix.grad, torch.from_numpy(exact), rtol=1e-4, atol=1e-4)


def test_the_default_layout_follows_the_rank(image):
    whole = mt.resize(image, (3, 4))
    torch.testing.assert_close(mt.resize(image[0], (3, 4)), whole[0])
    torch.testing.assert_close(mt.resize(image[0, 1], (3, 4)), whole[0, 1])
    moved = mt.resize(image.permute(0, 2, 3, 1), (3, 4), layout="nhwc")
    torch.testing.assert_close(moved, whole.permute(0, 2, 3, 1))
    grey = mt.cvt_color(channels_last(image)[0], "RGB2GRAY")
    torch.testing.assert_close(grey, mt.cvt_color(image, "RGB2GRAY")[0])


@pytest.mark.parametrize(
    ("shape", "layout"), [((375, 500, 3), "HWC"), ((28, 28, 1), "HWC"), ((2, 32, 32, 3), "NHWC")]
)
def test_pictures_with_their_channels_last_need_a_layout(shape, layout):
    with pytest.raises(ValueError, match=f'give layout="{layout}"'):
        mt.resize(torch.zeros(shape), 6)
    assert mt.resize(torch.zeros(shape), 6, layout=layout).shape == (*shape[:-3], 6, 6, shape[-1])
    planes = layout.replace("HWC", "CHW")
    assert mt.resize(torch.zeros(shape), 6, layout=planes).shape == (*shape[:-2], 6, 6)


@pytest.mark.parametrize("shape", [(3, 500, 3), (64, 4, 4), (2, 512, 8, 4), (2, 64, 100, 1)])
def test_narrow_feature_maps_need_none(shape):
    assert mt.resize(torch.zeros(shape), 6).shape == (*shape[:-2], 6, 6)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("form", [torch.contiguous_format, torch.channels_last])
def test_memory_is_shared_and_keeps_its_format(dtype, form):
    image = torch.ones(2, 8, 256, 256, dtype=dtype).contiguous(memory_format=form).requires_grad_()
    assert as_array("image", image).ctypes.data == image.data_ptr()
    mt.flip(image[:1, :1])  # loads the kernels
    tracemalloc.start()
    result = mt.flip(image, vertical=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * image.nbytes
    (gradient,) = torch.autograd.grad(result, image, result)
    assert result.is_contiguous(memory_format=form)
    assert gradient.is_contiguous(memory_format=form)


def test_a_linear_operator_does_not_hold_its_image(image):
    hidden = image * 2
    result, alive = mt.crop(hidden, (0, 0, 6, 5)), weakref.ref(hidden)
    del hidden
    assert alive() is None
    result.sum().backward()
    assert (image.grad == 2).all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_result_may_be_changed_in_place(image, dtype):
    mt.flip(channels_last(image.to(dtype))).mul_(3).sum().backward()
    assert (image.grad == 3).all()


def test_later_changes_to_arguments_never_give_a_wrong_gradient(image):
    matrix = np.eye(2, 3)
    result = mt.warp_affine(image, matrix)
    matrix[:] = 0
    result.sum().backward()
    assert (image.grad == 1).all()

    hidden = image * 1
    result = mt.pool(hidden, 2)
    mt.flip(image.detach(), vertical=True, out=hidden.detach())
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.sum().backward()


def test_out_is_written_and_returned(image):
    out, far = torch.full_like(image, 7), [[1, 0, 3], [0, 1, 0]]
    with torch.no_grad():
        assert mt.warp_affine(image, far, border="transparent", out=out) is out
    assert torch.equal(out[..., :3], image[..., 3:])
    assert (out[..., 3:] == 7).all()


@pytest.mark.filterwarnings("ignore:::torch")
def test_a_compiled_function_may_call_them(image):
    def function(tensor):
        return mt.resize(tensor.sin(), (3, 4)).square().sum()

    compiled = torch.compile(function, backend="eager")
    torch.testing.assert_close(
        *(torch.autograd.grad(f(image), image) for f in (function, compiled))
    )


@pytest.mark.filterwarnings("ignore:::torch")
@pytest.mark.parametrize(
    "build",
    [
        lambda: matrices.affine(degrees=20, scale=(2, 0.7), center_xy=(2.5, 2)),
        lambda: matrices.from_points(MAP[0], MAP[1], kind="affine"),
        lambda: matrices.invert(AFFINE),
    ],
)
def test_a_compiled_function_builds_the_same_matrices(image, build):
    def function(tensor):
        return mt.warp_affine(tensor, build())

    assert torch.equal(torch.compile(function, backend="eager")(image), function(image))


def test_no_indices_give_an_empty_batch(image):
    matrix = torch.zeros(0, 2, 3, requires_grad=True)
    crops = mt.warp_affine(channels_last(image), matrix, 4, image_index=torch.zeros(0).long())
    crops.sum().backward()
    assert (crops.shape, matrix.grad.shape) == ((0, 3, 4, 4), (0, 2, 3))
    assert torch.equal(image.grad, torch.zeros_like(image))


@pytest.mark.parametrize("options", [{}, {"direction": "src_to_dst"}, {"border_value": 0.5}])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("arrange", [torch.Tensor.contiguous, channels_last])
def test_a_diverged_matrix_spoils_its_own_result(image, arrange, value, dtype, options):
    image = arrange(image.detach().to(dtype))
    for warp, healthy in (mt.warp_affine, AFFINE), (mt.warp_perspective, PERSPECTIVE):
        stack = torch.tensor(np.stack([healthy, healthy]), dtype=dtype)
        expected = warp(image, stack, **options)
        stack[1, 0, 2] = value
        result = warp(image, stack.requires_grad_(), **options)
        result.sum().backward()
        assert torch.equal(result[0], expected[0])
        assert result[1].isnan().all()
        assert stack.grad[0].isfinite().all()
        assert stack.grad[1].isnan().all()
        assert warp(image[0, 0], stack[1].tolist(), **options).isnan().all()


def test_nan_in_a_map_is_outside_unless_the_map_is_learnt(image):
    map_xy = torch.tensor(MAP)
    map_xy[1, 2, 0] = np.nan
    assert (mt.remap(image, map_xy)[..., 1, 2] == 0).all()
    assert (mt.remap(image, map_xy.requires_grad_(), border_value=3)[..., 1, 2] == 3).all()
    result = mt.remap(image, map_xy)
    result.sum().backward()
    assert torch.equal(result.isnan(), map_xy.isnan().any(-1).expand(result.shape))
    assert torch.equal(map_xy.grad.isnan().any(-1), map_xy.isnan().any(-1))


@pytest.mark.filterwarnings("ignore:::torch")
def test_a_tangent_is_refused_and_not_dropped(image):
    forward_ad, plain = torch.autograd.forward_ad, image.detach()
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="image has a tangent"):
        mt.flip(forward_ad.make_dual(plain, plain))


def learnt(value):
    return torch.tensor(value, requires_grad=True)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: mt.flip(x.to("meta")), ValueError, "image must be on the CPU.*meta"),
        (lambda x: mt.remap(x, torch.zeros(2, 2, 2, device="meta")), ValueError, "map_xy.*CPU"),
        (lambda x: mt.flip(x.detach().numpy()), TypeError, "image must be a tensor"),
        (lambda x: mt.flip(x.detach().to_sparse()), TypeError, "image must be a dense tensor"),
        (lambda x: mt.flip(x.to(torch.float8_e5m2)), TypeError, "image has dtype"),
        (lambda x: mt.flip(x[None]), ValueError, "layout must be named"),
        (lambda x: mt.flip(x, sideways=True), TypeError, "flip.*sideways"),
        (lambda x: mt.flip(x, out=torch.empty_like(x)), ValueError, "out cannot be used"),
        (lambda x: mt.rotate(x, learnt(3.0)), ValueError, "no gradient for degrees"),
        (lambda x: mt.gaussian_blur(x, (1, learnt(1.0))), ValueError, "no gradient for sigma"),
        (lambda x: mt.rotate(x, 3, border="transparent"), ValueError, "transparent has no grad"),
        (lambda x: mt.warp_affine(x, list(learnt(AFFINE))), TypeError, "matrix must be one tensor"),
        (lambda x: mt.warp_affine(x.byte(), learnt(AFFINE)), TypeError, "floats for matrix"),
        (lambda x: mt.cvt_color(x, "RGB2HSV").sum().backward(), ValueError, "RGB2HSV"),
        (
            lambda x: torch.autograd.grad(mt.flip(x).sum(), x, create_graph=True),
            NotImplementedError,
            "flip has no second derivative",
        ),
    ],
)
def test_errors(image, call, error, message):
    with pytest.raises(error, match=message):
        call(image)


def test_colour_from_a_grey_plane_has_its_channels_first():
    grey = torch.rand(6, 4, requires_grad=True)
    colour = mt.cvt_color(grey, "GRAY2RGB")
    assert torch.equal(colour, grey.expand(3, 6, 4))
    colour.sum().backward()
    assert (grey.grad == 3).all()
    frame = torch.arange(24, dtype=torch.uint8).reshape(6, 4)
    for code, shape in ("YUV2GRAY_NV12", (4, 4)), ("YUV2RGB_NV12", (3, 4, 4)):
        out = torch.zeros(shape, dtype=torch.uint8)
        assert mt.cvt_color(frame, code, out=out) is out
        assert torch.equal(out, mt.cvt_color(frame, code))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tracing_is_refused():
    from torch.fx.experimental.proxy_tensor import make_fx

    class Halve(torch.nn.Module):
        def forward(self, images):
            return mt.resize(images, scale=0.5)

    images = torch.rand(1, 3, 4, 4)
    for trace in torch.jit.trace, torch.export.export, lambda f, inputs: make_fx(f)(*inputs):
        with pytest.raises(NotImplementedError, match="cannot be traced or exported"):
            trace(Halve(), (images,))


def test_an_out_that_numpy_would_copy_is_refused():
    out = torch.zeros(2, 2, dtype=torch.cfloat).conj().imag
    with pytest.raises(ValueError, match="negated"):
        mt.resize(torch.rand(4, 4), 2, out=out)
