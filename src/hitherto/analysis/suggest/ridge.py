"""A ridge regression backtest to which columns are added cheaply.

Each split keeps the inverse of its Gram matrix. Trying more columns then takes their products
with the chosen ones and one small solve; trying fewer takes no pass over the training rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from hitherto.analysis.cutter import Split
from hitherto.analysis.models import RIDGE_PENALTY, Matrix
from hitherto.analysis.target import Target
from hitherto.engine.response import Response
from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Floats, Ints

# A block of columns, cut into the parts of `Ridge.parts`.
Block = list[Matrix]


@dataclass
class _Fit:
    # Which parts it is trained on and tested on.
    train: list[int]
    test: list[int]
    inverse: Floats
    weights: Floats


class Ridge:
    """Classes are fitted as one 0-or-1 column each, and scored by their squared error."""

    def __init__(
        self,
        splits: Sequence[Split],
        target: Target,
        most_rows: int,
        response: Response | None = None,
    ) -> None:
        actual = target.values
        if response is not None:
            target = replace(target, values=response.of(actual))
        # Rows that play the same role in every split form a part, whose products are made once.
        roles = np.zeros((len(target.values), len(splits)), np.int64)
        for place, (train, test) in enumerate(splits):
            roles[train, place], roles[test, place] = 1, 2
        kinds = roles @ 3 ** np.arange(len(splits))
        rows = np.flatnonzero(kinds * target.present)
        if len(rows) > most_rows:
            rows = np.sort(np.random.default_rng(0).choice(rows, most_rows, replace=False))
        self.parts = [rows[kinds[rows] == kind] for kind in np.unique(kinds[rows])]
        self.is_class = bool(target.classes)
        self.y = [_as_columns(target, part) for part in self.parts]
        self.blocks: list[Block] = []
        # Each test row's loss with the chosen columns.
        self.losses: Floats
        self.fits = []
        for plays in roles[[part[0] for part in self.parts]].T:
            trained, tested = (np.flatnonzero(plays == role).tolist() for role in (1, 2))
            if trained and tested:
                weights = np.zeros((0, self.y[0].shape[1]))
                self.fits.append(_Fit(trained, tested, np.zeros((0, 0)), weights))
        if not self.fits:
            raise ColumnError(
                "Too few rows to split: the response is missing in all the training or test rows. "
                "Use more rows, or shorter lags and windows in response=."
            )
        # The test rows, in the order of their losses.
        self.tested = np.concatenate([self.parts[p] for fit in self.fits for p in fit.test])
        self._actual, self._centre = actual[self.tested], np.nanmean(target.values)
        self._response = response and response.take(self.tested)
        self._stack()
        # So large a constant is in effect not penalised.
        self.add([np.full((len(part), 1), 1e3) for part in self.parts])

    @property
    def width(self) -> int:
        return len(self.fits[0].weights) - 1

    def cut(self, matrix: Matrix) -> Block:
        return [matrix[part] for part in self.parts]

    def losses_with(self, block: Block) -> Floats:
        """Each test row's loss, were the block added; the same if it holds nothing new."""
        extensions, predictions = self._extensions(block), []
        reach, rest, _ = extensions[-1]
        unexplained = rest.diagonal() - RIDGE_PENALTY * (1 + np.sum(reach**2, axis=0))
        # A repeat of the chosen columns would seem to help, by halving their penalty.
        if unexplained.max() < RIDGE_PENALTY / 2:
            return self.losses
        for fit, (reach, _, own) in zip(self.fits, extensions, strict=True):
            weights = fit.weights - reach @ own
            predictions += [self._predict(p, weights) + block[p] @ own for p in fit.test]
        return self._losses(predictions)

    def losses_without(self, place: int) -> Floats:
        """Each test row's loss without the block that was added at this place, from 0."""
        own, predictions = self._columns(place + 1), []
        for fit in self.fits:
            shift = np.linalg.solve(fit.inverse[np.ix_(own, own)], fit.weights[own])
            weights = fit.weights - fit.inverse[:, own] @ shift
            predictions += [self._predict(part, weights) for part in fit.test]
        return self._losses(predictions)

    def add(self, block: Block) -> None:
        for fit, (reach, rest, own) in zip(self.fits, self._extensions(block), strict=True):
            corner = np.linalg.inv(rest)
            side = -reach @ corner
            fit.inverse = np.block([[fit.inverse - side @ reach.T, side], [side.T, corner]])
            fit.weights = np.vstack([fit.weights - reach @ own, own])
        self.blocks.append(block)
        self._stack()

    def remove(self, place: int) -> None:
        own = self._columns(place + 1)
        for fit in self.fits:
            pull = np.linalg.solve(fit.inverse[np.ix_(own, own)], fit.inverse[own]).T
            fit.weights = np.delete(fit.weights - pull @ fit.weights[own], own, 0)
            fit.inverse = np.delete(
                np.delete(fit.inverse - pull @ fit.inverse[own], own, 0), own, 1
            )
        del self.blocks[place + 1]
        self._stack()

    def _extensions(self, block: Block) -> list[tuple[Floats, Floats, Floats]]:
        """For each split: the block regressed on the chosen columns, what is left, its weights."""
        products = [self._products(part, z) for part, z in enumerate(block)]
        extensions = []
        for fit in self.fits:
            cross, square, aim = (np.sum([products[p][k] for p in fit.train], 0) for k in range(3))
            reach = fit.inverse @ cross
            rest = square - cross.T @ reach + RIDGE_PENALTY * np.eye(len(square))
            extensions.append((reach, rest, np.linalg.solve(rest, aim - cross.T @ fit.weights)))
        return extensions

    def _products(self, part: int, z: Matrix) -> Any:
        dense, thin, flipped = self._dense[part], self._thin[part], z.T
        cross = np.empty((len(self._is_thin), z.shape[1]))
        cross[~self._is_thin] = (flipped @ dense).T
        cross[self._is_thin] = _full(flipped @ thin).T if sparse.issparse(z) else thin.T @ z
        return cross, _full(flipped @ z), flipped @ self.y[part]

    def _stack(self) -> None:
        """The chosen columns, as one dense and one sparse matrix for each part."""
        kinds = [sparse.issparse(block[0]) for block in self.blocks]
        self._widths = [block[0].shape[1] for block in self.blocks]
        self._is_thin = np.repeat(kinds, self._widths).astype(bool)
        self._dense, self._thin = [], []
        for place, part in enumerate(self.parts):
            own, none = [block[place] for block in self.blocks], np.empty((len(part), 0))
            self._dense.append(np.hstack([none, *(x for x in own if not sparse.issparse(x))]))
            thin: list[Matrix] = [sparse.csr_array(none), *filter(sparse.issparse, own)]
            self._thin.append(sparse.hstack(thin, format="csr"))
        if self.blocks:
            self.losses = self._losses(
                [self._predict(part, fit.weights) for fit in self.fits for part in fit.test]
            )

    def _columns(self, place: int) -> Ints:
        return np.arange(self._widths[place]) + sum(self._widths[:place])

    def _predict(self, part: int, weights: Floats) -> Any:
        thin = self._is_thin
        return self._dense[part] @ weights[~thin] + self._thin[part] @ weights[thin]

    def _losses(self, predictions: list[Floats]) -> Floats:
        predicted = np.concatenate(predictions)
        if self._response is not None:
            guesses = self._response.inverted(predicted[:, 0] + self._centre)
            misses: Floats = abs(guesses - self._actual)
            return np.nan_to_num(misses, nan=np.ptp(self._actual))
        actual = np.concatenate([self.y[part] for fit in self.fits for part in fit.test])
        errors = (predicted.clip(0, 1) - actual) ** 2 if self.is_class else abs(predicted - actual)
        losses: Floats = errors.sum(axis=1)
        return losses


def _as_columns(target: Target, rows: Ints) -> Floats:
    values = target.values[rows, None]
    if not target.classes:
        return values - np.nanmean(target.values)
    return np.equal(values, np.arange(len(target.classes) == 2, len(target.classes))).astype(float)


def _full(matrix: Matrix) -> Any:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
