"""The functions of dates and times."""

from typing import Any

from .._array import Array
from .accessor import Accessor


class _Part:
    def __init__(self, part: str, doc: str) -> None:
        self._part = part
        self.__doc__ = doc

    def __get__(self, times: "Times | None", owner: type) -> Array:
        return self if times is None else times.part(self._part)  # type: ignore[return-value]


class Times(Accessor):
    """What `array.dt` gives. A timestamp is read in its own zone, and a null gives null.

    A unit is year, quarter, month, week, sunday_week, day, hour, minute, second, millisecond or microsecond.
    """

    year = _Part("year", "The year, of which 0 is 1 BC.")
    quarter = _Part("quarter", "From 1 to 4.")
    month = _Part("month", "From 1 to 12.")
    day = _Part("day", "Of the month, from 1.")
    day_of_year = _Part("day_of_year", "From 1.")
    days_in_month = _Part("days_in_month", "From 28 to 31.")
    is_leap_year = _Part("is_leap_year", "Whether February has 29 days.")
    iso_year = _Part("iso_year", "The year that has the week's Thursday.")
    iso_week = _Part("iso_week", "From 1 to 53.")
    iso_day_of_week = _Part("iso_day_of_week", "From 1 for Monday to 7.")
    hour = _Part("hour", "From 0.")
    minute = _Part("minute", "From 0 to 59.")
    second = _Part("second", "From 0 to 59.")
    millisecond = _Part("millisecond", "Since the last whole second.")
    microsecond = _Part("microsecond", "Since the last whole second.")
    nanosecond = _Part("nanosecond", "Since the last whole second.")
    epoch = _Part("epoch", "Whole seconds since 1970.")

    def part(self, name: str) -> Array:
        """Any part that the operation `date_part` has."""
        return self._call("date_part", part=name)

    def truncate(self, unit: str) -> Array:
        """The start of that unit."""
        return self._call("date_trunc", unit=unit)

    def floor(self, unit: str, multiple: Any = 1) -> Array:
        """Rounded down to a multiple of so many units since 1970."""
        return self._call("round_time", multiple, unit=unit, mode="floor")

    def ceil(self, unit: str, multiple: Any = 1) -> Array:
        """As `floor`, rounded up."""
        return self._call("round_time", multiple, unit=unit, mode="ceil")

    def round(self, unit: str, multiple: Any = 1) -> Array:
        """As `floor`, rounded to the nearest. A half goes up."""
        return self._call("round_time", multiple, unit=unit, mode="half_up")

    def add_months(self, count: Any) -> Array:
        """A day past the end of the new month becomes its last."""
        return self._call("add_months", count)

    def strftime(self, format: str) -> Array:
        """As text, with C's codes."""
        return self._call("strftime", format)

    def tz_localize(self, zone: str | None) -> Array:
        """The same reading of the clock, in a zone such as "Europe/Paris", or in none."""
        return self._call("local_timestamp") if zone is None else self._call("assume_timezone", zone)

    def tz_convert(self, zone: str) -> Array:
        """The same instant, in another zone."""
        return self._call("convert_timezone", zone)
