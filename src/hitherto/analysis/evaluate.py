"""Backtests a plan, and says which of its features help."""

from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from hitherto.analysis.backtest import Backtest
from hitherto.analysis.models import Learner, task_of
from hitherto.analysis.results import Results
from hitherto.analysis.splits import Splits
from hitherto.errors import listing, warn
from hitherto.io.atomic import atomic
from hitherto.plan import Plan

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from hitherto.analysis.report.page import Page


def evaluate(
    plan: Plan,
    df: Any,
    test_from: Any = None,
    splits: int = 1,
    groups: str | Sequence[str] | None = None,
    test_groups: Any = None,
    max_overlap: float | None = None,
    model: Any = None,
    *,
    history: Any = None,
    sources: Any = None,
    task: str | None = None,
) -> "Evaluation":
    """Backtest a plan: fit it and a model on some rows, and score the model on the others.

    >>> import polars as pl, hitherto as ht
    >>> days = pl.DataFrame({"day": range(1000), "promo": [0, 1] * 500, "sales": [10, 30] * 500})
    >>> result = ht.evaluate(ht.Plan(["promo"], time="day", target="sales"), days, task="number")
    >>> round(result.scores["mae"], 1), result.baseline["mae"]
    (0.0, 10.0)
    >>> round(result.coefficients["promo"]), round(result.gains["promo"])
    (20, 10)

    The last fifth of the rows is tested. Only a plan with no time and no history step is split
    at random. A label is trained on only if it was known at the first test prediction, and a row
    with no target is history alone. With a `response=`, the model is fitted to that, and scored in
    the target's units. The plan that is passed stays as it is.

    Args:
        plan: A plan with a target, fitted or not.
        df: A Polars or pandas frame.
        test_from: The time at which the test starts; with no time, each entity's row number.
        splits: Cut the test period into this many parts and fit afresh before each. With
            `groups` or a random split, the number of folds.
        groups: Hold out whole groups, named by this column or columns, in place of a period.
        test_groups: The groups to hold out; by default a fifth of them.
        max_overlap: Keep only the rows that `Plan.table` would, and train on no window that
            overlaps a test window.
        model: A scikit-learn regressor or classifier. The default is ridge or logistic
            regression, for which missing values are filled and real columns are standardised.
        history: Earlier rows of the same table, which are read but not trained on or tested.
        sources: The table of each of the plan's sources by its name, as a frame or a path.
        task: `"number"` or `"class"`. By default the model decides, and without one a target of
            text, categories or just two values is a class.
    """
    how = Splits(plan, test_from, splits, groups, test_groups, max_overlap, sources=sources)
    backtest = Backtest(how, df, history, task_of(model, task))
    return Evaluation(backtest, Learner(backtest.target, model, plan.output))


class Evaluation(Results):
    """The result of `evaluate`.

    Attributes:
        scores: On all test rows: `mae` and `r2`, or `auc`, `log_loss` and `accuracy`.
        baseline: The same for a guess that uses no feature.
        baseline_name: What that guess is.
        gains: For each of the plan's features, best first: the rise in MAE or log loss without it.
    """

    def __init__(self, backtest: Backtest, learner: Learner) -> None:
        super().__init__(backtest, learner)
        self._warn_of_odd_tests()

    @cached_property
    def coefficients(self) -> dict[str, Any]:
        """The last split's coefficient for each column, per unit of it; empty if not linear.

        For two classes it is in log odds of the second. For more, it is a dict by class. With a
        `response=`, it is in the response's units.
        """
        trial = self.trials[-1]
        if (weights := trial.weights) is None:
            return {}
        names = [field.name for field in trial.graph.fields]
        if len(weights) == 1:
            return dict(zip(names, weights[0].tolist(), strict=True))
        classes = [self.target.classes[place] for place in self.target.learned_by(trial.model)]
        return {
            name: dict(zip(classes, column, strict=True))
            for name, column in zip(names, weights.T.tolist(), strict=True)
        }

    @property
    def predictions(self) -> pl.DataFrame:
        """Each test row's number in the table, its split, its target and its prediction.

        For classes, `p_<class>` columns follow with the probabilities.
        """
        rows = np.concatenate([trial.split.test for trial in self.trials])
        predicted = np.concatenate([trial.predicted for trial in self.trials])
        sizes, classes = [len(trial.split.test) for trial in self.trials], self.target.classes
        actual, labels = self.target.values[rows], np.array(classes)
        columns = {
            "row": rows,
            "split": np.arange(len(sizes)).repeat(sizes),
            "actual": labels[actual.astype(np.intp)] if classes else actual,
            "predicted": labels[predicted.argmax(axis=1)] if classes else predicted,
        }
        return pl.DataFrame(columns | {f"p_{c}": predicted[:, k] for k, c in enumerate(classes)})

    def to_html(self, path: str | PathLike[str]) -> None:
        """Write the report: one file that works offline."""
        with atomic(path) as temporary:
            temporary.write_text(self._report.html(), "utf-8")

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self._report.panels)

    def plot(self, name: str) -> "Figure":
        """One of the report's plots, such as `"gains"`, as a Plotly figure."""
        return self._report.plot(name)

    def _warn_of_odd_tests(self) -> None:
        values, classes = self.target.values, self.target.classes
        for train, test in self.backtest.splits if classes else ():
            if new := [classes[int(place)] for place in np.setdiff1d(values[test], values[train])]:
                warn(
                    f"Test rows have the class {listing(new)}, which their training rows lack, so "
                    "any model's log loss is high. Pool rare classes, or drop their rows."
                )
        for name in ("r2", "auc"):
            if np.isnan(self.scores.get(name, 0)):
                warn(
                    f"The target does not vary among the test rows, so {name} is undefined. "
                    "Test on more rows."
                )

    @cached_property
    def _report(self) -> "Page":
        from hitherto.analysis.report.evaluation import report

        return report(self)

    def _repr_html_(self) -> str:
        return self._report.inline()

    def __repr__(self) -> str:
        scores = (
            f"{name}={score:.5g} (naive {self.baseline[name]:.5g})"
            for name, score in self.scores.items()
        )
        return f"<Evaluation of {self.target.name!r}: {', '.join(scores)}>"
