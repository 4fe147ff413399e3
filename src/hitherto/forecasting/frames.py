"""Entities and times as the kind of frame, and the types, that a forecaster was fitted on."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.categories import as_categories
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.engine.sources import SourceTables
from hitherto.errors import ColumnError
from hitherto.graph.graph import Graph
from hitherto.io.frames import Frame
from hitherto.io.output import to_pandas, to_polars
from hitherto.kernels.arrays import Array
from hitherto.time.grid import FRACTION_TICKS, UNITS, grid_on

_WIDTHS = (8, 16, 32, 64)
_POLARS_TYPES: dict[str, Any] = {
    str(dtype): dtype
    for dtype in (
        *(getattr(pl, f"{kind}{bits}") for kind in ("Int", "UInt") for bits in _WIDTHS),
        *(pl.Float32, pl.Float64, pl.Boolean, pl.Categorical()),
        *(pl.Duration(unit) for unit in ("ms", "us", "ns")),
    )
}


@dataclass(frozen=True)
class Flavour:
    is_pandas: bool
    # Of the entity's and the time's columns, as the library spells them.
    types: Mapping[str, str]

    @classmethod
    def of(cls, frame: Frame, graph: Graph) -> "Flavour":
        names = (*graph.roles.by, *graph.roles.time)
        return cls(frame.is_pandas, {name: str(frame.series(name).dtype) for name in names})

    def frame(self, sources: SourceTables, rows: Table, values: Mapping[str, Array]) -> Any:
        """The rows' entity and time, and then `values`."""
        graph, schema = sources.graph, sources.schema
        labels = [(schema.columns[name], rows.columns[name]) for name in graph.roles.by]
        if schema.time is not None and rows.time is not None:
            labels.append((schema.time, rows.time))
        columns = {field.name: self._series(field, column) for field, column in labels}
        if clashes := columns.keys() & values.keys():
            raise ColumnError(
                f"A forecast has a column {min(clashes)!r}, and so has the table. Rename yours."
            )
        if not self.is_pandas:
            added = {name: pl.Series(each, nan_to_null=True) for name, each in values.items()}
            return pl.DataFrame(columns | added)
        import pandas as pd

        return pd.DataFrame(columns | dict(values))

    def _series(self, field: Field, column: Column) -> Any:
        written: Any = self.types.get(field.name, "")
        if isinstance(column, np.ndarray) and column.dtype.kind in "iu":
            return self._typed(column, written, field)
        if not isinstance(column, Times):
            found = as_categories(column)
            levels = [*found.levels, *[None] * bool((found.codes < 0).any())]
            return self._typed(levels, written, field, found.codes)
        grid = grid_on(column)
        if grid.axis == "elapsed" and grid.unit is None:
            return self._typed(column.ticks.view(column.dtype.replace("M", "m")), written, field)
        if not grid.is_dated:
            scale = UNITS[grid.unit] if grid.unit else FRACTION_TICKS ** (grid.axis == "fractions")
            is_whole = not (column.ticks % scale).any()
            numbers = column.ticks // scale if is_whole else column.ticks / scale
            return self._typed(numbers, written * (is_whole and _holds(written, numbers)), field)
        if self.is_pandas:
            series = to_pandas([field], [column], "float64", range(len(column)))[field.name]
            return (
                series.astype(written) if written.startswith(("period", "datetime64")) else series
            )
        dates = to_polars([field], [column], "float64").to_series()
        return dates.dt.cast_time_unit("ms") if "time_unit='ms'" in written else dates

    def _typed(self, values: Any, written: Any, field: Field, codes: Array | None = None) -> Any:
        """The values in their column's type; with `codes`, those at these places."""
        if self.is_pandas:
            import pandas as pd

            series = pd.Series(values, dtype=object if codes is not None else None)
            series = series.astype(written) if written else series
            return series if codes is None else series.take(codes).reset_index(drop=True)
        found = pl.Series(values, strict=False)
        if field.kind is Kind.CATEGORY and field.levels is not None:
            found = found.cast(pl.Enum(field.levels))
        elif written in _POLARS_TYPES:
            found = found.cast(_POLARS_TYPES[written])
        return found if codes is None else found.gather(np.asarray(codes))


def _holds(written: str, numbers: Array) -> bool:
    """Whether a type has room for these times, which run past those that it was chosen for."""
    found = re.match(r"u?int(8|16|32)", written.lower())
    return not found or int(numbers.max(initial=0)) <= np.iinfo(found[0]).max
