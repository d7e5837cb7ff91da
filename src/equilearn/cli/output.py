"""What the commands print."""

import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


def print_json(values: Mapping[str, Any]) -> None:
    """One object on standard output. A number that is not finite becomes null."""
    from equilearn.report.summary import plain

    print(json.dumps(plain(values)))


@contextmanager
def compile_notice() -> Iterator[None]:
    """On a terminal, explain the wait when Numba finds nothing in its cache."""
    from numba.core import event

    class Notice(event.Listener):
        due = sys.stderr.isatty()

        def on_start(self, _: object) -> None:
            if self.due:
                self.due = False
                print("Compiling for this machine. Later runs skip this.", file=sys.stderr)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Notice()):
        yield
