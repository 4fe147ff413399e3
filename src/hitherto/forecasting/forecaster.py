"""Forecasts many steps ahead, for every entity of a series."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hitherto.analysis.models import task_of
from hitherto.engine.sources import SourceTables
from hitherto.errors import PlanError, shorten
from hitherto.forecasting.bands import parse_quantiles
from hitherto.forecasting.default_plan import default_arguments, on_one_scale, time_column
from hitherto.forecasting.fitted import FittedForecaster
from hitherto.forecasting.frames import Flavour
from hitherto.forecasting.lags import check_lags
from hitherto.forecasting.reading import graph_for, read_series, steps_in
from hitherto.forecasting.strategies import Strategy
from hitherto.forecasting.trained import Trained
from hitherto.io.estimator import not_fitted
from hitherto.io.frames import Frame
from hitherto.plan import Plan
from hitherto.steps.history.lag import Lag

if TYPE_CHECKING:
    from hitherto.forecasting.backtest import ForecastEvaluation

Names = str | Sequence[str]


def forecast(
    df: Any,
    target: str,
    ahead: int | str,
    time: Names | None = None,
    by: Names | None = None,
    known: Names = (),
    future: Any = None,
    quantiles: Sequence[float] = (),
    model: Any = None,
    **grid: Any,
) -> Any:
    """Forecast each entity's next rows, with a plan and a model that need no tuning.

    >>> import polars as pl, hitherto as ht
    >>> from datetime import date
    >>> days = pl.date_range(date(2024, 1, 1), date(2024, 3, 24), eager=True)
    >>> sales = pl.DataFrame({"day": days, "sales": [10, 10, 10, 10, 10, 50, 0] * 12})
    >>> ht.forecast(sales, "sales", ahead="2d")["day"].to_list()
    [datetime.date(2024, 3, 25), datetime.date(2024, 3, 26)]

    It is `Forecaster.default(...).fit(df).predict(future, quantiles)`.

    Args:
        df: A Polars or pandas frame with one row for each entity and step. Rows may be absent.
        target: The column to forecast.
        ahead: How far: a number of steps, or a clock time such as `"28d"`.
        time: As in `Plan`. By default, the table's one column of dates.
        by: The column or columns that name the entity.
        known: Columns whose later values are planned, such as prices and promotions.
        future: A frame of those columns for the times to be forecast.
        quantiles: Shares such as `[0.1, 0.9]`, which add the columns `q10` and `q90`.
        model: A scikit-learn regressor, in place of the default.
        **grid: A plan's `freq`, `stamps`, `unit` and `workdays`.

    Returns:
        A frame of `df`'s kind: the entity, the time, `step`, `forecast` and the quantiles.
    """
    parse_quantiles(quantiles)
    forecaster = Forecaster.default(df, target, ahead, time, by, known, model, **grid)
    return forecaster.fit(df).predict(future, quantiles)


class Forecaster:
    """Forecasts many steps ahead with a plan's features and one model for all entities.

    >>> import polars as pl, hitherto as ht
    >>> from sklearn.linear_model import LinearRegression
    >>> days = pl.DataFrame({"day": range(20), "sales": range(100, 140, 2)})
    >>> features = [ht.Lag("sales", 0, origin=True), ht.StepsAhead()]
    >>> plan = ht.Plan(features, time="day", target="sales")
    >>> forecaster = ht.Forecaster(plan, ahead=2, model=LinearRegression()).fit(days)
    >>> forecaster.predict().with_columns(pl.col("forecast").round()).rows()
    [(20, 1, 140.0), (21, 2, 142.0)]

    An *origin* is the last row that a forecast knows. In a direct plan, windows end at the
    origin, `Lag` counts from the row and is missing until it is known, `Lag(..., origin=True)`
    counts from the origin, and `StepsAhead()` is the distance.

    Args:
        plan: A plan with a time and a target, and no horizon. It stays as it is.
        ahead: How far: a number of steps, or a clock time such as `"28d"`.
        model: A scikit-learn regressor, which is fitted to the plan's `response=` if it has one.
            The default blends a linear forecast, boosted trees and exponential smoothing.
        strategy: `"direct"` trains on rows as they look from earlier origins. `"recursive"`
            trains one step ahead, and feeds its predictions back as the target.
    """

    def __init__(
        self, plan: Plan, ahead: int | str, model: Any = None, strategy: str = "direct"
    ) -> None:
        self.plan, self.ahead, self.model, self.strategy = plan, ahead, model, strategy
        self._state: FittedForecaster | None = None

    @classmethod
    def default(
        cls,
        df: Any,
        target: str,
        ahead: int | str,
        time: Names | None = None,
        by: Names | None = None,
        known: Names = (),
        model: Any = None,
        **grid: Any,
    ) -> Self:
        """The forecaster that `forecast` uses, unfitted, so that its `plan` can be changed.

        The arguments are those of `forecast`.
        """
        if strays := grid.keys() - {"freq", "stamps", "unit", "workdays"}:
            raise PlanError(f"The default forecaster takes no argument {min(strays)!r}.")
        frame = Frame(df)
        time = time_column(frame) if time is None else time
        plan = Plan([Lag(target, 1)], time, by, target, known=known, **grid)
        series = read_series(plan, frame)
        steps = steps_in(ahead, series.schema.grid)
        plan.set_params(**default_arguments(series, frame, steps, model is not None))
        return cls(plan, ahead, model)

    def fit(self, df: Any, *, sources: Any = None) -> Self:
        """Train the model, and keep the rows to go on from.

        Args:
            df: A Polars or pandas frame, in any row order.
            sources: The table of each of the plan's sources, by its name.
        """
        self._state = self._untrained(Frame(df), sources).trained_afresh()
        return self

    def predict(
        self, future: Any = None, quantiles: Sequence[float] = (), *, sources: Any = None
    ) -> Any:
        """Each entity's next rows: the entity, the time, `step`, `forecast` and any quantiles.

        Args:
            future: The plan's known columns for the rows to be forecast. It is matched by the
                time and by those of the entity's columns that it has.
            quantiles: Shares such as `[0.1, 0.9]`, which add the columns `q10` and `q90`. They
                come from the errors of a backtest on the last rows, and never cross.
            sources: Tables to read in place of those of the same names that `fit` was given.
        """
        return self._fitted.with_sources(sources).predict(future, parse_quantiles(quantiles))

    def update(self, df: Any, *, sources: Any = None) -> Self:
        """Take in new or corrected rows, and new entities, without training again.

        Args:
            df: Rows of the same table. One with a held row's entity and time corrects it.
            sources: Tables to keep in place of those of the same names.
        """
        self._state = self._fitted.with_sources(sources).with_rows(Frame(df))
        return self

    def backtest(
        self,
        df: Any,
        origins: int = 3,
        every: int | str | None = None,
        *,
        quantiles: Sequence[float] = (0.1, 0.9),
        sources: Any = None,
    ) -> "ForecastEvaluation":
        """Fit afresh at each of several origins, and score the forecasts from them.

        The last forecast ends with the table. This forecaster stays as it is.

        Args:
            df: As for `fit`.
            origins: How many.
            every: How far apart they lie, in steps or clock time; by default, `ahead`.
            quantiles: The outer two make the band whose `coverage` is scored.
            sources: As for `fit`.
        """
        from hitherto.forecasting.backtest import ForecastEvaluation

        shares = parse_quantiles(quantiles)
        return ForecastEvaluation(self._untrained(Frame(df), sources), origins, every, shares)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the plan, the default model and the rows as JSON, for `ht.load`."""
        from hitherto.forecasting.saved import write_forecaster

        write_forecaster(path, self._fitted)

    @property
    def model_(self) -> Any:
        """The fitted copy of `model`, or the default model; None if no row could be trained on."""
        model = self._fitted.trained.model
        return getattr(model, "regressor", model)

    @property
    def _fitted(self) -> FittedForecaster:
        if self._state is None:
            raise not_fitted("This forecaster is not fitted. Call fit first.")
        return self._state

    @_fitted.setter
    def _fitted(self, fitted: FittedForecaster) -> None:
        self._state = fitted

    def __repr__(self) -> str:
        model = "" if self.model is None else f", model={self.model!r}"
        strategy = "" if self.strategy == "direct" else f", strategy={self.strategy!r}"
        return f"Forecaster({shorten(repr(self.plan), 200)}, {self.ahead!r}{model}{strategy})"

    def _untrained(self, frame: Frame, sources: Any) -> FittedForecaster:
        """The checked rows and plan that `fit` and `backtest` start from."""
        task_of(self.model, "number")
        series = read_series(self.plan, frame, sources)
        graph = graph_for(self.strategy, series.graph)
        ahead = steps_in(self.ahead, series.schema.grid)
        check_lags(graph, series.schema.grid, ahead)
        graph = on_one_scale(graph, series.schema.grid) if self.model is None else graph
        strategy = Strategy(SourceTables(graph, series.schema, series.sources), ahead)
        trained = Trained(strategy, self.model, np.dtype(self.plan.dtype).name)
        return FittedForecaster(trained, series.panel, Flavour.of(frame, graph))
