"""Places rows along an axis, groups them, and takes a mean for each group."""

import numpy as np

from hitherto.columns.times import NO_TIME, ORDER_ONLY, Times
from hitherto.kernels.arrays import Array, Floats, Ints
from hitherto.time.grid import FRACTION_TICKS, UNITS, grid_on


def on_axis(times: Times) -> Array:
    """Local dates and times; or for a time that is no date, numbers in the user's own unit."""
    grid, ticks = grid_on(times), np.where(times.ticks == NO_TIME, np.nan, times.ticks)
    if grid.axis == "elapsed":
        return np.asarray(ticks * times.unit / UNITS[grid.unit or "s"])
    if times.unit == ORDER_ONLY:
        return ticks / FRACTION_TICKS if grid.axis == "fractions" else ticks
    return times.local_datetimes().astype("M8[us]")


def means_by(codes: Array, values: Floats, size: int = 0) -> Floats:
    """The mean at each code; NaN where there is no row. Code -1 is left out."""
    counts = np.bincount(codes + 1, minlength=size + 1)[1:]
    sums = np.bincount(codes + 1, values, size + 1)[1:]
    return sums / np.where(counts, counts, np.nan)


def binned(along: Array, most: int) -> tuple[Ints, Array]:
    """Each row's bin and each bin's place: one per value, or `most` of equal width."""
    places, codes = np.unique(along, return_inverse=True)
    if len(places) <= most:
        return codes, places
    span = places[-1] - places[0]
    codes = np.minimum(((along - places[0]) / span * most).astype(np.int64), most - 1)
    used, codes = np.unique(codes, return_inverse=True)
    return codes, places[0] + span * ((used + 0.5) / most)
