"""Reads from users' frames just the columns that a graph needs."""

from typing import Any, NamedTuple

from hitherto.columns.table import Table
from hitherto.errors import ColumnError, did_you_mean
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import columns_of
from hitherto.io.frames import Frame
from hitherto.io.plan_time import grid_for


class TrainingInput(NamedTuple):
    schema: Schema
    table: Table
    history: Table | None
    # Whether the history has columns, other than the target, that the input lacks.
    is_log: bool


def read_training(graph: Graph, frame: Frame, history: Any) -> TrainingInput:
    """Read what `fit` was given, and check every name in the plan against it."""
    roles = graph.roles
    frames = [frame] if history is None else [frame, Frame(history)]
    _check_names(graph, frames)
    for name in (*roles.identifiers, *graph.own_columns):
        frame.require(name)
    grid = grid_for(frames, roles.time, roles.grid)
    table, schema = frame.read(
        [*graph.columns, *roles.by], roles.time, None, graph.read_in_pieces, grid
    )
    if history is None:
        return TrainingInput(schema, table, None, False)
    earlier, seen = _read_history(graph, frames[1], schema)
    target = None if roles.target is None else frames[1].find(roles.target)
    is_log = any(name != target and frame.find(name) is None for name in frames[1].names)
    schema = Schema({**seen.columns, **schema.columns}, schema.time, schema.grid)
    return TrainingInput(schema, table, earlier, is_log)


def read_input(graph: Graph, frame: Frame) -> Table:
    """Read rows for a fitted graph. What only their history must hold, they may lack."""
    by = graph.roles.by if graph.history_nodes else ()
    for name in (*graph.own_columns, *by):
        frame.require(name)
    time = graph.roles.time if graph.reads_time else ()
    return frame.read([*graph.columns, *by], time, graph.schema, graph.read_in_pieces)[0]


def read_history(graph: Graph, history: Any) -> Table:
    return _read_history(graph, Frame(history), graph.schema)[0]


def _read_history(graph: Graph, frame: Frame, like: Schema) -> tuple[Table, Schema]:
    for name in graph.roles.identifiers:
        frame.require(name, "The history")
    return frame.read([*columns_of(graph.history_nodes), *graph.roles.by], graph.roles.time, like)


def _check_names(graph: Graph, frames: list[Frame]) -> None:
    """A slip in `target` or `delay` would leak in silence, so even unused names must exist."""
    roles = graph.roles
    spellings: dict[str, str] = {}
    for name in (*roles.labels, *roles.known, *roles.delays, *graph.columns):
        found = next(filter(None, (frame.find(name) for frame in frames)), None)
        if found is None:
            options = [own for frame in frames for own in frame.names]
            advice = " The target may also be passed as y." * (name == roles.target)
            raise ColumnError(
                f"The table has no column {name!r}. {did_you_mean(name, options)}{advice}"
            )
        if (other := spellings.setdefault(found, name)) != name:
            raise ColumnError(
                f"The plan spells one column {other!r} and {name!r}. Use one spelling."
            )
