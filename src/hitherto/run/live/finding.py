"""Finds the kept row that a given one is the same as, or that late values belong to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hitherto.columns.table import Table, stack
from hitherto.engine.identity import revised
from hitherto.errors import HistoryError
from hitherto.io.cells import plain, plain_key
from hitherto.run.live.entities import EntityRows, Key, as_kept, row_key, sliced
from hitherto.run.live.grouping import Grouping
from hitherto.run.live.state import StateView

_FIRST, _SECOND = np.array([0]), np.array([1])


class Found(NamedTuple):
    key: Key
    rows: EntityRows
    at: int

    @property
    def row(self) -> Table:
        return sliced(self.rows.table, self.at, self.at + 1)


def find_same(view: StateView, grouping: Grouping, key: Key, row: Table) -> Found | None:
    """Find the kept row that this one repeats; `key` is its entity. An event with no id is new."""
    identity = grouping.identity
    if identity.compares_values:
        return None
    if identity.id:
        if (owner := view.key_of(grouping, row_key(row, identity.id))) is None:
            return None
        key, rows = owner, view.get(grouping, owner)
        start, stop = 0, rows.table.n
    else:
        rows = view.get(grouping, key)
        if (start := rows.place(row.time, after_ties=False)) == rows.table.n:
            return None
        stop = rows.place(row.time)
    if not grouping.steps:  # A lookup has one row for each key.
        return Found(key, rows, 0)
    names = identity.id or identity.by
    places, _ = identity.pairs(sliced(rows.table.select(names), start, stop), row.select(names))
    return Found(key, rows, start + int(places[0])) if len(places) else None


def merged(grouping: Grouping, found: Found, row: Table) -> tuple[Table, Key, bool]:
    """The kept row with the values that `row` fills, its entity, and whether it stays in place."""
    old = found.row
    new = as_kept(revised(stack(old, row.select(old.columns)), _FIRST, _FIRST, _SECOND))
    key = row_key(new, grouping.keys) if grouping.id else found.key
    times = [table.time and plain(table.time) for table in (old, new)]
    return new, key, key == found.key and times[0] == times[1]


def find_among_ties(
    grouping: Grouping, rows: EntityRows, row: Table, naming: Sequence[str], values: Sequence[str]
) -> int | None:
    """Of tied rows, the one whose values agree with the given ones and that still lacks some."""
    wanted = {name: plain_key(row.columns[name]) for name in rows.table.columns}
    tied = {}
    for at in range(rows.place(row.time, after_ties=False), rows.place(row.time)):
        kept = {name: plain_key(c) for name, c in sliced(rows.table, at, at + 1).columns.items()}
        if all(kept[name] == wanted[name] for name in naming if name in kept):
            tied[at] = kept
    if len(tied) < 2:
        return next(iter(tied), None)

    fits = [at for at, kept in tied.items() if all(kept[n] in (None, wanted[n]) for n in values)]
    fits = [at for at in fits if None in map(tied[at].get, values)] or fits[:1]
    if not fits or any(row.time is None or tied[at] != tied[fits[0]] for at in fits[1:]):
        remedy = "" if row.time is None else "Pass its other values too, as they were observed. "
        raise HistoryError(
            f"Several rows{grouping.describe(row)} were observed, so it is unclear which to "
            f"update. {remedy}A column in id= would tell them apart."
        )
    return fits[0]
