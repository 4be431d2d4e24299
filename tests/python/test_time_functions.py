"""`.dt` and time zones, beside Python's own."""

import calendar
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest
import spotweld as sw

ZONES = [
    "America/New_York",
    "Australia/Lord_Howe",
    "Africa/Casablanca",
    "Pacific/Apia",
    "America/Nuuk",
    "Etc/GMT+5",
]


def listed(array):
    return pa.array(array).to_pylist()


def test_the_parts_of_every_day_in_an_era():
    days = [date(1800, 1, 1) + timedelta(i) for i in range(146_097)]
    x = sw.lazy(pa.array(days)).dt
    parts = x.year, x.month, x.day, x.iso_year, x.iso_week, x.iso_day_of_week, x.day_of_year, x.days_in_month
    found = np.stack(sw.evaluate(*parts), 1).tolist()
    for day, own in zip(days, found, strict=True):
        year, month, of_month, *_, of_year, _ = day.timetuple()
        assert own == [
            year,
            month,
            of_month,
            *day.isocalendar(),
            of_year,
            calendar.monthrange(year, month)[1],
        ]


def test_the_ends_of_the_types(device):
    days = np.array([-(2**31), 2**31 - 1], "i4")
    years = days.astype("M8[D]").astype("M8[Y]").astype("i8") + 1970
    assert listed(sw.lazy(pa.array(days, pa.date32())).dt.year) == years.tolist()
    ends = sw.lazy(pa.array([-(2**63) + 2000, 2**63 - 1], pa.timestamp("ns")))
    assert listed(ends.dt.truncate("microsecond").storage()) == [-(2**63) + 1808, 2**63 - 808]
    assert listed(ends.astype(str).astype("M8[ns]") == ends) == [True, True]
    for beyond in (ends.dt.truncate("day"), ends.dt.add_months(1), ends.dt.ceil("second")):
        with pytest.raises(OverflowError, match="does not fit timestamp"):
            beyond.evaluate()


def test_weeks_that_start_on_sunday(device):
    x = sw.lazy(pa.array([date(2021, 1, 2), date(2021, 1, 3), date(2019, 12, 29), None])).dt
    assert listed(x.part("us_year")) == [2020, 2021, 2020, None]
    assert listed(x.part("us_week")) == [53, 1, 1, None]
    assert listed(x.truncate("sunday_week")) == [
        date(2020, 12, 27),
        date(2021, 1, 3),
        date(2019, 12, 29),
        None,
    ]
    assert listed(x.is_leap_year) == [False, False, False, None]


def test_rounding(device):
    x = sw.lazy(pa.array([datetime(1969, 12, 31, 23, 52, 30), datetime(2024, 2, 15, 12)])).dt
    assert listed(x.floor("minute", 15)) == [datetime(1969, 12, 31, 23, 45), datetime(2024, 2, 15, 12)]
    assert listed(x.round("minute", 15)) == [datetime(1970, 1, 1), datetime(2024, 2, 15, 12)]
    assert listed(x.round("month")) == [datetime(1970, 1, 1), datetime(2024, 3, 1)]
    assert listed(x.ceil("week")) == [datetime(1970, 1, 5), datetime(2024, 2, 19)]
    assert listed(sw.lazy(pa.array([time(10, 20)])).dt.ceil("hour", 4)) == [time(12)]
    from_origin = 'round_time(date("2024-03-30"), 1, "month", "floor", date("2023-01-31"))'
    assert sw.expression(f"str({from_origin})").evaluate() == "2024-02-29"


@pytest.mark.parametrize("zone", ZONES)
def test_offsets_are_those_of_the_database(zone):
    years = [1850, 1883, 1945, 2011, 2024, 2037, 2038, 2100, 2436, 2437, 2438, 9000]
    instants = [
        datetime(year, 1, 1, tzinfo=UTC) + timedelta(hours=i) for year in years for i in range(0, 8784, 5)
    ]
    local = [instant.astimezone(ZoneInfo(zone)) for instant in instants]
    x = sw.lazy(pa.array(instants)).dt.tz_convert(zone)
    assert listed(x.dt.part("utc_offset")) == [one.utcoffset().total_seconds() for one in local]
    back = x.dt.tz_localize(None).dt.tz_localize(zone)
    assert listed(back.dt.epoch) == [one.replace(fold=1).timestamp() for one in local]


def test_a_zones_clocks(device):
    x = sw.lazy(pa.array([datetime(2020, 3, 8, 2, 30), datetime(2020, 11, 1, 1, 30)])).dt.tz_localize(
        ZONES[0]
    )
    assert listed(x.astype(str)) == ["2020-03-08 03:30:00-04", "2020-11-01 01:30:00-05"]
    assert listed(x.dt.part("is_dst")) == [True, False]
    earlier = x - timedelta(hours=1)
    assert listed(earlier.dt.truncate("hour").dt.strftime("%H:%M%z")) == ["01:00-0500", "01:00-0400"]
    assert listed(x.dt.floor("hour", 6).dt.strftime("%H:%M%z")) == ["00:00-0500", "00:00-0400"]
    assert listed(x.dt.truncate("day").astype(str)) == ["2020-03-08 00:00:00-05", "2020-11-01 00:00:00-04"]
    assert listed((earlier + sw.Interval(days=1)).astype(str)) == [
        "2020-03-09 01:30:00-04",
        "2020-11-02 01:30:00-05",
    ]
    assert listed(earlier + sw.Interval() == earlier) == [True, True]
    texts = sw.lazy(["2020-07-01 12:00:00", "2020-07-01T12:00:00+05:30"])
    assert listed(texts.astype(pa.timestamp("s", ZONES[0])).dt.strftime("%R %Z")) == [
        f"12:00 {ZONES[0]}",
        f"02:30 {ZONES[0]}",
    ]


def test_formats_are_cs(device):
    times = [datetime(1999, 1, 3, 0, 5, 9, 12), datetime(2024, 12, 30, 12, 59)]
    every = " ".join(f"%{code}" for code in "aAbBcCdDefFgGhHIjklmMnprRStTuUVwWxXyY%")
    x = sw.lazy(pa.array(times))
    assert listed(x.dt.strftime(every)) == [one.strftime(every) for one in times]
    assert listed(x.dt.strftime("%c.%f").str.strptime("M8[us]", "%c.%f")) == times
    spelled = sw.lazy(["30 Feb 2024", "1 MAY 2024 ", "1 Mai 2024", "1 May 2024x"]).str
    assert listed(spelled.strptime("date", "%d %b %Y", errors="coerce")) == [
        None,
        date(2024, 5, 1),
        None,
        None,
    ]


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "../zoneinfo/UTC", "/usr/share/zoneinfo/UTC"])
def test_an_unknown_zone_is_named(capfd, zone):
    with pytest.raises(ValueError, match=f"there is no zone '{zone}'"):
        sw.lazy(pa.array([datetime(2024, 1, 1)])).dt.tz_localize(zone)
    assert capfd.readouterr() == ("", "")


def test_wrong_types_are_named():
    for build, message in [
        (lambda: sw.lazy([1]).dt.year, "takes a date or a timestamp, not i64"),
        (lambda: sw.lazy([time(1)]).dt.year, "not time"),
        (lambda: sw.lazy([datetime(2024, 1, 1)]).dt.tz_convert("UTC"), "has no zone"),
        (lambda: sw.lazy([date(2024, 1, 1)]).dt.strftime(["%Y"]), "must be a constant string"),
    ]:
        with pytest.raises(TypeError, match=message):
            build()
