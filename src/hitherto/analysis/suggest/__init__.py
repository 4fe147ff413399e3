"""Chooses a plan for a table."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from time import monotonic
from typing import Any

from hitherto.analysis.models import task_of
from hitherto.analysis.suggest.candidates import MOST_TERMS
from hitherto.analysis.suggest.columns import profiles
from hitherto.analysis.suggest.giveaways import give_aways
from hitherto.analysis.suggest.setting import Setting
from hitherto.analysis.suggest.stages import choose
from hitherto.errors import PlanError, shorten
from hitherto.graph.step import Input, Inputs, Step
from hitherto.plan import Plan
from hitherto.steps.text.tfidf import TfIdf
from hitherto.time.spans import SECOND, parse_clock

_MOST_DENSE_CELLS = 1 << 27


class Suggestion(Plan):
    """A plan that also says how it was chosen.

    Attributes:
        notes: What was assumed and found, a sentence each.
        left_out: The columns that were not tried, each with its reason.
    """

    notes: Sequence[str] = ()
    left_out: Mapping[str, str] = {}

    def explain(self) -> str:
        """The notes and the columns left out, a line each."""
        reasons = [f"Left out {name!r}, as {why}." for name, why in self.left_out.items()]
        return "\n".join([*self.notes, *reasons])


def suggest(
    df: Any,
    target: Input,
    time: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    horizon: int | str | None = None,
    known: Inputs = (),
    budget: str | float = "45s",
    *,
    task: str | None = None,
    sources: Any = None,
    model: Any = None,
    delay: Mapping[str, int | str] | None = None,
    response: Step | None = None,
) -> Suggestion:
    """Choose features by backtest, and return them as an unfitted plan.

    >>> import polars as pl, hitherto as ht
    >>> rows = pl.DataFrame({"size": [1, 5, 2, 9] * 20, "price": [12, 49, 20, 93] * 20})
    >>> plan = ht.suggest(rows.with_columns(tax=pl.col("price") / 5), "price")
    >>> plan.features, list(plan.left_out)
    (['size'], ['tax'])

    `print(plan.explain())` shows what was assumed. A search that ends within its budget gives
    the same plan every time.

    Args:
        df: A Polars or pandas frame of training rows. Keep test rows out of it.
        target: What to predict, a number or a class: a column, or a step that makes a label.
            Its own past is read only if `horizon`, `delay` or `Ahead` says when it is known.
        time: As for `Plan`. By default it is looked for; `[]` says that there is none.
        by: As for `Plan`. If times repeat and a column tells the series apart, it is asked
            for; `[]` says that there are no entities.
        horizon: As for `Plan`. With none, a row's other columns all count as known, except
            those found to give the target away.
        known: As for `Plan`. These are never taken for give-aways.
        budget: The most time to spend, such as `"2m"`, or a number of seconds.
        task: `"number"` or `"class"`, as for `evaluate`.
        sources: Other tables by name. Each is a frame or a path, whose keys and time are then
            proposed, or a pair such as `(ht.Source(time="placed"), orders)`. The plan declares
            them all; pass their tables to its `fit`.
        model: A scikit-learn model to choose the features for, as for `evaluate`.
        delay: As for `Plan`. `{"sales": 0}` says that earlier targets are known at once.
        response: As for `Plan`: what the model is fitted to, such as `ht.Log("sales")`.
    """
    start, seconds = monotonic(), _seconds(budget)
    roles = {"time": time, "by": by, "target": target, "response": response}
    late = {"horizon": horizon, "known": known, "delay": delay}
    setting = Setting.of(df, task_of(model, task), seconds, sources, **roles, **late)
    usable = profiles(setting)
    setting.left_out |= give_aways(usable, setting)
    usable = [profile for profile in usable if profile.name not in setting.left_out]

    from threadpoolctl import threadpool_limits

    # Small products run no faster on several threads, and far slower on a busy machine.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1, "blas"):
        features = choose(setting, usable, model, start, seconds)
    terms = MOST_TERMS * sum(isinstance(step, TfIdf) for step in features)
    is_large = terms * setting.whole.n > _MOST_DENSE_CELLS
    output = "sparse" if is_large else "frame"
    plan = Suggestion(features, **setting.arguments(), output=output)
    plan.notes, plan.left_out = setting.notes, setting.left_out
    return plan


def _seconds(budget: object) -> float:
    if isinstance(budget, str):
        with suppress(PlanError):
            budget = parse_clock(budget + "s" * budget.isdecimal(), "budget").usual_nanos / SECOND
    if isinstance(budget, bool) or not isinstance(budget, Real) or not 0 < float(budget) < 1e9:
        raise PlanError(f"budget= is a time such as '45s' or '2m', not {shorten(repr(budget))}.")
    return float(budget)
