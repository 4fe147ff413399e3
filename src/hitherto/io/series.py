"""One Polars or pandas column as a plain column."""

import datetime as dt
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hitherto.columns.columns import Categories, Column, Text, take_or_miss, unmasked
from hitherto.columns.fields import Field, Kind
from hitherto.columns.masked import Masked
from hitherto.columns.times import MICROS, NANOS, NO_TIME, Times
from hitherto.errors import ColumnError, listing
from hitherto.io.objects import from_decimals, from_objects, is_missing
from hitherto.kernels.arrays import Array, Ints
from hitherto.kernels.threads import CHUNK_ROWS, in_chunks
from hitherto.kernels.widths import PRECISION, restate
from hitherto.time.spans import DAY, HOUR

if TYPE_CHECKING:
    import pandas as pd

_SHORT_ROWS = 1 << 14
_PLAIN_INTEGERS = (pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64)
_MICROS_PER = {"D": DAY // MICROS, "s": 1_000_000, "ms": 1000, "us": 1}


def from_polars(name: str, series: pl.Series, masked: bool = False) -> tuple[Field, Column]:
    """Durations and times of day become numbers of hours. `masked` allows a `Masked` column."""
    # Many of a series' methods would take a name such as "^a$" for a pattern.
    series, dtype = series.alias(""), series.dtype
    if isinstance(dtype, pl.Datetime):
        zone = "UTC" if dtype.time_zone == "Etc/UTC" else dtype.time_zone
        times = _times(_view(series).view(np.int64), dtype.time_unit, zone)
        return Field(name, Kind.TIME, zone=zone), times
    if isinstance(dtype, pl.Float64):
        masked = masked and len(series) > _SHORT_ROWS and series.has_nulls()
        return Field(name), _masked(series) if masked else _view(series)
    if isinstance(dtype, _PLAIN_INTEGERS) and not series.has_nulls():
        return Field(name), _view(series)
    if isinstance(dtype, pl.Date):
        days = series.to_physical()
        ticks = _view(days.cast(pl.Int64).fill_null(NO_TIME) if days.has_nulls() else days)
        return Field(name, Kind.TIME, is_date=True), _times(ticks, "D", None)
    if isinstance(dtype, pl.String):
        return Field(name, Kind.TEXT), Text(series)
    if isinstance(dtype, pl.Enum):
        levels = tuple(dtype.categories)
        codes = _view(series.to_physical().cast(pl.Int32).fill_null(-1))
        return Field(name, Kind.CATEGORY, levels), Categories(codes, levels)
    if isinstance(dtype, pl.Categorical):
        return Field(name, Kind.CATEGORY), _factorised(series)
    if isinstance(dtype, pl.Boolean):
        return Field(name, Kind.FLAG), _view(
            series.cast(pl.Float64 if series.has_nulls() else pl.UInt8)
        )
    if dtype in (pl.Time, pl.Duration):
        unit = dtype.time_unit if isinstance(dtype, pl.Duration) else "ns"
        per_hour = HOUR if unit == "ns" else HOUR // MICROS // _MICROS_PER[unit]
        return Field(name), _view(series.to_physical()) / per_hour
    if isinstance(dtype, pl.Decimal):
        return from_polars(name, from_decimals(name, series))
    if isinstance(dtype, pl.Object):
        plain = from_objects(name, series.to_list())
        if plain.dtype != pl.Object:
            return from_polars(name, plain)
    if dtype.is_integer() and (series.cast(pl.Float64).abs() >= 2**53).any():
        return Field(name), _factorised(series)
    if dtype in (pl.Float32, pl.Float16):
        return Field(name, bits=32 if dtype == pl.Float32 else 16), _view(series.cast(pl.Float64))
    if dtype.is_numeric() or dtype == pl.Null:
        return Field(name), _view(series.cast(pl.Float64))
    raise ColumnError(
        f"{name!r} has the type {dtype}, which no step can read. "
        "Convert it to numbers, text, true and false, or times."
    )


def from_pandas(name: str, series: "pd.Series[Any]") -> tuple[Field, Column]:
    """Needs pyarrow only for columns that are held in it already."""
    import pandas as pd

    series = _plain(name, series)
    dtype = series.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _from_categorical(name, series.cat.codes.to_numpy(np.int32), dtype)
    if isinstance(dtype, pd.DatetimeTZDtype):
        zone, instants = zone_name(dtype.tz), series.dt.tz_convert(None).to_numpy()
    elif isinstance(dtype, np.dtype) and dtype.kind == "M":
        zone, instants = None, series.to_numpy()
    else:
        return from_polars(name, _as_polars(name, series))
    unit = np.datetime_data(instants.dtype)[0]
    ticks = _writable(np.ascontiguousarray(instants).view(np.int64))
    return Field(name, Kind.TIME, zone=zone), _times(ticks, unit, zone)


def in_width(column: Column, given: int, wanted: int) -> Column:
    """Floats of `given` bits, as a column of `wanted` bits holds the numbers that they print as."""
    if given == wanted or not isinstance(column := unmasked(column), np.ndarray):
        return column
    if column.dtype != np.float64:
        return column
    values, out = column, np.empty(len(column))
    precisions = PRECISION[given], PRECISION[wanted]
    in_chunks(lambda rows: restate(values[rows], *precisions, out[rows]), len(out))
    return out


def zone_name(zone: dt.tzinfo) -> str:
    """The IANA name of a zoneinfo, pytz or dateutil zone, or else its offset, as `UTC-08:00`."""
    path = getattr(zone, "_filename", "").rpartition("zoneinfo/")[2]
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None) or path:
        return "UTC" if name == "Etc/UTC" else str(name)
    if (offset := zone.utcoffset(None)) is None:
        raise ColumnError(f"The time zone {zone!r} has no name. Use one such as 'Europe/Berlin'.")
    return str(dt.timezone(offset))


