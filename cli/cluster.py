"""``--scheduler``: a connection to a Dask cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import click

from megimg._files.errors import printable

_CONNECT_SECONDS = 10


@contextmanager
def dask_executor(address: str, note: Callable[[str], None]) -> Iterator[Executor]:
    try:
        from distributed import Client
        from distributed.comm.addressing import parse_address
        from distributed.comm.registry import get_backend
    except ImportError as error:
        raise click.UsageError("--scheduler needs the extra megimg[dask]") from error

    # Its log is mostly tracebacks, of troubles that are reported with the files they befell.
    for name in ("distributed", "distributed.client", "tornado"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        get_backend(parse_address(address)[0])  # A client that fails on this takes 20 s to close.
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        message = printable(f"cannot reach a Dask scheduler at {address!r}: {error}")
        raise click.BadParameter(message, param_hint="'--scheduler'") from error
    try:
        if not client.nthreads():
            note("the cluster has no workers; waiting for one")
        yield client.get_executor(pure=False)
    finally:
        client.close()
