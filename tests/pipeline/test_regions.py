"""A plan's promises: regions have the bits of the whole, and its matrix tells where pixels go."""

import numpy as np
import pytest
from chains import STEP_NAMES, random_box, random_steps
from numpy.testing import assert_allclose
from support import noise

from megimg import Pipeline
from megimg._arrays.spec import Region
from megimg._arrays.view import View, as_view, blank
from megimg._engine.planning import execute, plan_steps
from megimg._ops.registry import MODULES, declared
from megimg._plans.plan import Effect


def planned(steps, image, layout="HWC", **facts):
    src = as_view(image, layout)
    return plan_steps(steps._steps, src.spec._replace(**facts)), src


def made_alone(plan, src, region):
    """The region, from a copy of nothing but what it needs."""
    given = View(src.part(*plan.needs(region).slices).array.copy(), src.layout, None)
    dst = blank(plan.output.resized(*region.size))
    plan.run(given, dst, region)
    return dst.array


def test_every_step_is_drawn():
    """A random step has no plan: it comes to these."""
    assert set(STEP_NAMES) == {name for name in MODULES if not declared(name).is_random}


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
def test_any_region_of_any_chain_has_the_bits_of_the_whole(isa, rng, dtype):
    for _ in range(150):
        image = noise(rng, (*rng.integers(1, 150, 2), rng.choice([1, 3, 4])), dtype)
        steps = random_steps(rng, image, rng.integers(1, 4))
        facts = {"meaning": "RGBA", "is_opaque": False} if image.shape[2] == 4 else {}
        plan, src = planned(steps, image, **facts)
        whole = View(execute(plan, src), plan.output.layout, None)
        for region in (
            plan.output.whole,
            *(Region(*random_box(rng, *plan.output.size)) for _ in "ab"),
        ):
            expected = whole.part(*region.slices).array
            assert made_alone(plan, src, region).tobytes() == expected.tobytes(), (steps, region)


def test_the_matrix_leads_from_each_pixel_to_its_source(rng):
    y, x = np.mgrid[:90, :70]
    own_places = np.dstack([x, y]).astype(np.float64)
    for steps in [
        Pipeline().resize((40, 50), box=(3, 4.5, 60, 80)).flip(horizontal=True),
        Pipeline().resize((140, 90), align_corners=True).rotate(-90).crop((9, 9, 120, 80)),
        Pipeline().rotate(20).pad((3, 8)).pool(3, mode="average", stride=2, padding=1),
        Pipeline().letterbox((64, 64)).gaussian_blur(1).rotate(180).rotate(90),
        Pipeline().rectify([(9, 9), (60, 5), (65, 80), (4, 70)]).adaptive_pool((30, 20)),
    ]:
        plan, src = planned(steps, own_places)
        row, column = np.array(plan.output.size) // 2 + (4, -3)
        *place, w = plan.matrix @ (column, row, 1)
        assert_allclose(execute(plan, src)[row, column], np.divide(place, w), atol=0.1)
    assert planned(Pipeline().tile(2), own_places)[0].matrix is None


@pytest.mark.parametrize(
    ("steps", "effect", "paints"),
    [
        (Pipeline().center_crop(4).rotate(90).tile(2).pad(1, border="wrap"), Effect.MOVES, False),
        (Pipeline().fit(99, enlarge=False), Effect.MOVES, False),
        (Pipeline().rotate(9, interpolation="nearest"), Effect.MOVES, True),
        (Pipeline().pool(2), Effect.SELECTS, False),
        (Pipeline().cvt_color("RGB2HSV").flip(), Effect.MAPS, False),
        (Pipeline().letterbox(5).normalize(0, 1), Effect.BLENDS, True),
    ],
)
def test_the_effect_on_values(steps, effect, paints):
    plan, _ = planned(steps, np.zeros((8, 8, 3), np.uint8))
    assert (plan.effect, plan.paints) == (effect, paints)
