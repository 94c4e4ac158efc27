"""The kernels' tags for the interpolations that have weights."""

from .._kernels.common.taps import Filter

FILTERS = {member.name.lower(): member for member in Filter}
