"""Without `rng`, no worker and no epoch repeats another."""

import multiprocessing
import subprocess
import sys
from importlib.util import find_spec

import pytest

START = """
import multiprocessing, sys
from megimg import Pipeline

def draw(_=None):
    return repr(Pipeline().color_jitter(0.5).draw((4, 4)))
"""
POOL = """
if __name__ == "__main__":
    seen = [draw()]
    for epoch in range(2):
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            seen += pool.map(draw, range(8), 1)
    assert len(set(seen)) == 17
"""
LOADER = """
import torch

class Draws:
    __getitem__ = staticmethod(draw)

    def __len__(self):
        return 4

def two_epochs(seed, **options):
    torch.manual_seed(seed)
    loader = torch.utils.data.DataLoader(Draws(), None, **options)
    return [*loader, *loader]

if __name__ == "__main__":
    workers = {"num_workers": 2, "multiprocessing_context": sys.argv[1]}
    kept = {**workers, "persistent_workers": True}
    for options in ({}, workers, kept) if sys.argv[1] == "fork" else (kept,):
        seen = two_epochs(1, **options)
        assert len(set(seen)) == 8
        assert two_epochs(1, **options) == seen
        assert sys.argv[1] != "fork" or not set(two_epochs(2, **options)) & set(seen)
"""
METHODS = [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]


def run(folder, program, method):
    (path := folder / "program.py").write_text(program)
    subprocess.run([sys.executable, path, method], check=True, timeout=200)


@pytest.mark.parametrize("method", METHODS)
def test_processes_draw_apart(tmp_path, method):
    run(tmp_path, START + POOL, method)


@pytest.mark.skipif(not find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize("method", METHODS)
def test_manual_seed_repeats_a_data_loader(tmp_path, method):
    run(tmp_path, START + LOADER, method)


@pytest.mark.skipif(
    not find_spec("torch") or "fork" not in METHODS, reason="needs PyTorch and fork"
)
def test_copies_of_its_generator_are_not_used(tmp_path):
    run(tmp_path, START + "import torch; torch.manual_seed(0)" + POOL, "fork")
