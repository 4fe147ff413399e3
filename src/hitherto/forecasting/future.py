"""The rows that are forecast, with the values that are known of them in advance."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hitherto.columns.columns import Column, is_missing, take, take_or_miss
from hitherto.columns.matching import find_keys, first_repeat, spell_keys
from hitherto.columns.table import Table
from hitherto.columns.times import Times
from hitherto.errors import ColumnError, did_you_mean, listing
from hitherto.forecasting.panel import Panel
from hitherto.graph.graph import Graph
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Ints


def known_columns(graph: Graph) -> list[str]:
    """Those that the plan reads, and that each row to be forecast must be given."""
    roles = graph.roles
    read = graph.given(graph.columns)
    return [name for name in read if name in roles.known and name not in roles.time + roles.by]


def next_rows(graph: Graph, past: Panel, ahead: int) -> Table:
    """Each entity's next rows in turn, with their keys and times alone."""
    lasts = past.lasts.repeat(ahead)
    time = past.later(lasts, np.tile(np.arange(1, ahead + 1), len(past)))
    columns = {name: take(past.table.columns[name], lasts) for name in graph.roles.by}
    return Table(len(lasts), columns, time)


def with_known(graph: Graph, rows: Table, future: Any, past: Table) -> Table:
    """The rows, with the known columns of a user's frame. It is matched by the keys that it has."""
    roles, names = graph.roles, known_columns(graph)
    if future is not None and not {*roles.known} - {*roles.time, *roles.by}:
        raise ColumnError(
            "future= is given, but no column is declared as known in advance, so none of it would "
            "be used. Name its columns in known=, or leave future= out."
        )
    if not names:
        return rows
    if future is None:
        raise ColumnError(
            f"The plan reads {listing(names)} as known in advance. Pass the values for the times "
            "to be forecast as future=, a frame with the time and those columns."
        )
    frame = Frame(future)
    for name in names:
        if frame.find(name) is None:
            raise ColumnError(
                f"future= has no column {name!r}, which the plan reads as known in advance. Add "
                f"it, or take it out of known=. {did_you_mean(name, frame.names)}"
            )
    by = [name for name in roles.by if frame.find(name)]
    time = roles.time if not by or any(map(frame.find, roles.time)) else ()
    for name in time:
        frame.require(name, "future=")
    given = frame.read([*by, *names], time, graph.schema)[0]
    ours, theirs = (keys_of(table, by, bool(time)) for table in (rows, given))
    if (row := first_repeat(theirs)) is not None:
        raise ColumnError(
            f"future= has several rows for {spell_row(given, by, bool(time), row)}. Drop the "
            f"repeats{f', or add {listing(roles.by)}' * (len(by) < len(roles.by))}."
        )
    found = find_keys(ours, theirs)
    if (lacking := found < 0).any():
        raise ColumnError(
            f"future= does not cover {lacking.sum():,} of the {rows.n:,} rows to be forecast, such "
            f"as {spell_row(rows, by, bool(time), int(lacking.argmax()))}. Add {listing(names)} "
            "for those, or forecast fewer steps ahead."
        )
    rows = _with(rows, given, names, found)
    for name in names:
        lacking = is_missing(rows.columns[name])
        if lacking.any() and not is_missing(past.columns[name]).any():
            example = spell_row(rows, roles.by, True, int(lacking.argmax()))
            raise ColumnError(
                f"future= has no {name!r} for {lacking.sum():,} of the {rows.n:,} rows to be "
                f"forecast, such as {example}, and no earlier row lacks it. Fill those in."
            )
    return rows


def held_out(graph: Graph, panel: Panel, origins: Ints, ahead: int) -> tuple[Panel, Table, Ints]:
    """For a forecast from an earlier row of each entity, or -1 for one that is left out.

    Gives the past, the rows to be forecast, and where each lies in `panel`, or -1.
    """
    past = panel.between(panel.firsts, origins + 1)
    origins = origins[origins >= panel.firsts]
    found = panel.find(origins.repeat(ahead), np.tile(np.arange(1, ahead + 1), len(origins)))
    rows = _with(next_rows(graph, past, ahead), panel.table, known_columns(graph), found)
    return past, rows, found


def _with(rows: Table, given: Table, names: list[str], found: Ints) -> Table:
    known = {name: take_or_miss(given.columns[name], found) for name in names}
    return Table(rows.n, rows.columns | known, rows.time)


def keys_of(table: Table, by: Sequence[str], is_timed: bool) -> list[Column]:
    keys = [table.columns[name] for name in by]
    return [*keys, table.time] if is_timed and isinstance(table.time, Times) else keys


def spell_row(table: Table, by: Sequence[str], is_timed: bool, row: int) -> str:
    keys = spell_keys(by, [table.columns[name] for name in by], row)
    time = table.time.spell(row) if is_timed and table.time is not None else ""
    return " at ".join(filter(None, [keys, time]))
