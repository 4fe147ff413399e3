"""What `Forecaster.backtest` returns."""

from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

from hitherto.analysis.evaluate import Evaluation
from hitherto.forecasting.results import ForecastResults

if TYPE_CHECKING:
    from hitherto.analysis.report.page import Page


class ForecastEvaluation(ForecastResults, Evaluation):
    """The result of `Forecaster.backtest`.

    Attributes:
        scores: `mae`, `r2`, `rmse`, `wape` (the errors' total over the actual total), `mase` (the
            error over each series' mean change in a season), `bias` (the forecasts' total over the
            actual total, less 1) and, with two quantiles or more, the `coverage` of the outer two.
        baseline: The same for the seasonal naive, which repeats the last season.
        baseline_name: What that guess is.
    """

    @property
    def gains(self) -> NoReturn:
        raise AttributeError("A forecast's backtest measures no single feature. Use ht.evaluate.")

    coefficients = gains

    def __repr__(self) -> str:
        scores = (
            f"{name}={score:.5g}"
            + f" (naive {self.baseline.get(name, 0):.5g})" * (name in self.baseline)
            for name, score in self.scores.items()
        )
        return f"<Evaluation of {self.forecaster.panel.target!r}: {', '.join(scores)}>"

    @cached_property
    def _report(self) -> "Page":
        from hitherto.forecasting.report import report

        return report(self)
