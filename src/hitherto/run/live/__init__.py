"""A fitted plan that serves one row at a time."""

import copy
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, Self, TypeVar, overload

import numpy as np

from hitherto.columns.blocks import Block
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.rows import Rows
from hitherto.errors import (
    FileError,
    HistoryError,
    HithertoError,
    PlanError,
    did_you_mean,
    shorten,
    warn,
)
from hitherto.io.frames import Frame
from hitherto.io.saved import encode_plan
from hitherto.io.saved.document import Document, expect, write_document
from hitherto.plan import Plan
from hitherto.run.given import fitted_of
from hitherto.run.live.asked import Asked, KeptSources
from hitherto.run.live.entities import Entities, has_no_time
from hitherto.run.live.features import Features
from hitherto.run.live.forgetting import Forgetting, require_remembered
from hitherto.run.live.grouping import groupings_for
from hitherto.run.live.row_reader import LiveTable, RowReader, is_one_row, refuse_as_row
from hitherto.run.live.saved import decode_groupings, encode_entities
from hitherto.run.live.starting import carried_of, starting_rows
from hitherto.run.live.state import InMemory, State
from hitherto.run.live.store import Store
from hitherto.run.live.trimming import trimmed
from hitherto.run.live.writing import Writer

T = TypeVar("T")
Row = Mapping[str, Any]


