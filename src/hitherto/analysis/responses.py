"""A split of a plan whose model is fitted to its `response=`, and scored in the target's units."""

from dataclasses import dataclass

import numpy as np

from hitherto.analysis.backtest import Fold
from hitherto.analysis.cutter import Split
from hitherto.analysis.target import Target
from hitherto.engine.response import Response
from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Floats, Ints


@dataclass(frozen=True)
class SplitResponse:
    # Of each training row; missing where the response's other parts are.
    train: Floats
    test: Response
    # What is predicted for a test row whose response cannot be turned back.
    fallback: Floats

    @classmethod
    def of(cls, target: Target, fold: Fold, split: Split, fallback: Floats) -> "SplitResponse":
        train = Response.at(fold.graph, fold.train).of(target.values[split.train])
        if np.count_nonzero(~np.isnan(train)) < 2:
            raise ColumnError(
                f"The response {fold.graph.roles.response!r} is missing in the training rows, so "
                "there is nothing to learn. Use more rows, or shorter lags and windows in it."
            )
        return cls(train, Response.at(fold.graph, fold.test), fallback)

    def take(self, train: Ints, test: Ints) -> "SplitResponse":
        return SplitResponse(self.train[train], self.test.take(test), self.fallback[test])

    def in_units(self, predicted: Floats) -> Floats:
        """The test rows' predictions of the target, from those of the response."""
        values = self.test.inverted(predicted)
        return np.where(np.isnan(values), self.fallback, values)
