"""A linear forecast of every step from the recent values, which all series share."""

import numpy as np

from hitherto.kernels.arrays import Array, Floats

# The ridge's penalty for each origin, and how often its fit is reweighted towards absolute error.
PENALTY, ROUNDS = 0.2, 2
# How far a value may lie from the median of itself and its neighbours a season to either side.
_ODD = 1.5
# An origin with a value past this counts for less, or it would decide the fit alone.
_WILD = 100


def cleaned(recent: Array, season: int) -> Array:
    """Each origin's values without gaps, and with lone outliers such as holidays drawn in.

    A missing value becomes that of a season later, or else of one earlier, or else zero.

    >>> cleaned(np.array([[np.nan, 1, 0, 9, 0, 1]]), 2).tolist()
    [[0.0, 1.0, 0.0, 2.5, 0.0, 1.0]]
    """
    values, width = np.array(recent, order="C"), recent.shape[1]
    rows = np.flatnonzero(np.isnan(values).any(axis=1))
    by_lag = np.ascontiguousarray(values[rows].T)
    for lag in range(season, width if len(rows) else 0):
        np.copyto(by_lag[lag], by_lag[lag - season], where=np.isnan(by_lag[lag]))
    for lag in reversed(range(width - season if len(rows) else 0)):
        np.copyto(by_lag[lag], by_lag[lag + season], where=np.isnan(by_lag[lag]))
    values[rows] = np.nan_to_num(by_lag.T)
    if season > 1 and (cycles := width // season) >= 3:
        own = values[:, : cycles * season].reshape(-1, cycles, season)
        # The first and the last season have both their neighbours on one side.
        later = np.concatenate([own[:, 2:3], own[:, :-1]], axis=1)
        earlier = np.concatenate([own[:, 1:], own[:, -3:-2]], axis=1)
        low, high = np.minimum(later, earlier) - _ODD, np.maximum(later, earlier) + _ODD
        values[:, : cycles * season] = np.clip(own, low, high).reshape(len(values), -1)
    return values


def fit_autoregression(recent: Array, paths: Array, weights: Floats, aims_at_mean: bool) -> Array:
    """Ridge coefficients: a row for each lag and one for the intercept, a column for each step.

    Args:
        recent: Each origin's `cleaned` values.
        paths: What followed each origin, with gaps.
        weights: Of each origin. All steps share them, and so one system of equations.
    """
    X = np.column_stack([recent, np.ones(len(recent), np.float32)])
    missing, predicted = np.isnan(paths), np.zeros_like(paths)
    counts = paths.shape[1] - missing.sum(axis=1)
    largest = np.fmax(np.abs(X).max(axis=1), np.fmax.reduce(np.abs(paths), axis=1))
    weights = weights * (counts / paths.shape[1]) ** 4 * np.minimum(_WILD / largest, 1) ** 2
    current = weights if aims_at_mean else weights / largest
    for _ in range(ROUNDS + 1):
        weighted = X * (current / current.mean()).astype(np.float32)[:, None]
        gram = (weighted.T @ X).astype(np.float64)
        if recent.shape[1]:  # Alone, the intercept is the whole level, which must not shrink.
            gram[np.diag_indices_from(gram)] += PENALTY * len(X) + X.shape[1]
        # A gap is filled by the last round's forecast, so that it pulls in no direction.
        wanted = np.where(missing, predicted, paths)
        coefficients = np.linalg.solve(gram, weighted.T @ wanted).astype(np.float32)
        predicted = X @ coefficients
        if not aims_at_mean:
            errors = np.nansum(np.abs(paths - predicted), axis=1) / np.maximum(counts, 1)
            current = weights / np.maximum(errors, 0.3 * np.median(errors) + 1e-6)
    return coefficients
