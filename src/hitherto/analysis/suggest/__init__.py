"""Chooses a plan for a table."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from numbers import Real
from time import monotonic
from typing import Any

from hitherto.analysis.given import spelled_as_in
from hitherto.analysis.suggest import candidates
from hitherto.analysis.suggest.columns import profiles
from hitherto.analysis.suggest.cycles import Cycles, find_cycles, spell_period
from hitherto.analysis.suggest.finals import Finals
from hitherto.analysis.suggest.giveaways import give_aways
from hitherto.analysis.suggest.history import History
from hitherto.analysis.suggest.profile import Profile
from hitherto.analysis.suggest.sampling import rows_to_score
from hitherto.analysis.suggest.search import Search
from hitherto.analysis.suggest.setting import Setting
from hitherto.core.errors import ColumnError, PlanError, shorten
from hitherto.core.spans import SECOND, parse_clock
from hitherto.core.step import Input
from hitherto.engine.roles import Roles
from hitherto.io.frames import Frame
from hitherto.plan import Plan
from hitherto.steps.text.tfidf import TfIdf

# The default model is fitted to classes on up to so many rows for each second of the budget.
_FINAL_ROWS = 400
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
    target: str,
    time: str | Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    horizon: int | str | None = None,
    known: Sequence[str] = (),
    budget: str | float = "45s",
    *,
    task: str | None = None,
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
        target: The column to predict: a number or a class.
        time: As for `Plan`. By default it is looked for; `[]` says that there is none.
        by: As for `Plan`. If times repeat and a column tells the series apart, it is asked
            for; `[]` says that there are no entities.
        horizon: As for `Plan`. With none, a row's other columns all count as known, except
            those found to give the target away.
        known: As for `Plan`. These are never taken for give-aways.
        budget: The most time to spend, such as `"2m"`, or a number of seconds.
        task: `"number"` or `"class"`, as for `evaluate`.
    """
    start, seconds = monotonic(), _seconds(budget)
    frame = Frame(df)
    roles = spelled_as_in(frame, Roles.parse(time, by, target, horizon, known, None))
    if roles.target is None:
        raise PlanError("Name the column to predict in target=.")
    unsaid = [name for name, given in (("time", time), ("by", by)) if given is None]
    setting = Setting.of(frame, roles, unsaid, task, seconds)
    usable = profiles(setting)
    setting.left_out |= give_aways(usable, setting)
    usable = [profile for profile in usable if profile.name not in setting.left_out]

    from threadpoolctl import threadpool_limits

    # Small products run no faster on several threads, and far slower on a busy machine.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        features = _choose(setting, usable, start, seconds)
    terms = candidates.MOST_TERMS * sum(isinstance(step, TfIdf) for step in features)
    is_large = terms * frame.n > _MOST_DENSE_CELLS
    plan = Suggestion(features, **setting.arguments(), output="sparse" if is_large else "frame")
    plan.notes, plan.left_out = setting.notes, setting.left_out
    return plan


def _choose(setting: Setting, usable: list[Profile], start: float, seconds: float) -> list[Input]:
    own = [p for p in usable if setting.is_known(p.name) and not p.is_text]
    texts = [p for p in usable if setting.is_known(p.name) and p.is_text]
    has_finals = bool(
        texts or (setting.target.classes and len(setting.data) <= _FINAL_ROWS * seconds)
    )
    search = Search(
        setting, rows_to_score(seconds), start + seconds * (0.45 if has_finals else 0.95)
    )
    stages = _search(search, setting, usable, own)
    features = stages[-1]
    finals = Finals(setting, start + 0.95 * seconds)
    plain = [candidates.plain(p).step for p in own if p.name not in setting.roles.by]
    if has_finals:
        for entry in [features, *([] if texts else [stages[0], plain])]:
            finals.enter(entry)
        features = finals.features or features
    for profile in texts:
        single, pairs = candidates.words(profile)
        before = features
        # Words may be all that there is, so they stay unless they were seen not to help.
        if finals.enter([*before, single]) or finals.is_cut_short or not before:
            features = [*before, single]
            for entry in ([*before, pairs], [single] if profile is texts[0] else []):
                features = entry if finals.enter(entry) else features
    if not features:
        features = _least_plan(setting, search)
    is_cut_short = search.is_cut_short or finals.is_cut_short
    setting.notes.append(
        f"Kept {len(features)} of {len(search.tried) + 2 * len(texts)} features tried."
        + " The budget ran out: a longer one may find more." * is_cut_short
    )
    return features


def _search(
    search: Search, setting: Setting, usable: list[Profile], own: list[Profile]
) -> list[list[Input]]:
    """The features chosen before products were tried, and after."""
    cycles = find_cycles(setting)
    setting.notes += _describe(cycles, setting)
    history = History(setting, cycles)
    basic = _in_turns(candidates.own_columns(own, setting), candidates.calendar(setting, cycles))
    past = list(history.of_target())
    unkeyed = [profile for profile in own if profile.name not in setting.roles.by]
    finer = [*history.by_other_keys(usable), *candidates.curves(unkeyed, setting)]
    finer += history.of_columns(usable)
    search.extend(_in_turns(basic, past), 0.35)
    search.extend(finer, 0.3)
    search.prune()
    stages = [[each.step for each in search.chosen]]
    for _ in range(3):
        fresh = [x for x in candidates.products(search.chosen, basic) if x not in search.tried]
        helped = search.extend(fresh, 0.6)
        # What was of no use alone may be beside the new features.
        helped |= search.extend(chain(past, basic, finer), 0.5)
        search.prune()
        if not helped:
            break
    return [*stages, [each.step for each in search.chosen]]


def _in_turns(*lists: Iterable[candidates.Candidate]) -> list[candidates.Candidate]:
    """One of each at a time, so that a short budget sees some of every kind."""
    return list(filter(None, chain(*zip_longest(*lists))))


def _least_plan(setting: Setting, search: Search) -> list[Input]:
    if not search.tried:
        reasons = "".join(f" Left out {x!r}, as {why}." for x, why in setting.left_out.items())
        raise ColumnError(
            f"There is nothing to predict {setting.target.name!r} from.{shorten(reasons, 400)} "
            "Add columns or a time, or list those to trust in known=."
        )
    setting.notes.append("No feature beat a constant guess, so this plan is only a starting point.")
    return [next(iter(search.tried)).step]


def _describe(cycles: Cycles, setting: Setting) -> list[str]:
    step = setting.pace.nanos
    lengths = " and ".join(
        spell_period(steps, step) if step else f"{steps:.4g} steps" for steps in cycles.periods
    )
    return [f"The target repeats every {lengths}."] if lengths else []


def _seconds(budget: object) -> float:
    if isinstance(budget, str):
        return parse_clock(budget, "budget").usual_nanos / SECOND
    if isinstance(budget, bool) or not isinstance(budget, Real) or not 0 < float(budget) < 1e9:
        raise PlanError(f"budget= is a time such as '45s', not {shorten(repr(budget))}.")
    return float(budget)
