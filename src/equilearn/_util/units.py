"""The sizes of the units of length, speed and time that networks come in."""

METRES = {"m": 1.0, "km": 1000.0, "ft": 0.3048, "mi": 1609.344}
METRES_A_MINUTE = {"km/h": 1000 / 60, "mph": 1609.344 / 60, "m/s": 60.0}
MINUTES = {"min": 1.0, "s": 1 / 60, "h": 60.0}


def vehicle_distance(length_unit: str) -> tuple[str, float]:
    """Return the unit in which to state summed distances, and the factor from `length_unit`."""
    name, unit = ("vehicle-miles", "mi") if length_unit in ("ft", "mi") else ("vehicle-km", "km")
    return name, METRES[length_unit] / METRES[unit]
