"""A Parquet, Arrow or Feather file as blocks, which keep their own types."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

import polars as pl

from hitherto.columns.names import name_key
from hitherto.errors import FileError, warn
from hitherto.reader.input_files import Block, InputFile
from hitherto.reader.options import Options, option

BLOCK_CELLS = 4_000_000

# Without this setting, Polars panics at a zone such as +05:30.
_ANY_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
# Polars has zones only for offsets of whole hours. These places keep the others all year round.
_PLACES = {"+04:30": "Asia/Kabul", "+05:30": "Asia/Kolkata", "+05:45": "Asia/Kathmandu"}
_PLACES |= {"+06:30": "Asia/Yangon", "+09:30": "Australia/Darwin", "-09:30": "Pacific/Marquesas"}
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_DAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_MICROSECONDS = {"h": 3600 * 10**6, "min": 60 * 10**6, "t": 60 * 10**6, "s": 10**6, "ms": 1000}


class Columnar:
    def __init__(self, source: InputFile, options: Options, needed: Collection[str] | None) -> None:
        self.source, self.options, source.unit = source, options, "row"
        with self._guard():
            scan = self._scan()
            mended = (self._mended(name, dtype) for name, dtype in scan.collect_schema().items())
            self.scan = scan.with_columns(each for each in mended if each is not None)
            self.schema = self.scan.collect_schema()
            self.height: int = self.scan.select(pl.len()).collect().item()
        self.unread = {name for name in self.schema if needed and name_key(name) not in needed}
        if len(self.unread) == len(self.schema):
            self.unread.clear()

    def __iter__(self) -> Iterator[Block]:
        step = max(BLOCK_CELLS // max(len(self.schema) - len(self.unread), 4), 1)
        scan = self.scan.with_columns(pl.lit(None).alias(name) for name in self.unread)
        for start in range(0, max(self.height, 1), step):
            with self._guard():
                cells = scan.slice(start, step).collect()
            yield Block(self.source, cells, range(start + 1, start + 1 + step))

    def has_values(self, name: str) -> bool:
        with self._guard():
            return bool(self.scan.select(pl.col(name).count()).collect().item())

    def _scan(self) -> pl.LazyFrame:
        content = self.source.unpacked()
        if self.source.notes["format"] == "Arrow stream":
            return pl.read_ipc_stream(content).lazy()
        if self.source.notes["format"] == "Arrow":
            return pl.scan_ipc(content, glob=False, hive_partitioning=False)
        parquet = partial(pl.scan_parquet, content, glob=False, hive_partitioning=False)
        # As nanoseconds, an INT96 time outside 1677 to 2262 is clipped to an end of the range.
        ticks = pl.selectors.datetime("ns").as_expr().to_physical()
        clipped = parquet().select(((ticks == 2**63 - 1) | (ticks <= 1 - 2**63)).any()).collect()
        schema = parquet().collect_schema()
        for each in clipped:
            if each.any():
                schema[each.name] = pl.Datetime("us", getattr(schema[each.name], "time_zone", None))
        coarser = pl.ScanCastOptions(datetime_cast="nanosecond-downcast")
        return parquet(schema=schema, cast_options=coarser) if any(map(any, clipped)) else parquet()

    def _mended(self, name: str, dtype: pl.DataType) -> pl.Expr | None:
        """A pandas period as its start, or times with a bare offset in a zone that has it."""
        column, offset = pl.col(name), getattr(dtype, "time_zone", None) or ""
        if isinstance(dtype, pl.Datetime) and offset.startswith(("+", "-")):
            if offset not in _PLACES and not self.options.time_zone:
                warn(
                    f"Column {name!r} of {self.source.label} is read in UTC, not at {offset}. "
                    f"For local hours, name the zone, as in {option('time_zone', 'Asia/Tehran')}."
                )
            zone = _PLACES.get(offset, "UTC")
            return column.to_physical().cast(pl.Datetime(dtype.time_unit, zone))
        if not isinstance(dtype, pl.BaseExtension) or dtype.ext_name() != "pandas.period":
            return None
        freq = json.loads(dtype.ext_metadata() or "{}").get("freq", "")
        unit, _, end = freq.lstrip("0123456789").partition("-")
        count = pl.when(column.ext.storage() != -(2**63)).then(column.ext.storage())
        if months := {"M": 1, "Q": 3, "Y": 12, "A": 12}.get(unit):
            first = count * months + _MONTHS.index(end or "DEC") - 11
            return pl.date(1970 + first // 12, first % 12 + 1, 1).alias(name)
        if unit in ("D", "W"):
            return (count if unit == "D" else count * 7 + _DAYS.index(end) - 10).cast(pl.Date)
        if unit.lower() in _MICROSECONDS:
            return (count * _MICROSECONDS[unit.lower()]).cast(pl.Datetime("us"))
        raise FileError(
            f"Column {name!r} of {self.source.label} holds periods of {freq!r}, which cannot be "
            "read. In pandas, convert it with .dt.to_timestamp() and save it again."
        )

    @contextmanager
    def _guard(self) -> Iterator[None]:
        was_set = _ANY_ZONE in os.environ
        os.environ.setdefault(_ANY_ZONE, "1")
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).splitlines()[0]
            raise FileError(f"{self.source.label} is damaged or cut short: {reason}.") from error
        finally:
            if not was_set:
                os.environ.pop(_ANY_ZONE, None)


def common_schema(files: list[Columnar]) -> pl.Schema:
    """The types that hold every file's values. A column with no values fits any type."""
    schema = pl.Schema(files[0].schema)
    for name in schema:
        having = [file for file in files if name in file.schema]
        if len({file.schema[name] for file in having}) == 1:
            continue
        first, *rest = [file for file in having if file.has_values(name)] or having[:1]
        for file in rest:
            if _family(file.schema[name]) != _family(first.schema[name]):
                raise FileError(
                    f"Column {name!r} is {first.schema[name]} in {first.source.label} but "
                    f"{file.schema[name]} in {file.source.label}. "
                    "Save the files with the same types."
                )
        empties = [pl.DataFrame(schema={name: file.schema[name]}) for file in (first, *rest)]
        schema[name] = pl.concat(empties, how="vertical_relaxed").dtypes[0]
    return schema


def _family(dtype: pl.DataType) -> object:
    if isinstance(dtype, pl.Datetime):
        return dtype.time_zone
    return int if dtype.is_integer() else float if dtype.is_float() else dtype
