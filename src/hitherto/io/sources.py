"""Reads the tables that users pass as `sources=`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from hitherto.columns.categories import level_at
from hitherto.columns.columns import is_missing, missing_of
from hitherto.columns.fields import Field, Kind
from hitherto.columns.matching import first_repeat, spell_keys
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.engine.identity import Identity
from hitherto.engine.lookups import require_table
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, HithertoError, PlanError, did_you_mean, shorten
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.roles import Roles
from hitherto.graph.selectors import Columns
from hitherto.io.data_files import Expected, FileFrame, FilePath, read_with_keys_alike
from hitherto.io.frames import Frame
from hitherto.time.months import StampDay
from hitherto.time.stamps import are_midnights, month_end_of


def source_frames(
    roles: Roles, sources: Any, features: Any = None, beside: Frame | None = None
) -> dict[str, Frame]:
    """Each table that is given to an unfitted plan, as a frame. A path is read.

    Args:
        features: The plan's, which say what to read of a file. With None, it is all read.
        beside: The plan's own table, whose keys a file's must match.
    """
    every = [Columns()] if features is None else features
    return _frames(roles, sources, lambda: Expected.of(roles, every), beside)


def declared_tables(roles: Roles, sources: Any) -> Mapping[str, Any]:
    """What was passed as `sources=`, once it is known to name only the plan's sources."""
    if sources is None:
        return {}
    if not isinstance(sources, Mapping):
        raise PlanError(
            f"sources= takes tables by name, as in {{'orders': orders}}, not a "
            f"{type(sources).__name__}."
        )
    for name in sources:
        if name not in roles.joins:
            hint = did_you_mean(name, roles.joins) if roles.joins else ""
            raise PlanError(
                f"The plan has no source {shorten(repr(name))}. {hint}".strip()
                + f" Declare it in the plan, as in sources={{{name!r}: ht.Source(time=...)}}."
            )
    return sources


@contextmanager
def blaming(source: str) -> Iterator[None]:
    """Name the source in any error."""
    try:
        yield
    except HithertoError as error:
        error.blame(f"The source {source!r}")
        raise


def _frames(
    roles: Roles, sources: Any, expect: Callable[[], Expected], beside: Frame | None = None
) -> dict[str, Frame]:
    frames, paths = {}, {}
    for name, table in declared_tables(roles, sources).items():
        if isinstance(table, str | PathLike):
            paths[name] = table
        else:
            with blaming(name):
                frames[name] = table if isinstance(table, Frame) else Frame(table)
    if not paths:
        return frames
    expected = expect()

    def read(name: str, path: FilePath) -> Frame:
        with blaming(name):
            return expected.open(path, name).frame()

    readers = {name: partial(read, name, path) for name, path in paths.items()}
    done = [*frames.items(), *([] if beside is None else [(None, beside)])]
    frames |= read_with_keys_alike(expected, readers, done)
    return {name: frames[name] for name in sources}


def read_sources(graph: Graph, sources: Any) -> dict[str, Table]:
    """Those of the given tables that a fitted graph reads."""
    frames = _frames(graph.roles, sources, partial(Expected.fitted, graph))
    return {
        name: read_source(graph, name, frame, graph.schema)[0]
        for name, frame in frames.items()
        if name in graph.tables
    }


def fit_sources(
    graph: Graph, frames: Mapping[str, Frame], own: Table, schema: Schema
) -> tuple[dict[str, Table], Schema]:
    """Read every source that the graph needs, and add what they are to the schema of `own`."""
    tables, columns, times = {}, dict(schema.columns), {}
    for name in graph.tables:
        require_table(frames, name)
        table, seen = read_source(graph, name, frames[name], schema)
        # A pandas frame may be changed in place after `fit` returns.
        tables[name] = table.take(np.arange(table.n)) if frames[name].is_pandas else table
        columns |= seen.columns
        if seen.time is not None and table.time is not None:
            times[name] = replace(seen.time, is_date=are_whole_days(seen.time, table.time))
    is_daily = False
    if times and schema.time is not None and own.time is not None:
        is_daily = are_whole_days(schema.time, own.time)
    readings = {n: f.reading for n in tables if isinstance(f := frames[n], FileFrame)}
    schema = replace(schema, columns=columns, times=times, is_daily=is_daily, readings=readings)
    ends = {name: _month_end(field, tables[name]) for name, field in times.items()}
    schema = replace(schema, month_ends={name: day for name, day in ends.items() if day})
    for name in times:
        _check_clocks(schema, name)
        Rows(tables[name]).put_on(schema.grid_of(name))
    return tables, _with_matching_keys(graph, schema, [own, *tables.values()])


