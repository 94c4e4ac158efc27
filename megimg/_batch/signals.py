"""Holding Ctrl-C and SIGTERM back until the files in hand are done and told of."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Terminated(KeyboardInterrupt):
    """SIGTERM has come, and would have ended the process at once."""

    number = signal.SIGTERM


@contextmanager
def stops_deferred(wake: Callable[[], None]) -> Iterator[None]:
    """Hold one signal until the block ends, and then raise. A second acts as it always would."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    on_interrupt, held = signal.getsignal(signal.SIGINT), []
    usual = {signal.SIGINT: on_interrupt} if callable(on_interrupt) else {}
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:  # A program's own handler is left alone.
        usual[signal.SIGTERM] = signal.SIG_DFL  # type: ignore[assignment]

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def hold(number: int, _frame: object) -> None:
        restore()
        held.append(number)
        wake()

    for number in usual:
        signal.signal(number, hold)
    try:
        yield
    finally:
        restore()
    if signal.SIGTERM in held:
        raise Terminated
    if held and callable(on_interrupt):
        on_interrupt(signal.SIGINT, None)
        raise KeyboardInterrupt
