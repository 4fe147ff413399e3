"""Reads the table that a forecaster is fitted on, and checks that it can be forecast."""

from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from hitherto.columns.columns import as_numbers, is_missing
from hitherto.columns.matching import first_repeat
from hitherto.columns.table import Table
from hitherto.errors import ColumnError, LeakError, PlanError, listing, shorten
from hitherto.forecasting.future import keys_of, spell_row
from hitherto.forecasting.panel import Panel
from hitherto.graph.graph import Graph, Schema
from hitherto.graph.node import descend
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.kernels.arrays import Floats
from hitherto.plan import Plan
from hitherto.time.grid import Grid
from hitherto.time.spans import parse_length

MAX_AHEAD = 100_000


class Series(NamedTuple):
    # That of the plan as it is written, unbound.
    graph: Graph
    schema: Schema
    panel: Panel
    sources: dict[str, Table]


def read_series(plan: Plan, frame: Frame, sources: Any = None) -> Series:
    check_plan(plan)
    given = plan._read_training(frame, sources=sources).settled()
    graph, schema, table = given.graph, given.schema, given.rows.table
    roles = graph.roles
    assert roles.target is not None
    if not table.n:
        raise ColumnError("The table has no rows, so there is nothing to forecast from.")
    if not schema.grid.is_series:
        raise ColumnError(_why_no_series(table, roles))
    field, values = frame.column(roles.target)
    field.require_numbers()
    table.columns[roles.target] = y = as_numbers(values)
    refuse_infinity(y, roles.target)
    if np.isnan(y).all():
        raise ColumnError(f"{roles.target!r} has no value, so there is nothing to forecast from.")
    schema = replace(schema, columns={**schema.columns, roles.target: field})
    panel = Panel.of(given.rows, roles.by, roles.target)
    return Series(graph, schema, panel, dict(given.sources.tables))


def refuse_infinity(y: Floats, target: str) -> None:
    if np.isinf(y).any():
        raise ColumnError(f"{target!r} holds an infinity. Make it missing, or drop its row.")


def _why_no_series(table: Table, roles: Roles) -> str:
    assert table.time is not None
    timed = table.take(np.flatnonzero(~is_missing(table.time)))
    if (row := first_repeat(keys_of(timed, roles.by, True))) is None:
        cause = "They are unevenly spaced. For a series with many gaps, give its step: freq='1d'."
    else:
        cause = (
            f"There are several for {spell_row(timed, roles.by, True, row)}. If they are copies, "
            "drop all but one. If they are of different series, name the columns that tell those "
            "apart in by=."
        )
    by = f", by={list(roles.by)!r}" if roles.by else ""
    return (
        "The rows are events, not a series with one step between an entity's rows, so there is no "
        f"next row to forecast. {cause} To sum events by the day, use ht.resample(df, "
        f"{roles.time[0]!r}, '1d'{by}, how='sum'), with any entity's columns in by=. It stamps "
        "each total at its day's end, which is the next date: take a day off its times, or the "
        "forecast is dated a day late."
    )


def check_plan(plan: Plan) -> None:
    if not isinstance(plan, Plan):
        raise PlanError(
            f"A Forecaster takes a Plan, not {shorten(repr(plan))}. "
            "Forecaster.default(df, target, ahead) makes one."
        )
    roles = plan._resolve().roles
    if not roles.time or roles.target is None or roles.label is not None:
        raise PlanError("A forecast's plan names a column in time=, and one in target=.")
    if roles.horizon:
        raise PlanError(
            "A forecast's plan has no horizon: each row's is its distance from its origin. "
            "Leave horizon= out, and say how far to forecast with ahead=."
        )


def graph_for(strategy: object, graph: Graph) -> Graph:
    """An unbound graph of the same plan, for this strategy."""
    if not isinstance(strategy, str) or strategy not in ("direct", "recursive"):
        raise PlanError(f"strategy= is 'direct' or 'recursive', not {shorten(repr(strategy))}.")
    roles = graph.roles
    direct = Graph(graph.steps, replace(roles, forecasts=True))
    if strategy == "direct":
        return direct
    late = [n for n in direct.columns if n != roles.target and direct.roles.delay_of(n).origin]
    late += [
        node.source
        for node in descend(direct.roots)
        if node.source and not roles.joins[node.source].declared.known
    ]
    if late := list(dict.fromkeys(late)):
        raise LeakError(
            f"A recursive forecast feeds back only the target, so it has no later values of "
            f"{listing(late)}. Use strategy='direct', or, if they are planned, declare them known."
        )
    return graph.afresh()


def steps_in(ahead: object, grid: Grid, name: str = "ahead") -> int:
    """The argument with this name, as a number of the series' steps."""
    is_whole = isinstance(ahead, Integral) and not isinstance(ahead, bool)
    span = parse_length(int(ahead) if is_whole else ahead, name)  # type: ignore[call-overload]
    if span.is_clock and not grid.step:
        raise PlanError(
            f"{name}={ahead!r} is clock time, but the plan's time is plain numbers. "
            f"Give a number of steps, such as {name}=28."
        )
    if (steps := grid.steps_in(span)) is None:
        nearest = max(round(span.usual_nanos / grid.step.usual_nanos), 1)
        raise PlanError(
            f"{name}={ahead!r} is no fixed number of the series' steps, which are {grid.freq} "
            f"long. The nearest that is: {name}={grid.span_of(nearest)!r}."
        )
    if steps > MAX_AHEAD:
        raise PlanError(
            f"{name}={ahead!r} is {steps:,} steps, past the limit of {MAX_AHEAD:,}. "
            "Make the steps longer with ht.resample."
        )
    return steps
