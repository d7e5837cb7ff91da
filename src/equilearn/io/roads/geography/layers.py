"""Tells which layers of a GeoPackage, or sheets of a workbook, hold which part of a network."""

import re
from typing import Any

import pandas as pd

from equilearn.io.tables.layers import choice_error, chosen, layers
from equilearn.io.tables.text_files import File, as_file

#: The words in the name of a layer, or of a GIS file, that holds zones.
ZONE_WORDS = "zones?|tazs?|centroids?"
_WORDS = {
    "nodes": "nodes?",
    "demand": "trips?|demand|od|matrix",
    "zones": ZONE_WORDS,
    "links": "links?|edges|net|network|roads?|streets?",
}
_LINES, _AREAS = re.compile("LINE|CURVE$|STRING"), re.compile("POINT|POLYGON|SURFACE")


def layers_by_role(file: File) -> dict[str, list[File]]:
    """Return the file's layers by role: one of "links", and any of "nodes", "demand" and "zones".

    Any other layer has its own name, in lower case, as its role. The links are the layer that
    `file` names, or else the only one that is named for links or holds lines.
    """
    kinds = layers(file)
    roles = {name: _role(name) for name in kinds}
    if file.layer or len(kinds) < 2:
        links = chosen(file).layer if file.layer else next(iter(kinds), None)
    else:
        lines = [name for name, kind in kinds.items() if _LINES.search(kind or "")]
        named = [name for name in lines or kinds if roles[name] == "links"] or lines
        if len(named) != 1:
            raise choice_error(file, "has several tables that may be its links", named or [*kinds])
        if len(lines) > 1 and any("connector" in name.lower() for name in lines):
            raise choice_error(file, "has links in several layers, and only one is read", lines)
        (links,) = named
    found = {"links": [file._replace(layer=links)]}
    for name, role in roles.items():
        if name != links and role != "links":
            found.setdefault(role, []).append(file._replace(layer=name))
    return found


def zone_layer(source: Any) -> Any:
    """Return the layer of zones in a file of several layers, or else the `source` as it is.

    It is the only one that is named for zones, or else the only one of points or polygons.
    """
    if isinstance(source, pd.DataFrame) or (file := as_file(source)).layer:
        return source
    kinds = layers(file)
    named = [name for name in kinds if _role(name) == "zones"]
    shaped = [n for n, kind in kinds.items() if _AREAS.search(kind or "") and _role(n) != "nodes"]
    if len(found := named or shaped) > 1:
        raise choice_error(file, "has several tables that may be its zones", found)
    return file._replace(layer=found[0]) if found else source


def _role(name: str) -> str:
    name = re.sub(r"[- ]", "_", name.lower())
    holds = (r for r, words in _WORDS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", name))
    # GMNS has tables such as link_tod, which are not the links.
    return name if name.endswith("_tod") else next(holds, name)