class Live:
    """Gives a fitted plan's features for one row at a time, as `transform` would.

    >>> import polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": [1, 2], "sales": [10, 20]})
    >>> live = ht.Live(ht.Plan([ht.Lag("sales", [1, 2])], time="day", target="sales").fit(days))
    >>> live.features({"day": 3})
    {'sales_lag_1': 20.0, 'sales_lag_2': 10.0}
    >>> live.observe({"day": 3})
    >>> live.update({"day": 3, "sales": 60})
    >>> live.features({"day": 4})
    {'sales_lag_1': 60.0, 'sales_lag_2': 20.0}

    Of each entity it keeps what the steps read, and as many rows again (32 at least) so that rows
    may come late. Each call takes a row, a list of rows or a frame, and one that fails changes
    nothing. Threads may share one `Live`.

    Args:
        plan: A fitted plan. Fitting it again later does not affect this object.
        history: Earlier rows to start from, in place of those that `fit` kept; None for none.
        sources: Tables to start from, in place of those of the same names that `fit` was given;
            None for a table starts it empty.
        store: A SQLite file that keeps the rows, so that a call which has returned survives a
            crash. A new one is filled from `history` and `sources`; an old one goes on from where
            it was. Only one `Live` may have it open.
        forget: Drop an entity that has had no row for this long, such as `"90d"`. Refused if a
            step reads further back.
    """

    _state: State
    # The latest time observed, in any table that is not planned.
    _now: Times | None = None
    # Where the fitted rows end, until the first row has been compared with that.
    _fitted_ends: Carried | None = None

    def __init__(
        self,
        plan: Plan,
        history: Any = CARRIED,
        sources: Any = None,
        store: str | PathLike[str] | None = None,
        forget: str | None = None,
    ) -> None:
        fitted = fitted_of(plan)
        self._prepare(plan, forget)
        if store is not None:
            self._state = opened = Store(store, self.plan, self._groupings)
        try:
            if store is None or opened.is_new:
                self._state.fill(starting_rows(fitted, self._groupings, history, sources))
                if (carried := carried_of(fitted, history)) is not None:
                    none = carried.rows.take(np.empty(0, np.int64))
                    self._fitted_ends = replace(carried, rows=none)
            elif (history is not None and history is not CARRIED) or _has_tables(sources):
                warn(f"The store {store} has its rows already, so those given are not read.")
        except BaseException:
            self._state.close()
            raise

    @overload
    def features(self, row: Row) -> dict[str, Any]: ...
    @overload
    def features(self, row: Any) -> Any: ...
    def features(self, row: Any) -> Any:
        """A row's features by name, with None for missing. Changes nothing.

        The row may leave out the target, and any other value not yet known at its time. A list
        gives a list, and a frame a frame; each row is answered as if it were asked alone.
        """
        rows = _taken(row)
        with self._lock:
            found = self._each(self._tables[None], rows, RowReader.for_features, self._blocks)
        if isinstance(rows, Frame):
            return self._features.frame(found, rows)
        if isinstance(rows, list):
            return list(map(self._features.of, found))
        return self._features.of(found[0])

    def observe(self, row: Any, source: str | None = None) -> None:
        """Add a row to the history of the plan's own table, or of a source.

        With an `id`, in a series and in a lookup, a row that is sent again is the same row: its
        values count, and its missing ones stay as they were. Any other row is new.
        """
        table, rows = self._table(source), _taken(row)

        def observe(row: Table, _: RowReader) -> None:
            if self._fitted_ends and source is None:
                self._warn_if_stale(table.look_up(row, self._state))
            writer.observe(row)

        with self._lock:
            writer: Writer = Writer(table, self._state, self._grouping_of, self._now)
            self._each(table, rows, RowReader.for_observe, observe)
            if self._forgetting and writer.now is not None:
                writer.changes.forget = self._forgetting.due(writer.now)
            self._state.commit(writer.changes)
            self._now = writer.now
            if self._forgetting and writer.changes.forget is not None:
                self._forgetting.swept = writer.changes.forget.before

    def update(self, row: Any, source: str | None = None) -> None:
        """Fill in, or correct, values of a row already seen.

        Its `id` names it, or else its time and entity; in a lookup, its key.
        """
        table, rows = self._table(source), _taken(row)
        with self._lock:
            writer = Writer(table, self._state, self._grouping_of, self._now)
            self._each(table, rows, RowReader.for_update, writer.update)
            self._state.commit(writer.changes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the plan and the rows that it keeps as JSON, for `ht.load`."""
        body = encode_plan(self.plan.get_params(), self.plan.reading, self.plan._fitted)
        if isinstance(self._state, Store):
            self._state.refuse_as_output(path)
        snapshot, until = self._snapshot()
        copied = InMemory(self._groupings)
        copied.fill(pairs := list(zip(self._groupings, snapshot, strict=True)))
        sources = KeptSources(copied, self._grouping_of)
        saved = [encode_entities(g, e if g.source else trimmed(g, e, sources)) for g, e in pairs]
        forgetting = {"forget": self._forget, "complete_from": until}
        body["live"] = {"stores": saved} | {k: v for k, v in forgetting.items() if v is not None}
        write_document(path, body)

    def close(self) -> None:
        """Let go of the store, so that another `Live` may open it. `with` does so too."""
        with self._lock:
            self._state.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[Any, ...]:
        if isinstance(self._state, Store):
            raise FileError(
                f"A Live with a store cannot be pickled or copied, since only one may have "
                f"{self._state.path} open. live.save(path) writes a copy of its rows."
            )
        return self.plan, self._forget, *self._snapshot()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        plan, forget, snapshot, until = state
        self._prepare(plan, forget)
        self._state.fill(zip(self._groupings, snapshot, strict=True))
        self._state.complete_from = until

    def __repr__(self) -> str:
        store = f", store={str(self._state.path)!r}" if isinstance(self._state, Store) else ""
        forget = f", forget={self._forget!r}" * (self._forget is not None)
        return f"Live({self.plan!r}{store}{forget})"

    def _prepare(self, plan: Plan, forget: str | None) -> None:
        self._graph = graph = plan._fitted.graph
        self.plan = copy.copy(plan)
        self.plan._fitted = Fitted(graph)
        self._groupings = groupings = groupings_for(graph)
        self._grouping_of = {step: grouping for grouping in groupings for step in grouping.steps}
        self._tables = {n: LiveTable(graph, n, groupings) for n in (None, *graph.roles.joins)}
        self._features = Features(graph.fields, np.dtype(plan.dtype).name)
        self._forget = forget
        self._forgetting = None if forget is None else Forgetting(graph, forget)
        self._state = InMemory(groupings)
        self._lock: threading.Lock = threading.Lock()

    def _table(self, source: str | None) -> LiveTable:
        if not isinstance(source, str | None) or source not in self._tables:
            hint = did_you_mean(source, self._graph.roles.joins)
            raise PlanError(f"The plan has no source {shorten(repr(source))}. {hint}")
        return self._tables[source]

    def _each(
        self,
        table: LiveTable,
        rows: Any,
        for_call: Callable[[RowReader], None],
        work: Callable[[Table, RowReader], T],
    ) -> list[T]:
        """`work` on each row in turn. Of several, an error names the one at fault."""
        if not isinstance(rows, list | Frame):
            reader = table.reader(tuple(rows.keys())).check(for_call)
            return [work(reader.read(rows), reader)]
        found: list[T] = []
        if isinstance(rows, Frame):
            reader = table.reader(tuple(rows.names)).check(for_call)
            tables = reader.read_frame(rows)
        try:
            if isinstance(rows, Frame):
                for row in tables:
                    found.append(work(row, reader))
            else:
                for row in rows:
                    found += self._each(table, _one(row), for_call, work)
        except FileError:
            raise
        except HithertoError as error:
            error.args = (f"Row {len(found):,}: {error}",)
            raise
        return found

    def _blocks(self, row: Table, _: RowReader) -> list[Block]:
        state = self._state
        row = self._tables[None].look_up(row, state)
        if self._fitted_ends:
            self._warn_if_stale(row)
        if state.complete_from is not None and row.time is not None:
            require_remembered(row.time, state.complete_from)
        return Asked(row, state, self._grouping_of).outputs(self._graph.outputs)

    def _warn_if_stale(self, first: Table) -> None:
        """As `transform` does, if the first row comes long after the fitted ones."""
        if has_no_time(first):
            return
        ends, self._fitted_ends = self._fitted_ends, None
        if ends is not None:
            with suppress(HistoryError):  # The kept rows say better how late a row may be.
                ends.before(self._graph.history_nodes, Rows(first), False)

    def _snapshot(self) -> tuple[list[Entities], int | None]:
        """An entity's rows never change, so other calls wait only while they are listed."""
        state = self._state
        with self._lock:
            listed = [
                (g, state.entities(g), state.ids(g) if g.blank.table.time is None else [])
                for g in self._groupings
            ]
            until = state.complete_from
        snapshot = []
        for grouping, rows, ids in listed:
            entities = Entities.of(rows, grouping.blank.table)
            kept = entities.keys_by_id(grouping.id) if ids else {}
            snapshot.append(replace(entities, dropped_ids=[id for id in ids if id not in kept]))
        return snapshot, until


def restore(plan: Plan, body: Document) -> Live:
    """The `Live` that `save` wrote."""
    live, saved = Live.__new__(Live), body["live"]
    live._prepare(plan, saved.get("forget"))
    live._state.fill(decode_groupings(body, live._groupings))
    if "complete_from" in saved:
        live._state.complete_from = expect(saved["complete_from"], int)
    return live


def require_usable(live: Live) -> None:
    """Raise `FileError` if the store is closed, or has been found to be damaged."""
    if isinstance(live._state, Store):
        live._state.require_usable()


def _taken(given: Any) -> Any:
    """One row as it is, a list of rows, or a `Frame`."""
    if is_one_row(given):
        return given
    if isinstance(given, list | tuple):
        return list(given)
    return Frame(given) if hasattr(type(given), "columns") else refuse_as_row(given)


def _one(row: Any) -> Any:
    return row if is_one_row(row) else refuse_as_row(row)


def _has_tables(sources: Any) -> bool:
    return isinstance(sources, Mapping) and any(table is not None for table in sources.values())
