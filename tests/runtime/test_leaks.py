import sys

import pytest

CODE = """
    import gc, itertools, re, tracemalloc
    from pathlib import Path
    from every_call import every_call

    calls = (call for seed in itertools.count() for call in every_call(seed))

    def after(count):
        for call in itertools.islice(calls, count):
            call()
        gc.collect()
        resident = re.search(r"RssAnon:\\s*(\\d+)", Path("/proc/self/status").read_text())
        return tracemalloc.get_traced_memory()[0], int(resident[1]) * 1024

    tracemalloc.start()  # which sees the kernels' blocks and NumPy's too
    print(*after(12_000))  # by when the caches of plans are full
"""


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")
@pytest.mark.parametrize("count", [4_000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_calls_at_changing_sizes_do_not_grow_memory(script, count):
    traced, resident, traced_then, resident_then = map(int, script(CODE, f"print(*after({count}))"))
    # What the caches hold varies with the last sizes.
    assert traced_then - traced < 64 << 10
    assert resident_then - resident < 1 << 20
