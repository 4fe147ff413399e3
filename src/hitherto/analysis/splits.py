"""How to split a table into training and test rows, as users and scikit-learn ask for it."""

import math
from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from hitherto.analysis.computed_target import ComputedTarget, open_ended
from hitherto.analysis.cutter import Cutter, Split
from hitherto.analysis.typed import is_whole
from hitherto.columns.columns import is_missing
from hitherto.engine.rows import Rows
from hitherto.engine.settling import settled
from hitherto.errors import PlanError, shorten
from hitherto.graph.graph import Graph
from hitherto.graph.literals import column_names
from hitherto.io.frames import Frame
from hitherto.io.inputs import read_training
from hitherto.io.sources import source_frames
from hitherto.kernels.arrays import Ints
from hitherto.plan import Plan

MAX_SPLITS = 1000


class Splits:
    """The splits of `evaluate`, for scikit-learn's `cv=`.

    >>> import polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": range(10), "sales": range(10)})
    >>> plan = ht.Plan([ht.Lag("sales", 3)], time="day", target="sales", horizon=3)
    >>> [(train.tolist(), test.tolist()) for train, test in ht.Splits(plan).split(days)]
    [([0, 1, 2, 3, 4, 5], [8, 9])]

    Day 8 is predicted on day 5, when the sales of days 6 and 7 are not known.

    Args:
        plan: Gives the time, entity, target and delays. It need not be fitted.
        test_from: As for `evaluate`.
        splits: As for `evaluate`.
        groups: As for `evaluate`.
        test_groups: As for `evaluate`.
        max_overlap: Says that the rows to split come from `plan.table(df, max_overlap)`, so that
            those whose windows may overlap a test row's are not trained on.
        sources: The tables of the plan's sources. They are needed to make a label that is not
            passed as `y`, and to tell when one made with `Until` became known.
    """

    def __init__(
        self,
        plan: Plan,
        test_from: Any = None,
        splits: int = 1,
        groups: str | Sequence[str] | None = None,
        test_groups: Any = None,
        max_overlap: float | None = None,
        *,
        sources: Any = None,
    ) -> None:
        if not isinstance(plan, Plan):
            raise PlanError(f"Expected a Plan first, not {type(plan).__name__}.")
        if not is_whole(splits) or not 1 <= splits <= MAX_SPLITS:
            raise PlanError(f"splits= counts from 1 to {MAX_SPLITS}, not {shorten(repr(splits))}.")
        self.plan, self.test_from, self.splits = plan, test_from, int(splits)
        self.groups, self.test_groups = column_names(groups, "groups"), test_groups
        self.max_overlap, self.sources = max_overlap, sources
        if self.groups and test_from is not None:
            raise PlanError("Split by time with test_from=, or by groups=, but not by both.")
        if test_groups is not None and (len(self.groups) != 1 or splits != 1):
            raise PlanError("test_groups= needs one column in groups=, and makes one split.")

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        """Each split's training and test row numbers. `X` holds the time, entity and groups."""
        if groups is not None:
            raise PlanError("Name the column of groups when making this: Splits(plan, groups=...).")
        frame, graph = Frame(X), self.plan._resolve()
        roles, target = graph.roles, graph.roles.target
        if not (graph.steps or roles.time or self.groups or self.max_overlap is not None):
            # Whether rows have an order then depends on the features, which `Columns` picks.
            graph = self.plan._resolve(
                frame, source_frames(roles, self.sources, self.plan.features, frame)
            )
        for name in (*roles.time, *roles.by, *self.groups):
            frame.require(name)
        table, schema = frame.read([*roles.by, *self.groups], roles.time, grid=roles.grid)
        settled(schema, roles.by, Rows(table), None)
        if y is not None:
            frame.add(target := target or "y", y)
        labels = frame.column(target)[1] if target and frame.find(target) else None
        computed = None
        waits = bool(roles.time and not self.groups and open_ended(graph))
        if waits or (graph.label is not None and labels is None):
            others = source_frames(roles, self.sources, self.plan.features, frame)
            computed = ComputedTarget(
                read_training(Graph([], roles), frame, None, others).settled()
            )
        if labels is None:
            labels = np.zeros(frame.n) if computed is None else computed.column
        cutter = Cutter(self, graph, table, labels, ~is_missing(labels), computed)
        return iter(cutter.splits(None if self.max_overlap is None else self._windows(cutter)))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.splits

    def _windows(self, cutter: Cutter) -> tuple[Ints, Ints]:
        """In a thinned table, each window starts at least `1 - max_overlap` of one later."""
        share = self.max_overlap
        if not isinstance(share, Real) or not 0 <= share < 1:
            raise PlanError(f"max_overlap is a share from 0 to under 1, not {share!r}.")
        neighbours, timeline = math.ceil(round(1 / (1 - share), 9)) - 1, cutter.timeline
        firsts = timeline.offsets[timeline.groups_at(timeline.rank)]
        return np.maximum(timeline.rank - neighbours, firsts), timeline.rank
