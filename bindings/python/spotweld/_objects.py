"""Python's own times, decimals and UUIDs, as logical values and back."""

import re
import sys
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from . import _core
from ._core import Type, Value
from ._types import AnyArray, kind_of
from .errors import NumberOverflowError, TypeMismatchError


class Interval(NamedTuple):
    """SQL's interval. Its months and days have no fixed length until they are added to a time."""

    months: int = 0
    days: int = 0
    nanoseconds: int = 0


_SECOND = 10**9


def is_logical(item: object) -> bool:
    return isinstance(item, Decimal | date | time | timedelta | UUID) or _is_interval(item)


def _is_interval(item: object) -> bool:
    """Arrow's own class counts too."""
    return isinstance(item, tuple) and all(hasattr(item, name) for name in Interval._fields)


def _seconds(nanoseconds: int) -> str:
    whole, part = divmod(abs(nanoseconds), _SECOND)
    return f"T{'-' if nanoseconds < 0 else ''}{whole}.{part:09}S"


def _spelled(item: Any) -> str:
    if _is_interval(item):
        return f"P{item.months}M{item.days}D{_seconds(item.nanoseconds)}"
    if isinstance(item, timedelta):
        microseconds = item.seconds * 10**6 + item.microseconds
        return "P" + _seconds((item.days * 86_400 * 10**6 + microseconds) * 1000 + _nanoseconds_of(item))
    if isinstance(item, np.timedelta64):
        nanoseconds = np.array(1).astype(item.dtype).astype("m8[ns]").astype("i8")
        return "P" + _seconds(int(item.astype("i8")) * int(nanoseconds))
    return item.isoformat() if isinstance(item, date | time) else str(item)


def _nanoseconds_of(item: object) -> int:
    """pandas' times have them, beyond Python's microseconds."""
    return int(getattr(item, "nanosecond", 0) or getattr(item, "nanoseconds", 0))


def zone_name(zone: tzinfo) -> str:
    """A zone with no name and no fixed offset gives UTC, which keeps each instant."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = zone.utcoffset(None)
    if not offset or offset % timedelta(minutes=1):
        return "UTC"
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}"


def _type_of(items: Sequence[Any]) -> Type:
    first = items[0]
    if isinstance(first, Decimal):
        return _core.decimal_type_of(list(map(str, items)))
    if isinstance(first, UUID):
        return Type("uuid")
    if _is_interval(first):
        return Type(f"interval[{'ns' if any(item[2] % 1000 for item in items) else 'us'}]")
    unit = "ns" if any(map(_nanoseconds_of, items)) else "us"
    if isinstance(first, time | timedelta):
        return Type(f"{'time' if isinstance(first, time) else 'duration'}[{unit}]")
    instant = next((item for item in items if isinstance(item, datetime)), None)
    if instant is None:
        return Type("date")
    plain = Type(f"timestamp[{unit}]")
    return plain if instant.tzinfo is None else _core.timestamp_type(plain, zone_name(instant.tzinfo))


def from_objects(items: Sequence[Any], element: Type | None) -> Value:
    """A vector of copies. Unless `element` is given, its type is the least that holds them all."""
    if element is None:
        kinds = (
            (Decimal, int)
            if isinstance(items[0], Decimal)
            else date
            if isinstance(items[0], date)
            else type(items[0])
        )
        for position, item in enumerate(items):
            if not isinstance(item, kinds) and not isinstance(items[0], type(item)):
                raise TypeMismatchError(
                    f"lazy: item {position} is a {type(item).__name__}, not a {type(items[0]).__name__}"
                )
    return _core.parse_all(list(map(_spelled, items)), element or _type_of(items))


def _in_microseconds(text: str) -> str:
    if re.search(r"\.\d{9}", text) or not re.match(r"(?!0000)\d{4}-|(?!24)\d\d:", text):
        raise NumberOverflowError(
            f"evaluate: Python's times cannot hold {text}; cast it, or take its storage()"
        )
    return text


def _zone(name: str) -> tzinfo:
    if name.startswith(("+", "-")):
        return timezone(datetime.fromisoformat(f"2000-01-01T00:00{name}").utcoffset() or timedelta())
    return UTC if name in ("UTC", "Z") else ZoneInfo(name)


def zoned_datetime(text: str, zone: str) -> datetime:
    """One with nanoseconds needs pandas."""
    if re.search(r"\.\d{9}", text) and (pandas := sys.modules.get("pandas")):
        return pandas.Timestamp(text).tz_convert(_zone(zone))  # type: ignore[no-any-return]
    instant = datetime.fromisoformat(_in_microseconds(text))
    try:
        return instant.astimezone(_zone(zone))
    except OverflowError:  # The zone's clock is then outside Python's years.
        return instant


def _interval(text: str) -> Interval:
    months, days, seconds = (re.search(rf"(-?[\d.]+){letter}", text) for letter in "MDS")
    whole, _, part = (seconds[1] if seconds else "0").partition(".")
    return Interval(
        int(months[1]) if months else 0, int(days[1]) if days else 0, int(whole + part.ljust(9, "0"))
    )


_READERS: dict[str, Callable[[str], object]] = {
    "decimal": Decimal,
    "i128": int,
    "uuid": UUID,
    "interval": _interval,
    "time": lambda text: time.fromisoformat(_in_microseconds(text)),
}


def to_objects(vector: Value) -> AnyArray:
    """The elements of a vector of a type that NumPy lacks, with None for a null."""
    texts = _core.format_all(vector)
    read = _READERS.get(kind_of(vector.type), str)
    return np.fromiter((None if text is None else read(text) for text in texts), object, len(texts))
