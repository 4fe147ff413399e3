"""Reads from users' frames just the columns that a graph needs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from hitherto.columns.columns import Column, Text, as_numbers
from hitherto.columns.names import name_key
from hitherto.columns.table import Table, Unread
from hitherto.engine.fitted import CARRIED
from hitherto.engine.fitting import TrainingInput
from hitherto.engine.history import USE_A_SOURCE, AbsentColumnError, identity_of
from hitherto.engine.rows import Rows, Subset
from hitherto.engine.sources import SourceTables
from hitherto.errors import ColumnError, close_match, did_you_mean, listing
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import columns_of, descend, history_nodes_of
from hitherto.graph.sources import source_of
from hitherto.io.frames import Frame
from hitherto.io.plan_time import grid_for
from hitherto.io.sources import fit_sources
from hitherto.kernels.arrays import Ints


def read_training(
    graph: Graph, frame: Frame, history: Any, others: Mapping[str, Frame]
) -> TrainingInput:
    """Read what `fit` was given, and check every name in the plan against it.

    The grid is not yet settled.
    """
    roles = graph.roles
    frames = [frame] if history is None else [frame, Frame(history)]
    _check_names(graph, frames, others)
    if history is not None:
        _refuse_log(graph, *frames)
    wanted = [*graph.columns, *graph.label_columns, *roles.keys]
    for name in (*roles.identifiers, *graph.given([*graph.own_columns, *graph.label_columns])):
        frame.require(name)
    grid = grid_for(frames, roles.time, roles.grid)
    table, schema = frame.read(graph.given(wanted), roles.time, None, graph.read_in_pieces, grid)
    earlier = None
    if history is not None:
        earlier, seen = _read_history(graph, frames[1], schema)
        schema = replace(schema, columns={**seen.columns, **schema.columns})
    tables, schema = fit_sources(graph, others, table, schema)
    found = SourceTables(graph, schema, tables)
    table = _completed(found, frame, table, wanted)
    if earlier is not None:
        earlier = _completed(found, frames[1], earlier, graph.history_columns, "The history")
    return TrainingInput(graph, schema, Rows(table, found), earlier, found)


def read_input(
    sources: SourceTables, frame: Frame, with_label: bool = False, with_roles: bool = False
) -> Table:
    """Read rows for a fitted graph. They may lack a late column that only history steps read.

    `with_roles` reads the time and the entity even if no step does.
    """
    graph, roles = sources.graph, sources.graph.roles
    keys, label = (
        roles.keys if graph.history_nodes or with_roles or with_label else (),
        graph.label_columns * with_label,
    )
    for name in graph.given([*graph.own_columns, *label, *keys]):
        frame.require(name)
    wanted = [*graph.columns, *label, *keys]
    given = graph.given(wanted)
    for name in given:
        if frame.find(name) is None:
            _require_late(graph, frame, name)
    time = roles.time if graph.reads_time or with_roles else ()
    table = frame.read(given, time, graph.schema, graph.read_in_pieces)[0]
    return _completed(sources, frame, table, wanted)


def can_label(sources: SourceTables, frame: Frame) -> bool:
    """Whether the target is a step, and all that it reads is at hand."""
    graph = sources.graph
    if graph.label is None:
        return False
    read = {node.source for node in descend([graph.label])} - {None}
    return read <= sources.tables.keys() and all(map(frame.find, graph.given(graph.label_columns)))


def read_history(sources: SourceTables, history: Any) -> Table | None:
    """None if no step reads earlier rows of the plan's own table."""
    graph, frame = sources.graph, Frame(history)
    if graph.tables and not graph.schema.names_sources and not _holds_history(graph, frame):
        raise ColumnError(
            "history= takes earlier rows of the same table. This plan's log of events is now its "
            "source 'history': pass it as sources={'history': log}."
        )
    if not graph.history_nodes:
        return None
    table = _read_history(graph, frame, graph.schema)[0]
    return _completed(sources, frame, table, graph.history_columns, "The history")


def among_history(sources: SourceTables, rows: Rows, history: Any) -> Rows:
    """The rows among those of a `history=` that may hold later ones, which their label reads."""
    graph = sources.graph
    nodes = [] if graph.label is None else history_nodes_of([graph.label])
    if not nodes or history is None or history is CARRIED:
        return rows
    frame, names = Frame(history), [*columns_of(nodes), *graph.roles.keys]
    for name in graph.given(names):
        frame.require(name, "The history")
    others = frame.read(graph.given(names), graph.roles.time, graph.schema)[0]
    others = _completed(sources, frame, others, names, "The history")
    whole, places = identity_of(graph).append(others, rows.table.select(names), sources)
    return Subset(rows.table, whole, places)


@contextmanager
def suggesting_spellings(graph: Graph, frame: Frame) -> Iterator[None]:
    """A late column that the input lacks may only be misspelt."""
    try:
        yield
    except AbsentColumnError as error:
        _refuse_misspelt(graph, frame, error.column)
        raise


