"""The range of rounds in which a change or an event is in force."""

from collections.abc import Sequence
from typing import Annotated, Any

from equilearn._util.arguments import converter
from equilearn._util.arrays import is_several, listed
from equilearn._util.errors import check_count, wrong_kind
from equilearn.engine.game import NEVER

#: The last round of what never ends.
ENDLESS = NEVER - 1


def first_and_last(name: str, value: Any) -> tuple[Any, ...]:
    """Convert a first round and, if there is one, a last."""
    # A range is refused, since range(5, 6) would be read as "from round 5 on".
    if (
        isinstance(value, range)
        or not is_several(value)
        or len(ends := listed(name, value)) not in (1, 2)
    ):
        raise wrong_kind(name, "(first, last)", value)
    return tuple(None if end is None else converter(int)(name, end) for end in ends)


Rounds = Annotated[Sequence[int | None], first_and_last]


def period(rounds: Sequence[Any]) -> tuple[int, int]:
    """Return the first and the last round, and refuse them unless they are in order."""
    first, last = rounds[0], ENDLESS if len(rounds) == 1 or rounds[1] is None else rounds[1]
    check_count("The first of rounds", first, most=ENDLESS)
    check_count("The last of rounds", last, least=first, most=ENDLESS)
    return first, last
