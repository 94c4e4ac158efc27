import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import megimg
from megimg import matrices
from megimg.matrices import affine, from_points, invert, map_points

SQUARE = [(0, 0), (100, 0), (100, 100), (0, 100)]
LINE = [(0, 0), (1, 2), (2, 4), (5, 10)]
MATRICES = {
    "similarity": np.array([[0.8, -0.6, 20], [0.6, 0.8, -15]]),
    "affine": np.array([[0.9, 0.3, -8], [-0.1, 1.2, 4]]),
    "perspective": np.array([[1.1, 0.2, -6], [-0.1, 1.3, 3], [2e-3, 1e-3, 1]]),
}


def test_only_the_four_functions_are_public():
    assert [name for name in dir(matrices) if not name.startswith("_")] == matrices.__all__


@pytest.mark.parametrize("direction", ["dst_to_src", "src_to_dst"])
@pytest.mark.parametrize("kind", MATRICES)
def test_keypoints_follow_their_picture(kind, direction):
    y, x = np.mgrid[:100, :120]
    spot = np.exp(-((x - 47.3) ** 2 + (y - 38.6) ** 2) / 8)
    warp = megimg.warp_perspective if kind == "perspective" else megimg.warp_affine
    seen = warp(spot, MATRICES[kind], direction=direction, interpolation="catmull_rom")
    centre = np.array([(seen * x).sum(), (seen * y).sum()]) / seen.sum()
    landed = map_points(MATRICES[kind], (47.3, 38.6), direction=direction)
    assert_allclose(landed, centre, atol=0.05)


def test_map_points_takes_stacks_and_missing_points():
    stack = affine(translate_xy=[(1, 0), (0, 2)])
    assert map_points(stack, [(5, 5)]).tolist() == [[[6, 5]], [[5, 7]]]
    assert map_points(stack, [[(5, 5)], [(0, 0)]]).tolist() == [[[6, 5]], [[0, 2]]]
    assert map_points(stack, (5, 5)).tolist() == [[6, 5], [5, 7]]
    assert map_points(stack[0], np.zeros((3, 4, 5, 2))).shape == (3, 4, 5, 2)
    assert map_points(stack[0], []).shape == (0, 2)
    assert_array_equal(map_points(stack[0], [(np.nan, 1), (1, 1)]), [(np.nan, np.nan), (2, 1)])
    horizon = map_points([[1, 0, 0], [0, 1, 0], [1, 0, -4]], (4, 1), direction="src_to_dst")
    assert not np.isfinite(horizon).any()


@pytest.mark.parametrize(
    ("arguments", "landed"),
    [
        ({}, [3, 1]),
        ({"degrees": 90}, [1, -3]),
        ({"degrees": -450, "center_xy": (1, 1)}, [1, 3]),
        ({"scale": (2, -1)}, [-3, 2]),
        ({"shear_degrees": 45, "center_xy": (0, 5)}, [7, 1]),
        ({"scale": (2, 3), "shear_degrees": 45, "degrees": 90, "translate_xy": (10, 20)}, [12, 13]),
    ],
)
def test_affine_scales_shears_turns_and_then_moves(arguments, landed):
    assert_allclose(map_points(affine(**arguments), (3, 1)), landed, atol=1e-12)


def test_affine_turns_as_rotate_does(rng):
    image = rng.random((9, 9))
    assert_array_equal(
        megimg.warp_affine(image, affine(degrees=90, center_xy=(4, 4))), np.rot90(image)
    )
    turned = megimg.warp_affine(image, affine(degrees=25, center_xy=(4, 4)), border="constant")
    assert_allclose(turned, megimg.rotate(image, 25, expand=False), atol=1e-5)


def test_affine_builds_stacks():
    stack = affine(degrees=[10, 20], scale=[[2], [3]], center_xy=(4, 5))
    assert stack.shape == (2, 2, 3)
    assert_allclose(stack[1], affine(degrees=20, scale=3, center_xy=(4, 5)))


@pytest.mark.parametrize("kind", MATRICES)
def test_invert_keeps_the_shape(kind):
    matrix = MATRICES[kind]
    assert invert([matrix] * 2).shape == (2, *matrix.shape)
    assert_allclose(map_points(invert(matrix), map_points(matrix, SQUARE)), SQUARE, atol=1e-9)


@pytest.mark.parametrize("extra", [0, 1, 30])
@pytest.mark.parametrize(("kind", "fewest"), [("similarity", 2), ("affine", 3), ("perspective", 4)])
def test_from_points_recovers_a_matrix(kind, fewest, extra, rng):
    src = rng.uniform(0, 100, (fewest + extra, 2))
    found = from_points(src, map_points(MATRICES[kind], src), kind=kind.upper())
    assert_allclose(found, MATRICES[kind], atol=1e-8)


