import os
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from importlib.util import find_spec

import numpy as np
import pytest
from support import noise

import megimg
from megimg._machine import usable_cores
from megimg._runtime import threads

needs_openmp = pytest.mark.skipif(not megimg.runtime_info().openmp, reason="built without OpenMP")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")

REPORT = "import megimg; print(megimg.get_num_threads())"
WORK = """
    import multiprocessing, os, threading, numpy, megimg

    def work(threads=None, side=1000):
        image = numpy.random.default_rng(0).integers(0, 256, (side, side, 3), "uint8")
        with megimg.num_threads(threads or megimg.get_num_threads()):
            return megimg.resize(image, (side + 9, side + 9), interpolation="cubic").tobytes()

    def count_threads():
        return len(os.listdir("/proc/self/task"))
"""


@pytest.fixture(autouse=True)
def _process_setting_restored(monkeypatch):
    monkeypatch.setattr(threads, "_process_setting", None)


def in_another_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


@needs_openmp
def test_set_num_threads_is_for_the_whole_process():
    megimg.set_num_threads(np.int64(5))
    assert megimg.get_num_threads() == in_another_thread(megimg.get_num_threads) == 5


@needs_openmp
def test_the_context_nests_and_is_for_one_thread():
    megimg.set_num_threads(5)
    with megimg.num_threads(3):
        with megimg.num_threads(7):
            assert megimg.get_num_threads() == 7
        assert megimg.get_num_threads() == 3
        assert in_another_thread(megimg.get_num_threads) == 5
    assert megimg.get_num_threads() == 5


def test_the_context_ends_with_an_exception():
    before = megimg.get_num_threads()
    with pytest.raises(KeyError), megimg.num_threads(before + 1):
        raise KeyError
    assert megimg.get_num_threads() == before


@pytest.mark.parametrize("n", [0, -1, 1025, 2.0, "2", None, True])
def test_a_bad_count_is_refused_and_changes_nothing(n):
    before, error = megimg.get_num_threads(), ValueError if type(n) is int else TypeError
    with pytest.raises(error, match="n must be"):
        megimg.set_num_threads(n)
    with pytest.raises(error, match="n must be"), megimg.num_threads(n):
        pass
    assert megimg.get_num_threads() == before


@needs_openmp
@pytest.mark.parametrize(("text", "count"), [("1", 1), (" 7 ", 7), ("", usable_cores())])
def test_the_variable_sets_the_default(script, text, count):
    printed = script(REPORT, "megimg.set_num_threads(9)", REPORT, MEGIMG_NUM_THREADS=text)
    assert printed == [str(count), "9"]


@pytest.mark.parametrize("text", ["0", "-1", "1.5", "many", "1025"])
def test_a_bad_variable_is_named(command, text):
    message = command("-c", REPORT, MEGIMG_NUM_THREADS=text).stderr.splitlines()[-1]
    assert message.startswith("ValueError: MEGIMG_NUM_THREADS must be")
    assert text in message


@needs_linux
def test_the_default_follows_affinity(script):
    pin = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert script(pin, REPORT) == ["1"]


@needs_openmp
@needs_linux
def test_only_a_large_job_starts_threads_and_no_more_than_asked(script):
    code = """
        megimg.resize
        before = count_threads()
        for threads, side in [(3, 16), (1, 1000), (3, 1000)]:
            work(threads, side)
            print(count_threads() - before)
    """
    assert script(WORK, code) == ["0", "0", "2"]


@needs_openmp
@needs_linux
@pytest.mark.parametrize("child_threads", [None, 2])
@pytest.mark.parametrize(
    "forker", ["fork()", "t = threading.Thread(target=fork); t.start(); t.join()"]
)
def test_a_forked_child_works_after_its_parent_used_threads(script, child_threads, forker):
    code = f"""
        def fork():
            for _ in range(3):
                work(2)
                if not (child := os.fork()):
                    same = work({child_threads}) == expected
                    print(megimg.get_num_threads(), count_threads(), same, flush=True)
                    os._exit(0)
                os.waitpid(child, 0)

        expected = work(2)
        {forker}
    """
    assert script(WORK, code) == ["1", str(child_threads or 1), "True"] * 3


@needs_openmp
@needs_linux
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
@pytest.mark.parametrize("variables", [{}, {"MEGIMG_NUM_THREADS": "3"}])
def test_pool_workers_use_one_thread_unless_told(script, method, variables):
    code = f"""
        if __name__ == "__main__":
            expected = work(2)
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(pool.apply(megimg.get_num_threads), pool.apply(work) == expected)
    """
    assert script(WORK, code, **variables) == [variables.get("MEGIMG_NUM_THREADS", "1"), "True"]


