"""Random Arrow columns of every type, with their extremes."""

import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # 0001-01-01 and 9999-12-31.
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
NAMES = ["pear", "apple", "", "a name that is longer than a view", "é"]

INTEGERS = [pa.from_numpy_dtype(np.dtype(f"{kind}{size}")) for kind in "iu" for size in (1, 2, 4, 8)]
DECIMALS = [
    pa.decimal32(4, 1),
    pa.decimal64(18, 6),
    pa.decimal128(15, 2),
    pa.decimal128(18, 18),
    pa.decimal128(19, 0),
    pa.decimal128(28, 9),
    pa.decimal128(38, 0),
    pa.decimal128(38, 10),
]
INSTANTS = [pa.date32(), pa.date64(), *map(pa.timestamp, PER_SECOND)]
ZONED = [pa.timestamp("s", "UTC"), pa.timestamp("ms", "+05:30"), pa.timestamp("us", "Europe/Oslo")]
DURATIONS = list(map(pa.duration, PER_SECOND))
TIMES = [pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")]
OTHER_FLAT = [
    pa.bool_(),
    pa.float16(),
    pa.float32(),
    pa.float64(),
    pa.decimal256(30, 5),
    pa.month_day_nano_interval(),
    pa.string(),
    pa.large_string(),
    pa.string_view(),
    pa.binary(),
    pa.large_binary(),
    pa.binary_view(),
    pa.binary(3),
    pa.uuid(),
    pa.json_(),
    pa.null(),
    pa.dictionary(pa.int8(), pa.string()),
    pa.dictionary(pa.uint32(), pa.decimal128(5, 2)),
    pa.dictionary(pa.int16(), pa.large_string(), ordered=True),
    pa.dictionary(pa.int32(), pa.date32(), ordered=True),
]
FLAT = INTEGERS + DECIMALS + INSTANTS + ZONED + DURATIONS + TIMES + OTHER_FLAT
NESTED = [
    pa.list_(pa.decimal128(10, 2)),
    pa.large_list(pa.field("element", pa.timestamp("ms", "UTC"))),
    pa.list_view(pa.string()),
    pa.large_list_view(pa.date64()),
    pa.list_(pa.float32(), 2),
    pa.list_(pa.dictionary(pa.int8(), pa.string())),
    pa.map_(pa.string(), pa.duration("s")),
    pa.struct({"price": pa.decimal128(30, 2), "pair": pa.list_(pa.string(), 2), "id": pa.binary(2)}),
]


def integers(random, count, low, high):
    """Ends, small numbers that repeat, and numbers of every size."""

    def one():
        draw = random.random()
        if draw < 0.15:
            return random.choice([low, high])
        size = 3 if draw < 0.5 else 10 ** random.randrange(len(str(high)) + 1)
        return random.randint(max(low, -size), min(high, size))

    return [one() for _ in range(count)]


def values(random, kind, count, tame):
    """Python's values for `pa.array`. `tame` keeps them so small that arithmetic seldom overflows."""
    types = pa.types
    if types.is_integer(kind):
        limits = np.iinfo(kind.to_pandas_dtype())
        return integers(random, count, *((0, 99) if tame else (int(limits.min), int(limits.max))))
    if types.is_decimal(kind):
        most = 10 ** (min(kind.precision, 8) if tame else kind.precision) - 1
        return [Decimal(f"{units}e-{kind.scale}") for units in integers(random, count, -most, most)]
    if types.is_date(kind):
        days = integers(random, count, *((-9_999, 9_999) if tame else (FIRST_DAY, LAST_DAY)))
        return [day * (86_400_000 if kind == pa.date64() else 1) for day in days]
    if types.is_timestamp(kind) or types.is_duration(kind) or types.is_time(kind):
        # DuckDB keeps most times in microseconds.
        step = 1000 if kind.unit == "ns" else 1
        day = 86_400 * PER_SECOND[kind.unit] // step
        first, last = (
            (0, 0) if types.is_time(kind) else (-9_999, 9_999) if tame else (FIRST_DAY + 1, LAST_DAY - 1)
        )
        if kind.unit == "ns":
            first, last = max(first, -106_000), min(last, 106_000)
        return [ticks * step for ticks in integers(random, count, first * day, (last + 1) * day - 1)]
    if kind == pa.month_day_nano_interval():
        parts = [integers(random, count, -most, most) for most in (99, 999, 10**12)]
        return [(months, days, ticks * 1000) for months, days, ticks in zip(*parts, strict=True)]
    if types.is_floating(kind):
        numbers = [random.choice([0.5, -1.25, 3, random.uniform(-9, 9)]) for _ in range(count)]
        return list(np.array(numbers, kind.to_pandas_dtype()))
    if kind == pa.uuid():
        return [uuid.UUID(int=number).bytes for number in integers(random, count, 0, 2**128 - 1)]
    if types.is_fixed_size_binary(kind):
        return [bytes(random.choices(b"\0a\xff", k=kind.byte_width)) for _ in range(count)]
    if kind == pa.json_():
        return [str(random.randrange(3)) for _ in range(count)]
    if kind in (pa.bool_(), pa.null()):
        return [None if kind == pa.null() else random.random() < 0.5 for _ in range(count)]
    return random.choices(NAMES, k=count)


def column(random, kind, count, *, tame=False, has_nulls=True):
    types = pa.types
    is_null = [has_nulls and random.random() < 0.2 for _ in range(count)]
    mask = pa.array(is_null, pa.bool_())

    def child(of, length, has_nulls=has_nulls):
        return column(random, of, length, tame=tame, has_nulls=has_nulls)

    if types.is_dictionary(kind):
        dictionary = child(kind.value_type, 9, has_nulls=False).unique()
        indices = [None if null else random.randrange(len(dictionary)) for null in is_null]
        return pa.DictionaryArray.from_arrays(
            pa.array(indices, kind.index_type), dictionary, ordered=kind.ordered
        )
    if types.is_struct(kind):
        return pa.StructArray.from_arrays(
            [child(one.type, count) for one in kind], fields=list(kind), mask=mask
        )
    if types.is_fixed_size_list(kind):
        return pa.FixedSizeListArray.from_arrays(
            child(kind.value_type, count * kind.list_size), type=kind, mask=mask
        )
    if types.is_nested(kind):
        sizes = [0 if null else random.randrange(3) for null in is_null]
        offsets = np.cumsum([0, *sizes]).tolist()
        if types.is_map(kind):
            keys = pa.array(list(map(str, range(offsets[-1]))), kind.key_type)
            return pa.MapArray.from_arrays(
                offsets, keys, child(kind.item_type, offsets[-1]), type=kind, mask=mask
            )
        bounds = [offsets[:-1], sizes] if "view" in str(kind).partition("<")[0] else [offsets]
        return type(pa.nulls(0, kind)).from_arrays(
            *bounds, child(kind.value_type, offsets[-1]), type=kind, mask=mask
        )
    items = [
        None if null else item for null, item in zip(is_null, values(random, kind, count, tame), strict=True)
    ]
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(pa.array(items, kind.storage_type))
    return pa.array(items, kind)


def table(random, kinds, count=40, *, tame=False):
    """Its columns are c0, c1 and so on, and `row`. They start at an offset, and are in two chunks."""
    columns = {
        f"c{i}": column(random, kind, count + 3, tame=tame, has_nulls=random.random() < 0.7)
        for i, kind in enumerate(kinds)
    }
    whole = pa.table(columns).slice(3).append_column("row", pa.array(range(count)))
    cut = random.randrange(count)
    return pa.concat_tables([whole[:cut], whole[cut:]])
