"""The JSON in which tifffile keeps the shape, and perhaps the axes, of the array that it saved."""

import json
import math
from typing import Any

from ..._arrays.spec import Size
from ..errors import Notify
from .measures import Change, Stack


def axes_of(stack: Stack, size: Size) -> dict[str, int]:
    """Those of the pages, from the slowest, if they are named."""
    facts, place = _facts(stack), _place_of(stack, size)
    if place is None or len(axes := str(facts.get("axes", ""))) != len(facts["shape"]):
        return {}
    sides = zip(axes[: place - stack.is_planar], facts["shape"], strict=False)
    return {axis: side for axis, side in sides if side > 1}


def is_worth_keeping(stack: Stack, size: Size) -> bool:
    """Whether it says more than the pages themselves do."""
    facts, place = _facts(stack), _place_of(stack, size)
    if place is None:
        return False
    return "axes" in facts or (stack.pages > 1 and (place > 1 or stack.is_planar))


def changed(stack: Stack, change: Change, notify: Notify) -> bytes:
    facts, place = _facts(stack), _place_of(stack, change.original)
    assert place is not None
    facts["shape"][place : place + 2] = change.size
    facts.pop("truncated", None)
    others = facts.keys() - {"shape", "axes", "name"}
    if others and change.has_new_values:
        notify(
            f"its description's {', '.join(sorted(others))[:80]!r} was left out, as it may not hold"
        )
    if change.has_new_values or stack.is_stripped:
        facts = {key: value for key, value in facts.items() if key not in others}
    return json.dumps(facts).encode()


def _facts(stack: Stack) -> dict[str, Any]:
    try:
        facts = json.loads(stack.description)
        return facts if all(type(side) is int for side in facts["shape"]) else {"shape": []}
    except (ValueError, LookupError, TypeError, RecursionError):
        return {"shape": []}


def _place_of(stack: Stack, size: Size) -> int | None:
    """Where the height stands in the shape. None if the shape is not that of these pages."""
    shape, planes = _facts(stack)["shape"], stack.channels if stack.is_planar else 1
    for place in reversed(range(len(shape) - 1)):
        before, after = math.prod(shape[:place]), math.prod(shape[place + 2 :])
        if (before, *shape[place : place + 2], after * planes) == (
            stack.pages * planes,
            *size,
            stack.channels,
        ):
            return place
    return None
