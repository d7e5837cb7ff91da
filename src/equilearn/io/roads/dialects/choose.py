"""Lists the dialects, and finds the one that a network's tables are in."""

from equilearn._util.errors import InputError
from equilearn.io.roads.dialects import dtalite, gmns, matsim, osm2gmns, plain, visum
from equilearn.io.roads.dialects.aequilibrae import links as aequilibrae
from equilearn.io.roads.dialects.osmnx import edges as osmnx
from equilearn.io.roads.headings import spellings
from equilearn.io.roads.links.tables import Dialect, Tables

#: The first that recognises the tables reads them, so the more special ones come first.
DIALECTS = (
    matsim.DIALECT,
    visum.DIALECT,
    aequilibrae.TABLE,
    aequilibrae.EXPORT,
    osmnx.DIALECT,
    osm2gmns.DIALECT,
    dtalite.DIALECT,
    gmns.DIALECT,
    plain.DIALECT,
)
#: The headings of all dialects' columns, but for free text, which cannot show the decimal mark.
HEADINGS = tuple(
    heading
    for dialect in DIALECTS
    for heading in spellings(
        {
            name: others
            for name, others in dialect.columns.items()
            if name not in ("name", "geometry")
        }
    )
)


def dialect_of(tables: Tables) -> Dialect:
    """Return the dialect that the user names, or else the first whose signature fits."""
    named = tables.options.dialect
    if named is None:
        return next(dialect for dialect in DIALECTS if dialect.recognises(tables))
    by_name = {dialect.name: dialect for dialect in DIALECTS}
    if named.lower() not in by_name:
        raise InputError(f"dialect must be one of {', '.join(by_name)}, not {named!r}.")
    return by_name[named.lower()]
