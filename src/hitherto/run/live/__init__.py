"""A fitted plan that serves one row at a time."""

import copy
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from hitherto.columns.table import Table
from hitherto.engine.carried import Carried
from hitherto.engine.fitted import CARRIED, Fitted, Memory
from hitherto.engine.history import require_history
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, HistoryError, listing, warn
from hitherto.io.inputs import read_history
from hitherto.io.saved import encode_plan
from hitherto.io.saved.document import Document, write_document
from hitherto.plan import Plan
from hitherto.run.given import fitted_of
from hitherto.run.live.asked import Asked, Recall
from hitherto.run.live.features import Features
from hitherto.run.live.layout import Layout
from hitherto.run.live.saved_tracks import decode_tracks, encode_tracks
from hitherto.run.live.store import Store, is_single
from hitherto.run.live.track import Tracks, has_no_time
from hitherto.run.live.updating import updated
from hitherto.run.partition import shared_keys

Row = Mapping[str, Any]

_MOST_LAYOUTS = 256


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
    may come late. A call that fails changes nothing. Threads may share one `Live`.

    Args:
        plan: A fitted plan. Fitting it again later does not affect this object.
        history: Earlier rows to start from, in place of those that `fit` kept; None for none.
    """

    # Where the fitted rows end, until the first row has been compared with that.
    _fitted_ends: Carried | None = None

    def __init__(self, plan: Plan, history: Any = CARRIED) -> None:
        fitted = fitted_of(plan)
        graph = fitted.graph
        self._prepare(plan)
        rows, carried = None, None
        if history is not None and history is not CARRIED:
            rows = read_history(self._sources, history)
        elif history is CARRIED and graph.history_nodes and graph.roles.time:
            carried = fitted.held().carried
            rows = None if carried is None else carried.rows
        for store in self._stores if rows else ():
            assert rows is not None
            require_history(store.history_nodes, rows)
            store.fill(rows, carried is not None and carried.ends is not None)
        if carried is not None:
            self._fitted_ends = replace(carried, rows=carried.rows.take(np.empty(0, np.int64)))

    def features(self, row: Row) -> dict[str, Any]:
        """The row's features by name, with None for missing. Changes nothing.

        The row may leave out the target, and any other value not yet known at its time.
        """
        layout = self._layout(row)
        assert layout.can_be_asked
        table = self._read(layout, row)
        if has_no_time(table):
            rows = Rows(table, self._sources)
        else:
            if self._fitted_ends:
                self._warn_if_stale(table)
            rows = Asked(table, self._store_of, self._sources, self._recall.at(table.time))
        with self._lock:
            blocks = rows.outputs(self._graph.outputs)
        return self._features.of(blocks)

    def observe(self, row: Row) -> None:
        """Add a row to the history. Values that are not known yet can follow by `update`."""
        layout = self._layout(row)
        stores, table = self._observers(layout), self._read(layout, row)
        if has_no_time(table):
            return
        if self._fitted_ends:
            self._warn_if_stale(table)
        with self._lock:
            changes = []
            for store in stores:
                if store.checks:
                    Rows(table).outputs(store.checks)
                key, track = store.find(table)
                if (grown := store.with_row(key, track, table)) is not None:
                    changes.append((store, key, grown))
            if stores and not changes:
                raise store.too_old(track, table, "The row")
            for store, key, grown in changes:
                store.tracks[key] = grown

    def update(self, row: Row) -> None:
        """Fill in, or correct, values of a row already seen, which its time and entity name."""
        layout = self._layout(row)
        table = layout.read(row)
        layout.require_late([name for store in self._stores for name in store.values])
        if has_no_time(table):
            raise HistoryError("A row with no time is not kept, so it cannot be updated.")
        with self._lock:
            changes = updated(self._stores, table, layout.named)
            for store, _, track in changes:
                if store.checks:
                    at = track.place(table.time)
                    first = 0 if table.time is None else track.place(table.time, after_ties=False)
                    Rows(track.table.take(np.arange(first, at))).outputs(store.checks)
            for store, key, track in changes:
                store.tracks[key] = track

    def save(self, path: str | PathLike[str]) -> None:
        """Write the plan and the rows that it keeps as JSON, for `ht.load`."""
        body = encode_plan(self.plan.get_params(), self.plan.reading, self.plan.fitted)
        body["live"] = {
            "stores": [
                encode_tracks(store.trim(tracks), store, self._graph)
                for store, tracks in zip(self._stores, self._snapshot(), strict=True)
            ],
        }
        write_document(path, body)

    def __getstate__(self) -> tuple[Plan, list[Tracks]]:
        return self.plan, self._snapshot()

    def __setstate__(self, state: tuple[Plan, list[Tracks]]) -> None:
        plan, snapshot = state
        self._prepare(plan)
        for store, tracks in zip(self._stores, snapshot, strict=True):
            store.tracks = tracks.apart()

    def __repr__(self) -> str:
        return f"Live({self.plan!r})"

    def _prepare(self, plan: Plan) -> None:
        self._graph = graph = plan.fitted.graph
        self._sources = plan.fitted.sources(warns=False)
        self.plan = copy.copy(plan)
        self.plan.fitted = Fitted(
            graph, Memory(None, self._sources.tables) if graph.tables else None
        )
        kinds = defaultdict(list)
        for node in graph.history_nodes:
            kinds[shared_keys([node]), is_single([node])].append(node)
        self._stores = [Store(graph, nodes, self._sources) for nodes in kinds.values()]
        self._store_of = {node: store for store in self._stores for node in store.history_nodes}
        self._features = Features(graph.fields, np.dtype(plan.dtype).name)
        self._recall = Recall(graph)
        self._layouts: dict[tuple[Any, ...], Layout] = {}
        self._observed: dict[Layout, list[Store]] = {}
        self._lock = threading.Lock()

    def _warn_if_stale(self, first: Table) -> None:
        """As `transform` does, if the first row comes long after the fitted ones."""
        ends, self._fitted_ends = self._fitted_ends, None
        followers = self._graph.history_nodes
        if ends is not None and followers:
            with suppress(HistoryError):  # The stores know better how late a row may be.
                ends.before(followers, Rows(first), False)

    def _snapshot(self) -> list[Tracks]:
        """Tracks never change, so other calls wait only while they are listed."""
        with self._lock:
            listed = [dict(store.tracks) for store in self._stores]
        pairs = zip(listed, self._stores, strict=True)
        return [Tracks.of(tracks, store.blank.table) for tracks, store in pairs]

    def _layout(self, row: Row) -> Layout:
        try:
            labels = tuple(row.keys())
        except AttributeError:
            raise ColumnError(
                f"Expected one row as a dict of its values by name, not {type(row).__name__}. "
                "For a table, use plan.transform."
            ) from None
        if (layout := self._layouts.get(labels)) is None:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts, self._observed = {}, {}
            layout = Layout(self._graph, labels)
            self._layouts[labels] = layout
        return layout

    def _read(self, layout: Layout, row: Row) -> Table:
        table = layout.read(row)
        return (
            self._sources.with_lookups(table, self._graph.columns) if self._graph.tables else table
        )

    def _observers(self, layout: Layout) -> list[Store]:
        if (stores := self._observed.get(layout)) is None:
            stores = self._stores
            layout.require([name for store in stores for name in store.naming])
            if absent := layout.unexpectedly_absent(self._graph.history_nodes):
                warn(
                    f"The row has no {listing(absent)}, which is kept as missing until it is "
                    "updated. Check its spelling; if it comes late, pass None or declare a delay=."
                )
            self._observed[layout] = stores
        return stores


def restore(plan: Plan, saved: Document) -> Live:
    """The `Live` that `save` wrote."""
    live = Live.__new__(Live)
    live._prepare(plan)
    for store, tracks in zip(live._stores, saved["stores"], strict=True):
        store.tracks = decode_tracks(tracks, store, plan.fitted.graph).apart()
    return live
