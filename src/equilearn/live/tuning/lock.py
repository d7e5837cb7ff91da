"""Keeps a second process away from a state file.

The state file is replaced in each round, and a lock on it would go with the old copy. So the lock
is on a hidden, empty file beside it. The system releases it when its process ends, in whatever way.
"""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from equilearn._util.errors import InputError
from equilearn._util.files import real_path, writing


@contextmanager
def locked(state: Path) -> Iterator[None]:
    """Hold the lock of a state file, or refuse at once if another process has it."""
    target = real_path(state)
    with ExitStack() as held:
        with writing(state):
            target.parent.mkdir(parents=True, exist_ok=True)
            file = held.enter_context((target.parent / f".{target.name}.lock").open("ab"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"{state} is in use by another equilearn tune, which has locked it. Stop that "
                    "one, or name another --state. To look at it meanwhile, give --rounds 0."
                ) from None
        yield
