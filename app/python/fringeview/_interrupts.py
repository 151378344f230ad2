"""Ctrl-C during a long call, which Python alone would not notice until the call returned."""

import contextlib
import functools
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeAlias

from . import _native as native
from ._errors import ArgumentError

Progress: TypeAlias = Callable[[int, int], object] | None

_POLL_S = 0.05


def _gets_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def _held_back() -> Iterator[list[BaseException]]:
    """Gathers what SIGINT's handler raises, which within a callback would be lost."""
    raised: list[BaseException] = []
    usual = signal.getsignal(signal.SIGINT)
    try:
        with contextlib.ExitStack() as undo:
            if _gets_signals() and callable(usual):
                signal.signal(signal.SIGINT, lambda *arguments: _try(raised, usual, *arguments))
                undo.callback(signal.signal, signal.SIGINT, usual)
            yield raised
    finally:
        if raised:
            raise raised[0] from None


def _try(raised: list[BaseException], function: Callable[..., object], *arguments: object) -> None:
    try:
        function(*arguments)
    except BaseException as exception:
        raised.append(exception)


@contextlib.contextmanager
def interruptible() -> Iterator[Any]:
    """Gives an fv_progress_fn that cancels the call once SIGINT's handler has raised."""
    with _held_back() as raised:
        yield native.PROGRESS(lambda *_: not raised) if _gets_signals() else native.PROGRESS()


def call_with_progress(name: str, *arguments: object, progress: Progress) -> None:
    """For a call that ends with an fv_progress_fn, which any of its threads may call.

    Only the main thread runs a signal's handler, and only while it runs Python. So it has another
    thread make the call. An exception from a handler or from `progress` cancels it.
    """
    if progress is not None and not callable(progress):
        raise ArgumentError(f"progress is {progress!r}; expected a function of (done, total)")
    with _held_back() as raised, ThreadPoolExecutor(1) as pool:

        def step(_: object, done: int, total: int) -> bool:
            if progress is not None and not raised:
                _try(raised, progress, done, total)
            return not raised

        call = functools.partial(native.call, name, *arguments, native.PROGRESS(step), None)
        if not _gets_signals():
            return call()
        work = pool.submit(call)
        while not work.done():
            _try(raised, wait, [work], _POLL_S)
        work.result()
