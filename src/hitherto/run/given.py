"""The plan that a runner is given, and what it needs of its files."""

from os import PathLike
from pathlib import Path
from typing import Any

from hitherto.engine.fitted import CARRIED, Fitted
from hitherto.engine.history import identity_of
from hitherto.errors import PlanError
from hitherto.io.data_files import Expected, FilePath, Options, names_in
from hitherto.io.frames import Frame
from hitherto.plan import Plan
from hitherto.reader import merge_options
from hitherto.reader.guesses import Use
from hitherto.run.overlap import unread_names


def require_plan(plan: object) -> Plan:
    if not isinstance(plan, Plan):
        raise PlanError(
            f"Expected a Plan, not {type(plan).__name__}. For a saved one, pass ht.load(path)."
        )
    return plan


def fitted_of(plan: object) -> Fitted:
    return require_plan(plan)._fitted


def expected_by(plan: Plan) -> Expected:
    """How the plan's files are to be read, whether or not it is fitted."""
    if plan.__sklearn_is_fitted__():
        return Expected.fitted(plan._fitted.graph)
    return Expected.of(plan._resolve().roles, plan.features, plan.known)


def columns_to_compare(plan: Plan, data: FilePath, history: Any, typed: Options) -> dict[str, Use]:
    """The columns to read of a file only to tell its events from the history's."""
    if history is None or not _compares_values(plan):
        return {}
    if isinstance(history, str | PathLike):
        # Files of one format are compared as written, so that no unused cell can be refused.
        use = Use.TEXT if Path(data).suffix == Path(history).suffix else Use.LABEL
        either = data if Path(data).is_file() else history  # A pipe can be read only once.
        return dict.fromkeys(names_in(either, merge_options(plan.reading, typed)), use)
    if history is not CARRIED:
        return dict.fromkeys(Frame(history).names, Use.LABEL)
    memory = plan._fitted.memory
    carried = memory.carried.rows if memory and memory.carried else None
    return dict.fromkeys(unread_names(carried), Use.LABEL)


def _compares_values(plan: Plan) -> bool:
    if not plan.__sklearn_is_fitted__():
        return plan.id is None and plan.freq in ("auto", None)
    graph = plan._fitted.graph
    return bool(graph.history_nodes) and identity_of(graph).compares_values
