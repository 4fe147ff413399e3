"""What a plan's rows get from elsewhere: a label, lookups' columns, and logs to summarise."""

from dataclasses import dataclass, field

import numpy as np

from hitherto.analysis.computed_target import ComputedTarget
from hitherto.analysis.given import take_rows
from hitherto.analysis.suggest.clock import TypedColumns
from hitherto.analysis.suggest.sampling import glance_at, read_columns
from hitherto.columns.blocks import unpack
from hitherto.columns.categories import group_codes
from hitherto.columns.columns import Column, take
from hitherto.columns.fields import Field
from hitherto.columns.matching import find_keys
from hitherto.engine.fitting import fit
from hitherto.engine.response import Response
from hitherto.graph.graph import Graph
from hitherto.graph.roles import Roles
from hitherto.graph.sources import Join
from hitherto.graph.step import Input, as_step
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_training
from hitherto.steps.history.last import Last
from hitherto.steps.history.rolling import Rolling
from hitherto.time.timeline import Timeline

# Enough of a log's rows to tell what its columns are.
_PROFILED_ROWS = 50_000


@dataclass
class EventLog:
    """A source with a time. Its columns have their full names, and include its lookups'."""

    join: Join
    timeline: Timeline
    # Some of its rows, none of them later than the plan's last.
    columns: TypedColumns = field(default_factory=dict)
    # Each column's last known value, at the plan's rows.
    latest: TypedColumns = field(default_factory=dict)


def read_label(roles: Roles, frame: Frame, tables: dict[str, Frame]) -> tuple[Field, Column]:
    """The target at every row, be it a column or a step."""
    assert roles.target is not None
    if roles.label is None:
        return frame.column(roles.target)
    computed = ComputedTarget(read_training(Graph([], roles), frame, None, tables).settled())
    return computed.field, computed.column


def read_joined(
    roles: Roles, frame: Frame, tables: dict[str, Frame], left_out: dict[str, str]
) -> tuple[TypedColumns, list[EventLog], Response]:
    """The columns that lookups add, the logs, and the response. Checks every role and key."""
    labelled = Graph([], roles).label_columns
    names: dict[str | None, list[str]] = {None: []}
    for join in roles.joins.values():
        unread: dict[str, str] = {}
        own = [*map(join.full, read_columns(glance_at(tables[join.name]), unread)), *join.computed]
        left_out |= {join.full(name): why for name, why in unread.items()}
        given = [*join.theirs, *join.time, *join.id, *labelled]
        spelled = {join.full(tables[join.name].find(join.bare(name)) or "") for name in given}
        for name in own:
            if roles.delay_of(name).never:
                left_out[name] = "it is never at hand"
            elif name not in spelled and (join.table or not roles.delay_of(name)):
                names.setdefault(join.table, []).append(name)
    timed = [join for join in roles.joins.values() if not join.is_lookup]
    steps: list[Input] = [*names[None], *(Rolling(join.name, "count", "all") for join in timed)]
    lasts = {name: Last(name) for join in timed for name in names.get(join.name, ())}
    graph = Graph(list(map(as_step, [*steps, *lasts.values()])), roles)
    training = read_training(graph, frame, None, tables).settled()
    graph, rows = training.graph, fit(training, "frame")[1]
    nodes = dict(zip(lasts, graph.outputs[len(steps) :], strict=True))
    looked_up = {
        name: (node.fields[0], unpack(rows.blocks(node))[0])
        for name, node in zip(names[None], graph.outputs, strict=False)
    }
    logs = []
    for join in timed:
        events = training.sources.rows(join.name)
        logs.append(log := EventLog(join, events.timeline(join.theirs)))
        some = np.arange(events.table.n)
        if events.table.time is not None and rows.table.time is not None:
            some = np.flatnonzero(events.table.time.coarse() <= rows.table.time.coarse().max())
        if len(some) > _PROFILED_ROWS:
            some = np.sort(np.random.default_rng(0).choice(some, _PROFILED_ROWS, replace=False))
        for name in names.get(join.name, ()):
            if len((node := nodes[name]).fields) == 1:
                own_field = node.inputs[0].fields[0].renamed(name)
                log.columns[name] = own_field, take(unpack(events.blocks(node.inputs[0]))[0], some)
                log.latest[name] = own_field, unpack(rows.blocks(node))[0]
    return looked_up, logs, Response.at(graph, rows)


def narrowed(roles: Roles, part: Frame, tables: dict[str, Frame]) -> dict[str, Frame]:
    """The logs without the rows of keys that a sample of the plan's rows does not have."""
    tables = dict(tables)
    for name, join in roles.joins.items():
        if not join.is_lookup and join.ours and all(map(part.find, join.ours)):
            ours = [part.column(key)[1] for key in join.ours]
            firsts = np.unique(group_codes(ours)[0], return_index=True)[1]
            theirs = [tables[name].column(join.bare(key))[1] for key in join.theirs]
            found = find_keys(theirs, [take(column, firsts) for column in ours]) >= 0
            if found.any():
                tables[name] = Frame(take_rows(tables[name], np.flatnonzero(found)))
    return tables
