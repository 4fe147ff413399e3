"""The model that a forecaster uses when it is given none."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, product, repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from hitherto.forecasting.autoregression import cleaned, fit_autoregression
from hitherto.forecasting.effects import effects_at, fit_effects, known_features
from hitherto.forecasting.examples import Examples, Features, recent_feature
from hitherto.forecasting.same_points import same_point_columns
from hitherto.forecasting.smoothing import smoothed_paths
from hitherto.graph.graph import Graph
from hitherto.kernels.arrays import Array, Floats, Mask
from hitherto.kernels.threads import thread_count

if TYPE_CHECKING:
    from lightgbm import Booster

MOST_ROWS, MOST_CELLS = 400_000, 20_000_000
# The trees and their leaves, up to so many rows. Both then grow with the root of the rows.
TREES, LEAVES, _USUAL_ROWS = 120, 63, 150_000
BOOSTING: dict[str, Any] = {
    "learning_rate": 0.2,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
_FEW_COLUMNS, _SQUARED_TREES = 10, 20
# Errors count by their size from this many median residuals on, and below that by their square.
SMALL_ERROR = 0.7
MEAN_LOSS = {"objective": "l2", "learning_rate": 0.03}
# A few more trees learn where the errors are large, so that a band widens there.
_DOUBTING, _DOUBTED_ROWS = {"objective": "l2", "learning_rate": 0.2, "num_leaves": 31}, 50_000


def is_mostly_zero(y: Floats) -> bool:
    """Whether zeros are so common that many series' median is zero, and no use as a forecast."""
    return bool(np.count_nonzero(y == 0) > 0.3 * np.count_nonzero(~np.isnan(y)))