@pytest.mark.parametrize("kind", MATRICES)
def test_points_far_from_the_origin_lose_nothing(kind, rng):
    src = rng.uniform(0, 100, (8, 2))
    dst = map_points(MATRICES[kind], src)
    src += (5e5, 4e6)  # as map coordinates are
    assert_allclose(map_points(from_points(src, dst, kind=kind), src), dst, atol=1e-6)


@pytest.mark.parametrize("kind", MATRICES)
def test_no_nearby_matrix_lands_the_points_closer(kind, rng):
    src = rng.uniform(0, 300, (12, 2))
    dst = map_points(MATRICES[kind], src) + rng.normal(0, 3, src.shape)
    best = from_points(src, dst, kind=kind)
    nearby = best * rng.normal(1, 1e-5, (200, *best.shape))
    if kind == "similarity":
        nearby[:, 1, 0], nearby[:, 1, 1] = -nearby[:, 0, 1], nearby[:, 0, 0]
    misses = ((map_points([best, *nearby], src) - dst) ** 2).sum(axis=(1, 2))
    assert misses.argmin() == 0


@pytest.mark.parametrize("kind", MATRICES)
def test_a_stack_is_fitted_set_by_set(kind, rng):
    template = rng.uniform(0, 100, (6, 2))
    faces = template * 2 + rng.normal(0, 2, (3, 6, 2))
    each = [from_points(face, template, kind=kind) for face in faces]
    assert_allclose(from_points(faces, template, kind=kind), each, atol=1e-6)


def test_a_similarity_never_mirrors_and_may_come_from_a_line():
    mirrored = from_points([(0, 0), (9, 0), (0, 2)], [(0, 0), (9, 0), (0, -2)], kind="similarity")
    assert np.linalg.det(mirrored[:, :2]) > 0
    assert_allclose(from_points(LINE, LINE, kind="similarity"), np.eye(2, 3), atol=1e-12)


def test_a_perspective_whose_last_entry_is_zero():
    matrix, dst = np.array([[0, 0, 1], [0, 1, 0], [1, 0, 0]]), np.add(SQUARE, 1)
    src = map_points(matrix, dst, direction="src_to_dst")
    assert_allclose(from_points(src, dst, kind="perspective"), matrix, atol=1e-9)


@pytest.mark.parametrize(
    ("src", "dst", "kind", "message"),
    [
        (SQUARE[:1], SQUARE[:1], "similarity", "at least 2 pairs of points, got 1"),
        ([], [], "affine", "at least 3 pairs of points, got 0"),
        (SQUARE[:3], SQUARE[:3], "perspective", "at least 4"),
        (SQUARE, SQUARE[:3], "affine", "got 4 and 3 points"),
        ([(0.1, 7)] * 3, SQUARE[:3], "similarity", "src_xy are all in one place"),
        (LINE, SQUARE, "affine", "src_xy lie on one line"),
        (SQUARE, np.float32(LINE) * np.float32([0.7, 1.3]), "affine", "dst_xy lie on one line"),
        ([*LINE[:3], (9, 0)], SQUARE, "perspective", "all but one .* src_xy lie on one line"),
        ([SQUARE, LINE], SQUARE, "perspective", "in set 1, the points of src_xy"),
        (SQUARE, np.multiply(SQUARE, (1, -1)), "similarity", "same order"),
        ([SQUARE] * 2, [SQUARE] * 3, "affine", "2 in src_xy, 3 in dst_xy"),
        ([(0, np.nan), (1, 1)], SQUARE[:2], "similarity", "src_xy must be finite"),
        (np.transpose(SQUARE), SQUARE, "affine", "last axis"),
        (SQUARE, SQUARE, "rigid", "similarity, affine, perspective"),
    ],
)
def test_points_that_settle_no_matrix(src, dst, kind, message):
    with pytest.raises(ValueError, match=message):
        from_points(src, dst, kind=kind)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: affine(scale=0), ValueError, "scale"),
        (lambda: affine(scale=[1, 2, 3]), ValueError, r"\(N, 1\)"),
        (lambda: affine(shear_degrees=90), ValueError, "shear_degrees"),
        (lambda: affine(degrees="90"), TypeError, "degrees"),
        (lambda: affine(translate_xy=3), ValueError, "translate_xy"),
        (lambda: affine(degrees=[1, 2], shear_degrees=[1, 2, 3]), ValueError, "same length"),
        (lambda: invert([[1, 2, 0], [2, 4, 0]]), ValueError, "singular"),
        (lambda: map_points([np.eye(3)] * 2, np.ones((3, 1, 2))), ValueError, "2 in matrix"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_an_inverse_beyond_float64_is_refused():
    with pytest.raises(ValueError, match="too nearly singular"):
        invert(np.diag([1e-320, 1, 1]))
    assert_allclose(invert(np.diag([1e-300, 1, 1])), np.diag([1e300, 1, 1]))


def test_empty_stacks_give_empty_stacks():
    assert affine(degrees=[], translate_xy=np.zeros((0, 2))).shape == (0, 2, 3)
    assert from_points(np.zeros((0, 4, 2)), SQUARE, kind="perspective").shape == (0, 3, 3)
    assert from_points(np.zeros((0, 4, 2)), SQUARE, kind="similarity").shape == (0, 2, 3)
    assert map_points(np.zeros((0, 2, 3)), SQUARE).shape == (0, 4, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"degrees": [10, 20], "scale": [0.5, 2]}, r"give \[\[0.5\], \[2\]\] to scale each"),
        ({"degrees": (10, 20), "scale": (0.5, 2)}, "ambiguous"),
        ({"translate_xy": np.eye(2), "scale": np.array([0.5, 2])}, "ambiguous"),
        ({"shear_degrees": (5, 3)}, "one angle, along x"),
        ({"shear_degrees": [5, 3], "degrees": 4, "scale": 2}, "one angle, along x"),
    ],
)
def test_two_numbers_that_may_be_a_pair_or_a_stack_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        affine(**arguments)


