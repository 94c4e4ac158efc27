import sys
from concurrent.futures import ThreadPoolExecutor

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
