"""Users' frames, read into plain columns once, at the edge."""

import sys
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.columns import Column, as_numbers, as_text, is_missing, missing_of
from hitherto.columns.fields import Field, Kind
from hitherto.columns.forks import check_polars_runs
from hitherto.columns.names import find_name
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME, ORDER_ONLY, Times
from hitherto.errors import ColumnError, did_you_mean, shorten
from hitherto.graph.graph import Schema
from hitherto.io.objects import from_objects
from hitherto.io.plan_time import read_plan_time
from hitherto.io.series import from_pandas, from_polars, in_width
from hitherto.time.grid import NO_GRID, Grid, grid_on


class Frame:
    """A Polars or pandas frame. A pandas frame's named index levels count as columns."""

    def __init__(self, data: Any) -> None:
        check_polars_runs()
        pandas = sys.modules.get("pandas")
        self.is_pandas = pandas is not None and isinstance(data, pandas.DataFrame)
        self.data: Any = data if self.is_pandas else _as_polars(data)
        self.n: int = len(self.data)
        self._labels = {str(label): label for label in self.data.columns}
        self._levels: dict[str, int] = {}
        self._added: dict[str, Any] = {}
        if self.is_pandas:
            index = data.index
            for level, name in enumerate(index.names):
                if name is not None or index.dtype.kind == "M":
                    self._levels["index" if name is None else str(name)] = level
        self.names = list(self._labels | self._levels)

    def find(self, name: str) -> str | None:
        """The frame's spelling of a name, whatever its case or surrounding spaces."""
        if name in self._labels or name in self._levels or name in self._added:
            return name
        return find_name(name, self.names)

    def require(self, name: str, where: str = "The table") -> str:
        if (found := self.find(name)) is None:
            raise ColumnError(f"{where} has no column {name!r}. {did_you_mean(name, self.names)}")
        return found

    def add(self, name: str, values: Any) -> None:
        """Take values that are in the frame's row order, such as `y`, as one more column."""
        if not isinstance(values, pl.Series) and not hasattr(values, "iloc"):
            values = np.asarray(values)
        if len(values.shape) == 2 and values.shape[1] == 1:
            values = values.iloc[:, 0] if hasattr(values, "iloc") else values[:, 0]
        if values.shape != (self.n,):
            raise ColumnError(
                f"y must hold one value for each of {self.n} rows, not {values.shape}."
            )
        if isinstance(values, np.ndarray):
            values = (
                from_objects(name, values.tolist()) if values.dtype == object else pl.Series(values)
            )
        self._added[name] = values

    def series(self, name: str) -> Any:
        """A column as the library holds it."""
        own = self.require(name)
        if own in self._added:
            return self._added[own]
        if own not in self._labels:
            return self.data.index.get_level_values(self._levels[own]).to_series()
        if not self.is_pandas:
            return self.data.get_column(own)
        series = self.data[self._labels[own]]
        if len(series.shape) > 1:
            raise ColumnError(f"The table has several columns named {own!r}. Rename all but one.")
        return series

    def column(self, name: str, masked: bool = False) -> tuple[Field, Column]:
        series = self.series(name)
        if isinstance(series, pl.Series):
            return from_polars(name, series, masked)
        return from_pandas(name, series)

    def read(
        self,
        names: Iterable[str],
        time: Iterable[str],
        like: Schema | None = None,
        masked: Collection[str] = (),
        grid: Grid = NO_GRID,
    ) -> tuple[Table, Schema]:
        """Those of `names` that the frame has, and its time. `like` holds the types expected.

        The time is read by the grid of `like`, or else by `grid`, and carries it.
        """
        fields, columns = {}, {}
        for name in dict.fromkeys(names):
            if self.find(name) is not None:
                expected = like.columns.get(name) if like else None
                fields[name], columns[name] = conform(*self.column(name, name in masked), expected)
        time_field = ticks = None
        grid = like.grid if like else grid
        if time := list(time):
            time_field, found = read_plan_time(self, time, grid)
            grid = grid_on(found)
            time_field, column = conform(time_field, found, like.time if like else None)
            ticks = (
                column if isinstance(column, Times) else Times(np.full(self.n, NO_TIME), ORDER_ONLY)
            )
            ticks.grid = grid
        return Table(self.n, columns, ticks), Schema(fields, time_field, grid)


def conform(field: Field, column: Column, expected: Field | None) -> tuple[Field, Column]:
    """Refuse a column that cannot stand in for the one that the plan was fitted on."""
    if expected is None:
        return field, column
    if field.sort == expected.sort:
        if expected.kind is Kind.FLAG and field.kind is not Kind.FLAG:
            values = as_numbers(column)
            if (odd := values[(values != 0) & (values != 1) & ~np.isnan(values)]).size:
                raise ColumnError(
                    f"{field.name!r} holds {odd[0]:g}, but the plan was fitted on true and false. "
                    "Convert the column, or fit again."
                )
        return expected, in_width(column, field.bits, expected.bits)
    if is_missing(column).all():
        return expected, missing_of(expected, len(column))
    example = (
        f", such as {shorten(repr(as_text(column).drop_nulls()[0]))}"
        if field.sort == "text"
        else ""
    )
    raise ColumnError(
        f"{field.name!r} holds {field.sort}{example}, but the plan was fitted on {expected.sort}. "
        "Convert the column, or fit again."
    )


def _ordered_dictionaries(data: Any) -> list[pl.Series]:
    """Those of a pyarrow table, as Enums. Polars would make unordered categories of them."""
    pyarrow = sys.modules.get("pyarrow")
    if pyarrow is None or not isinstance(data, pyarrow.Table):
        return []
    enums = []
    for name, column in zip(data.column_names, data.columns, strict=True):
        if getattr(column.type, "ordered", False):
            levels = pl.Series(column.combine_chunks().dictionary)
            if levels.dtype == pl.String:
                enums.append(pl.Series(column).cast(pl.Enum(levels.drop_nulls())).alias(name))
    return enums


def _as_polars(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if isinstance(data, Mapping) or hasattr(data, "__arrow_c_stream__"):
        try:
            return pl.DataFrame(data).with_columns(_ordered_dictionaries(data))
        except (pl.exceptions.PolarsError, TypeError) as error:
            raise ColumnError(f"Cannot make a table of the input: {error}") from None
    raise ColumnError(
        f"Expected a Polars or pandas DataFrame, not {type(data).__name__}: "
        "a plan finds its columns by name. For a file, use ht.read(path)."
    )
