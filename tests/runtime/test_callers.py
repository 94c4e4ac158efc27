"""Many callers at once: threads, pools and data loaders."""

import sys
from importlib.util import find_spec

import pytest

import megimg

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="asks Linux about the process")
needs_openmp = pytest.mark.skipif(not megimg.runtime_info().openmp, reason="built without OpenMP")

START = """
    import multiprocessing, os, threading, time, numpy, megimg
    from concurrent.futures import ThreadPoolExecutor
    from every_call import digest

    def count_threads():
        return len(os.listdir("/proc/self/task"))

    def work(seed):
        before = count_threads()
        return digest(seed), megimg.get_num_threads(), count_threads() - before

    def alone(count):
        with megimg.num_threads(2):  # so there is a team when the process forks
            return [(digest(seed), 1, 0) for seed in range(count)]
"""


def test_eight_threads_get_the_results_of_one(script):
    code = """
        megimg.set_num_threads(4)
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(digest, range(8)))
        megimg.set_num_threads(1)
        print(together == [digest(seed) for seed in range(8)])
    """
    assert script(START, code) == ["True"]


@needs_openmp
def test_callers_that_overlap_share_one_teams_worth_of_threads(script):
    code = """
        image, gate = numpy.ones((1000, 1000), "f4"), threading.Barrier(8)

        def call(_):
            gate.wait()
            megimg.gaussian_blur(image, 60)
            gate.wait()
            return count_threads()

        megimg.set_num_threads(1)
        megimg.gaussian_blur(image, 1)
        megimg.set_num_threads(16)
        before = count_threads()
        with ThreadPoolExecutor(8) as pool:
            print(max(pool.map(call, range(8))) - before - 8)
        time.sleep(1.1)  # for the crowd, and any stall that it caused, to be forgotten
        megimg.resize(image, scale=2, interpolation="cubic")
        print(count_threads() - before)
    """
    together, afterwards = map(int, script(START, code))
    assert together < 3 * 15  # a team for each would be 8 * 15
    # A lone caller gets a whole team. libgomp ends the others' workers, and libomp keeps them.
    assert afterwards in (15, max(15, together))


@needs_openmp
def test_idle_workers_sleep(script):
    code = """
        def states():
            stats = (open(f"/proc/self/task/{task}/stat").read() for task in workers)
            return {stat.rpartition(")")[2].split()[0] for stat in stats}

        image, others = numpy.ones((1000, 1000), "f4"), set(os.listdir("/proc/self/task"))
        megimg.set_num_threads(2)
        megimg.gaussian_blur(image, 3)
        workers = set(os.listdir("/proc/self/task")) - others
        asleep = 0
        for _ in range(5):
            megimg.gaussian_blur(image, 3)
            time.sleep(0.05)
            asleep += states() == {"S"}
        print(asleep > 0)
    """
    assert script(START, code) == ["True"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_pool_gets_the_same_results_and_starts_no_threads(script, method):
    code = f"""
        if __name__ == "__main__":
            expected = alone(3)
            with multiprocessing.get_context({method!r}).Pool(3) as pool:
                print(pool.map(work, range(3)) == expected)
    """
    assert script(START, code) == ["True"]


@needs_openmp
def test_a_fork_while_another_thread_is_in_a_kernel(script):
    code = """
        megimg.set_num_threads(4)
        image, stop, expected = numpy.ones((1000, 1000), "f4"), threading.Event(), digest(0)

        def keep_busy():
            while not stop.is_set():
                megimg.gaussian_blur(image, 30)

        threading.Thread(target=keep_busy).start()
        for _ in range(3):
            time.sleep(0.01)
            if not (child := os.fork()):
                megimg.resize(image, scale=2)
                print(count_threads(), digest(0) == expected, flush=True)
                os._exit(0)
            os.waitpid(child, 0)
        stop.set()
    """
    assert script(START, code) == ["4", "True"] * 3


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch, the extra `torch`, is not installed")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_data_loaders_workers_do_likewise(script, method):
    code = f"""
        import torch

        class Pictures(torch.utils.data.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, index):
                return work(index)

        if __name__ == "__main__":
            torch.ones(900, 900).mul(2).sum()  # PyTorch has a team too
            expected = alone(4)
            loader = torch.utils.data.DataLoader(
                Pictures(), batch_size=None, num_workers=2, multiprocessing_context={method!r}
            )
            # A worker's queue starts one thread, which may come during the next call.
            results = [(text, threads, max(new - 1, 0)) for text, threads, new in loader]
            print(results == expected)
    """
    assert script(START, code) == ["True"]