def _refuse_misspelt(graph: Graph, frame: Frame, name: str) -> None:
    strays = [n for n in frame.names if n not in {*graph.schema.columns, *graph.roles.named}]
    if near := close_match(name, strays):
        raise ColumnError(f"The input lacks {name!r}. Did you mean {near!r}?") from None


def _holds_history(graph: Graph, frame: Frame) -> bool:
    return bool(graph.history_nodes) and all(map(frame.find, graph.history_columns))


def _read_history(graph: Graph, frame: Frame, like: Schema) -> tuple[Table, Schema]:
    for name in graph.roles.identifiers:
        frame.require(name, "The history")
    return frame.read(graph.given(graph.history_columns), graph.roles.time, like)


def _completed(
    sources: SourceTables, frame: Frame, table: Table, wanted: list[str], where: str = "The input"
) -> Table:
    """With its lookups' columns, and the means to tell its rows from others."""
    graph, identity = sources.graph, identity_of(sources.graph, sources.schema)
    if table.columns.keys() >= set(identity.id):
        identity.require_distinct(table, where)
    if graph.history_nodes and identity.compares_values:
        skipped = {*map(name_key, (*graph.history_columns, *graph.roles.time))}
        names = [name for name in frame.names if name_key(name) not in skipped]
        table.unread = Unread(_OtherColumns(frame, names))
    return sources.with_lookups(table, wanted)


@dataclass(frozen=True)
class _OtherColumns:
    frame: Frame
    names: list[str]

    def __call__(self, rows: Ints) -> dict[str, Column]:
        if not self.names:
            return {}
        data = self.frame.data
        some = Frame(data.iloc[rows] if self.frame.is_pandas else data.select(self.names)[rows])
        return {name_key(name): _any_column(some, name) for name in self.names}


def _any_column(frame: Frame, name: str) -> Column:
    try:
        field, column = frame.column(name)
    except ColumnError:  # No step could read it, but its values can still be told apart.
        series = frame.series(name) if frame.names.count(name) == 1 else None
        values = [None] * frame.n if series is None else np.asarray(series).tolist()
        return Text(pl.Series([v if v is None else repr(v) for v in values], dtype=pl.String))
    if field.bits == 32:  # As the decimal that it prints as, which is what a Float64 would hold.
        return (
            pl.Series(as_numbers(column), dtype=pl.Float32).cast(pl.String).cast(float).to_numpy()
        )
    return column


def _require_late(graph: Graph, frame: Frame, name: str) -> None:
    """Only a column that is not in yet may be absent."""
    if not graph.roles.delay_of(name):
        _refuse_misspelt(graph, frame, name)
        raise ColumnError(
            f"The input has no column {name!r}, which history steps read. Add it, or, if it comes "
            f"late, declare a horizon= or a delay=. {USE_A_SOURCE}"
        )


def _refuse_log(graph: Graph, frame: Frame, history: Frame) -> None:
    """Training rows hold what their history does."""
    target = graph.roles.target
    lacking = [name for name in graph.given(graph.columns) if frame.find(name) is None]
    if target is not None and frame.find(target) and history.find(target) is None:
        lacking += [name for name in history.names if frame.find(name) is None]
    if lacking := [name for name in dict.fromkeys(lacking) if name != target]:
        near = close_match(lacking[0], [n for n in frame.names if history.find(n) is None])
        hint = f"Did you mean {near!r}? " if near else ""
        raise ColumnError(
            f"The table lacks {listing(lacking, 4)}, which the history has. {hint}{USE_A_SOURCE}"
        )


def _check_names(graph: Graph, frames: list[Frame], others: Mapping[str, Frame]) -> None:
    """A slip in `target` or `delay` would leak in silence, so even unused names must exist."""
    roles = graph.roles
    spellings: dict[tuple[str | None, str], str] = {}
    read = [*graph.given([*graph.columns, *graph.label_columns])]
    for name in (*roles.named, *read, *(c for columns in graph.tables.values() for c in columns)):
        if owner := source_of(name, roles.joins):
            join = roles.joins[owner]
            if owner not in others or name in join.computed:
                continue
            found: str | None = others[owner].require(join.bare(name), f"The source {owner!r}")
        else:
            found = next(filter(None, (frame.find(name) for frame in frames)), None)
        if found is None:
            options = [own for frame in frames for own in frame.names]
            options += [f"{source}.{own}" for source, f in others.items() for own in f.names]
            advice = " The target may also be passed as y." * (name == roles.target)
            raise ColumnError(
                f"The table has no column {name!r}. {did_you_mean(name, options)}{advice}"
            )
        if (other := spellings.setdefault((owner, found), name)) != name:
            raise ColumnError(
                f"The plan spells one column {other!r} and {name!r}. Use one spelling."
            )
    for name in frames[0].names:
        if (owner := source_of(name, others)) and (
            name == owner or others[owner].find(roles.joins[owner].bare(name))
        ):
            raise ColumnError(
                f"The table has a column {name!r}, which is also a name in the source {owner!r}. "
                "Rename the column or the source."
            )
