"""Runs are seeded and short. MEGIMG_TEST_EXAMPLES=1000 makes one longer, on fresh examples."""

import os

from hypothesis import HealthCheck, Phase, settings

EXAMPLES = int(os.environ.get("MEGIMG_TEST_EXAMPLES", 0))

settings.register_profile(
    "megimg",
    max_examples=EXAMPLES or 25,
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),  # most of them measure time
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
)
settings.load_profile("megimg")
