"""A model that is trained on a panel, tried on its last rows, and ready to forecast."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hitherto.columns.table import Table
from hitherto.errors import HistoryError
from hitherto.forecasting.bands import at_share, error_quantiles
from hitherto.forecasting.default_model import DefaultModel, is_mostly_zero
from hitherto.forecasting.examples import sizes_of
from hitherto.forecasting.future import held_out
from hitherto.forecasting.own_model import OwnModel
from hitherto.forecasting.panel import Panel
from hitherto.forecasting.seasons import (
    means_by_entity,
    seasonal_changes,
    seasonal_naive,
    seasons_of,
)
from hitherto.forecasting.strategies import Model, Needed, Prediction, Strategy
from hitherto.kernels.arrays import Floats, Ints, Mask

# The inner backtest aims at so many forecasts of an entity, within these numbers of origins.
_TRIED_FORECASTS, _FEWEST_ORIGINS, _MOST_ORIGINS = 400, 3, 24
_TRIED_ENTITIES = 2000
# Its model is trained on this share of the usual sample.
_TRIAL_EFFORT = 0.5


class Bands(NamedTuple):
    """The `error_quantiles` of the model, and of the simple forecast as shares of a mean."""

    model: Floats | None
    simple: Floats | None


class Forecast(NamedTuple):
    """Of each entity's next rows in turn."""

    values: Floats
    # A row for each quantile.
    quantiles: Floats
    # For each entity: whether it got the simple forecast.
    is_simple: Mask


class _Tried(NamedTuple):
    predicted: Prediction | None
    actual: Floats
    units: Floats
    simple_errors: Floats


