"""Buffers on great circles, against scikit-learn's haversine distances."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances

from cvlab import SpatialBlockKFold

# The ranges of longitude and latitude, and a buffer in km.
PLACES = {
    "date line": ((177, 183), (-18, -15), 53),
    "north pole": ((-180, 180), (88, 90), 30),
    "south pole": ((-180, 180), (-90, -85), 80),
    "Greenwich": ((-1, 1), (51, 52), 5),
    "whole globe": ((-180, 180), (-90, 90), 2000),
}


def scatter(place, seed=888):
    lons, lats, _ = PLACES[place]
    rng = np.random.default_rng(seed)
    lon = (rng.uniform(*lons, 300) + 180) % 360 - 180
    return pd.DataFrame({"lon": lon, "lat": rng.uniform(*lats, 300)})


def km_apart(sites):
    return 6371.0088 * haversine_distances(np.radians(sites[["lat", "lon"]]))


def splits(coordinates, buffer="53km"):
    cv = SpatialBlockKFold(coordinates=coordinates, buffer=buffer, random_state=888)
    return [(a.tolist(), b.tolist()) for a, b in cv.split(coordinates)]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("seed", range(3))
def test_just_the_rows_within_the_buffer_are_dropped(place, seed):
    sites, km = scatter(place, seed), PLACES[place][2]
    apart, pairs = km_apart(sites), splits(sites, f"{km}km")
    assert sorted(row for _, held in pairs for row in held) == list(range(300))
    assert any(len(train) < 240 for train, _ in pairs)
    for train, held in pairs:
        assert train == np.flatnonzero(apart[:, held].min(axis=1) > km).tolist()
        assert len(held) == 60
        assert apart[np.ix_(held, held)].mean() < 0.75 * apart.mean()


@pytest.mark.parametrize(
    "names",
    [("Longitude", "Latitude"), ("pickup_lng", "pickup_lat"), ("LONG", "LAT")]
    + [("decimalLongitude", "decimalLatitude"), ("lon (deg)", "lat (deg)")]
    + [("lons", "lats"), ("longitud", "latitud"), ("gpslon", "gpslat")]
    + [("station_lng", "station_lat"), ("XLONG", "XLAT")],
)
@pytest.mark.parametrize("order", [1, -1])
def test_names_say_which_column_is_which(names, order):
    sites = scatter("Greenwich")
    named = sites.set_axis(names, axis=1).iloc[:, ::order]
    assert splits(named, "5km") == splits(sites, "5km")
    with pytest.raises(ValueError, match="named as degrees.*buffer='50km'"):
        splits(named, 0.1)


@pytest.mark.parametrize(
    "names", [("x", "y"), ("POINT_X", "POINT_Y"), ("east", "north")]
)
def test_axes_say_which_is_which_but_not_that_they_are_degrees(names):
    sites = scatter("Greenwich")
    named = sites.set_axis(names, axis=1)
    assert splits(named.iloc[:, ::-1], "5km") == splits(sites, "5km")
    assert splits(named, 0.1) == splits(sites.to_numpy(), 0.1)


def test_names_that_do_not_say_are_refused_unless_the_numbers_do():
    names = ["latent1", "latent2"]
    sites, far_east = scatter("Greenwich"), scatter("date line")
    with pytest.raises(ValueError, match="do not say which column is the latitude"):
        splits(sites.set_axis(names, axis=1), "5km")
    assert splits(far_east.set_axis(names, axis=1)) == splits(far_east)
    assert splits(sites.set_axis(names, axis=1), 0.1) == splits(sites.to_numpy(), 0.1)


@pytest.mark.parametrize("buffer", ["53 KM", "53000m", "32.932673 miles"])
def test_other_units_and_longitudes_up_to_360(buffer):
    sites = scatter("date line")
    assert splits(sites.assign(lon=sites["lon"] % 360), buffer) == splits(sites)


def test_one_place_under_two_longitudes_stays_together():
    twins = pd.DataFrame({"lon": [180, -180, 10, 99], "lat": [5, 5, 90, 90]})
    with pytest.raises(ValueError, match="distinct locations, but the data has 2"):
        splits(twins)


@pytest.mark.parametrize(
    ("change", "buffer", "message"),
    [
        (lambda s: s.to_numpy()[:, ::-1], "5km", "columns lon and lat"),
        (lambda s: s.to_numpy() * 1000, "5km", "For a flat map"),
        (lambda s: s.set_axis(["x_km", "y_km"], axis=1), "5km", "named as lengths"),
        (lambda s: s, "30000km", "Lower buffer='30000km'"),
        *((lambda s: s, text, "such as 2.5") for text in ("50", "-5km", "1,5km", "2°")),
    ],
)
def test_what_is_no_place_or_distance_is_refused(change, buffer, message):
    with pytest.raises(ValueError, match=message):
        splits(change(scatter("date line")), buffer)


def test_a_field_in_metres_is_not_taken_for_a_continent():
    field = pd.DataFrame(np.random.default_rng(888).uniform(0, 50, (40, 2)))
    cv = SpatialBlockKFold(
        2, coordinates=field.set_axis(["x", "y"], axis=1), buffer="5m"
    )
    with pytest.raises(ValueError, match="For a flat map"):
        next(cv.split(field))


def test_coordinates_may_be_a_pair_of_series():
    places = pd.DataFrame(np.random.default_rng(888).uniform(0, 9, (40, 2)))
    places.columns = ["lat", "lon"]
    pair, frame = (
        next(
            SpatialBlockKFold(2, coordinates=each, buffer="50km", random_state=0).split(
                places
            )
        )[0]
        for each in ((places["lat"], places["lon"]), places)
    )
    assert pair.tolist() == frame.tolist()
