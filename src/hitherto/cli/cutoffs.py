"""Makes a plan's rows as its file's `[cutoffs]` says."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from hitherto.errors import HithertoError, PlanError, listing
from hitherto.graph.literals import column_names
from hitherto.io.data_files import Expected
from hitherto.io.frames import Frame
from hitherto.run.cutoffs import cutoffs


class Cutoffs(NamedTuple):
    # The table that they are made from; None for the data file.
    source: str | None
    # Its time and entity, and what the plan calls the entity and the time.
    time: str
    by: tuple[str, ...]
    names: tuple[str, ...]
    options: dict[str, Any]

    @classmethod
    def of(cls, written: Mapping[str, Any], expected: Expected) -> "Cutoffs":
        """Fill in the time and the entity from the plan, and have `expected` read them."""
        options, roles = dict(written), expected.roles
        source, time, by = options.pop("source", None), roles.time, roles.by
        if source is not None:
            join = roles.joins[source]
            theirs = dict(zip(join.ours, map(join.bare, join.theirs), strict=True))
            time, by = tuple(map(join.bare, join.time)), tuple(theirs.get(k, k) for k in by)
        time = column_names(options.pop("time", time), "time")
        by = column_names(options.pop("by", by), "by")
        if len(time) != 1 or len(roles.time) != 1:
            raise PlanError(
                "[cutoffs] needs one time column in the table that they are made from, and one "
                'name for it in the plan, as in time = "date".'
            )
        if len(by) != len(roles.by):
            raise PlanError(
                f"[cutoffs] are by {listing(by) or 'nothing'}, but the plan is by "
                f"{listing(roles.by) or 'nothing'}. Name one column for each of the plan's."
            )
        prefix = "" if source is None else f"{source}."
        expected.columns.add_time(prefix + time[0])
        for ours, their in zip(roles.by, by, strict=True):
            expected.columns.add_keys(ours, prefix + their)
        return cls(source, time[0], by, roles.by + roles.time, options)

    def made_from(self, table: Frame) -> pl.DataFrame:
        try:
            rows: pl.DataFrame = cutoffs(table.data, self.time, self.by, **self.options)
        except HithertoError as error:
            error.blame("[cutoffs]")
            raise
        own = map(table.require, (*self.by, self.time))
        return rows.rename(dict(zip(own, self.names, strict=True)))