@dataclass
class Trained:
    strategy: Strategy
    # The user's model, which is copied and never fitted itself, and the type of its matrices.
    regressor: Any = None
    dtype: str = "float64"
    season: int = 1
    aims_at_mean: bool = False
    # None if no row had enough past to train on.
    model: Model | None = None
    # None until the inner backtest has run.
    bands: Bands | None = None

    def on(self, panel: Panel, advance: Callable[[], object] = lambda: None) -> "Trained":
        """Another like this, trained on a panel. `advance` is called after each of three stages."""
        strategy = self.strategy.bound_to(panel)
        season, aims_at_mean = seasons_of(panel)[0], is_mostly_zero(panel.y)
        trained = Trained(strategy, self.regressor, self.dtype, season, aims_at_mean)
        weights = trained.try_out(panel, advance) if self.regressor is None else None
        # With nothing to be tried on, the default would rest on a handful of rows.
        if self.regressor is not None or weights is not None:
            trained.model = trained._fitted(trained.new_model(), panel, 1.0)
        if trained.model is not None and weights is not None:
            trained.model.weights = weights
        advance()
        return trained

    def new_model(self) -> Model:
        graph, steps = self.strategy.graph, self.strategy.trained_steps
        if self.regressor is None:
            return DefaultModel(graph, steps, self.season, self.aims_at_mean)
        return OwnModel(graph, steps, self.regressor, self.dtype)

    def try_out(self, panel: Panel, advance: Callable[[], object] = lambda: None) -> Floats | None:
        """Backtest on each entity's last rows. Sets `bands`.

        Gives the members' weights; None if no earlier row could be trained on.
        """
        ahead = self.strategy.ahead
        backs = _rows_held_out(panel, ahead)
        model = None
        if (earlier := panel.between(panel.firsts, panel.offsets[1:] - backs[0])).table.n:
            model = self._fitted(self.new_model(), earlier, _TRIAL_EFFORT)
        del earlier
        advance()
        some = np.unique(np.linspace(0, len(panel) - 1, _TRIED_ENTITIES).astype(np.int64))
        panel = panel.only(some) if self.strategy.keeps_entities_apart else panel
        tried = [
            self._try(model, panel, panel.lasts - back)
            for back in backs
            if back < panel.sizes.max()
        ]
        self.bands, weights = Bands(None, None), None
        if tried:
            self.bands, weights = self._settle(model, tried)
        advance()
        return weights

    def forecast(
        self, past: Panel, future: Table, shares: Sequence[float], needed: Needed | None = None
    ) -> Forecast:
        """As `Strategy.predict`. The first quantiles of a user's model cost a backtest."""
        if shares and self.bands is None:
            self.try_out(past)
        ahead, found = self.strategy.ahead, None
        values, quantiles = np.full(future.n, np.nan), np.full((len(shares), future.n), np.nan)
        if self.model is not None:
            found = self.strategy.predict_in_turn(self.model, past, future, needed)
            predicted = _blended(found.members, self.model.weights)
            values = found.response.inverted(predicted)
        is_simple = np.isnan(values).reshape(len(past), ahead).any(axis=1)
        # A backtest measures no error of the model where series are short, or repeat exactly.
        is_tried = self.bands is not None and self.bands.model is not None
        if shares and not is_tried:
            errors = self._errors(shares, len(past), of_model=False)
            quantiles = values + errors * _magnitudes(past).repeat(ahead)
        elif found is not None and shares:
            errors = self._errors(shares, len(past), of_model=True)
            errors *= self._units(past, found)
            quantiles = np.array([found.response.inverted(predicted + row) for row in errors])
            quantiles = np.where(np.isnan(quantiles), values, quantiles)
        if is_simple.any():
            short, rows = past.only(np.flatnonzero(is_simple)), is_simple.repeat(ahead)
            values[rows] = seasonal_naive(short, ahead, self.season)
            errors = self._errors(shares, len(short), of_model=False)
            quantiles[:, rows] = values[rows] + errors * _magnitudes(short).repeat(ahead)
        quantiles = _bounded(quantiles, values, past) if shares else quantiles
        is_default = isinstance(self.model, DefaultModel)
        if (shares or is_default) and not (past.y < 0).any():
            # A target that has never been negative is taken to be a count or an amount.
            values = np.maximum(values, 0) if is_default else values
            quantiles = np.maximum(quantiles, np.minimum(values, 0))
        return Forecast(values, np.sort(quantiles, axis=0), is_simple)

    def _fitted(self, model: Model, panel: Panel, effort: float) -> Model | None:
        if (examples := self.strategy.examples(panel, model, effort)) is None:
            return None
        model.fit(examples)
        return model

    def _try(self, model: Model | None, panel: Panel, origins: Ints) -> _Tried:
        ahead = self.strategy.ahead
        past, future, rows = held_out(self.strategy.graph, panel, origins, ahead)
        actual = panel.values_at(rows)
        with np.errstate(all="ignore"):
            simple = actual - seasonal_naive(past, ahead, self.season)
            simple /= _magnitudes(past).repeat(ahead)
        predicted = None if model is None else self.strategy.predict(model, past, future)
        units = np.ones(future.n) if predicted is None else self._units(past, predicted)
        return _Tried(predicted, actual, units, simple)

    def _settle(self, model: Model | None, tried: list[_Tried]) -> tuple[Bands, Floats | None]:
        ahead = self.strategy.ahead
        _, *rest = zip(*tried, strict=True)
        actual, units, simple = map(np.concatenate, rest)
        steps = np.arange(len(actual)) % ahead + 1
        simple_bands = error_quantiles(simple, steps, ahead)
        if model is None:
            return Bands(None, simple_bands), None
        members, _, response = Prediction.joined([t.predicted for t in tried if t.predicted])
        wanted, weights = response.of(actual), model.weights
        if isinstance(model, DefaultModel) and len(members) > 1:
            weights = model.best_weights(members, wanted, sizes_of(response, len(wanted)))
        with np.errstate(all="ignore"):
            errors = (wanted - _blended(members, weights)) / units
        return Bands(error_quantiles(errors, steps, ahead), simple_bands), weights

    def _units(self, past: Panel, predicted: Prediction) -> Floats:
        """What errors are divided by, so that series of any size can be pooled."""
        if any(sign not in "+-" for sign, _, _ in self.strategy.graph.response):
            return predicted.doubts
        # Here the doubts would grow with a series' size too, and count it twice.
        changes = seasonal_changes(past, self.season)
        return np.where(np.isnan(changes), _magnitudes(past), changes).repeat(self.strategy.ahead)

    def _errors(self, shares: Sequence[float], entities: int, of_model: bool) -> Floats:
        """For each share, the error at each entity's steps in turn."""
        if not shares:
            return np.empty((0, entities * self.strategy.ahead))
        assert self.bands is not None
        if (found := self.bands.model if of_model else self.bands.simple) is None:
            raise HistoryError(
                "The series are too short for a backtest, whose errors the quantiles come from. "
                "Fit on more rows, or leave quantiles= out."
            )
        return np.tile([at_share(found, share) for share in shares], entities)


def _rows_held_out(panel: Panel, ahead: int) -> list[int]:
    """How many rows before each entity's last the origins lie, furthest first."""
    count = int(np.clip(_TRIED_FORECASTS // len(panel), _FEWEST_ORIGINS, _MOST_ORIGINS))
    furthest = max(min(count * ahead, int(np.median(panel.sizes)) // 4), 1)
    nearest = min(ahead, (furthest + 1) // 2)
    return sorted({*np.linspace(furthest, nearest, count).astype(int).tolist()}, reverse=True)


def _bounded(quantiles: Floats, values: Floats, past: Panel) -> Floats:
    """At most the series' largest size beyond its forecast and all that it has been.

    After a sudden shift, errors that were measured in a calm series' spread are scaled by a
    wild one, and a logarithm's inverse can turn them into millions.
    """
    low, high = (
        extreme(extreme.reduceat(past.y, past.firsts).repeat(len(values) // len(past)), values)
        for extreme in (np.fmin, np.fmax)
    )
    size = np.maximum(np.abs(low), np.abs(high))
    # A series of zeros has shown no size.
    size[np.logical_not(_magnitudes(past) > 0).repeat(len(values) // len(past))] = np.inf
    return np.clip(quantiles, low - size, high + size)


def _blended(members: Floats, weights: Floats) -> Floats:
    return members[0] if len(members) == 1 else weights @ members


def _magnitudes(panel: Panel) -> Floats:
    return means_by_entity(np.abs(panel.y), panel.offsets)
