"""The topic shares of texts, once the topics are known."""

import numpy as np

from hitherto.kernels.arrays import Codes, Floats, Ints
from hitherto.kernels.jit import kernel
from hitherto.kernels.simd import WIDTH, lane, load, spread, store

_MAX_PASSES = 50
_SETTLED = 1e-3


@kernel
def infer_shares(
    indptr: Ints,
    indices: Codes,
    counts: Floats,
    chances: Floats,
    alpha: float,
    first: int,
    out: Floats,
) -> None:
    """Write each text's topic shares to `out[:, first:]`, given each word's chance in each topic.

    This is the sampler's own update with expected counts in place of draws (CVB0), so it needs
    no random numbers. `chances` has a row per word, padded with zeros to a multiple of `WIDTH`.
    """
    k, width = len(out), chances.shape[1]
    longest = 0
    for row in range(len(indptr) - 1):
        longest = max(longest, indptr[row + 1] - indptr[row])
    # How each word's tokens are spread over the topics, and the sum of those plus the prior.
    beliefs, expected = np.empty(longest * width), np.empty(width)
    before, weights = np.empty(width), np.empty(width)
    for row in range(len(indptr) - 1):
        start, size = indptr[row], indptr[row + 1] - indptr[row]
        length = alpha * k
        for topic in range(width):
            expected[topic] = before[topic] = alpha
        for place in range(size):
            length += counts[start + place]
        for at in range(size * width):
            beliefs[at] = 0.0
        for _ in range(_MAX_PASSES):
            for place in range(size):
                word, own, sums = indices[start + place] * width, place * width, spread(0)
                for at in range(0, width, WIDTH):
                    others = load(expected, at) - load(beliefs, own + at)
                    weight = load(chances, word + at) * others
                    store(weights, at, weight)
                    sums = sums + weight
                total = (lane(sums, 0) + lane(sums, 4)) + (lane(sums, 2) + lane(sums, 6))
                total += (lane(sums, 1) + lane(sums, 5)) + (lane(sums, 3) + lane(sums, 7))
                for at in range(0, width, WIDTH):
                    belief = load(weights, at) * (1 / total)
                    gain = (belief - load(beliefs, own + at)) * counts[start + place]
                    store(expected, at, load(expected, at) + gain)
                    store(beliefs, own + at, belief)
            moved = 0.0
            for topic in range(k):
                moved = max(moved, abs(expected[topic] - before[topic]))
                before[topic] = expected[topic]
            if moved < _SETTLED * length:
                break
        for topic in range(k):
            out[topic, first + row] = expected[topic] / length
