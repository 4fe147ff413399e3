"""How one category becomes indicator columns, for `OneHot` and `Interact`."""

import heapq
from collections import Counter
from collections.abc import Mapping
from itertools import count
from typing import Any

import numpy as np

from hitherto.columns.blocks import Indicators
from hitherto.columns.categories import any_below, level_at, recode_lazily
from hitherto.columns.columns import Column, is_missing
from hitherto.columns.fields import Field
from hitherto.errors import ColumnError, PlanError, warn
from hitherto.graph.binding import Context, State, Training
from hitherto.kernels.arrays import Ints
from hitherto.steps.levels import (
    in_order,
    is_calendar_part,
    level_names,
    show_level,
    tally_levels,
    with_twins,
)

MAX_DENSE_WIDTH = 10_000
MAX_SPARSE_WIDTH = 2_000_000
_UNSEEN = -2


def learn_levels(
    context: Context, training: Training, max_levels: Mapping[int, int | None]
) -> list[State]:
    """The state of an `Encoding` for each input column whose place is a key of `max_levels`."""
    fields = context.fields
    pooled = [place for place, most in max_levels.items() if most]
    read = [place for place in max_levels if place in pooled or not is_calendar_part(fields[place])]
    counts = dict(zip(read, tally_levels(training, read, pooled), strict=True)) if read else {}
    return [
        _choose_levels(fields[place], counts.get(place, Counter()), most, context.output)
        for place, most in max_levels.items()
    ]


def _choose_levels(field: Field, counts: Counter[Any], most: int | None, output: str) -> State:
    missing = counts.pop(None, 0) > 0 and not is_calendar_part(field)
    levels = counts.keys() if field.levels is None else field.levels
    check_width(min(len(levels), most or len(levels)), repr(field.name), output)
    kept = in_order(field, levels)
    if most is not None and len(kept) > most:
        kept = in_order(field, heapq.nlargest(most, kept, key=counts.__getitem__))
    return {"levels": kept, "other": len(kept) < len(levels), "missing": missing}


def check_width(width: int, what: str, output: str) -> None:
    sparse = output == "sparse"
    if width > (limit := MAX_SPARSE_WIDTH if sparse else MAX_DENSE_WIDTH):
        raise PlanError(
            f"{what} would give {width:,} columns, nearly all zeros; the limit is {limit:,}. "
            "If it is an id, leave it out. Otherwise keep the commonest levels with "
            "OneHot(..., max_levels=100)" + ("." if sparse else ', or use output="sparse".')
        )


class Encoding:
    """A category's columns: its levels in order, then `other`, then `missing`."""

    def __init__(self, field: Field, state: State, drop_first: bool) -> None:
        levels = state["levels"]
        extras = [extra for extra in ("other", "missing") if state[extra]]
        names = [*level_names(field, levels, extras), *extras]
        notes = [f"1 for {show_level(field, level)}" for level in levels]
        notes += ["1 for rare and unseen levels"] * state["other"]
        notes += ["1 for a missing value"] * state["missing"]
        self.names = [f"{field.name}_{name}" for name in names[drop_first:]]
        self.notes = notes[drop_first:]

        self._field = field
        self._dropped = names[0] if drop_first and names else None
        # A dropped first level has the code -1, which sets no column.
        self._places = with_twins(field, dict(zip(levels, count(-drop_first))))
        self._unseen = len(levels) - drop_first if state["other"] else _UNSEEN
        self._missing = len(self.names) - 1 if state["missing"] else self._unseen
        self._keeps_missing = is_calendar_part(field)
        if self._keeps_missing:
            self._missing = -1

    def indicators(self, column: Column) -> Indicators:
        codes = recode_lazily(column, self._places, self._unseen, self._missing)
        missing = None
        if not self._keeps_missing:
            if self._unseen == _UNSEEN and any_below(codes, -1):
                self._report(column, np.flatnonzero(codes[:] == _UNSEEN))
                codes = np.maximum(codes[:], -1)
        elif not (isinstance(column, np.ndarray) and column.dtype.kind in "iu"):
            missing = is_missing(column)
            missing = missing if missing.any() else None
        return Indicators(codes, len(self.names), missing=missing)

    def _report(self, column: Column, rows: Ints) -> None:
        level = level_at(column, rows[0])
        value = show_level(self._field, level)
        found = f"{self._field.name!r} holds {value}, which training did not"
        remedy = (
            "Fill it first, as in Fill(..., value=...)"
            if level is None
            else "Pool rare levels into 'other' with OneHot(..., max_levels=)"
        )
        if self._dropped is not None:
            raise ColumnError(
                f"{found}, and all zeros would mean the dropped level {self._dropped!r}. "
                f"{remedy}, or use drop_first=False."
            )
        many = "1 row gets" if len(rows) == 1 else f"{len(rows):,} rows with unseen levels get"
        warn(f"{found}, so {many} all zeros. {remedy}, or fit again.")
