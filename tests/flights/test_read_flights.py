import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pymap3d
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from radar_envs.network.flights import read_flights
from radar_envs.world.flights.table import MAX_FILE_BYTES

SHARED = Path(__file__).parents[3] / "shared" / "data"
STEP_S = 5
TIME_S = np.arange(30) * STEP_S
START = pd.Timestamp("2024-03-14 23:59:00")  # the flight crosses midnight
STAMPS = START + pd.to_timedelta(TIME_S, "s")
EPOCH_S = int(START.timestamp()) + TIME_S
PATH_M = np.column_stack([-30.0 * TIME_S, 40.0 * TIME_S, 950.5 + 2.0 * TIME_S])
LAT, LON, _ = pymap3d.enu2geodetic(*PATH_M[:, :2].T, 0 * TIME_S, 47.5, -8.5, 0)
CLEAN = pd.DataFrame({"time": EPOCH_S, "lat": LAT, "lon": LON, "alt_m": PATH_M[:, 2]})


@pytest.fixture
def read(tmp_path):
    def read(content, **keywords):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "flights.csv").write_text(text, "utf-8", newline="")
        return read_flights(tmp_path / "flights.csv", **keywords)

    return read


def assert_is_the_flight(flights):
    (flight,) = flights
    np.testing.assert_allclose(flight.time_s, TIME_S, atol=1e-3)
    np.testing.assert_allclose(flight.position_m[:, :2], PATH_M[:, :2], atol=3)
    np.testing.assert_allclose(flight.position_m[:, 2], PATH_M[:, 2], atol=0.2)


def csv(**keywords):
    return CLEAN.to_csv(index=False, **keywords)


SAVED_AS = {
    "clean": csv(),
    "semicolons and decimal commas": csv(sep=";", decimal=","),
    "quoted decimal commas": csv(decimal=","),
    "tabs": csv(sep="\t"),
    "pipes": csv(sep="|"),
    "spaces": csv(sep=" "),
    "padded": csv().replace(",", " , "),
    "windows": "\ufeff" + csv(lineterminator="\r\n"),
    "capitals": csv().upper(),
    "title": "Flight log, with time and altitude\nsep=,\n\n" + csv(),
    "empty rows": csv().replace("\n", "\n\n,,,\n"),
    "row of units": csv().replace("\n", "\ns,deg,deg,m\n", 1),
    "joined to itself": csv() + csv(),
    "footer": csv() + "Total,1425.1,-255.9,3\nExported by a logger\n",
    "grouped thousands": CLEAN.assign(alt_m=CLEAN.alt_m.map("{:,}".format)),
    "feet": CLEAN.drop(columns="alt_m").assign(**{"Altitude (feet)": CLEAN.alt_m / 0.3048}),
    "row numbers": CLEAN.assign(id=range(30)),
    "local metres": pd.DataFrame(
        np.column_stack([TIME_S, PATH_M]), columns=["t_s", "x_m", "y_m", "z_m"]
    ),
    "date and clock apart": CLEAN.assign(time=STAMPS.time, date=STAMPS.date),
    "height beside altitude": CLEAN.assign(height_m=CLEAN.alt_m, alt_m=CLEAN.alt_m + 400),
    "zone before the fraction": CLEAN.assign(
        time=(STAMPS + pd.to_timedelta(np.arange(30) * 10, "us")).strftime("%Y-%m-%d %H:%M:%SZ.%f")
    ),
    "no fix at first": csv().replace("\n", f"\n{EPOCH_S[0] - 5},0,0,0\n", 1),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_same_flight(read, name):
    assert_is_the_flight(read(SAVED_AS[name]))


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f+02:00",
        "%Y/%m/%d %H:%M:%S UTC",
        "%d/%m/%Y %H:%M:%S",
        "%d.%m.%y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M:%S -0330",
        "%a %b %d %H:%M:%S %Y",
    ],
)
def test_date_spellings(read, spelling):
    assert_is_the_flight(read(CLEAN.assign(time=STAMPS.strftime(spelling))))


@pytest.mark.parametrize("per_second", [10**3, 10**6, 10**9])
def test_unix_times_in_smaller_units(read, per_second):
    assert_is_the_flight(read(CLEAN.assign(time=EPOCH_S * per_second)))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.permutations([*range(30), 3, 3, 17]))
