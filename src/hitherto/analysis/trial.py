"""One split, run: the plan and the model fitted, and what later questions need of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.analysis.backtest import Backtest
from hitherto.analysis.cutter import Split
from hitherto.analysis.models import Design, Learner
from hitherto.analysis.responses import SplitResponse
from hitherto.graph.graph import Graph
from hitherto.kernels.arrays import Floats, Ints

# The sample keeps this many values of each side, within these limits on its rows.
# The default ridge regression needs no refits for its gains, and so can afford more.
_SAMPLE_CELLS, _RIDGE_CELLS = 5_000_000, 32_000_000
_FEWEST_ROWS, _MOST_ROWS = 20_000, 100_000


@dataclass(frozen=True)
class Trial:
    split: Split
    graph: Graph
    model: Any
    predicted: Floats
    # The whole split, or a random part of a large one, and the model's input at those rows.
    sample: Split
    design: Design

    @classmethod
    def run(cls, backtest: Backtest, learner: Learner, split: Split, naive: Floats) -> "Trial":
        """`naive` are the baseline's guesses for the test rows."""
        fold = backtest.fold(split)
        graph, design = fold.graph, learner.design(fold)
        if graph.roles.response is not None:
            response = SplitResponse.of(backtest.target, fold, split, naive)
            kept = np.flatnonzero(~np.isnan(response.train))
            design = replace(design, response=response).take(kept, np.arange(len(split.test)))
            split = Split(split.train[kept], split.test)
        del fold
        model, predicted = learner.run(graph, design, split.train)
        # Every split's sample is held at once.
        is_cheap = learner.is_default_ridge and len(backtest.splits) == 1
        cells = _RIDGE_CELLS if is_cheap else _SAMPLE_CELLS
        most = cells * len(split.train) // max(design.train.size, 1)
        most = min(max(most, _FEWEST_ROWS), _MOST_ROWS)
        if max(map(len, split)) <= most:
            return cls(split, graph, model, predicted, split, design)
        train, test = (_some(len(rows), most) for rows in split)
        if backtest.target.classes:  # Even the rarest class must be there to learn.
            firsts = np.unique(backtest.target.values[split.train], return_index=True)[1]
            train = np.union1d(train, firsts)
        design = design.take(train, test)
        sample = Split(split.train[train], split.test[test])
        return cls(split, graph, model, predicted, sample, design)

    @property
    def spans(self) -> list[slice]:
        """The columns of each of the plan's features."""
        ends = np.cumsum([len(node.fields) for node in self.graph.outputs]).tolist()
        return list(map(slice, [0, *ends], ends))

    @property
    def weights(self) -> Floats | None:
        """A linear model's coefficients in the features' units: one row, or one per class."""
        weights = getattr(self.model, "coef_", None)
        if weights is None:
            return None
        weights = weights.toarray() if hasattr(weights, "toarray") else weights
        return np.asarray(np.atleast_2d(weights) / self.design.scale)


def _some(n: int, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(n, min(n, most), replace=False))
