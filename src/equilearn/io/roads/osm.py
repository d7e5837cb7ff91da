"""Default speeds and capacities for OpenStreetMap's classes of road."""

from typing import NamedTuple


class RoadClass(NamedTuple):
    """Round planning figures for a class of road, for links that state none."""

    speed: float  # km/h
    capacity: float  # vehicles a lane and hour


#: From the highest class to the lowest.
CLASS_DEFAULTS = {
    "motorway": RoadClass(110, 2000),
    "trunk": RoadClass(90, 1800),
    "primary": RoadClass(60, 1500),
    "secondary": RoadClass(50, 1200),
    "tertiary": RoadClass(40, 900),
    "unclassified": RoadClass(40, 600),
    "road": RoadClass(40, 600),
    "residential": RoadClass(30, 600),
    "service": RoadClass(20, 300),
    "track": RoadClass(20, 300),
    "living_street": RoadClass(10, 300),
}
#: The values of the tag highway that are closed to cars unless another tag opens them.
CARLESS_ROADS = frozenset(
    {
        *("bridleway", "busway", "bus_guideway", "corridor", "cycleway", "elevator", "escalator"),
        *("footway", "ladder", "path", "pedestrian", "platform", "steps", "trail", "via_ferrata"),
    }
)
#: Its values for what is not a road today, or is no part of the road network.
NO_ROADS = frozenset(
    {
        *("abandoned", "construction", "demolished", "dismantled", "disused", "planned"),
        *("proposed", "razed", "no", "none", "bus_stop", "crossing", "emergency_bay", "escape"),
        *("raceway", "rest_area", "services", "street_lamp", "traffic_island"),
    }
)
#: The class whose defaults apply where traffic is allowed on a footway or the like.
SHARED_SPACE = "living_street"
#: The class whose speed a connector has if it states none. It stands for a zone's local streets.
CONNECTOR_CLASS = "residential"
