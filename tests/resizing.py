"""Running a resize through its plan, which tells the route that it took."""

from megimg import Pipeline
from megimg._arrays.view import as_view, blank
from megimg._engine.planning import plan_steps


def planned(image, layout, shape, **options):
    src = as_view(image, layout)
    (plan,) = plan_steps(Pipeline().resize(shape, **options)._steps, src.spec).plans
    return plan, src


def made_whole(plan, src):
    """The result as a View, and the route."""
    dst = blank(plan.output)
    return dst, plan.run(src, dst)
