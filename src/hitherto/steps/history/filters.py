"""Chooses MiniRocket's filters, and learns their biases from some of the training windows."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import combinations, cycle, islice
from typing import TypedDict

import numpy as np

from hitherto.columns.columns import as_numbers
from hitherto.graph.binding import Part, Training
from hitherto.kernels.arrays import Array, Floats, Ints, Mask
from hitherto.kernels.convolutions import TAPS
from hitherto.time.windows import Window

# Each choice of the three taps that weigh 2.
SHAPES = list(combinations(range(TAPS), 3))
_MOST_DILATIONS = 32
_MOST_EXAMPLES = 512
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Filter(TypedDict):
    dilation: int
    padded: bool
    taps: list[int]
    # The inputs whose responses are added up.
    channels: list[int]
    # One for each feature.
    biases: list[float]


def usable_windows(signals: Sequence[Floats], starts: Ints, ends: Ints, rows: int) -> Mask:
    """Those that are full, given the `rows` of a row window, and hold only finite values."""
    usable = ends - starts >= max(rows, TAPS)
    for signal in signals:
        holes = np.flatnonzero(~np.isfinite(signal))
        if len(holes):
            usable &= holes.searchsorted(starts) == holes.searchsorted(ends)
    return usable


def sample_windows(training: Training, window: Window, seed: int) -> list[Floats]:
    """Some usable windows as `[channel, sample]`, the same however entities are split up."""
    found = [each for part in training.map(partial(_draw, window, seed)) for each in part]
    found.sort(key=lambda each: (each[0], each[1].tobytes()))
    return [values for _, values in found[:_MOST_EXAMPLES]]


def learn_filters(examples: Sequence[Floats], features: int, seed: int) -> list[Filter]:
    """Filters by rising dilation, with so many biases in all."""
    rng, inputs = np.random.default_rng(seed), len(examples[0])
    length = int(np.median([example.shape[1] for example in examples]))
    places = np.arange(features)
    dilations = _dilations(length, -(-features // len(SHAPES)))[places // len(SHAPES)]
    chosen = sorted(Counter(zip(dilations.tolist(), cycle(range(len(SHAPES))))).items())
    ranks = {dilation: rank for rank, dilation in enumerate(dict.fromkeys(dilations.tolist()))}
    # Multiples of the golden ratio spread any few neighbours evenly between 0 and 1.
    quantiles, filters = iter(((places + 1) * _GOLDEN_RATIO % 1).tolist()), []
    # The number of channels is spread evenly in its logarithm.
    counts = (min(inputs, TAPS) + 1) ** rng.random(len(chosen))
    orders = rng.random((len(chosen), inputs)).argsort(axis=1).tolist()
    picks = rng.integers(len(examples), size=len(chosen)).tolist()
    for k, ((dilation, shape), biases) in enumerate(chosen):
        channels, taps = sorted(orders[k][: int(counts[k])]), list(SHAPES[shape])
        responses = _responses(examples[picks[k]][channels].sum(axis=0), dilation, taps)
        responses.sort()
        filters.append(
            Filter(
                dilation=dilation,
                padded=(ranks[dilation] + shape) % 2 == 0,
                taps=taps,
                channels=channels,
                biases=[_quantile(responses, share) for share in islice(quantiles, biases)],
            )
        )
    return filters


def _dilations(length: int, count: int) -> Ints:
    """So many, rising exponentially from 1 to the widest that fits the length."""
    distinct = min(count, _MOST_DILATIONS)
    spaced = np.geomspace(1, (length - 1) / (TAPS - 1), distinct).astype(np.int64)
    return spaced[np.arange(count) * distinct // count]


def _responses(signal: Floats, dilation: int, taps: list[int]) -> Floats:
    """With zeros beyond the signal's ends."""
    padded = np.zeros(len(signal) + (TAPS - 1) * dilation)
    padded[TAPS // 2 * dilation :][: len(signal)] = signal
    shifted = np.ndarray((TAPS, len(signal)), np.float64, padded, strides=(8 * dilation, 8))
    responses: Floats = 3 * shifted[taps].sum(axis=0) - shifted.sum(axis=0)
    return responses


def _quantile(ordered: Floats, share: float) -> float:
    place, part = divmod(share * (len(ordered) - 1), 1)
    low, high = ordered.item(int(place)), ordered.item(int(place) + 1)
    return low + (high - low) * part


def _draw(window: Window, seed: int, part: Part) -> list[tuple[int, Floats]]:
    """A part's windows with the least lots. A lot is a hash of a window's place and values."""
    queries, signals = part.queries, list(map(as_numbers, part.columns))
    assert queries is not None
    if window.over is None:  # Each recording whole.
        queries = queries.pick(queries.splits[1:][np.diff(queries.splits) > 0] - 1)
    starts, ends = window.bounds(queries)
    rows = np.flatnonzero(usable_windows(signals, starts, ends, window.rows))
    starts, ends = starts[rows], ends[rows]
    lots = _mixed((ends - queries.firsts()[rows] + seed).view(np.uint64))
    for at in (starts, (starts + ends) // 2, ends - 1):
        lots = _mixed(lots ^ np.sum([x[at] for x in signals], axis=0).view(np.uint64))
    least = lots.argpartition(min(_MOST_EXAMPLES, len(lots)) - 1)[:_MOST_EXAMPLES]
    return [(int(lots[k]), np.stack([x[starts[k] : ends[k]] for x in signals])) for k in least]


def _mixed(bits: Array) -> Array:
    mixed: Array = (bits ^ (bits >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    mixed ^= mixed >> 29
    return mixed
