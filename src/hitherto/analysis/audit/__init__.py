"""Finds leaks in anyone's feature code, by changing what was not yet known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from hitherto.analysis.audit.probes import Subject
from hitherto.analysis.audit.search import Auditor
from hitherto.analysis.given import spelled_as_in
from hitherto.errors import PlanError, count_of
from hitherto.graph.literals import column_names
from hitherto.graph.roles import Roles
from hitherto.io.frames import Frame
from hitherto.plan import Plan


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
    function: Callable[[Any], Any],
    df: Any,
    time: str | Sequence[str] | None,
    by: str | Sequence[str] | None = None,
    target: str | None = None,
    horizon: int | str | None = None,
    *,
    known: Sequence[str] | None = None,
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
    column, and the features up to that moment are compared with the original ones.

    Args:
        function: Takes a frame like `df` and returns features. It may sort or drop rows.
        df: A Polars or pandas frame. The function is called on copies, some 20 times.
        time: As for `Plan`.
        by: As for `Plan`.
        target: What is predicted. No row may read its own, or that of a row tied with it.
        horizon: How long before a row's time its prediction is made, in clock time or rows.
        known: The columns that are known in advance. If this is not given, a row may read its
            own values, bar the target, despite the horizon. A plan's method brings its own.
    """
    if not callable(function):
        advice = "its transform method" if isinstance(function, Plan) else "one from frame to frame"
        raise PlanError(f"audit takes a function, not {type(function).__name__}. Pass {advice}.")
    frame = Frame(df)
    if known is None and isinstance(plan := getattr(function, "__self__", None), Plan):
        own = (*column_names(plan.known, "known"), *column_names(plan.by, "by"))
        own += column_names(plan.time, "time")
        known = [name for name in own if frame.find(name) and name != target]
    roles = spelled_as_in(frame, Roles.parse(time, by, target, horizon, known, None))
    auditor = Auditor(function, Subject(frame, roles), is_strict=known is not None)
    checked = auditor.run()
    reasons = {name: auditor.reasons[name] for name in checked if name in auditor.reasons}
    return Audit(list(reasons), reasons, checked, list(dict.fromkeys(auditor.notes)), auditor.calls)
