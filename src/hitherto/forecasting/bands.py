"""Quantiles of a forecast, from the errors that it made at earlier origins."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np

from hitherto.errors import PlanError, shorten
from hitherto.kernels.arrays import Floats, Ints

# The shares at which the errors' quantiles are kept. Others lie on lines between them.
SHARES = np.concatenate([[0, 0.001, 0.005], np.arange(1, 100) / 100, [0.995, 0.999, 1]])
# A step with fewer errors borrows those of the steps beside it.
ENOUGH_ERRORS = 300


def parse_quantiles(given: Any) -> list[float]:
    """In rising order, each once."""
    shares = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for share in shares:
        if not isinstance(share, Real) or not 0 < float(share) < 1:
            raise PlanError(
                f"quantiles= takes shares between 0 and 1, as in [0.1, 0.9], not "
                f"{shorten(repr(share))}."
            )
    return sorted({*map(float, shares)})


def quantile_name(share: float) -> str:
    """
    >>> quantile_name(0.1), quantile_name(0.975)
    ('q10', 'q97.5')
    """
    return f"q{share * 100:.10g}"


def error_quantiles(errors: Floats, steps: Ints, ahead: int) -> Floats | None:
    """A row for each step and a column for each of `SHARES`; None if no error is present."""
    present = np.flatnonzero(np.isfinite(errors))
    if not len(present):
        return None
    order = present[steps[present].argsort(kind="stable")]
    errors, edges = errors[order], steps[order].searchsorted(np.arange(1, ahead + 2))
    count = min(ENOUGH_ERRORS, len(errors))
    starts = np.clip((edges[:-1] + edges[1:] - count) // 2, 0, len(errors) - count)
    starts, stops = np.minimum(starts, edges[:-1]), np.maximum(starts + count, edges[1:])
    found = np.array([_quantiles(errors[a:b]) for a, b in zip(starts, stops, strict=True)])
    # Past the furthest step that was tried, errors are taken to grow as a random walk's do.
    beyond = np.maximum(np.arange(1, ahead + 1) / steps[order[-1]], 1)
    return np.asarray(found * np.sqrt(beyond)[:, None])


def _quantiles(errors: Floats) -> Floats:
    """A shift that the backtest's errors share may as well go the other way next time."""
    shift = np.median([0, errors.mean(), np.median(errors)])
    # Weibull's positions leave a new error the stated chance of falling below the quantile.
    return np.asarray(np.quantile(np.append(errors, errors - 2 * shift), SHARES, method="weibull"))


def at_share(quantiles: Floats, share: float) -> Floats:
    """For each step."""
    return np.array([np.interp(share, SHARES, row) for row in quantiles])
