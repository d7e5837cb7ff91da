"""Turns the signals that ask a process to stop into an exception, so that it can end tidily."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


class Stopped(BaseException):
    """A signal has asked the process to stop."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


class StopSignals:
    """Raises `Stopped` for Ctrl-C, SIGTERM, SIGQUIT or the loss of the terminal."""

    def __init__(self) -> None:
        self._is_deferring, self._noted = False, 0

    @contextmanager
    def caught(self) -> Iterator[None]:
        """Handle the signals within the `with` statement. One that is ignored stays so."""
        in_main = threading.current_thread() is threading.main_thread()
        with ExitStack() as handlers:
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGHUP:
                if in_main and signal.getsignal(number) != signal.SIG_IGN:
                    handlers.callback(signal.signal, number, signal.signal(number, self._handle))
            yield

    def _handle(self, number: int, _frame: object) -> None:
        self._noted = number
        if not self._is_deferring:
            raise Stopped(number)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Let a step finish before `Stopped` is raised."""
        self._is_deferring = True
        try:
            yield
        finally:
            self._is_deferring = False
        if self._noted:
            raise Stopped(self._noted)
