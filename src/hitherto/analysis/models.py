"""Turns a fold's features into matrices, and fits a model to them."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hitherto.analysis.backtest import Fold
from hitherto.analysis.responses import SplitResponse
from hitherto.analysis.target import Target
from hitherto.columns.blocks import Indicators, Sparse
from hitherto.columns.fields import Kind
from hitherto.engine.rows import Rows
from hitherto.errors import ColumnError, HithertoError, PlanError, listing, shorten
from hitherto.graph.graph import Graph
from hitherto.io.output import to_numpy, to_sparse
from hitherto.kernels.arrays import Array, Floats, Ints, Mask
from hitherto.kernels.threads import parallel

# A NumPy array or a CSR array.
Matrix = Any

RIDGE_PENALTY = 1.0
# One-hots stay sparse once they have this many columns, or this many cells.
_WIDE, _LARGE = 1000, 1 << 27


@dataclass(frozen=True)
class Design:
    """What a model is given. Column `j` is `(feature - shift[j]) / scale[j]`."""

    train: Matrix
    test: Matrix
    shift: Floats
    scale: Floats
    # Each column's share of missing values in training, before any was filled.
    missing: Floats
    response: SplitResponse | None = None

    def take(self, train: Ints, test: Ints) -> "Design":
        response = self.response and self.response.take(train, test)
        return replace(self, train=self.train[train], test=self.test[test], response=response)

    def in_units(self, predicted: Floats) -> Floats:
        """A model's predictions for the test rows, as predictions of the target."""
        return predicted if self.response is None else self.response.in_units(predicted)


