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
from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.history import require_history
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, HistoryError, listing, warn
from hitherto.graph.node import columns_of
from hitherto.io.inputs import read_history
from hitherto.io.saved import encode_plan
from hitherto.io.saved.document import Document, expect, write_document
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
        log, carried = None, None
        if not graph.history_nodes or history is None:
            pass
        elif history is not CARRIED:
            log = read_history(graph, history)
            # As in `transform`, cutoffs go on from the fitted ones whatever the log.
            if fitted.on_cutoffs and fitted.memory is not None:
                carried = fitted.memory.carried
        elif graph.roles.time or fitted.on_cutoffs:
            log, carried = fitted.held().log, fitted.held().carried

        logged = None if log is None else list(log.columns)
        if logged is None and fitted.on_cutoffs:
            logged = [name for name in graph.schema.columns if name != graph.roles.target]
        self._prepare(plan, logged)
        for store in self._stores:
            rows, is_tail = log, False
            if fitted.on_cutoffs and not store.is_log and carried is None:
                rows = None
            elif carried is not None and not store.is_log:
                rows, is_tail = carried.rows, carried.marks is not None
            if rows is not None:
                require_history(store.history_nodes, rows)
                store.fill(rows, is_tail)
        if carried is not None:
            self._fitted_ends = replace(carried, rows=carried.rows.take(np.empty(0, np.int64)))

    def features(self, row: Row) -> dict[str, Any]:
        """The row's features by name, with None for missing. Changes nothing.

        The row may leave out the target, and any other value not yet known at its time.
        """
        layout = self._layout(row)
        cutoff_steps, table = layout.cutoff_steps, layout.read(row)
        if has_no_time(table):
            rows = Rows(table)
        else:
            if self._fitted_ends:
                self._warn_if_stale(table)
            rows = Asked(table, self._store_of, cutoff_steps, self._recall.at(table.time))
        with self._lock:
            blocks = rows.outputs(self._graph.outputs)
        return self._features.of(blocks)

    def observe(self, row: Row) -> None:
        """Add a row to the history. Values that are not known yet can follow by `update`."""
        layout = self._layout(row)
        stores, table = self._observers(layout), layout.read(row)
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
            "log_columns": self._logged,
            "stores": [
                encode_tracks(store.trim(tracks), store, self._graph)
                for store, tracks in zip(self._stores, self._snapshot(), strict=True)
            ],
        }
        write_document(path, body)

    def __getstate__(self) -> tuple[Plan, list[str] | None, list[Tracks]]:
        return self.plan, self._logged, self._snapshot()

    def __setstate__(self, state: tuple[Plan, list[str] | None, list[Tracks]]) -> None:
        plan, logged, snapshot = state
        self._prepare(plan, logged)
        for store, tracks in zip(self._stores, snapshot, strict=True):
            store.tracks = tracks.apart()

    def __repr__(self) -> str:
        return f"Live({self.plan!r})"

    def _prepare(self, plan: Plan, logged: list[str] | None) -> None:
        """`logged` are the columns of the history, if rows that lack some are cutoffs in it."""
        graph, on_cutoffs = plan.fitted.graph, plan.fitted.on_cutoffs
        self.plan = copy.copy(plan)
        self.plan.fitted = Fitted(graph, on_cutoffs)
        self._graph, self._logged = graph, logged
        kinds = defaultdict(list)
        for node in graph.history_nodes:
            is_log = on_cutoffs and node.columns.issubset(logged or ())
            kinds[is_log, shared_keys([node]), is_single([node])].append(node)
        self._stores = [Store(graph, nodes, is_log) for (is_log, *_), nodes in kinds.items()]
        self._store_of = {node: store for store in self._stores for node in store.history_nodes}
        self._features = Features(graph.fields, np.dtype(plan.dtype).name)
        self._recall = Recall(graph)
        self._layouts: dict[tuple[Any, ...], Layout] = {}
        self._observed: dict[Layout, list[Store]] = {}
        self._lock = threading.Lock()

    def _warn_if_stale(self, first: Table) -> None:
        """As `transform` does, if the first row comes long after the fitted ones."""
        ends, self._fitted_ends = self._fitted_ends, None
        followers = [node for node, store in self._store_of.items() if not store.is_log]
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
            log = None
            if self._logged is not None:
                log = Table(0, dict.fromkeys(self._logged, np.empty(0)))
            layout = Layout(self._graph, labels, log, self.plan.fitted.on_cutoffs)
            self._layouts[labels] = layout
        return layout

    def _observers(self, layout: Layout) -> list[Store]:
        """The stores that keep such a row. With a log, it is either an event or a cutoff."""
        if (stores := self._observed.get(layout)) is None:
            logs = [store for store in self._stores if store.is_log]
            stores = [store for store in self._stores if not store.is_log]
            values = {name for store in logs for name in store.values}
            is_cutoff = values.isdisjoint(layout.named) if values else self._is_labelled(layout)
            if logs and not is_cutoff:
                stores = logs
            history_nodes = [node for store in stores for node in store.history_nodes]
            layout.require([name for store in stores for name in store.naming])
            if absent := layout.unexpectedly_absent(history_nodes):
                warn(
                    f"The row has no {listing(absent)}, which is kept as missing until it is "
                    "updated. Check its spelling; if it comes late, pass None or declare a delay=."
                )
            self._observed[layout] = stores
        return stores

    def _is_labelled(self, layout: Layout) -> bool:
        """Whether the row has a column that steps read from earlier cutoffs."""
        others = [node for node in self._graph.history_nodes if not self._store_of[node].is_log]
        return not layout.named.isdisjoint(set(columns_of(others)) - set(self._logged or ()))


def restore(plan: Plan, saved: Document) -> Live:
    """The `Live` that `save` wrote."""
    live, logged = Live.__new__(Live), saved["log_columns"]
    live._prepare(plan, logged if logged is None else expect(logged, list))
    for store, tracks in zip(live._stores, saved["stores"], strict=True):
        store.tracks = decode_tracks(tracks, store, plan.fitted.graph).apart()
    return live