def test_order_and_duplicates_of_rows_do_not_matter(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("flights") / "flights.csv.gz"
    CLEAN.iloc[rows].to_csv(path, index=False)
    assert_is_the_flight(read_flights(path))


@pytest.mark.parametrize("group", ["", ",", "."])
def test_flightradar24_is_in_feet_and_starts_on_the_ground(read, group):
    feet = [f"{round(height / 0.3048):,}".replace(",", group) for height in CLEAN.alt_m]
    table = pd.DataFrame(
        {
            "Timestamp": [EPOCH_S[0] - 5, *EPOCH_S],
            "Callsign": ["", "", *["AB12"] * 29],
            "Position": ["47.499,-8.5", *(f"{a},{b}" for a, b in zip(LAT, LON, strict=True))],
            "Altitude": ["0", *feet],
        }
    )
    assert_is_the_flight(read(table))


def test_opensky_drops_stale_and_grounded_rows_and_fills_missing_altitudes(read):
    air = CLEAN.rename(columns={"alt_m": "geoaltitude"}).assign(
        icao24="4ca1e3", onground=False, lastposupdate=EPOCH_S - 0.3, baroaltitude=CLEAN.alt_m - 90
    )
    air.loc[10:12, "geoaltitude"] = np.nan
    stale = air.iloc[[-1] * 4].assign(time=EPOCH_S[-1] + STEP_S * np.arange(1, 5))
    taxiing = air.assign(icao24="400001", onground=True)
    assert_is_the_flight(read(pd.concat([taxiing, stale, air])))


def test_a_drone_log_counts_milliseconds_and_feet(read):
    names = ["time(millisecond)", "latitude", "longitude", "height_above_takeoff(feet)"]
    values = np.column_stack([TIME_S * 1000, LAT, LON, CLEAN.alt_m / 0.3048])
    assert_is_the_flight(read(pd.DataFrame(values, columns=names)))


FEET = CLEAN.alt_m / 0.3048
DJI_PLACE = {"OSD.latitude": LAT, "OSD.longitude": LON}
DJI_HEIGHTS = {"OSD.altitude [ft]": FEET + 1300, "OSD.height [ft]": FEET}
DJI_STAMPS = {"CUSTOM.updateTime": STAMPS.strftime("%Y/%m/%d %H:%M:%S.%f")}
DJI_LAYOUTS = {
    "flight time": {"OSD.flyTime [s]": TIME_S, **DJI_PLACE, **DJI_HEIGHTS},
    "update time": {**DJI_STAMPS, **DJI_PLACE, **DJI_HEIGHTS},
    "date and clock": {
        "CUSTOM.date [local]": STAMPS.strftime("%m/%d/%Y"),
        "CUSTOM.updateTime [local]": STAMPS.strftime("%I:%M:%S.%f %p"),
        **DJI_PLACE,
        **DJI_HEIGHTS,
    },
    "DatCon": {
        "Clock:offsetTime": TIME_S,
        "GPS:Long": LON,
        "GPS:Lat": LAT,
        "GPS:Time": STAMPS.strftime("%H%M%S"),
        "GPS:heightMSL [meters]": CLEAN.alt_m + 400,
        "General:relativeHeight [meters]": CLEAN.alt_m,
    },
}


@pytest.mark.parametrize("layout", DJI_LAYOUTS)
def test_dji_logs_fly_at_their_height_above_take_off(read, layout):
    assert_is_the_flight(read(pd.DataFrame(DJI_LAYOUTS[layout])))


@pytest.mark.parametrize(
    ("heading", "ground", "air"),
    [("OSD.groundOrSky", "Ground", "Sky"), ("OSD.groundOrSky", 0, 2), ("on_ground", "G", "A")],
)
def test_ground_flags(read, heading, ground, air):
    taxiing = CLEAN.assign(time=EPOCH_S - 150, **{heading: ground})
    assert_is_the_flight(read(pd.concat([taxiing, CLEAN.assign(**{heading: air})])))


def test_readsb_says_ground_in_the_barometric_column_which_also_fills_blanks(read):
    air = CLEAN.drop(columns="alt_m").assign(alt_baro=FEET - 50, alt_geom=FEET)
    taxiing = air.assign(time=EPOCH_S - 150, alt_baro="ground")
    air.loc[:2, "alt_geom"] = [np.nan, 0, 0]
    assert_is_the_flight(read(pd.concat([taxiing, air]), altitude_unit="ft"))


@pytest.mark.parametrize("column", CLEAN.columns)
@pytest.mark.parametrize("cell", ["-Inf", "#DIV/0!"])
def test_a_cell_without_a_result_costs_only_its_row(read, column, cell):
    extra = CLEAN.iloc[[7]].assign(time=EPOCH_S[7] + 2).assign(**{column: cell})
    assert_is_the_flight(read(pd.concat([CLEAN, extra])))


def test_blank_flags_and_ids_are_not_words(read):
    blank = CLEAN.assign(onground=["", *["False"] * 29], callsign=[*["AB12"] * 20, *[""] * 10])
    assert_is_the_flight(read(blank))


@pytest.mark.parametrize("n_samples", range(2, 12))
def test_short_flights(read, n_samples):
    (flight,) = read(CLEAN.iloc[:n_samples])
    np.testing.assert_allclose(flight.position_m, PATH_M[:n_samples], atol=1)


def test_samples_within_one_stamped_second_are_averaged(read):
    tenths = np.arange(200)
    table = pd.DataFrame({"t_s": tenths // 10, "x_m": 1.5 * tenths, "y_m": 0, "z_m": 50})
    (flight,) = read(table)
    np.testing.assert_allclose(flight.position_m[:, 0], 15 * np.arange(20))


def test_flights_end_at_gaps_and_jumps_and_keep_their_class(read):
    paused = CLEAN.assign(id="a", time=EPOCH_S + 100 * (TIME_S >= 50), **{"class": "Balloon"})
    glitch = CLEAN.assign(id="b", lat=LAT + (TIME_S == 100))
    flights = read(pd.concat([glitch, paused]))
    assert [len(flight.time_s) for flight in flights] == [10, 20, 20, 9]
    assert [flight.class_name for flight in flights] == ["Balloon", "Balloon", None, None]
    assert all(flight.time_s[0] == 0 and not flight.position_m[0, :2].any() for flight in flights)


def test_slower_reports_in_cruise_are_not_gaps(read):
    time_s = np.cumsum([5] * 60 + [60] * 20)
    (flight,) = read(pd.DataFrame({"t_s": time_s, "x_m": 200 * time_s, "y_m": 0, "z_m": 9000}))
    assert len(flight.time_s) == 80


def test_crossing_the_antimeridian(read):
    assert_is_the_flight(read(CLEAN.assign(lon=(LON + 8.52 + 360) % 360 - 180)))


EARLY_IN_MARCH = (STAMPS - pd.Timedelta(days=10)).strftime("%d/%m/%Y %H:%M:%S")
AMBIGUOUS = {
    "traffic_altitude_unit": (CLEAN.rename(columns={"alt_m": "alt"}), {"altitude_unit": "m"}),
    "traffic_day_first": (CLEAN.assign(time=EARLY_IN_MARCH), {"day_first": True}),
    "no column for latitude.*traffic_columns": (
        CLEAN.rename(columns={"lat": "Breite"}),
        {"columns": {"latitude": "breite"}},
    ),
    r"traffic_columns.*time \[ms\]": (
        CLEAN.assign(time=TIME_S * 1000),
        {"columns": {"time": "time [ms]"}},
    ),
    r"traffic_columns.*\[us\]": (
        CLEAN.assign(time=(TIME_S + 200) * 10**6),
        {"columns": {"time": "time [us]"}},
    ),
    r"degrees times 10\^7.*lat \[e7\]": (
        CLEAN.assign(lat=(LAT * 1e7).astype(int), lon=(LON * 1e7).astype(int)),
        {"columns": {"latitude": "lat [e7]", "longitude": "lon [e7]"}},
    ),
    "points down.*'down': 'z_m'": (
        pd.DataFrame(
            {"t_s": TIME_S, "x_m": PATH_M[:, 0], "y_m": PATH_M[:, 1], "z_m": -CLEAN.alt_m}
        ),
        {"columns": {"down": "z_m"}},
    ),
    r"traffic_columns.*time \[d\]": (
        CLEAN.assign(time=45_000 + TIME_S / 86_400),
        {"columns": {"time": "time [d]"}},
    ),
}


@pytest.mark.parametrize("message", AMBIGUOUS)
def test_an_ambiguous_file_names_the_setting_that_resolves_it(read, message):
    table, resolution = AMBIGUOUS[message]
    with pytest.raises(ValueError, match=message):
        read(table)
    assert_is_the_flight(read(table, **resolution))


@pytest.mark.parametrize("offset_s", [0, 1])
def test_aircraft_without_a_known_id_column_are_not_mixed(read, offset_s):
    other = CLEAN.assign(tail="b", lat=LAT + 0.1, time=EPOCH_S + offset_s)
    table = pd.concat([CLEAN.assign(tail="a"), other])
    with pytest.raises(ValueError, match="several aircraft"):
        read(table)
    assert len(read(table, columns={"id": "tail"})) == 2


@pytest.mark.parametrize(
    ("content", "keywords", "message"),
    [
        ("", {}, "no table"),
        ('<?xml version="1.0"?>\n<gpx version="1.1"><trk>', {}, "is GPX.*gpsbabel -t -i gpx"),
        ("<kml>\n<Document>", {}, "is KML.*gpsbabel -t -i kml"),
        ("AXCT123\r\nHFDTE170330\r\nB1000004500000N00900000EA", {}, "is IGC.*gpsbabel -t -i igc"),
        ('[\n {"time": 1, "lat": 2, "lon": 3, "alt_m": 4}]', {}, "is JSON.*json_normalize"),
        ("PK\x03\x04", {}, "is a ZIP archive.*workbook as CSV"),
        (
            CLEAN.assign(alt=CLEAN.alt_m * 1000).drop(columns="alt_m"),
            {"altitude_unit": "m"},
            r"in space.*alt \[mm\]",
        ),
        ("time,lat,lon,alt_m\n", {}, "no row"),
        (CLEAN.iloc[:1], {}, "two airborne positions"),
        (CLEAN.assign(alt_m=np.nan), {}, "altitude column is empty"),
        ("Title\n\n" + csv().replace("960.5", "high"), {}, "line 5: the altitude 'high'"),
        (CLEAN.assign(lat=LAT + 90), {}, "line 2: the latitude .* out of range"),
        (CLEAN.assign(time=STAMPS.strftime("%Y-%m-%d %H:%M")), {}, "lost their seconds"),
        (CLEAN, {"altitude_unit": "ft"}, "is in m, but traffic_altitude_unit='ft'"),
        (CLEAN, {"columns": {"lattitude": "lat"}}, "unknown keys .'lattitude'"),
        (CLEAN, {"columns": {"id": "tail"}}, "no column for id"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(read, content, keywords, message):
    with pytest.raises(ValueError, match=message):
        read(content, **keywords)


def test_missing_binary_and_oversize_files_are_refused(tmp_path):
    path = tmp_path / "flights.csv"
    with pytest.raises(ValueError, match=r"flights\.csv': No such file"):
        read_flights(path)
    path.write_bytes(gzip.compress(csv().encode(), mtime=0))
    with pytest.raises(ValueError, match="save it as CSV"):
        read_flights(path)
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="GiB to read; the limit is 512 MiB"):
        read_flights(path)


@pytest.mark.skipif(not SHARED.exists(), reason="needs the real recordings")
@pytest.mark.parametrize(
    ("name", "speed_column"), [("uav_flight.csv", "speed"), ("opensky_states.csv", "velocity")]
)
def test_real_recordings_fly_at_the_speed_they_report(name, speed_column):
    speeds = [
        np.hypot(*np.diff(flight.position_m[:, :2], axis=0).T) / np.diff(flight.time_s)
        for flight in read_flights(SHARED / name)
    ]
    table = pd.read_csv(SHARED / name)
    fresh = ~table.filter(regex="^(lat|lon)").duplicated()
    reported = table[speed_column][fresh].mean()
    assert np.concatenate(speeds).mean() == pytest.approx(reported, rel=0.05)