@dataclass(frozen=True)
class Learner:
    """The user's model, or with None the default for the target."""

    target: Target
    model: Any = None
    # The plan's `output`.
    output: str = "frame"

    @property
    def is_default_ridge(self) -> bool:
        return self.model is None and not self.target.classes

    @property
    def name(self) -> str:
        if self.model is not None:
            return shorten(" ".join(repr(self.model).split()), 120)
        return "logistic regression" if self.target.classes else "ridge regression"

    def design(self, fold: Fold) -> Design:
        from scipy import sparse

        graph, default = fold.graph, self.model is None
        is_sparse = self._sparse_features(fold)
        in_sparse = is_sparse.repeat([len(node.fields) for node in graph.outputs])
        train, test = (_matrices(graph, rows, is_sparse) for rows in (fold.train, fold.test))
        width, fill = len(graph.fields), default or _refuses_missing(self.model)
        if not width:
            raise ColumnError("The plan gives no columns on the training rows. Add a feature.")
        shift, scale, missing = np.zeros(width), np.ones(width), np.zeros(width)

        def prepare(job: tuple[int, int]) -> None:
            place, column = job
            sides = train[0][:, place], test[0][:, place]
            scaled = default and graph.fields[column].kind is not Kind.FLAG
            missing[column] = np.isnan(sides[0]).mean()
            if fill:
                shift[column], scale[column] = _fill_and_scale(sides, scaled)

        parallel(prepare, list(enumerate(np.flatnonzero(~in_sparse).tolist())))
        if not is_sparse.any():
            return Design(train[0], test[0], shift, scale, missing)
        gaps = train[1].indices[np.isnan(train[1].data)]
        missing[in_sparse] = np.bincount(gaps, minlength=in_sparse.sum()) / train[1].shape[0]
        order = in_sparse.argsort(kind="stable").argsort()
        joined = []
        for dense, rest in (train, test):
            if fill:
                rest.data = np.nan_to_num(rest.data, posinf=0, neginf=0)
            joined.append(sparse.hstack([sparse.csr_array(dense), rest], format="csr")[:, order])
        return Design(joined[0], joined[1], shift, scale, missing)

    def threads(self) -> AbstractContextManager[object]:
        """What to fit within.

        A default fit is many small products. On a busy machine, BLAS threads that wait for each
        other at every one were seen to make it 50 times as slow.
        """
        import sklearn.linear_model  # noqa: F401  (Only a BLAS that is loaded can be limited.)
        from threadpoolctl import threadpool_limits

        limit: AbstractContextManager[object]
        limit = threadpool_limits(1, "blas") if self.model is None else nullcontext()
        return limit

    def labels(self, design: Design, rows: Ints) -> Array:
        """What a model is fitted to, at a design's training rows."""
        return self.target.labels(rows) if design.response is None else design.response.train

    def fit(self, X: Matrix, labels: Array) -> Any:
        from sklearn.base import clone
        from sklearn.linear_model import LogisticRegression, Ridge

        if self.model is not None:
            model = clone(self.model, safe=False)
        elif self.target.classes:
            model = LogisticRegression(max_iter=1000)
        else:
            model = Ridge(RIDGE_PENALTY, tol=1e-7)
        model.fit(X, labels)
        return model

    def predict(self, model: Any, X: Matrix) -> Floats:
        """Numbers, or a column of probabilities for each class of the target."""
        classes = self.target.classes
        if not classes:
            return np.asarray(model.predict(X), np.float64).reshape(X.shape[0])
        chances = np.zeros((X.shape[0], len(classes)))
        chances[:, self.target.learned_by(model)] = model.predict_proba(X)
        return chances

    def run(self, graph: Graph, design: Design, rows: Ints) -> tuple[Any, Floats]:
        """The fitted model and its predictions for the test rows."""
        try:
            with self.threads():
                model = self.fit(design.train, self.labels(design, rows))
                predicted = self.predict(model, design.test)
            if not np.isfinite(predicted).all():
                raise ValueError("Some of its predictions are missing or infinite.")
        except (ValueError, TypeError) as error:
            gaps = [graph.fields[place].name for place in design.missing.nonzero()[0].tolist()]
            hint = f" If missing values are the cause, Fill those of {listing(gaps, 5)}."
            reason = str(error).strip().partition("\n")[0]
            raise HithertoError(f"{self.name} failed: {reason}{hint * bool(gaps)}") from error
        return model, design.in_units(predicted)

    def _sparse_features(self, fold: Fold) -> Mask:
        nodes, n = fold.graph.outputs, fold.train.table.n
        if self.model is not None and self.output == "sparse":
            return np.array([_is_thin(fold.train, node, 0) for node in nodes])
        if self.model is not None and not getattr(_input_tags(self.model), "sparse", False):
            return np.zeros(len(nodes), bool)
        return np.array([_is_thin(fold.train, node, min(_WIDE, _LARGE // n)) for node in nodes])


def task_of(model: Any, task: str | None) -> str | None:
    """A model settles whether the target is a number or a class."""
    if model is None:
        return task
    if isinstance(model, type) or not (hasattr(model, "fit") and hasattr(model, "predict")):
        raise PlanError(
            f"model= takes an object with fit and predict, such as Ridge(), not "
            f"{shorten(repr(model))}."
        )
    own = "class" if hasattr(model, "predict_proba") else "number"
    if own == "number" and hasattr(model, "decision_function"):
        raise PlanError(
            f"{type(model).__name__} gives no probabilities, which the scores need. "
            "Wrap it in scikit-learn's CalibratedClassifierCV."
        )
    if task not in (None, own):
        raise PlanError(
            f"{type(model).__name__} predicts a {own}, but task= is {shorten(repr(task))}. "
            "Leave task= out, or pass another model."
        )
    return own


def _is_thin(rows: Rows, node: Any, widest: int) -> bool:
    blocks = rows.blocks(node)
    one_hots = sum(block.width for block in blocks if isinstance(block, Indicators))
    return one_hots > widest or any(isinstance(block, Sparse) for block in blocks)


def _matrices(graph: Graph, rows: Rows, is_sparse: Mask) -> tuple[Floats, Matrix]:
    """The dense features in memory of their own, and the sparse ones."""
    made: list[Matrix] = []
    for convert, wanted in ((to_numpy, False), (to_sparse, True)):
        nodes = [n for n, kind in zip(graph.outputs, is_sparse, strict=True) if kind == wanted]
        blocks = rows.outputs(nodes)
        matrix = convert([f for n in nodes for f in n.fields], blocks, "float64", rows.table.n)
        # A lone block is handed over as it is, and other steps may read it yet.
        made.append(matrix.copy() if len(blocks) == 1 else matrix)
    return made[0], made[1]


def _fill_and_scale(sides: tuple[Floats, Floats], scaled: bool) -> tuple[float, float]:
    """In place, by the first side's finite values. Gives the shift and the scale."""
    train = sides[0]
    finite = np.isfinite(train)
    mean = float(train.mean(where=finite)) if finite.any() else 0.0
    for side in sides:
        side[~np.isfinite(side)] = mean
    if not scaled:
        return 0.0, 1.0
    spread = float(train.std())
    # A constant's rounding noise must not be blown up into a feature.
    spread = spread if spread > 1e-12 * abs(mean) else 1.0
    for side in sides:
        side -= mean
        side /= spread
    return mean, spread


def _input_tags(model: Any) -> Any:
    return model.__sklearn_tags__().input_tags if hasattr(model, "__sklearn_tags__") else None


def _refuses_missing(model: Any) -> bool:
    """A model made of others may hold an imputer, of which its tags say nothing."""
    tags = _input_tags(model)
    return bool(tags) and not tags.allow_nan and not any("__" in key for key in model.get_params())