@pytest.mark.parametrize(
    ("stacked", "second"),
    [
        ({"degrees": np.array([10, 20]), "scale": (1, -1)}, {"degrees": 20, "scale": (1, -1)}),
        ({"degrees": [10, 20], "scale": [[1, 2]] * 2}, {"degrees": 20, "scale": (1, 2)}),
        ({"degrees": [10, 20, 30], "scale": [1, 2]}, {"degrees": 20, "scale": (1, 2)}),
        ({"degrees": [10, 20], "shear_degrees": [5, 3]}, {"degrees": 20, "shear_degrees": 3}),
        ({"shear_degrees": np.array([5, 3])}, {"shear_degrees": 3}),
    ],
)
def test_two_numbers_whose_meaning_is_clear(stacked, second):
    assert_allclose(affine(**stacked)[1], affine(**second))


@pytest.mark.parametrize("kind", MATRICES)
def test_points_as_opencv_holds_them(kind):
    src, dst = np.array(SQUARE)[:, None], map_points(MATRICES[kind], SQUARE)
    for pair in (src, dst), (src, dst[:, None]), (np.stack([src, src]), dst):
        for found in from_points(*pair, kind=kind).reshape(-1, *MATRICES[kind].shape):
            assert_allclose(found, MATRICES[kind], atol=1e-8)


def test_one_matrix_from_plain_numbers_is_that_of_a_stack(rng):
    for degrees in 0, 90, -270, 180.0, *rng.uniform(-720, 720, 20):
        scale, shift, centre = rng.uniform(-3, 3, (3, 2)).tolist()
        arguments = {"shear_degrees": rng.choice([0, 45, -12.5]), "scale": tuple(scale)}
        arguments |= {"translate_xy": shift, "center_xy": centre}
        one = affine(degrees=degrees, **arguments)
        assert_allclose(one, affine(degrees=[degrees], **arguments)[0], rtol=1e-13, atol=1e-13)
        assert (one.dtype, np.signbit(one[one == 0]).any()) == (np.float64, False)


@pytest.mark.parametrize("value", [np.nan, np.inf, True, None, 10**400])
@pytest.mark.parametrize("name", ["degrees", "scale", "shear_degrees"])
def test_one_bad_number_is_refused(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        affine(**{name: value})


@pytest.mark.parametrize(
    ("kind", "count"),
    [("similarity", 2), ("similarity", 5), ("affine", 3), ("affine", 9), ("perspective", 4)],
)
def test_one_set_is_fitted_or_refused_as_a_stack_is(kind, count, rng):
    for thinness in [1, 1, 1, 0.1, 1e-2, 1e-3, 1e-5, 1e-7, 0] * 10:
        sets = rng.uniform(-100, 100, (2, count, 2))
        sets[rng.integers(2), rng.integers(2) :, 1] *= thinness
        src, dst = sets @ MATRICES["affine"][:, :2] + rng.choice([0, 1e4])
        try:
            expected = from_points([src], dst, kind=kind)[0]
        except ValueError as error:
            with pytest.raises(ValueError, match=str(error)):
                from_points(src, dst, kind=kind)
        else:
            found = from_points(src, dst, kind=kind)
            assert_allclose(found, expected, rtol=1e-6, atol=1e-9 * np.abs(expected).max())


def test_one_inverse_has_the_bits_of_a_stacks(rng):
    for _ in range(200):
        matrix = rng.normal(size=(3, 3)) * 10.0 ** rng.integers(-4, 5, (3, 3))
        matrix = np.diag(rng.choice([1, 1, 1, 1e-40], 3)) @ matrix
        for rows in matrix, matrix[:2], np.triu(matrix):
            assert invert(rows).tobytes() == invert([rows]).tobytes()
