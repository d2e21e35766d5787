"""Read coordinates as longitude and latitude, and distances on the Earth."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cvlab.core.rows import refuse_rows

Points = NDArray[np.float64]

EARTH_RADIUS = 6371.0088  # The mean, in km.
KM_IN = {
    r"km|kilomet(re|er)s?": 1.0,
    r"m|met(re|er)s?": 0.001,
    r"mi|miles?": 1.609344,
}
LATITUDE, LONGITUDE = {"lat", "latitude"}, {"lon", "long", "lng", "longitude"}
NORTH, EAST = {"y", "north", "northing"}, {"x", "east", "easting"}
DEGREES = {"deg", "degree", "degrees"}
LENGTHS = {"km", "m", "metres", "meters", "ft", "feet", "easting", "northing", "utm"}


def read_km(distance: str) -> float | None:
    """Return a distance such as ``"50km"`` in km, or None if it is none."""
    for unit, km in KM_IN.items():
        if found := re.fullmatch(rf"\s*(\d*\.?\d+)\s*({unit})\s*", distance.lower()):
            return float(found[1]) * km
    return None


def named_as_degrees(coordinates: pd.DataFrame) -> bool:
    """Whether the columns' names say that they hold longitude and latitude."""
    words = set().union(*map(_words, coordinates.columns))
    # A stem counts only beside the other, as "latent" or "along" has one by chance.
    has_stems = sorted(map(_stem, coordinates.columns)) == [-1, 1]
    has_word = bool(words & (LATITUDE | LONGITUDE | DEGREES))
    return (has_word or has_stems) and not words & LENGTHS


def north_first(coordinates: pd.DataFrame) -> bool | None:
    """Whether the names put north before east, or None if they do not say."""
    for sign in _stem, _axis:
        first, second = map(sign, coordinates.columns)
        if first != second:
            return first > second
    return None


def longitude_latitude(coordinates: pd.DataFrame) -> Points:
    """Return the columns in that order, with one pair of numbers for each place."""
    first, second = map(_words, coordinates.columns)
    if (first | second) & LENGTHS:
        raise ValueError(
            "A buffer with a unit needs longitude and latitude, but the columns "
            f"{list(coordinates.columns)} are named as lengths. Give buffer as a bare "
            "number in their unit."
        )
    lon, lat = coordinates.to_numpy().T
    if swapped := north_first(coordinates):
        lon, lat = lat, lon
    if swapped is None and np.abs(lon).max() <= 90:
        raise ValueError(
            f"The names {list(coordinates.columns)} do not say which column is the "
            "latitude. Pass a frame with the columns lon and lat. For a flat map, give "
            "buffer as a bare number in the map's unit."
        )
    refuse_rows(
        (np.abs(lat) > 90) | (np.abs(lon) > 360),
        "coordinates is no longitude and latitude in degrees",
        "Put longitude first, or name the columns lon and lat. For a flat map, give "
        "buffer as a bare number in the map's unit.",
    )
    # Rounding makes 350.1 and -9.9 one meridian.
    lon = np.where(np.abs(lat) == 90, 0, np.round(lon % 360, 10) % 360)
    return np.column_stack([lon, lat])


def on_sphere(degrees: Points) -> Points:
    """Return places as points in space, in km, with the third axis through them."""
    lon, lat = np.radians(degrees).T
    east, north = _middle(lon, lat)
    ahead, up = np.cos(lat) * np.cos(lon - east), np.sin(lat)
    return EARTH_RADIUS * np.column_stack(
        [
            np.cos(lat) * np.sin(lon - east),
            up * np.cos(north) - ahead * np.sin(north),
            up * np.sin(north) + ahead * np.cos(north),
        ]
    )


def chord(km: float) -> float:
    """Return the straight distance between places this far apart on a great circle."""
    if km >= np.pi * EARTH_RADIUS:
        return km
    return float(2 * EARTH_RADIUS * np.sin(km / (2 * EARTH_RADIUS)))


def _middle(lon: Points, lat: Points) -> tuple[Any, Any]:
    outward = (np.cos(lat) * np.exp(1j * lon)).mean()
    return np.angle(outward), np.arctan2(np.sin(lat).mean(), np.abs(outward))


def _stem(name: Any) -> int:
    """Return 1 for a name such as gpslat or latitud, and -1 for a longitude's."""
    text = str(name).lower()
    return text.count("lat") - text.count("lon") - text.count("lng")


def _axis(name: Any) -> int:
    return bool(_words(name) & NORTH) - bool(_words(name) & EAST)


def _words(name: Any) -> set[str]:
    """Cut a name such as pickup_lat or decimalLatitude into its words."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(name))}
