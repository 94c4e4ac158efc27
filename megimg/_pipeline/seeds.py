"""Where each image's draw gets its key."""

import os
import sys
from collections.abc import Iterator
from struct import pack
from typing import TypeAlias

import numpy as np

from .._arrays import checks
from .._runtime.threads import is_worker

Rng: TypeAlias = "int | np.random.Generator | None"  # as text, since numpy.random is slow to load


def keys_of(rng: Rng) -> Iterator[bytes]:
    """Each takes one number from a generator, and none is taken until it is asked for."""
    if rng is None:
        return iter(_fresh_key, None)
    if not isinstance(rng, np.random.Generator):
        if not hasattr(rng, "__index__"):
            raise TypeError(checks.wrong("rng", "a seed or a numpy.random.Generator", rng))
        rng = np.random.default_rng(checks.integer("rng", rng, 0, 2**128))
    return _keys_from(rng)


def _keys_from(generator: "np.random.Generator") -> Iterator[bytes]:
    while True:
        yield pack("<d", generator.random())


def _fresh_key() -> bytes:
    """From PyTorch's generator wherever that is known to be this process's own, so that
    `torch.manual_seed` is obeyed. Elsewhere it may be a copy of a parent's or a sibling's."""
    torch, data = sys.modules.get("torch"), sys.modules.get("torch.utils.data")
    if torch is None or data is None:
        return os.urandom(16)
    worker, group = data.get_worker_info(), torch.distributed
    rank = group.get_rank() if group.is_available() and group.is_initialized() else None
    if worker is None and rank is None and is_worker():
        return os.urandom(16)
    word = torch.randint(2**62, (), device="cpu").item()
    return pack("<qqq", word, -1 if worker is None else worker.id, rank or 0)
