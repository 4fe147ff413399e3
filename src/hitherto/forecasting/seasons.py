"""The season of a panel, and the forecast that repeats it."""

import numpy as np

from hitherto.forecasting.panel import Panel
from hitherto.kernels.arrays import Floats, Ints
from hitherto.time.grid import grid_on

_SAMPLED_SERIES, _SAMPLED_VALUES = 200, 2000
# The least autocorrelation of changes that counts as a season.
_SEASONAL = 0.2
# How many seasons back the seasonal naive looks for a value that is present.
_TRIES = 4


def seasons_of(panel: Panel) -> tuple[int, ...]:
    """The periods in steps, shortest first, that a usual series holds twice; else `(1,)`.

    They are the calendar's. A time of plain numbers has none, so the values must show one.
    """
    grid, usual = grid_on(panel.time), float(np.median(panel.sizes))
    periods = grid.seasons if grid.step and grid.is_dated else _shown_by_values(panel, usual)
    return tuple(period for period in periods if 2 * period <= usual) or (1,)


def seasonal_naive(panel: Panel, ahead: int, season: int) -> Floats:
    """For each entity and step: its latest value at that point of the season, or else its last."""
    steps = np.tile(np.arange(1, ahead + 1), len(panel))
    lasts, back = panel.lasts.repeat(ahead), -(-steps % season)
    values = np.full(len(steps), np.nan)
    for tried in range(_TRIES):
        lacking = np.flatnonzero(np.isnan(values))
        rows = panel.find(lasts[lacking], back[lacking] - tried * season)
        values[lacking] = panel.values_at(rows)
    if np.isnan(values).any():
        present = np.where(np.isnan(panel.y), -1, np.arange(panel.table.n))
        newest = panel.values_at(np.maximum.reduceat(present, panel.firsts))
        values = np.where(np.isnan(values), newest.repeat(ahead), values)
    return values


def seasonal_changes(panel: Panel, season: int) -> Floats:
    """Each entity's mean absolute change over one season, which MASE divides by."""
    changes = np.abs(panel.y - panel.values_at(panel.find(np.arange(panel.table.n), -season)))
    return means_by_entity(changes, panel.offsets)


def means_by_entity(values: Floats, offsets: Ints) -> Floats:
    present = ~np.isnan(values)
    counts = np.add.reduceat(present, offsets[:-1], dtype=np.int64)
    sums = np.add.reduceat(np.where(present, values, 0), offsets[:-1])
    return np.asarray(sums / np.where(counts, counts, np.nan))


def _shown_by_values(panel: Panel, usual: float) -> tuple[int, ...]:
    """The shortest lag at which the changes correlate nearly as well as at any."""
    longest = int(min(usual, _SAMPLED_VALUES) // 3)
    found = []
    for entity in np.unique(np.linspace(0, len(panel) - 1, _SAMPLED_SERIES).astype(int)):
        values = panel.y[panel.offsets[entity] : panel.offsets[entity + 1]][-_SAMPLED_VALUES:]
        changes = np.nan_to_num(np.diff(values))
        if len(changes) > longest and changes.std() > 0:
            spectrum = np.fft.rfft(changes - changes.mean(), 2 * len(changes))
            products = np.fft.irfft(np.abs(spectrum) ** 2)[: longest + 1]
            found.append(products / products[0])
    if not found or longest < 3:
        return ()
    correlations = np.mean(found, axis=0)
    inner = correlations[2:-1]
    peaks = np.flatnonzero((inner > correlations[1:-2]) & (inner >= correlations[3:])) + 2
    best = correlations[peaks].max(initial=0)
    return (int(peaks[correlations[peaks] >= 0.8 * best][0]),) if best >= _SEASONAL else ()
