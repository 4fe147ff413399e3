"""Works out the changes that observed and updated rows make."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from time import time_ns

import numpy as np

from hitherto.columns.blocks import unpack
from hitherto.columns.table import Table
from hitherto.columns.times import MICROS, Times
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, HistoryError, listing, warn
from hitherto.graph.node import Node, columns_of, descend
from hitherto.io.cells import describe_row, plain
from hitherto.run.live.asked import KeptSources, on_plan_clock, one_cutoff, our_keys
from hitherto.run.live.entities import (
    Entities,
    EntityRows,
    Key,
    has_no_time,
    row_key,
    row_keys,
    sliced,
)
from hitherto.run.live.finding import Found, find_among_ties, find_same, merged
from hitherto.run.live.grouping import Grouping, LiveRows, counts_rows, reads_any
from hitherto.run.live.row_reader import LiveTable, RowReader
from hitherto.run.live.state import Changes, Edit, State
from hitherto.run.live.trimming import needed_later, trimmed
from hitherto.run.partition import numbered, numbers_of
from hitherto.time.windows import Window

# A call does not trim the rows that it has just added, up to this many, so that it can be retried.
RETRIED_ROWS = 10_000


class Writer:
    """One call's rows, in turn. Nothing is changed until the state commits `changes`.

    Args:
        now: The latest time that has been observed, in any table that is not planned.
    """

    def __init__(
        self,
        table: LiveTable,
        state: State,
        grouping_of: Mapping[Node, Grouping],
        now: Times | None,
    ) -> None:
        self.table, self.grouping_of, self.now = table, grouping_of, now
        self.changes = Changes(state)
        self._ids: set[Key] = set()

    def observe(self, row: Table) -> None:
        join, groupings = self.table.join, self.table.groupings
        _require_new_id(self.table, row, self._ids)
        _require_whole_day(self.table, row)
        row = self.table.look_up(row, self.changes)
        if row.time is not None and not has_no_time(row) and not (join and join.declared.known):
            self.now = _later(self.now, row.time)
        keys = [row_key(row, grouping.keys) for grouping in groupings]
        found = [find_same(self.changes, *each, row) for each in zip(groupings, keys, strict=True)]
        refusal, is_kept = None, any(found)
        for grouping, key, same in zip(groupings, keys, found, strict=True):
            if same:
                self._revise(grouping, same, row)
            elif grouping.id and (
                self._was_dropped(grouping, row) or (any(found) and grouping.folding)
            ):
                raise _observed_long_ago(grouping, row)
            elif not has_no_time(row):
                error = self._add(grouping, key, row)
                refusal, is_kept = error or refusal, is_kept or error is None
        if refusal and not is_kept:
            raise refusal

    def update(self, row: Table, reader: RowReader) -> None:
        table, named, groupings = self.table, reader.named, self.table.groupings
        _require_new_id(table, row, self._ids)
        row = table.look_up(row, self.changes)
        # A lookup's key that the row leaves out is not a missing key.
        row.columns |= {name: table.missing(name) for name in table.columns if name not in named}
        given = {name for name in named if plain(row.columns[name]) is not None}
        if groupings and groupings[0].id:
            self._update_by_id(groupings, row, given)
            return
        if has_no_time(row):
            raise HistoryError("A row with no time is not kept, so it cannot be updated.")
        refusal, is_found = None, False
        for grouping in groupings:
            if not (values := [name for name in grouping.values if name in given]):
                continue
            if lacking := [name for name in grouping.keys if name not in named]:
                raise ColumnError(
                    f"To update {listing(values)}, the row must also hold {listing(lacking)}, "
                    "by which its history is kept."
                )
            rows = self.changes.get(grouping, key := row_key(row, grouping.keys))
            naming = [name for name in grouping.naming if name in named]
            if (at := find_among_ties(grouping, rows, row, naming, values)) is not None:
                self._revise(grouping, Found(key, rows, at), row.select([*values, *naming]))
                is_found = True
                continue
            first = _first_to_update(grouping, rows, values)
            if not rows.old or rows.place(row.time, after_ties=False) > first:
                raise HistoryError(
                    f"There is no row{grouping.describe(row)} to update. Observe it first."
                )
            # The row has been dropped, which matters only if later rows could still feel it.
            refusal = grouping.too_old(f"Updating the row{grouping.describe(row)}", rows, first)
            if grouping.last_checkpoint(rows, values) >= 0 or _filters(grouping, values):
                raise refusal
        if refusal and not is_found:
            raise refusal

    def _update_by_id(self, groupings: Sequence[Grouping], row: Table, given: set[str]) -> None:
        found = [find_same(self.changes, grouping, (), row) for grouping in groupings]
        if not any(found):
            raise HistoryError(
                f"There is no row{groupings[0].describe(row)} to update. "
                "It was never observed, or is too old to be kept."
            )
        moves = False
        for grouping, same in zip(groupings, found, strict=True):
            if same:
                moves |= not self._revise(grouping, same, row)
        for grouping, same in zip(groupings, found, strict=True):
            folds = any(reads_any(node, given) for node in grouping.folding.values())
            if not same and (moves or folds or _filters(grouping, given)):
                raise _observed_long_ago(grouping, row)

    def _was_dropped(self, grouping: Grouping, row: Table) -> bool:
        is_remembered = row.time is None
        return (
            is_remembered and self.changes.key_of(grouping, row_key(row, grouping.id)) is not None
        )

    def _add(self, grouping: Grouping, key: Key, row: Table) -> HistoryError | None:
        """Add a new row. One so old that no step here will read it is left out, with the reason."""
        self._check(grouping, row)
        rows = self.changes.get(grouping, key)
        if rows.table.n >= rows.limit + RETRIED_ROWS * ((grouping, key) in self.changes.rows):
            rows = self._trim(grouping, key, rows)
        at = rows.place(row.time)
        if is_late := at < rows.old:
            what = f"The row{grouping.describe(row)}"
            if at < (first := _first_to_add(grouping, rows, row, at)):
                raise grouping.too_old(what, rows, first if first < rows.old else first - 1)
            if not at and not self._is_read(grouping, rows, row):
                return grouping.too_old(what, rows, 0)
        self._warn_if_summed_up(grouping, key, row)
        grown = EntityRows(rows.spliced(row, at, at), rows.old + is_late, rows.limit)
        self.changes.put(grouping, key, grown, Edit(row, at, at))
        if grouping.id:
            self.changes.ids[grouping, row_key(row, grouping.id)] = key
        return None

    def _revise(self, grouping: Grouping, found: Found, row: Table) -> bool:
        """Give a kept row the values that `row` fills. Says whether it stays in its place."""
        (_, rows, at), old = found, found.row
        new, key, stays = merged(grouping, found, row)
        changed = [name for name, c in old.columns.items() if plain(c) != plain(new.columns[name])]
        what = f"Updating the row{grouping.describe(new if grouping.id else row)}"
        if not stays:
            if at < rows.old:
                raise grouping.too_old(what, rows, rows.old)
            self.changes.put(grouping, found.key, rows.without(at))
            if refusal := self._add(grouping, key, new):
                raise refusal
        elif changed:
            if at <= grouping.last_checkpoint(rows, changed):
                raise grouping.too_old(what, rows, _first_to_update(grouping, rows, changed))
            if at < rows.old and _leaves_a_window(grouping, old, new, changed):
                raise grouping.too_old(what, rows, rows.old)
            self._check(grouping, new)
            self._warn_if_summed_up(grouping, key, new)
            if not grouping.steps:
                self._warn_of_kept_copies(changed)
            revised = EntityRows(rows.spliced(new, at, at + 1), rows.old, rows.limit)
            self.changes.put(grouping, key, revised, Edit(new, at, at + 1))
        return stays

    def _check(self, grouping: Grouping, row: Table) -> None:
        if grouping.checks:
            LiveRows(row, self._sources()).outputs(grouping.checks)

    def _sources(self) -> KeptSources:
        return KeptSources(self.changes, self.grouping_of)

    def _is_read(self, grouping: Grouping, rows: EntityRows, row: Table) -> bool:
        """Whether a row that is older than all that are kept is one that steps still need."""
        table, offsets = numbered(rows.spliced(row, 0, 0)), np.array([0, rows.old + 1])
        old = table.take(np.arange(rows.old + 1))
        return not numbers_of(needed_later(grouping, old, offsets, self._sources()))[0]

    def _trim(self, grouping: Grouping, key: Key, rows: EntityRows) -> EntityRows:
        present = None if grouping.join is None else self._present(grouping, key, rows)
        entities = Entities.of({key: rows}, rows.table)
        kept = trimmed(grouping, entities, self._sources(), present).at(0)
        self.changes.put(grouping, key, kept)
        if grouping.id and rows.table.time is not None:
            for id in {*row_keys(rows.table, grouping.id)} - {*row_keys(kept.table, grouping.id)}:
                self.changes.ids[grouping, id] = None
        return kept

    def _present(self, grouping: Grouping, key: Key, rows: EntityRows) -> int:
        """How many of a source's rows come before every time at which it will still be read."""
        join, schema, time = grouping.join, grouping.graph.schema, rows.table.time
        if time is None or join is None:
            return rows.table.n
        limits = [self.now] if join.declared.known else []
        if join.declared.known and self.now is not None and schema.grid.is_dated:
            # One row with a wrong year must not drop the schedule that today's rows read.
            limits.append(Times(np.array([time_ns() // MICROS]), MICROS, self.now.zone))
        if schema.is_daily or schema.times[join.name].is_date:
            limits.append(time.like(time.ticks[-1:] - 2 * time.per_day))
        # Steps over these ones read the source at the time of every kept row of the plan's own.
        for _, _, own in self._read_from(grouping, key):
            if own is None:
                return 0
            if own.table.n:
                limits.append(own.table.time)
        clock = EntityRows(Table(len(time), {}, on_plan_clock(grouping, time)))
        return min((0 if t is None else clock.place(t) for t in limits), default=len(time))

    def _read_from(
        self, grouping: Grouping, key: Key
    ) -> Iterator[tuple[Node, Grouping, EntityRows | None]]:
        """Each step that reads a source's entity from kept rows, and those rows' grouping.

        With them come the rows, or None if many entities may read this one.
        """
        for own in dict.fromkeys(self.grouping_of.values()):
            for step in (step for step in own.source_steps if step in grouping.steps):
                values = dict(zip(our_keys(step, grouping), key, strict=True))
                is_one = values.keys() >= set(own.keys)
                own_key = tuple(map(values.get, own.keys))
                yield step, own, self.changes.get(own, own_key) if is_one else None

    def _warn_if_summed_up(self, grouping: Grouping, key: Key, row: Table) -> None:
        """A source's row may come after the rows that should have read it were trimmed."""
        for step, own, rows in self._read_from(grouping, key) if grouping.join else ():
            for name, checkpoints in rows.table.checkpoints.items() if rows else ():
                assert rows is not None
                if step in descend(own.folding[name].reads) and len(checkpoints.rows):
                    last = int(checkpoints.rows.max())
                    time = sliced(rows.table, last, last + 1).time
                    queries = one_cutoff(grouping, row, time).queries
                    ends = (
                        r.ends(queries) if isinstance(r, Window) else queries.known_end(r.delay)
                        for r in step.reaches
                    )
                    if any(end[0] for end in ends):
                        warn(
                            f"A row of {grouping.source!r} comes too late for "
                            f"{own.folding[name].step!r}, which has summed up the rows that "
                            "would have read it. Declare how late it comes with delay=."
                        )

    def _warn_of_kept_copies(self, changed: list[str]) -> None:
        kept = {name for each in self.grouping_of.values() for name in each.naming + each.values}
        if copied := [name for name in changed if name in kept]:
            warn(
                f"Rows that were observed before keep their old {listing(copied)}. To follow a "
                "value that changes, give its source a time= and read it with Last."
            )


def _observed_long_ago(grouping: Grouping, row: Table) -> HistoryError:
    return HistoryError(
        f"The row{grouping.describe(row)} was observed before, and counts "
        "once. It is now too old to be changed."
    )


def _first_to_add(grouping: Grouping, rows: EntityRows, row: Table, at: int) -> int:
    """The earliest place where a row can be added and later rows still get a batch's features."""
    if grouping.nested:
        return rows.old
    first = grouping.last_checkpoint(rows) + 1
    tied = rows.place(row.time, after_ties=False)
    # Rows of one time may have been dropped in part, and this could be one of them, sent again.
    may_repeat = tied < at and not grouping.identity.compares_values
    if may_repeat and (tied < first or any(map(counts_rows, grouping.steps))):
        return max(first, at + 1)
    return first


def _first_to_update(grouping: Grouping, rows: EntityRows, columns: Collection[str]) -> int:
    """From this place on, every row is kept and these columns of it are not yet summed up."""
    has_gaps = not grouping.single or any(node.where for node in grouping.history_nodes)
    return max(grouping.last_checkpoint(rows, columns) + 1, (rows.old - 1) * has_gaps)


def _filters(grouping: Grouping, columns: Collection[str]) -> list[Node]:
    """The steps whose `where=` reads one of these columns."""
    return [
        n for n in grouping.history_nodes if n.where and not n.where.columns.isdisjoint(columns)
    ]


def _leaves_a_window(grouping: Grouping, old: Table, new: Table, changed: list[str]) -> bool:
    """Whether a change may take a row out of a window of rows, which then needs a dropped one."""
    keys = [key for node in grouping.history_nodes for key in node.keys if isinstance(key, Node)]
    if not {*grouping.naming, *columns_of(keys)}.isdisjoint(changed):
        return True
    for node in _filters(grouping, changed):
        assert node.where is not None
        if any(inner.reaches for inner in descend([node.where])):
            return True
        was, stays = (plain(unpack(Rows(row).blocks(node.where))[0]) == 1 for row in (old, new))
        if was and not stays and (counts_rows(node) or grouping.nested):
            return True
    return False


def _later(now: Times | None, time: Times) -> Times:
    return time if now is None or now.coarse().item(0) < time.coarse().item(0) else now


def _require_whole_day(table: LiveTable, row: Table) -> None:
    """A day's row that is sent again with a time of day would count twice."""
    field, time = table.time, row.time
    if not (field and time and field.is_date and table.grid.is_series) or has_no_time(row):
        return
    if time.local().item(0) % time.per_day:
        raise ColumnError(
            f"{field.name!r} is {time.spell(0)}, but the plan was fitted on a series of dates. "
            "Give the date alone."
        )


def _require_new_id(table: LiveTable, row: Table, seen: set[Key]) -> None:
    if not (id := row_key(row, table.id)):
        return
    if None in id:
        name = table.bare(table.id[id.index(None)])
        raise ColumnError(f"The row's {name!r} is missing. Give every row an id.")
    if id in seen:
        raise ColumnError(
            f"The row{describe_row(Table(1, row.columns), table.id)} comes twice in one call. "
            "Drop the repeat."
        )
    seen.add(id)
