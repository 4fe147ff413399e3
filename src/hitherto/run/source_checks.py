"""Warns about sources once for a run in many parts, judging by a few rows of each table."""

from collections.abc import Collection, Iterator, Mapping
from copy import copy
from dataclasses import replace

import numpy as np

from hitherto.columns.columns import Column, take
from hitherto.columns.indexing import union
from hitherto.columns.matching import find_keys
from hitherto.columns.table import Table
from hitherto.columns.times import NO_TIME
from hitherto.engine.rows import Rows
from hitherto.engine.sources import SourceTables
from hitherto.graph.sources import Join
from hitherto.kernels.arrays import Ints
from hitherto.run.partition import detached

_TIME_BITS = 11


def sample_of(sources: SourceTables, table: Table, source: str | None = None) -> Table:
    """Pick a few rows of a part of a table that cause the same warnings as all of it.

    They are a row that matches each table at hand, if any does, and the rows around its longer
    pauses and its end. The sample of several samples is one of all their rows.

    Args:
        source: The source that the table is of; None for the plan's own.
    """
    found = [np.arange(min(table.n, 1))]
    for join, theirs in _keys_at_hand(sources, source) if table.n else ():
        if table.columns.keys() >= set(join.ours):
            matches = find_keys([table.columns[key] for key in join.ours], theirs)
            found.append(matches.argmax(0, keepdims=True))
    if table.time is not None and table.n:
        ticks = table.time.ticks
        found.append(ticks.argmax(0, keepdims=True) if source is None else _period_ends(ticks))
    return detached(table.take(union(found)))


def warn_once(
    sources: SourceTables, own: Table, samples: Mapping[str, Table], matched: Collection[str]
) -> None:
    """Warn of keys that match nothing, and of sources that end too soon.

    Args:
        own: The sample of the plan's own rows.
        samples: That of each source which is not in memory.
        matched: Those of them among whose keys some row's are.
    """
    graph = sources.graph
    held = {**sources.tables, **samples}
    sampled = SourceTables(graph, sources.schema, held, warns=False)
    _warning(sources).with_lookups(own, [*graph.columns, *graph.label_columns])
    node_by_source = {}
    for node in graph.nodes:
        if node.source and node.source in held and node.columns <= own.columns.keys():
            join = graph.roles.joins[node.source]
            if join.name not in node_by_source or node.keys == join.theirs:
                node_by_source[join.name] = node
    for name, node in node_by_source.items():
        holder, join, rows = sampled if name in samples else sources, graph.roles.joins[name], own
        events = holder.rows(name).table
        _warning(holder).with_lookups(holder.tables[name], graph.source_columns(name))
        if name in matched:
            keys = (take(events.columns[key], np.zeros(own.n, np.int64)) for key in join.theirs)
            rows = replace(own, columns=own.columns | dict(zip(join.ours, keys, strict=True)))
        _warning(holder).place(Rows(rows), node)


def _warning(sources: SourceTables) -> SourceTables:
    """A copy of the sources that gives warnings, and shares the rows that are already sorted."""
    warning = copy(sources)
    warning.warns = True
    return warning


def _keys_at_hand(sources: SourceTables, source: str | None) -> Iterator[tuple[Join, list[Column]]]:
    """Each table in memory that the rows of this one are matched with, and its distinct keys."""
    graph = sources.graph
    usual = {
        n.source for n in graph.nodes if n.source and n.keys == graph.roles.joins[n.source].theirs
    }
    for name in graph.tables.keys() & sources.tables.keys():
        join = graph.roles.joins[name]
        if join.is_lookup and join.table == source:
            yield join, [sources.tables[name].columns[key] for key in join.theirs]
        elif source is None and name in usual and join.theirs:
            events = sources.rows(name)
            firsts = events.timeline(join.theirs).first_rows()
            yield join, [take(key, firsts) for key in events.key_columns(join.theirs)]


def _period_ends(ticks: Ints) -> Ints:
    """Cut the times into one or two thousand equal periods; give each one's first and last row.

    Their length is a power of two, so a longer table's periods are made of a shorter one's.
    """
    rows = np.flatnonzero(ticks != NO_TIME)
    if not len(rows):
        return rows
    own = ticks[rows]
    shift = max((int(own.max()) - int(own.min())).bit_length() - _TIME_BITS, 0)
    periods = (own >> shift) - (own.min() >> shift)
    ends = np.full((2, int(periods.max()) + 1), -1)
    for found, pick, start in zip(
        ends, (np.minimum, np.maximum), (own.max(), own.min()), strict=True
    ):
        extremes = np.full(len(found), start)
        pick.at(extremes, periods, own)
        at = np.flatnonzero(own == extremes[periods])
        found[periods[at]] = rows[at]
    return np.unique(ends[ends >= 0])
