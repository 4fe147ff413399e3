"""Scores a forecaster from earlier origins, beside the seasonal naive."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from hitherto.analysis.typed import is_whole
from hitherto.columns.table import Table
from hitherto.errors import HistoryError, PlanError, count_of, shorten, warn
from hitherto.forecasting.bands import quantile_name
from hitherto.forecasting.fitted import FittedForecaster
from hitherto.forecasting.frames import Flavour
from hitherto.forecasting.future import held_out
from hitherto.forecasting.reading import steps_in
from hitherto.forecasting.seasons import seasonal_changes, seasonal_naive
from hitherto.kernels.arrays import Floats, Ints
from hitherto.steps.text.progress import bar_options


@dataclass(frozen=True)
class Tested:
    """The forecasts that have an actual value, origin after origin."""

    # Rows of the panel.
    rows: Ints
    # From 0, for the earliest origin.
    splits: Ints
    steps: Ints
    actual: Floats
    forecast: Floats
    naive: Floats
    # What MASE divides by.
    changes: Floats
    # A column for each quantile.
    quantiles: Floats


class ForecastResults:
    """The tested forecasts and their scores: all that a report reads of a `ForecastEvaluation`."""

    scores: dict[str, float]
    baseline: dict[str, float]
    baseline_name: str

    def __init__(
        self, forecaster: FittedForecaster, origins: int, every: Any, shares: Sequence[float]
    ) -> None:
        if not is_whole(origins) or origins < 1:
            raise PlanError(f"origins= takes a whole number from 1, not {shorten(repr(origins))}.")
        self.forecaster, self.shares = forecaster, shares
        panel, ahead = forecaster.panel, forecaster.trained.strategy.ahead
        grid = forecaster.trained.strategy.sources.schema.grid
        apart = ahead if every is None else steps_in(every, grid, "every")
        backs = range(ahead + apart * (origins - 1), ahead - 1, -apart)
        rounds = tqdm(backs, desc="Backtesting", unit="origin", **bar_options())
        parts = [vars(self._test(split, back)).values() for split, back in enumerate(rounds)]
        self.tested = tested = Tested(*map(np.concatenate, zip(*parts, strict=True)))
        self.entities = panel.entities_of(tested.rows)
        last = panel.time.spell(int(panel.time.ticks.argmax()))
        if (untested := np.bincount(self.entities, minlength=len(panel)) == 0).any():
            warn(
                f"The scores leave out {untested.sum():,} of {len(panel):,} series, which have no "
                f"values both before and after an origin: {forecaster.names_of(untested)}. Origins "
                f"count back from the table's last time, {last}. To score series that end "
                "earlier, drop the later rows, or ask for more origins."
            )
        everything = np.zeros(len(tested.rows), np.int64)
        self.scores, self.baseline = (
            {name: float(values[0]) for name, values in self._scores(everything, own).items()}
            for own in (True, False)
        )
        length = grid.span_of(self.season) if grid.step else count_of(self.season, "step")
        again = f"that the last {length} will repeat (the seasonal naive)"
        self.baseline_name = "the last value" if self.season == 1 else again

    @cached_property
    def by_step(self) -> pl.DataFrame:
        """The scores at each step, and the seasonal naive's `naive_mae`."""
        steps, codes = np.unique(self.tested.steps, return_inverse=True)
        return pl.DataFrame({"step": steps, **self._beside_naive(codes)}, nan_to_null=True)

    @cached_property
    def by_entity(self) -> pl.DataFrame:
        """The scores of each entity, and the seasonal naive's `naive_mae`."""
        entities, codes = np.unique(self.entities, return_inverse=True)
        rows = self.forecaster.panel.table.take(self.forecaster.panel.lasts[entities])
        return self._frame(Table(rows.n, rows.columns), self._beside_naive(codes))

    @property
    def predictions(self) -> pl.DataFrame:
        """Each tested row, with `split`, `step`, `actual`, `forecast`, `naive` and quantiles."""
        tested = self.tested
        values = {"split": tested.splits, "step": tested.steps, "actual": tested.actual}
        values |= {"forecast": tested.forecast, "naive": tested.naive}
        values |= dict(zip(map(quantile_name, self.shares), tested.quantiles.T, strict=True))
        return self._frame(self.forecaster.panel.table.take(tested.rows), values)

    def _test(self, split: int, back: int) -> Tested:
        """Nothing after the origin is at hand, of any entity."""
        panel, trained = self.forecaster.panel, self.forecaster.trained
        ahead, ticks = trained.strategy.ahead, panel.time.ticks
        origin = panel.later(np.array([ticks.argmax()]), -back)
        is_past = panel.time.in_unit(origin.unit).ticks <= origin.ticks[0]
        stops = panel.firsts + np.add.reduceat(is_past, panel.firsts, dtype=np.int64)
        if not is_past.any():
            raise HistoryError(
                f"An origin lies at {origin.spell(0)}, before the first row. Ask for fewer "
                "origins, or bring them closer together with every=."
            )
        trained = trained.on(panel.between(panel.firsts, stops))
        self.season = trained.season
        past, future, rows = held_out(trained.strategy.graph, panel, stops - 1, ahead)
        found = trained.forecast(past, future, self.shares)
        actual, naive = panel.values_at(rows), seasonal_naive(past, ahead, trained.season)
        kept = np.flatnonzero(~np.isnan(actual + naive))
        if not len(kept):
            raise HistoryError(
                f"No row has a {panel.target!r} to score in the {count_of(ahead, 'step')} after "
                f"the origin {origin.spell(0)}. Drop the rows at the end that have none."
            )
        changes = seasonal_changes(past, trained.season)[kept // ahead]
        values = actual[kept], found.values[kept], naive[kept], changes, found.quantiles.T[kept]
        return Tested(rows[kept], np.full(len(kept), split), kept % ahead + 1, *values)

    def _scores(self, codes: Ints, of_model: bool) -> dict[str, Floats]:
        """For each code."""
        tested, actual = self.tested, self.tested.actual
        errors = (tested.forecast if of_model else tested.naive) - actual

        def mean(values: Any) -> Floats:
            kept = np.isfinite(values)
            return np.bincount(codes, np.where(kept, values, 0)) / np.bincount(codes, kept)

        with np.errstate(all="ignore"):
            size = mean(np.abs(actual))
            scores = {
                "mae": mean(np.abs(errors)),
                "r2": 1 - mean(errors**2) / mean((actual - mean(actual)[codes]) ** 2),
                "rmse": np.sqrt(mean(errors**2)),
                "wape": mean(np.abs(errors)) / size,
                "mase": mean(np.abs(errors) / tested.changes),
                "bias": mean(errors) / size,
            }
        if of_model and len(self.shares) > 1:
            low, high = tested.quantiles.T[[0, -1]]
            scores["coverage"] = mean((low <= actual) & (actual <= high))
        return {name: np.where(np.isinf(each), np.nan, each) for name, each in scores.items()}

    def _beside_naive(self, codes: Ints) -> dict[str, Floats]:
        scores, naive = self._scores(codes, True), self._scores(codes, False)
        return {"mae": scores["mae"], "naive_mae": naive["mae"]} | scores

    def _frame(self, rows: Table, values: dict[str, Any]) -> pl.DataFrame:
        flavour, sources = self.forecaster.flavour, self.forecaster.trained.strategy.sources
        frame: pl.DataFrame = Flavour(False, flavour.types).frame(sources, rows, values)
        return frame
