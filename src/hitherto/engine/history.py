"""Puts input rows after earlier rows of the same table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hitherto.columns.columns import is_missing, missing_of
from hitherto.columns.table import Table
from hitherto.engine.demand import rows_read
from hitherto.engine.identity import Identity
from hitherto.engine.rows import Rows, Subset
from hitherto.errors import ColumnError, listing, warn
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import Node, columns_of
from hitherto.kernels.arrays import Ints, Mask
from hitherto.time.queries import Queries

USE_A_SOURCE = (
    "history= takes earlier rows of the same table. Declare a log of events in the plan, as in "
    "sources={'log': ht.Source(time=...)}, read it as 'log.<column>', and pass it as sources=."
)


class AbsentColumnError(ColumnError):
    """Input rows would read, from each other, a column that they lack."""

    column: str


def identity_of(graph: Graph, schema: Schema | None = None) -> Identity:
    return Identity(graph.roles.id, graph.roles.by, (schema or graph.schema).grid.is_series)


def follow(graph: Graph, rows: Rows, earlier: Table | None, schema: Schema | None = None) -> Rows:
    """The input, ready to be evaluated after `earlier`. Pass the `schema` of an unbound graph."""
    nodes, table = graph.history_nodes, rows.table
    if not nodes:
        return rows
    absent, events, asked, first_new = absent_columns(nodes, table), rows, None, 0
    require_history(nodes, earlier)
    if earlier is not None and earlier.n:
        names, identity = graph.history_columns, identity_of(graph, schema)
        events, asked = identity.append(earlier.select(names), table.select(names), rows.sources)
        rows, first_new = Subset(table, events, asked), earlier.n
    elif absent:
        blanks = {n: missing_of((schema or graph.schema).columns[n], table.n) for n in absent}
        rows = events = Rows(replace(table, columns=table.columns | blanks), rows.sources)
    if absent:
        own = np.arange(table.n) if asked is None else asked
        refuse_unknown(nodes, events, own, absent, slice(first_new, None), bool(first_new))
    for name in () if absent else filter(graph.roles.delay_of, columns_of(nodes)):
        # A gap at the end of another column may be a sensor's, unless the input has none of it.
        missing = is_missing(table.columns[name])
        if missing.any() if name == graph.roles.target else missing.all():
            _warn_past_last_target(graph, name, events, asked)
    return rows


def require_history(history_nodes: Sequence[Node], earlier: Table | None) -> None:
    if earlier is not None and (lacking := absent_columns(history_nodes, earlier)):
        raise ColumnError(f"The history lacks {listing(lacking)}, which the plan reads from it.")


def refuse_unknown(
    history_nodes: Sequence[Node],
    events: Rows,
    asked: Ints,
    absent: Sequence[str],
    own: slice | Mask,
    has_history: bool = False,
) -> None:
    """Refuse if the asked rows read an absent column at any of the input's `own` rows."""
    read = rows_read(history_nodes, events, asked)
    for name in absent:
        if read[name][own].any():
            step = next(node.step for node in history_nodes if name in node.columns)
            error = AbsentColumnError(
                f"The input lacks {name!r}, which {step!r} needs from the input's own rows. Pass "
                "only rows within the horizon of the history, or fit a plan with a longer horizon; "
                f"to forecast, use ht.Forecaster.{f' {USE_A_SOURCE}' * has_history}"
            )
            error.column = name
            raise error


def absent_columns(nodes: Sequence[Node], table: Table) -> list[str]:
    """The columns that these steps read and the table lacks."""
    return [name for name in columns_of(nodes) if name not in table.columns]


def _warn_past_last_target(graph: Graph, target: str, events: Rows, asked: Ints | None) -> None:
    """Windows of such rows drain, a row at a time, of the values that training always had."""
    timeline = events.timeline(graph.roles.by)
    present = np.flatnonzero(~is_missing(timeline.arrange(events.table.columns[target])))
    if not len(present):
        return
    lasts = timeline.offsets[1:] - 1
    newest = present[np.maximum(present.searchsorted(lasts, "right") - 1, 0)]
    known = Queries.of_all(timeline).pick(lasts).known_end(graph.roles.delay_of(target))
    beyond = (newest >= timeline.offsets[:-1]) & (newest < lasts) & (known > newest + 1)
    if asked is not None:
        beyond &= np.isin(timeline.rows_at(lasts), asked)
    if beyond.any():
        group, time = int(beyond.argmax()), timeline.time
        since = "" if time is None else f" from {time.spell(int(newest[group]) + 1)} on"
        until = "" if time is None else f" to {time.spell(int(lasts[group]))},"
        warn(
            f"{target!r} is missing{since}, but the rows run{until} further than the horizon past "
            "its last known value, so their lags and windows lack values. Drop those rows, or fit "
            "a plan with a longer horizon; to forecast, use ht.Forecaster."
        )
