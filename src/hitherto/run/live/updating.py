"""Finds the kept row that late values belong to, and puts them in."""

from collections.abc import Collection, Sequence

import numpy as np

from hitherto.columns.columns import take
from hitherto.columns.table import Table
from hitherto.errors import ColumnError, HistoryError, listing
from hitherto.io.cells import describe_row, plain
from hitherto.run.live.store import Store
from hitherto.run.live.track import Key, Track


def updated(
    stores: Sequence[Store], row: Table, named: Collection[str]
) -> list[tuple[Store, Key, Track]]:
    """The tracks that change when `row`'s values, of the columns `named`, are filled in."""
    given = {name for name in named if plain(row.columns[name]) is not None}
    changes, refusal = [], None
    for store in stores:
        if not (values := [name for name in store.values if name in given]):
            continue
        if lacking := [name for name in store.keys if name not in named]:
            raise ColumnError(
                f"To update {listing(values)}, the row must also hold {listing(lacking)}, "
                "by which its history is kept."
            )
        key, track = store.find(row)
        at = _find(store, track, row, [name for name in store.naming if name in named], values)
        if at is not None:
            changes.append((store, key, _amended(store, track, row, at, values)))
            continue
        if not track.settled or track.place(row.time, after_ties=False) >= track.settled:
            raise HistoryError(
                f"There is no row{describe_row(row, store.keys)} to update. Observe it first."
            )
        # The row has been dropped, which matters only if a seed stands in for it.
        refusal = store.too_old(track, row, "Updating the row")
        if store.last_seed(track, values) >= 0:
            raise refusal
    if refusal and not changes:
        raise refusal
    return changes


def _find(
    store: Store, track: Track, row: Table, naming: list[str], values: list[str]
) -> int | None:
    """Of tied rows, the one whose values agree with the given ones and that still lacks some."""
    columns = track.table.columns
    first = 0 if row.time is None else track.place(row.time, after_ties=False)
    wanted = {name: plain(row.columns[name]) for name in columns}
    tied = {}
    for at in range(first, track.place(row.time)):
        kept = {name: plain(take(column, np.array([at]))) for name, column in columns.items()}
        if all(kept[name] == wanted[name] for name in naming if name in kept):
            tied[at] = kept
    if len(tied) < 2:
        return next(iter(tied), None)

    fits = [at for at, kept in tied.items() if all(kept[n] in (None, wanted[n]) for n in values)]
    fits = [at for at in fits if None in map(tied[at].get, values)] or fits[:1]
    if not fits or any(row.time is None or tied[at] != tied[fits[0]] for at in fits[1:]):
        remedy = (
            "Give the plan a time=, which may be a row number."
            if row.time is None
            else "Pass its other values too, as they were observed."
        )
        raise HistoryError(
            f"Several rows{describe_row(row, store.keys)} were observed, so it is "
            f"unclear which to update. {remedy}"
        )
    return fits[0]


def _amended(store: Store, track: Track, row: Table, at: int, values: list[str]) -> Track:
    old = Table(track.table.n, track.table.columns, track.table.time).take(np.array([at]))
    changed = [name for name in values if plain(old.columns[name]) != plain(row.columns[name])]
    if at <= store.last_seed(track, changed):
        raise store.too_old(track, row, "Updating the row")
    old.columns.update({name: row.columns[name] for name in changed})
    return Track(track.spliced(old, at, at + 1), track.settled, track.limit)
