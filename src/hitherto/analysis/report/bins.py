"""Groups rows, and takes a mean for each group."""

import numpy as np

from hitherto.kernels.arrays import Array, Floats, Ints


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
