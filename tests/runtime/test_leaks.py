import sys

import pytest

CODE = """
    import gc, itertools, re, tracemalloc
    from pathlib import Path
    from every_call import every_call

    calls = (call for seed in itertools.count() for call in every_call(seed))

    def traced():
        return tracemalloc.get_traced_memory()[0]

    def resident():
        return int(re.search(r"RssAnon:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) << 10

    def growth(measure, count):
        if measure is traced:
            tracemalloc.start()  # which sees the kernels' blocks and NumPy's too
        sizes = []
        for stretch in 12_000, count:  # the first fills the caches of plans
            for call in itertools.islice(calls, stretch):
                call()
            gc.collect()
            sizes.append(measure())
        return sizes[1] - sizes[0]
"""


# Each in a run of its own, as tracemalloc's tables are resident too. What the caches hold varies
# with the last sizes.
@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")
@pytest.mark.parametrize(("measure", "most"), [("traced", 64 << 10), ("resident", 1 << 20)])
@pytest.mark.parametrize("count", [4_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_calls_at_changing_sizes_do_not_grow_memory(script, count, measure, most):
    [growth] = script(CODE, f"print(growth({measure}, {count}))")
    assert int(growth) < most