def _plain(name: str, series: "pd.Series[Any]") -> "pd.Series[Any]":
    """The rarer pandas types as common ones. A period is its start."""
    import pandas as pd

    dtype = series.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _plain(name, pd.Series(series.to_numpy()))
    if isinstance(dtype, np.dtype) and dtype.kind == "O":
        return _typed_times(name, series)
    if isinstance(dtype, pd.ArrowDtype) and getattr(dtype.pyarrow_dtype, "ordered", False):
        return pd.Series(series.array.__arrow_array__().to_pandas())
    if isinstance(dtype, pd.PeriodDtype):
        return pd.Series(pd.PeriodIndex(series).to_timestamp())
    if isinstance(dtype, pd.ArrowDtype) and (zone := getattr(dtype.pyarrow_dtype, "tz", None)):
        return series.astype(pd.DatetimeTZDtype(dtype.pyarrow_dtype.unit, zone))
    return series


def _typed_times(name: str, series: "pd.Series[Any]") -> "pd.Series[Any]":
    """Objects that are times, in the zone that they show. Polars would move them to UTC."""
    import pandas as pd

    first = next((value for value in series.to_numpy() if not is_missing(value)), None)
    if not isinstance(first, dt.datetime | np.datetime64 | pd.Period):
        return series
    present = series.dropna().tolist()
    if all(isinstance(value, pd.Period) for value in present):
        starts = [None if is_missing(value) else value.start_time for value in series]
        return _typed_times(name, pd.Series(starts, dtype=object))
    if not all(isinstance(value, dt.datetime | np.datetime64) for value in present):
        return series
    shown = {id(zone := getattr(value, "tzinfo", None)): zone for value in present}.values()
    zones = {zone and zone_name(zone): zone for zone in shown}
    if len(zones) > 1:
        raise ColumnError(
            f"{name!r} mixes time zones: {listing(zones)}. Put it in one, as in "
            "pd.to_datetime(column, utc=True).dt.tz_convert('Europe/Berlin')."
        )
    (zone,) = zones.values()
    unit: Any = "ns" if any(pd.Timestamp(value).nanosecond for value in present) else "us"
    dtype = pd.DatetimeTZDtype(unit, zone) if zone else np.dtype(f"M8[{unit}]")
    return pd.Series(series.where(series.notna(), None).to_numpy(object), dtype=dtype)


