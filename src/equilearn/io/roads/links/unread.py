"""Refuses the columns of a link table that bear on the answer, and that nothing has read.

The headings are those that MATSim, TransCAD, Emme, Visum, Cube and spreadsheets commonly use.
"""

import re
from typing import NoReturn

from equilearn._util.errors import InputError
from equilearn.io.roads.headings import Topic, has_amounts, varies
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.uses import named_use
from equilearn.io.roads.options import how_to_ignore

_COMPASS = re.compile(r"[nsew]{1,2}b?|(north|south|east|west|in|out)(bound)?|1(\.0*)?|true|yes")
_VEHICLES = "(car|auto|truck|hgv|hov|sov|taxi|bus|vehicle|motor vehicle|motorcar|drive)(s|es)?"
_QUANTITY = r"cap\w*|\w*lanes?|\w*time|fft+|t 0|v 0|\w*speed|spd|toll|length|tsys\w*|from\w*"
#: A heading with one of these words holds results, counts or labels, or concerns other traffic.
_HARMLESS = (
    r"ratio|voc|vc|v c|v cap\w*|over|vol(ume)? (to )?cap\w*|utili[sz]ation|ref|obs|observed|count"
    "|aadt|pct|percent|share|revenue|name|note|notes|comment|source|width|storage|parking|qvdf"
    "|(bike|bicycle|cycle|walk|foot|ped|pedestrian|wheelchair)(?! only)|control|points?"
)


def _states_directions(cells: set[str]) -> bool:
    """Whether the cells say more than that each link runs forward, or on which bearing."""
    return not all(map(_COMPASS.fullmatch, cells - {""}))


def _is_other_function(cells: set[str]) -> bool:
    return has_amounts(cells - {"bpr"})


_TOPICS = (
    Topic(
        "the values of each direction",
        rf"(ab|ba|^r|rev|reverse|backward)( \w+)* ({_QUANTITY})|(ab|ba)({_QUANTITY})"
        rf"|({_QUANTITY})( \w+)* (ab|ba|rev|reverse|backward)",
        "capacity_ba",
        has_amounts,
    ),
    Topic(
        "the directions of travel",
        r"(two|both|2) ?(ways?|dir\w*)|(bi|un) ?direct\w*|reversible",
        "two_way",
        has_amounts,
        ("direction", "directed", "oneway", "two_way"),
    ),
    Topic(
        "the directions of travel",
        r"dir|direction\w*|(is)?directed|(is)?(one|1) ?way",
        "direction",
        _states_directions,
        ("direction", "directed", "oneway", "two_way"),
    ),
    Topic(
        "who may drive",
        r"(dis)?allow\w*|access|permit\w*|permissions?|prohib\w*|restrict\w*|ban|banned|barred"
        r"|closed|closure|blocked|(en|dis)abled|^(is )?(active|open)$|modes?|t ?sys\w*|^uses?$"
        r"|veh(icle)? (type|class)\w*"
        rf"|\w+ only|^((is|no) ?)?{_VEHICLES}( ok)?$",
        "allowed_uses",
        varies,
        ("allowed_uses",),
    ),
    Topic("tolls", r"toll\w*|\w+toll|fee|charge|price", "toll", has_amounts, ("toll",)),
    Topic(
        "preloads",
        r"pre ?load\w*|volad|add ?val|background|fixed (flow|volume)",
        "preload",
        has_amounts,
        ("preload",),
    ),
    Topic(
        "capacities",
        r"(am|pm|md|op|hr|day|lane|link|tot)?cap(s|prt|class|e|hr|am|pm)?|\w*capac\w*",
        "capacity",
        has_amounts,
        ("capacity", "link_capacity", "lane_capacity"),
    ),
    Topic(
        "capacities, as a peak factor",
        r"plf|phf|peak (hour|load) factor",
        "peak_factor",
        lambda cells: has_amounts(cells - {"1", "1.0"}),
        ("peak_factor",),
    ),
    Topic(
        "the delay function",
        r"^vdf( (type|no|id|code|function|a))?$|alpha|beta|conic\w*|penalty",
        "alpha",
        _is_other_function,
        ("alpha", "beta"),
    ),
    Topic("turns", r"u?turns?(?! lanes?)", None, has_amounts),
)
#: These count only if the answer relied on a lane's capacity or a default speed, or has trucks.
_IF_RELIED_ON = {
    "lanes": Topic(
        "capacities",
        r"(?<!turn )(n|num|perm|thru|am|pm|op)?lanes|(n|num|am|pm|op)lane|^lane$",
        "lanes",
        lambda cells: has_amounts(cells - {"1", "1.0"}),
        ("lanes",),
    ),
    "trucks": Topic(
        "where trucks may drive",
        r"max ?(weight|height|axle\w*)|(weight|height) limit|truck (route|network)",
        "allowed_uses",
        has_amounts,
        ("allowed_uses",),
    ),
    "default speeds": Topic(
        "speeds", r"\w*speed\w*|spd|v 0|time|kph|mph", "free_speed", has_amounts, ("free_speed",)
    ),
}


def refuse_unread(tables: Tables, harmless: str) -> None:
    """Refuse unread columns that bear on the answer, unless their keys match `harmless`."""
    trucks = any(named_use(vehicles, ()) == "truck" for vehicles in tables.classes)
    counted = tables.relied_on | ({"trucks"} if trucks else set())
    relied_on = [topic for what, topic in _IF_RELIED_ON.items() if what in counted]
    tables.links.refuse_unread([*_TOPICS, *relied_on], _HARMLESS, harmless)


def refuse_turns(source: str, what: str, name: str | None = None) -> NoReturn:
    """Refuse turn restrictions. `what` follows `source`, and `name` is what to ignore."""
    raise InputError(
        f"{source} {what}, and turns are not modelled: every turn would be legal and free. "
        f"{how_to_ignore(name or source)}"
    )