def test_many_python_threads_at_once(rng):
    image = noise(rng, (300, 400, 3))

    def resized(index):
        with megimg.num_threads(1 + index % 3):
            return megimg.resize(image, (200 + index % 40, 333), interpolation="cubic").tobytes()

    with ThreadPoolExecutor(12) as pool:
        together = list(pool.map(resized, range(120)))
    assert together == [resized(index) for index in range(120)]


@needs_openmp
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1", 1),
        (" 7 ", 7),
        ("5,2", 5),
        ("5000", 1024),
        *((text, usable_cores()) for text in ("", "0", "-3", "many", "7,x", "7.5")),
    ],
)
def test_openmps_variable_is_the_default_when_ours_is_unset(script, text, count):
    assert script(REPORT, OMP_NUM_THREADS=text) == [str(count)]


@needs_openmp
@needs_linux
def test_openmps_variable_yields_to_ours_and_in_a_forked_child(script):
    assert script(REPORT, OMP_NUM_THREADS="5", MEGIMG_NUM_THREADS="3") == ["3"]
    fork = "import os\nif os.fork(): os.wait()"
    assert script(fork, REPORT, OMP_NUM_THREADS="5") == ["1", "5"]


# Another library's use of libgomp, which leaves workers waiting for its next loop.
OTHERS_TEAM = [
    pytest.param(
        """
        import ctypes
        gomp, getpid = ctypes.CDLL("libgomp.so.1"), ctypes.CDLL(None).getpid
        gomp.GOMP_parallel(getpid, None, 2, 0)
        """,
        id="libgomp",
        marks=pytest.mark.skipif(not find_library("gomp"), reason="libgomp is not installed"),
    ),
    pytest.param(
        "import torch; torch.set_num_threads(2); torch.ones(900, 900).exp()",
        id="torch",
        marks=pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed"),
    ),
]


@needs_openmp
@needs_linux
@pytest.mark.parametrize("other", OTHERS_TEAM)
@pytest.mark.parametrize("before", ["", "import megimg", "import megimg; megimg.resize"])
def test_a_child_of_another_librarys_team_gets_threads_and_may_fork_again(script, other, before):
    fork = """
        import os
        if os.fork():
            os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    report = """
        import time

        expected, default = work(1, 2000), megimg.get_num_threads()
        all_threads, this_thread = time.process_time(), time.thread_time()
        same = all(work(3, 2000) == expected for _ in range(3))
        others = time.process_time() - all_threads - (time.thread_time() - this_thread)
        print(default, same, others > 1e-4, flush=True)
    """
    pieces = other, before, fork, WORK, report, fork, report
    assert script(*pieces, OPENBLAS_NUM_THREADS="1") == ["1", "True", "True"] * 2


@needs_openmp
@needs_linux
def test_a_fork_that_python_does_not_see_is_safe(script):
    code = """
        import ctypes
        expected = work(2)
        if not ctypes.PyDLL(None).fork():
            print(work(2) == expected, flush=True)
            os._exit(0)
        os.wait()
    """
    assert script(WORK, code) == ["True"]


@needs_linux
@pytest.mark.parametrize("other", [pytest.param("", id="alone"), *OTHERS_TEAM])
@pytest.mark.parametrize(
    "name", ["OMP_PROC_BIND=true", "OMP_PROC_BIND=master", "OMP_PLACES=cores", "GOMP_CPU_AFFINITY"]
)
def test_binding_costs_no_cores(script, other, name):
    cores = os.sched_getaffinity(0)
    name, _, value = name.partition("=")
    if not value and len(cores) < os.cpu_count():
        pytest.skip("libgomp cannot tell which cores it found beside a short list of its own")
    code = """
        import io
        from megimg._machine import usable_cores

        class Watched(io.BytesIO):
            def read(self, *size):
                seen.add(len(os.sched_getaffinity(0)))
                return super().read(*size)

        def in_a_thread():
            before = os.sched_getaffinity(0)
            megimg.resize(numpy.zeros((2000, 2000), "u1"), scale=0.7)
            print(os.sched_getaffinity(0) == before)

        seen, own = set(), os.sched_getaffinity(0)
        work(2)
        megimg.write(file := io.BytesIO(), numpy.zeros((8, 8), "u1"), format="png")
        megimg.Pipeline().load([Watched(file.getvalue()) for _ in range(4)], jobs=2)
        print(megimg.get_num_threads(), usable_cores(), *seen, os.sched_getaffinity(0) == own)
        threading.Thread(target=in_a_thread).start()
    """
    threads = usable_cores() if megimg.runtime_info().openmp else 1
    expected = [str(threads), str(usable_cores()), str(len(cores)), "True", "True"]
    assert script(other, WORK, code, **{name: value or str(min(cores))}) == expected


@needs_linux
@pytest.mark.parametrize("other", [pytest.param("", id="alone"), *OTHERS_TEAM])
def test_binding_gains_no_cores_that_the_affinity_leaves_out(script, other):
    pin = "import os; os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])"
    assert script(pin, other, REPORT, OMP_PROC_BIND="true") == ["1"]