def _as_polars(name: str, series: "pd.Series[Any]") -> pl.Series:
    import pandas as pd

    if isinstance(series.array, pd.arrays.ArrowExtensionArray):
        return pl.Series(series.array.__arrow_array__())
    if series.dtype.kind == "m":
        return pl.Series(series.to_numpy() / np.timedelta64(1, "h"))
    if series.dtype.kind in "fiub":
        if isinstance(series.dtype, np.dtype):
            native = series.dtype.newbyteorder("=") if series.dtype.itemsize <= 8 else np.float64
            return pl.Series(series.to_numpy(native))
        plain = series.to_numpy(series.dtype.numpy_dtype, na_value=0)  # type: ignore[attr-defined]
        return pl.Series(plain).set(pl.Series(series.isna().to_numpy()), None)
    if pd.api.types.infer_dtype(objects := series.to_numpy(object), skipna=False) == "string":
        return pl.Series(objects.tolist(), dtype=pl.String)
    if pd.api.types.infer_dtype(objects, skipna=True) == "string":
        return pl.Series(np.where(series.isna(), np.array(None), objects).tolist(), dtype=pl.String)
    return from_objects(name, objects.tolist())


def _from_categorical(
    name: str, codes: Array, dtype: "pd.CategoricalDtype"
) -> tuple[Field, Column]:
    """Numbers that were declared categories are numbers alone and a category inside a step."""
    if dtype.categories.dtype.kind in "iuf":
        levels = tuple(dtype.categories.tolist())
        return Field(name, levels=levels), Categories(codes, levels)
    if dtype.categories.dtype.kind in "Mb":
        field, values = from_pandas(name, dtype.categories.to_series())
        return field, take_or_miss(values, codes.astype(np.int64))
    levels = tuple(map(str, dtype.categories))
    return Field(name, Kind.CATEGORY, levels if dtype.ordered else None), Categories(codes, levels)


def _factorised(series: pl.Series) -> Categories:
    ids = series.to_physical()
    firsts = ids.arg_unique()
    firsts = firsts.filter(ids.gather(firsts).is_not_null())
    places = pl.int_range(len(firsts), dtype=pl.Int32, eager=True)
    codes = ids.replace_strict(ids.gather(firsts), places, default=-1, return_dtype=pl.Int32)
    return Categories(_view(codes), series.gather(firsts).to_list())


def _times(ticks: Array, unit: str, zone: str | None) -> Times:
    if unit in ("ns", "us"):
        return Times(ticks, NANOS if unit == "ns" else MICROS, zone)
    micros: Ints = np.empty(len(ticks), np.int64)

    def widen(part: slice) -> None:
        np.multiply(ticks[part], _MICROS_PER[unit], out=micros[part], dtype=np.int64)
        if ticks.itemsize == 8:
            micros[part][ticks[part] == NO_TIME] = NO_TIME

    in_chunks(widen, len(ticks), 4 * CHUNK_ROWS)
    return Times(micros, MICROS, zone)


def _view(series: pl.Series) -> Array:
    """The series' values, with NaN for null; its own memory if that is long and has no nulls."""
    if len(series) <= _SHORT_ROWS:
        return series.to_numpy(writable=True)
    if series.has_nulls() and series.dtype == pl.Float64:
        return _masked(series).whole()  # Polars does this on one thread, with a branch per value.
    return _writable(series.to_numpy())


def _masked(series: pl.Series) -> Masked:
    import nanoarrow

    (chunk,) = nanoarrow.c_array_stream(series.rechunk())
    validity, data = chunk.view().buffers
    values = np.frombuffer(data, np.float64)[chunk.offset : chunk.offset + len(series)]
    return Masked(_writable(values), _writable(np.frombuffer(validity, np.uint8)), chunk.offset)


def _writable(values: Array) -> Array:
    """The same memory without its read-only flag, for which Numba would compile a second time."""
    if values.flags.writeable:
        return values
    interface = values.__array_interface__
    interface["data"] = (interface["data"][0], False)
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=values))
