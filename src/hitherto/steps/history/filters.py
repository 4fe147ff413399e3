"""Chooses MiniRocket's filters, and learns their biases from some of the training windows."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations, groupby
from typing import TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
    chosen = sorted(zip(dilations.tolist(), (places % len(SHAPES)).tolist(), strict=True))
    ranks = {dilation: rank for rank, dilation in enumerate(dict.fromkeys(dilations.tolist()))}
    # Multiples of the golden ratio spread any few neighbours evenly between 0 and 1.
    quantiles, filters, done = (places + 1) * _GOLDEN_RATIO % 1, [], 0
    for (dilation, shape), alike in groupby(chosen):
        count = int(2 ** rng.uniform(0, np.log2(min(inputs, TAPS) + 1)))
        channels, taps = sorted(rng.permutation(inputs)[:count].tolist()), list(SHAPES[shape])
        signal = examples[int(rng.integers(len(examples)))][channels].sum(axis=0)
        responses = np.sort(_responses(signal, dilation, taps))
        own = quantiles[done : (done := done + len(list(alike)))]
        biases = np.interp(own * (len(signal) - 1), np.arange(len(signal)), responses)
        padded = (ranks[dilation] + shape) % 2 == 0
        filters.append(
            Filter(
                dilation=dilation,
                padded=padded,
                taps=taps,
                channels=channels,
                biases=biases.tolist(),
            )
        )
    return filters


def _dilations(length: int, count: int) -> Ints:
    """So many, rising exponentially from 1 to the widest that fits the length."""
    distinct = min(count, _MOST_DILATIONS)
    spaced = np.geomspace(1, (length - 1) / (TAPS - 1), distinct).astype(np.int64)
    return spaced[np.arange(count) * distinct // count]


def _responses(signal: Floats, dilation: int, taps: list[int]) -> Floats:
    weights, margin = np.full(TAPS, -1.0), np.zeros(TAPS // 2 * dilation)
    weights[taps] = 2
    shifted = sliding_window_view(np.concatenate([margin, signal, margin]), len(signal))[::dilation]
    responses: Floats = (shifted * weights[:, None]).sum(axis=0)
    return responses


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
