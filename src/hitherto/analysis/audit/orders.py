"""The orders in which a function may return its rows: as given, or sorted."""

from typing import NamedTuple

import numpy as np
import polars as pl

from hitherto.analysis.audit.edits import Edit
from hitherto.analysis.audit.outputs import comparable
from hitherto.analysis.audit.tables import AuditedTable
from hitherto.kernels.arrays import Ints


class Sort(NamedTuple):
    keys: tuple[str, ...]
    is_reversed: bool = False


class Orders:
    def __init__(self, table: AuditedTable) -> None:
        self._keys = pl.DataFrame({"time": table.ticks, "entity": table.entity})
        by = [f"by{place}" for place in range(len(table.by))]
        for key, name in zip(by, table.by, strict=True):
            values = table.frame.series(name)
            is_text = table.frame.column(name)[0].sort == "text"
            plain = list(map(str, values.to_list())) if is_text else comparable(table.frame, name)
            self._keys = self._keys.with_columns(pl.Series(key, plain))
        keys = [("index",), (*by, "time"), ("time",), ("time", *by), ("met", "time")]
        sorts = [*map(Sort, keys), *(Sort(each, True) for each in keys[1:3])]
        whole = Edit.keeping(table, np.arange(table.frame.n))
        # The table's rows under each.
        self.sorts = {sort: self.rows(sort, whole) for sort in sorts}

    def alike(self, sort: Sort) -> list[Sort]:
        """Those that the table itself cannot tell from this one."""
        return [other for other, rows in self.sorts.items() if (rows == self.sorts[sort]).all()]

    def rows(self, sort: Sort, edit: Edit) -> Ints:
        """`edit.rows`, sorted."""
        keys = self._keys[edit.values].with_columns(self._keys["time"].gather(edit.times))
        keys = keys.with_row_index().with_columns(met=pl.col("index").min().over("entity"))
        order = keys.sort(sort.keys, maintain_order=True)["index"].to_numpy()
        rows: Ints = edit.rows[order[::-1] if sort.is_reversed else order]
        return rows
