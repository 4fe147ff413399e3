"""A user's scikit-learn regressor as a forecast's model."""

from typing import Any

import numpy as np

from hitherto.errors import HithertoError, shorten
from hitherto.forecasting.examples import Examples, Features
from hitherto.graph.graph import Graph
from hitherto.graph.node import descend
from hitherto.kernels.arrays import Array, Floats, Mask

MOST_ROWS, MOST_CELLS = 250_000, 50_000_000


class OwnModel:
    """If the regressor takes no missing values, each is its column's mean in training."""

    recent: int | None = None

    def __init__(self, graph: Graph, steps: int, regressor: Any, dtype: str) -> None:
        from sklearn.base import clone

        self.regressor, self.dtype, self.weights = clone(regressor, safe=False), dtype, np.ones(1)
        self.most_rows = min(MOST_ROWS, MOST_CELLS // max(len(graph.fields), 1))
        # Up to eight steps of each origin are drawn: more would be too much alike.
        self.most_origins = min(self.most_rows // min(steps, 8), 8 * self.most_rows // steps + 1)
        self._is_direct = graph.roles.forecasts
        reads_target = [
            any(inner.column == graph.roles.target for inner in descend([node]))
            for node in graph.outputs
        ]
        self._of_target = np.repeat(reads_target, [len(node.fields) for node in graph.outputs])
        self._means: Floats | None = None

    def fit(self, examples: Examples) -> None:
        X, y = examples.features.matrix, examples.response
        if _needs_filling(self.regressor):
            missing = np.isnan(X)
            self._means = np.nansum(X, axis=0) / np.maximum(len(X) - missing.sum(axis=0), 1)
            # A series' first rows lack their lags, and a mean would stand in badly for them. In a
            # direct plan, a lag is also missing at later steps, which must be trained on.
            lacking = missing[:, self._of_target].any(axis=1)
            if self._is_direct:
                first_steps = examples.features.steps == 1
                rare = missing[first_steps].mean(axis=0) * 2 >= missing.mean(axis=0)
                lacking = missing[:, self._of_target & rare & first_steps.any()].any(axis=1)
            if lacking.mean() < 0.5:
                X, y = X[~lacking], y[~lacking]
        self._call(self.regressor.fit, X, y)

    def predict(self, features: Features) -> tuple[Floats, Floats]:
        predicted = self._call(self.regressor.predict, features.matrix)
        n = len(features.steps)
        return np.array(predicted, np.float64).reshape(1, n), np.ones(n)

    def lacks_too_much(self, features: Features) -> Mask:
        missing = np.isnan(features.matrix[:, self._of_target])
        return np.asarray(2 * missing.sum(axis=1) > missing.shape[1])

    def _call(self, method: Any, X: Array, *y: Floats) -> Any:
        if self._means is not None and (missing := np.isnan(X)).any():
            X = np.where(missing, self._means.astype(X.dtype), X)
        try:
            return method(X, *y)
        except (ValueError, TypeError) as error:
            reason = str(error).strip().partition("\n")[0]
            name = shorten(" ".join(repr(self.regressor).split()), 120)
            raise HithertoError(f"{name} failed: {reason}") from error


def _needs_filling(model: Any) -> bool:
    """Whether some part of it takes no missing values, and no part is an imputer."""
    from sklearn.compose import ColumnTransformer
    from sklearn.pipeline import FeatureUnion, Pipeline

    if not hasattr(model, "__sklearn_tags__"):
        return False
    parts = [model, *model.get_params(deep=True).values()]
    parts = [p for p in parts if hasattr(p, "__sklearn_tags__") and not isinstance(p, type)]
    # scikit-learn has no tag or public base class for these.
    if any("Imputer" in kind.__name__ for part in parts for kind in type(part).__mro__):
        return False
    # These only hand their input on, and their tags do not speak for their steps.
    parts = [p for p in parts if not isinstance(p, Pipeline | FeatureUnion | ColumnTransformer)]
    return not all(part.__sklearn_tags__().input_tags.allow_nan for part in parts)
