"""The linear effect of what is known in advance, which trees learn badly from few rows."""

import numpy as np

from hitherto.graph.graph import Graph
from hitherto.graph.node import Node, descend
from hitherto.kernels.arrays import Array, Floats, Mask

_MOST_ROWS, _ROUNDS = 50_000, 4


def known_features(graph: Graph, apart: int | None) -> Mask:
    """For each column of the matrix: whether it reads a known column or a known source."""
    roles = graph.roles
    known = {*roles.known} - {*roles.identifiers}

    def is_known(node: Node) -> bool:
        return node.column in known or bool(node.source and roles.joins[node.source].declared.known)

    outputs = [node for place, node in enumerate(graph.outputs) if place != apart]
    found = np.array([any(map(is_known, descend([node]))) for node in outputs], bool)
    return found.repeat([len(node.fields) for node in outputs])


def fit_effects(X: Array, wanted: Floats, weights: Floats, aims_at_mean: bool) -> Floats:
    """Four rows: each column's least, mean and greatest value, and its ridge coefficient.

    The intercept is the last column.
    """
    some = slice(None, None, len(X) // _MOST_ROWS + 1)
    X, wanted, weights = np.array(X[some], np.float64), wanted[some], weights[some]
    X[:, np.isnan(X).all(axis=0)] = 0
    low, mean, high = np.nanmin(X, axis=0), np.nanmean(X, axis=0), np.nanmax(X, axis=0)
    scales = np.append(np.where(high > low, np.nanstd(X, axis=0), np.inf), 1)
    X = np.column_stack([np.nan_to_num(X - mean), np.ones(len(X))]) / scales
    current = weights
    for _ in range(1 if aims_at_mean else _ROUNDS):
        weighted = X * (current / current.mean())[:, None]
        gram = weighted.T @ X + X.shape[1] * np.eye(X.shape[1]) / 2
        coefficients = np.linalg.solve(gram, weighted.T @ wanted)
        errors = np.abs(wanted - X @ coefficients)
        current = weights / np.maximum(errors, np.median(errors) or 1)
    return np.vstack([np.column_stack([[low, mean, high], np.zeros(3)]), coefficients / scales])


def effects_at(X: Array, effects: Floats) -> Floats:
    """A value beyond those that were trained on counts as the nearest of them."""
    low, mean, high, coefficients = effects[:, :-1]
    return np.asarray(np.nan_to_num(np.clip(X, low, high) - mean) @ coefficients + effects[-1, -1])
