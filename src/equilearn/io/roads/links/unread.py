"""Refuses the columns of a link table that bear on the answer, and that nothing has read.

The headings are those that MATSim, TransCAD, Emme, Visum, Cube and spreadsheets commonly use.
"""

import re

from equilearn._util.errors import InputError
from equilearn.io.roads.headings import Topic, has_amounts, varies
from equilearn.io.roads.links.tables import Tables
from equilearn.io.roads.links.uses import named_use
from equilearn.io.roads.options import how_to_ignore
from equilearn.io.tables.text_files import File

_COMPASS = re.compile(r"[nsew]{1,2}b?|(north|south|east|west|in|out)(bound)?|1(\.0*)?|true|yes")
_VEHICLES = "(car|auto|truck|hgv|hov|sov|taxi|bus|vehicle|motor vehicle|motorcar|drive)(s|es)?"
#: The words for what a table may give by direction, by the name of its column if it has one.
_QUANTITIES = {
    "capacity": r"cap\w*",
    "lanes": r"\w*lanes?",
    "free_flow_time": r"\w*time|fft+|t 0",
    "free_speed": r"v 0|\w*speed|spd",
    "toll": "toll",
    "length": "length",
    None: r"tsys\w*|from\w*",
}
_WAYS = {"ab": "ab", "ba": "ba|^r|rev|reverse|backward"}
_NOT_IN_SERVICE = re.compile(
    r"closed|inactive|disabled|deleted|removed|proposed|planned|future|abandoned|.*construction"
    r"|0(\.0*)?|false|no"
)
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


def _has_closures(cells: set[str]) -> bool:
    return len(cells) > 1 and any(map(_NOT_IN_SERVICE.fullmatch, cells))


_TOPICS = (
    *(
        Topic(
            "the values of each direction",
            rf"({marks})( \w+)* ({words})|{way}({words})|({words})( \w+)* ({marks})",
            name and f"{name}_{way}",
            has_amounts,
        )
        for name, words in _QUANTITIES.items()
        for way, marks in _WAYS.items()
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
    # Cube marks two-way links in REV, and pgRouting gives the way back a reverse_cost.
    Topic("the way back", r"^rev(erse)?( cost)?$", None, has_amounts),
    Topic(
        "which links are closed",
        r"closed|closure|blocked|disabled|inactive|deleted|removed",
        "closed",
        varies,
        ("closed",),
    ),
    Topic(
        "which links are open",
        r"enabled|^(is )?(active|open|built|exists|existing|drive?able)$|in (service|network)",
        "open",
        varies,
        ("open",),
    ),
    Topic("which links are open", r"status|^state$|life ?cycle", None, _has_closures),
    Topic(
        "who may drive",
        r"(dis)?allow\w*|access|permit\w*|permissions?|prohib\w*|restrict\w*|ban|banned|barred"
        r"|modes?|t ?sys\w*|^uses?$"
        r"|veh(icle)? (type|class)\w*"
        rf"|\w+ only|^((is|no) ?)?{_VEHICLES}( ok)?$",
        "allowed_uses",
        varies,
        ("allowed_uses",),
    ),
    Topic("tolls", r"toll\w*|\w+toll|fee|fare|charge|price", "toll", has_amounts, ("toll",)),
    Topic(
        "preloads",
        r"pre ?load\w*|volad|add ?val|background|fixed (flow|volume)|(bus|transit) pc[eu]s?",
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
        r"^vdf( (type|no|id|code|function|a))?$|alpha|^a$|conic\w*",
        "alpha",
        _is_other_function,
        ("alpha", "beta"),
    ),
    Topic("turns", r"u?turns?(?! lanes?)", None, has_amounts),
    Topic("the delay function", "beta|^b$", "beta", has_amounts, ("alpha", "beta")),
    Topic(
        "the links' times",
        r"penalty|(signal|junction|intersection|node|fixed|extra|added) delay",
        None,
        has_amounts,
    ),
)
#: Each of these counts only if the answer relies on what its key names.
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
    "parallel links": Topic(
        "which of the rows between the same nodes hold",
        r"^(time )?period$|^tod$|^time of day$|^hour$|^year$|scenario|alternative",
        None,
        varies,
    ),
    "speeds": Topic(
        "free-flow times",
        r"ff ?time|fft+|free ?(flow )?time|t 0",
        "free_flow_time",
        has_amounts,
        ("free_flow_time", "free_speed"),
    ),
    "default speeds": Topic(
        "speeds", r"\w*speed\w*|spd|v 0|time|kph|mph", "free_speed", has_amounts, ("free_speed",)
    ),
}


#: Side files with names like these bear on the answer, and are not read. Each has its cure.
UNREAD_FILES = {
    r"(link_)?tolls?": "Put the tolls in the links' column toll",
    r"(link_)?preloads?": "Put the flows in the links' column preload",
    r"(link_)?capacit(y|ies)": "Put them in the links' column capacity",
    r"(link_|road_)?(closures?|restrictions?)": "Say who may drive in the links' allowed_uses",
    r"(centroid_|zone_)?connectors?": "Add them to the link table, with the type connector",
    r"centroids": "Mark them in the node table's column is_centroid, or name the file with --zones",
}


def refuse_unread(tables: Tables, harmless: str) -> None:
    """Refuse unread columns that bear on the answer, unless their keys match `harmless`."""
    trucks = any(named_use(vehicles, ()) == "truck" for vehicles in tables.classes)
    counted = tables.relied_on | ({"trucks"} if trucks else set())
    relied_on = [topic for what, topic in _IF_RELIED_ON.items() if what in counted]
    tables.links.refuse_unread([*_TOPICS, *relied_on], _HARMLESS, harmless)


def refuse_unread_file(tables: Tables, role: str, file: File) -> None:
    """Refuse a side file of one of the `UNREAD_FILES`, unless it is read as something else."""
    cure = next((cure for name, cure in UNREAD_FILES.items() if re.fullmatch(name, role)), None)
    is_demand = not file.layer and any(
        file.name.rpartition(".")[0] in one.labels for one in tables.classes
    )
    zoned = role == "centroids" and (
        tables.options.zones is not None or tables.nodes.zones or tables.nodes.centroids
    )
    if cure and not (is_demand or zoned):
        ignoring = how_to_ignore(file.layer or file.name)
        raise InputError(f"{file} seems to bear on the answer, and is not read. {cure}. {ignoring}")