def read_source(graph: Graph, name: str, frame: Frame, schema: Schema) -> tuple[Table, Schema]:
    """One source's table under its columns' full names, of the types that `schema` has so far."""
    join, names = graph.roles.joins[name], graph.tables[name]
    time = list(map(join.bare, join.time))
    for column in (*time, *map(join.bare, names)):
        frame.require(column, f"The source {name!r}")
    fitted = {join.bare(c): schema.columns[c] for c in names if c in schema.columns}
    like = Schema(fitted, schema.times.get(name), schema.grid_of(name))
    with blaming(name):
        if like.time and not like.time.is_date and len(time) == 1:
            _refuse_dates(frame, time[0])
        table, seen = frame.read(map(join.bare, names), time, like)
    table.columns = {join.full(column): values for column, values in table.columns.items()}
    if not join.is_lookup:
        Identity(join.id, join.theirs, False).require_distinct(table, f"The source {name!r}")
    elif (row := first_repeat(keys := [table.columns[key] for key in join.theirs])) is not None:
        raise ColumnError(
            f"The source {name!r} has no time, so it must have one row for each key, but it has "
            f"several with {spell_keys(list(map(join.bare, join.theirs)), keys, row)}. "
            "Drop the repeats, add keys to on=, or give the source a time=."
        )
    fields = {join.full(c): replace(field, name=join.full(c)) for c, field in seen.columns.items()}
    full_time = seen.time and replace(seen.time, name=join.full(join.bare(seen.time.name)))
    return table, Schema(fields, full_time)


def are_whole_days(field: Field, time: Times) -> bool:
    """pandas has no type for dates, so times that are all midnight are dates too."""
    if field.is_date or field.kind is not Kind.TIME or not time.grid.is_dated:
        return field.is_date
    return are_midnights(time)


def _month_end(field: Field, table: Table) -> StampDay | None:
    assert table.time is not None
    return month_end_of(table.time) if field.is_date and table.n else None


def _refuse_dates(frame: Frame, name: str) -> None:
    if frame.n and Frame(frame.series(name).head(1).to_frame(name)).column(name)[0].is_date:
        raise ColumnError(
            f"{name!r} holds dates, but the plan was fitted on times of day, and a date does not "
            "say when its row became known. Pass the times, or fit again."
        )


def _check_clocks(schema: Schema, name: str) -> None:
    ours, theirs = schema.time, schema.times[name]
    assert ours is not None
    comparable = (ours.kind is Kind.TIME) == (theirs.kind is Kind.TIME)
    if ours.zone and not theirs.zone:
        comparable &= theirs.is_date
    elif theirs.zone and not ours.zone:
        comparable &= schema.is_daily or theirs.is_date
    if not comparable:
        raise ColumnError(
            f"The time of the source {name!r}, {theirs.name!r}, holds {theirs.sort}, but the "
            f"plan's, {ours.name!r}, holds {ours.sort}. Convert one of them."
        )


def _with_matching_keys(graph: Graph, schema: Schema, tables: list[Table]) -> Schema:
    """Refuse keys of different types. A key with no values takes the type of the other."""
    joins, fields = graph.roles.joins, dict(schema.columns)
    pairs = [(n, joins[n].ours, joins[n].theirs) for n in graph.tables if joins[n].is_lookup]
    pairs += [(node.source, node.our_keys, node.keys) for node in graph.nodes if node.source]  # type: ignore[misc]
    holders = {name: table for table in tables for name in table.columns}
    for source, *keys in pairs:
        for pair in zip(*keys, strict=True):
            if set(pair) <= holders.keys() and fields[pair[0]].sort != fields[pair[1]].sort:
                present = [np.flatnonzero(~is_missing(holders[n].columns[n])) for n in pair]
                if all(map(len, present)):
                    ours, theirs = (
                        f"{n!r} holds {fields[n].sort}, such as "
                        f"{shorten(repr(level_at(holders[n].columns[n], rows[0])))}"
                        for n, rows in zip(pair, present, strict=True)
                    )
                    raise ColumnError(
                        f"The keys of the source {source!r} are of different types: {ours}, but "
                        f"{theirs}. Convert one of them."
                    )
                full, empty = pair if len(present[0]) else pair[::-1]
                fields[empty] = fields[full].renamed(empty)
                holders[empty].columns[empty] = missing_of(fields[empty], holders[empty].n)
    return replace(schema, columns=fields)
