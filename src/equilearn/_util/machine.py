"""A pool of threads, a check that a job fits in memory, and a tidy answer to Ctrl-C."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

import psutil

from equilearn._util.errors import InputError, check_count

Item = TypeVar("Item")
Answer = TypeVar("Answer")

#: A larger number of threads is taken for a mistake.
MOST_THREADS = 1024
#: A job of fewer bytes than this is assumed to fit, without asking the operating system.
_SMALL_JOB = 2**27


def usable_cores() -> int:
    """Count the cores that this process may run on, which a batch system may have limited."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """A pool of threads for kernels that release the GIL. By default there is one for each core.

    Unlike with a `ThreadPoolExecutor`, the calling thread works too, and never waits for another to
    wake up. Jobs are short, and that executor's `map` makes a small solve about a third slower.
    """

    def __init__(self, threads: int | None = None) -> None:
        self.threads = usable_cores() if threads is None else threads
        check_count("threads", self.threads, most=MOST_THREADS)
        self._pool = ThreadPoolExecutor(max(self.threads - 1, 1))

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return type(self), (self.threads,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown()

    def map(self, function: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
        """Apply `function` to each item, and return the answers in the items' order."""
        jobs = list(enumerate(items))
        waiting, answers = iter(jobs), {}  # all threads draw from this one iterator

        def work() -> None:
            for position, item in waiting:
                answers[position] = function(item)

        others = [self._pool.submit(work) for _ in range(min(self.threads, len(jobs)) - 1)]
        work()
        for other in others:
            if not other.cancel():  # one that has not started is no longer needed
                other.result()
        return [answers[position] for position in range(len(jobs))]


@contextmanager
def serial_linear_algebra() -> Iterator[None]:
    """Keep BLAS on one thread. Its idle threads spin, and would take the cores from `Workers`."""
    import scipy.linalg  # noqa: F401 (loads SciPy's own BLAS, so that it is limited too)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1, "blas"):
        yield


def check_memory(needed: float, what: str, cure: str) -> None:
    """Refuse a job of `needed` bytes before it starts, if it cannot fit."""
    if needed > _SMALL_JOB and needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, "
            f"and {free / 1e9:,.1f} GB are free. {cure}"
        )


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Turn the first Ctrl-C into a flag, so that work can end tidily. A second one raises."""
    pressed = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    if not in_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield pressed
        return

    def note(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
