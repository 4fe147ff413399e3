"""Finds leaks in anyone's feature code, by changing what was not yet known."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import partial
from typing import Any

from hitherto.analysis.audit.caller import Caller
from hitherto.analysis.audit.probes import Subject
from hitherto.analysis.audit.search import Auditor
from hitherto.analysis.audit.sources import split_declarations
from hitherto.analysis.given import spelled_as_in
from hitherto.errors import PlanError, count_of, listing
from hitherto.graph.graph import Graph
from hitherto.graph.roles import Roles
from hitherto.graph.selectors import has_selectors
from hitherto.graph.step import Inputs
from hitherto.io.frames import Frame
from hitherto.io.selection import known_in
from hitherto.io.sources import source_frames
from hitherto.plan import Plan
from hitherto.time.grid import Grid


class _Default(Enum):
    """The default of `time=`, since None means that rows are in order as given."""

    PLANS = "plan's"

    def __repr__(self) -> str:
        return "<the plan's>"


@dataclass(frozen=True)
class Audit:
    """What `audit` found. Print it to read the findings.

    Attributes:
        leaks: The columns that changed when values not yet known did, in the result's order.
        reasons: For each of them, what it reacted to.
        checked: All the columns that were judged.
        notes: What was assumed, and what could not be checked.
        calls: How often the function was called.
    """

    leaks: list[str]
    reasons: dict[str, str]
    checked: list[str]
    notes: list[str]
    calls: int

    def __repr__(self) -> str:
        total = count_of(len(self.checked), "column")
        head = f"Leaks in {len(self.leaks):,} of {total}:"
        lines = [f"  {name} {reason}" for name, reason in self.reasons.items()]
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([head if lines else f"No leak found in {total}.", *lines, *notes])


def audit(
    function: Callable[..., Any],
    df: Any,
    time: str | Sequence[str] | _Default | None = _Default.PLANS,
    by: str | Sequence[str] | None = None,
    target: str | None = None,
    horizon: int | str | None = None,
    *,
    known: Inputs | None = None,
    sources: Mapping[str, Any] | None = None,
) -> Audit:
    """Find the features that use values before they are known, in code of any library.

    >>> import polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": [1, 2, 3, 4, 5], "sales": [10, 20, 60, 50, 30]})
    >>> def features(df):
    ...     return df.select(before=pl.col("sales").shift(1), after=pl.col("sales").shift(-1))
    >>> ht.audit(features, days, time="day", target="sales")
    Leaks in 1 of 2 columns:
      after reads later values of 'sales' (seen at 2)

    At each of several moments, the values not yet known are swapped for others from the same
    column, and the rows not yet known are dropped, added and moved. The features up to that
    moment are then compared with the original ones.

    Args:
        function: Takes a frame like `df` and returns features. It may sort or drop rows.
        df: A Polars or pandas frame. The function is called on copies, some 30 times.
        time: As for `Plan`. If this is left out for a plan's method, the plan's time, entity,
            target and horizon are used.
        by: As for `Plan`.
        target: What is predicted. No row may read its own, or that of a row tied with it. It
            may also name a label that the function makes, which is then not judged.
        horizon: How long before a row's time its prediction is made, in clock time or rows.
        known: The columns that are known in advance. If this is not given, a row may read its
            own values, bar the target, despite the horizon. A plan's method brings its own.
        sources: The other tables that the function reads, by name; it is then called as
            `function(df, sources=tables)`. Each is `(table, ht.Source(...))`, or for a plan's
            method, the table alone.
    """
    if not callable(function):
        advice = "its transform method" if isinstance(function, Plan) else "one from frame to frame"
        raise PlanError(f"audit takes a function, not {type(function).__name__}. Pass {advice}.")
    plan = owner if isinstance(owner := getattr(function, "__self__", None), Plan) else None
    frame, own = Frame(df), None if plan is None else plan._resolve().roles
    declared, tables = split_declarations(sources, {} if plan is None else plan.sources or {})
    if isinstance(time, _Default):
        if own is None:
            raise PlanError("audit needs time=: the time column, or None if rows are in order.")
        time, by, horizon = own.time, by or own.by, horizon or own.horizon.literal or None
        target = target or (own.target and frame.find(own.target))
    label = target if isinstance(target, str) and frame.find(target) is None else None
    parse = partial(
        Roles.parse, time, by, target, horizon, delay=None, grid=Grid.declare(), sources=declared
    )
    others = source_frames(roles := parse(known=()), tables)
    roles = parse(known=known_in(known, roles, frame, others) if has_selectors([known]) else known)
    notes = []
    if plan is not None:
        graph = plan._fitted.graph if plan.__sklearn_is_fitted__() else plan._resolve(frame, others)
        roles = _with_the_plans(graph, roles, frame, known is None)
        if graph.label is not None and function == plan.table:
            label = graph.roles.target
        if unchecked := [n for n in graph.tables if graph.roles.joins[n].time and n not in others]:
            notes.append(f"{listing(unchecked)} went unchecked. To check it, pass it in sources=.")
    elif others:
        _require_sources_argument(function)
    roles = spelled_as_in(frame, replace(roles, target=None if label == target else target))
    caller = Caller(function, Subject(frame, roles, others), label)
    auditor = Auditor(caller, is_strict=known is not None or plan is not None)
    try:
        checked = auditor.run()
    finally:
        if plan is not None and function == plan.fit_transform:  # Not left fitted on a copy.
            function(df, sources=tables)
    reasons = {name: auditor.reasons[name] for name in checked if name in auditor.reasons}
    notes = list(dict.fromkeys([*notes, *auditor.notes]))
    return Audit(list(reasons), reasons, checked, notes, caller.calls)


def _with_the_plans(graph: Graph, roles: Roles, frame: Frame, takes_known: bool) -> Roles:
    """The roles with the plan's id, its grid and, if asked, its known columns."""
    own = graph.roles
    roles = replace(roles, id=tuple(filter(None, map(frame.find, own.id))))
    if own.time == roles.time:
        roles = replace(roles, grid=graph.schema.grid if hasattr(graph, "schema") else own.grid)
    if takes_known:
        names = (*own.known, *(name for name in own.identifiers if name not in roles.identifiers))
        roles = replace(roles, known=tuple(n for n in names if frame.find(n) and n != roles.target))
    return roles


def _require_sources_argument(function: Callable[..., Any]) -> None:
    try:
        inspect.signature(function).bind(None, sources=None)
    except TypeError:
        raise PlanError(
            "With sources=, the function is called as function(df, sources=tables). Give it that "
            "argument, and have it read the tables from there."
        ) from None