class DefaultModel:
    """A weighted mean of three forecasts of the response.

    They are a linear one from the recent values and what is known in advance, corrected by boosted
    trees that see every feature; the linear one alone; and smoothing of the recent values.

    Attributes:
        weights: Those of the three, as a backtest on the last rows chose them.
        trees: The LightGBM booster.
    """

    dtype = "float32"
    trees: "Booster"

    def __init__(self, graph: Graph, steps: int, season: int, aims_at_mean: bool) -> None:
        self.recent, self.weights = recent_feature(graph), np.array([1.0, 0.0, 0.0])
        self._steps, self._season, self._aims_at_mean = steps, season, aims_at_mean
        self._width = 0 if self.recent is None else len(graph.outputs[self.recent].fields)
        self._is_known = known_features(graph, self.recent)
        self._effects: Floats | None = None
        self.most_rows = min(MOST_ROWS, 3 * MOST_CELLS // max(len(graph.fields) - self._width, 1))
        self.most_origins = min(MOST_CELLS // (self._width + 4 * steps), self.most_rows)

    def fit(self, examples: Examples) -> None:
        import lightgbm

        features, importance = examples.features, _importance(examples.sizes)
        by_origin = np.zeros(len(examples.paths))
        by_origin[features.origins] = importance
        recent = cleaned(features.recent, self._season)
        paths = examples.paths
        if self._is_known.any():
            # On few rows, the recent values would learn the promotions' dates by heart.
            known, paths = features.matrix[:, self._is_known], paths.copy()
            first = fit_effects(known, examples.response, importance, self._aims_at_mean)
            paths[features.origins, features.steps - 1] -= effects_at(known, first) - first[-1, -1]
        self._linear = fit_autoregression(recent, paths, by_origin, self._aims_at_mean)
        if self._is_known.any():
            past = self._from_recent(features, recent)
            known, left = self._known(features, past), examples.response - past
            self._effects = fit_effects(known, left, importance, self._aims_at_mean)
        X, linear, _ = self._inputs(features, recent)
        residuals = examples.response - linear
        self._unit = float(np.median(np.abs(residuals)) or np.abs(residuals).mean() or 1)
        residuals /= self._unit
        # A short table has few rows of any one kind, such as promotions, yet they need a leaf.
        leaf = int(np.clip(len(X) // 500, np.clip(len(X) // 50, 3, 20), 100))
        options = BOOSTING | {"min_data_in_leaf": leaf, "lambda_l2": len(X) / 1000}
        if X.shape[1] < _FEW_COLUMNS:  # LightGBM's draws from a few can always miss the same one.
            options["feature_fraction"] = 1.0
        growth = max(len(X) / _USUAL_ROWS, 1) ** 0.5
        options |= {"num_leaves": int(LEAVES * growth), "num_threads": thread_count()}
        data = lightgbm.Dataset(X, residuals, weight=importance, params=options).construct()
        # LightGBM refuses a loss of ours where there are too few rows for any split.
        can_split = any(map(data.feature_num_bin, range(X.shape[1])))
        # LightGBM counts a leaf's rows by their curvature, so under Huber's loss rows that are far
        # off get no leaf. With no recent values to come near them, the first trees use squares.
        are_squared = chain([not self._width] * _SQUARED_TREES, repeat(False))
        loss = {"objective": partial(_huber, residuals, importance, are_squared)}
        options |= loss if can_split and not self._aims_at_mean else MEAN_LOSS
        self.trees = lightgbm.train(options, data, int(TREES * growth))

        some = slice(None, None, len(X) // _DOUBTED_ROWS + 1)
        errors = np.abs(residuals[some] - _predicted(self.trees, X[some]))
        data = lightgbm.Dataset(X[some], np.log(errors + SMALL_ERROR))
        self._doubts = lightgbm.train(options | _DOUBTING, data, TREES // 4)

    def predict(self, features: Features) -> tuple[Floats, Floats]:
        X, linear, smooth = self._inputs(features, cleaned(features.recent, self._season))
        members = np.array([linear + self._unit * _predicted(self.trees, X), linear, smooth])
        return members, np.exp(_predicted(self._doubts, X))

    def lacks_too_much(self, features: Features) -> Mask:
        return np.zeros(len(features.steps), bool)

    def best_weights(self, members: Floats, wanted: Floats, sizes: Floats) -> Floats:
        """Those, in tenths, under which the members come nearest to what was wanted."""
        errors = members - wanted
        kept = ~np.isnan(errors).any(axis=0)
        if not kept.any():
            return self.weights
        errors, importance = errors[:, kept], _importance(sizes[kept])
        tenths = [each for each in product(range(11), repeat=len(members)) if sum(each) == 10]
        # With no recent values, there is nothing to smooth.
        tenths = [each for each in tenths if self._width or not each[-1]]
        choices, power = np.array(tenths) / 10, 2 if self._aims_at_mean else 1
        losses = [np.abs(each @ errors) ** power @ importance for each in choices]
        return np.asarray(choices[np.argmin(losses)])

    def to_json(self) -> dict[str, Any]:
        return {
            "weights": self.weights.tolist(),
            "linear": self._linear.tolist(),
            "effects": None if self._effects is None else self._effects.tolist(),
            "unit": self._unit,
            "trees": self.trees.model_to_string(),
            "doubts": self._doubts.model_to_string(),
        }

    def restore(self, saved: dict[str, Any]) -> None:
        import lightgbm

        self.weights = np.array(saved["weights"], np.float64).reshape(len(self.weights))
        self._linear = np.array(saved["linear"], np.float32).reshape(self._width + 1, self._steps)
        if saved["effects"] is not None:
            self._effects = np.array(saved["effects"], float).reshape(4, self._is_known.sum() + 2)
        self._unit, self.trees = float(saved["unit"]), lightgbm.Booster(model_str=saved["trees"])
        self._doubts = lightgbm.Booster(model_str=saved["doubts"])

    def _inputs(self, features: Features, recent: Array) -> tuple[Array, Array, Array]:
        """What the trees see, and the linear and the smoothed forecasts.

        A saved model's trees go by these columns' places, so the list is part of the format.
        """
        origins, steps, season = features.origins, features.steps, self._season
        linear = self._from_recent(features, recent)
        if self._effects is not None:
            linear += effects_at(self._known(features, linear), self._effects)
        paths = smoothed_paths(features.recent, season, self._steps, not self._aims_at_mean)
        smooth = paths[origins, steps - 1]
        columns = [features.matrix, linear, smooth - linear, recent[:, :3][origins]]
        columns += same_point_columns(recent, season, origins, steps, linear)
        return np.column_stack(columns), linear, smooth

    def _from_recent(self, features: Features, recent: Array) -> Array:
        paths = recent @ self._linear[:-1] + self._linear[-1]
        return np.asarray(paths[features.origins, features.steps - 1])

    def _known(self, features: Features, from_recent: Array) -> Array:
        """With the forecast from the recent values, part of which the known columns explain."""
        return np.column_stack([features.matrix[:, self._is_known], from_recent])


def _predicted(trees: "Booster", X: Array) -> Floats:
    return np.asarray(trees.predict(X, num_threads=thread_count()))


def _huber(
    wanted: Floats, importance: Floats, are_squared: Iterator[bool], predicted: Floats, _: object
) -> tuple[Array, Array]:
    """The gradients and curvatures of Huber's loss, as reweighted least squares.

    LightGBM's own takes steps of one size, which never reach a large effect such as a promotion's.
    """
    errors = predicted - wanted
    weights = importance / (1 if next(are_squared) else np.maximum(np.abs(errors), SMALL_ERROR))
    return weights * errors, weights


def _importance(sizes: Floats) -> Floats:
    """Series count nearly alike, but those whose errors cost more count a little more."""
    relative = np.clip(sizes / np.median(sizes), 0.2, 5) ** 0.4
    return np.asarray(relative / relative.mean())
