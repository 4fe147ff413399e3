"""The plan that a runner is given, and what it needs of its files."""

from collections.abc import Collection
from os import PathLike
from typing import Any

import numpy as np

from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.history import identity_of
from hitherto.errors import PlanError
from hitherto.graph.step import Step, as_step
from hitherto.io.data_files import Expected
from hitherto.io.frames import Frame
from hitherto.plan import Plan


def require_plan(plan: object) -> Plan:
    if not isinstance(plan, Plan):
        raise PlanError(
            f"Expected a Plan, not {type(plan).__name__}. For a saved one, pass ht.load(path)."
        )
    return plan


def fitted_of(plan: object) -> Fitted:
    return require_plan(plan).fitted


def expected_by(plan: Plan) -> Expected:
    """How the plan's files are to be read, whether or not it is fitted."""
    if plan.__sklearn_is_fitted__():
        return Expected.fitted(plan.fitted.graph)
    roles, response = plan.resolve().roles, plan.response
    features = [plan.features] if isinstance(plan.features, str | Step) else plan.features
    steps = [*map(as_step, features), *([] if response is None else [response])]
    return Expected.of(roles, steps, plan.known)


def columns_to_compare(plan: Plan, history: Any) -> Collection[str] | None:
    """The columns to read of a file only to tell its events from the history's; None for all."""
    if history is None or plan.id is not None:
        return ()
    if not plan.__sklearn_is_fitted__():
        return None if plan.freq in ("auto", None) else ()
    graph, memory = plan.fitted.graph, plan.fitted.memory
    if not (graph.history_nodes and identity_of(graph).compares_values):
        return ()
    if history is not CARRIED:
        return None if isinstance(history, str | PathLike) else Frame(history).names
    unread = memory and memory.carried and memory.carried.rows.unread
    return list(unread.at(np.empty(0, np.int64))) if unread else ()
