"""MiniRocket's shares of positive values, for eight windows side by side.

A filter has nine taps, `dilation` samples apart. Three weigh 2 and the others -1, so its response
is three times the sum of those three samples, less the sum of all nine, which filters share.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import inlined, kernel_with
from hitherto.kernels.simd import WIDTH, Lanes, if_above, lane, load, spread, store

TAPS = 9
# The columns of a table of filters. The last two are where its channels and its biases end.
DILATION, PADDED, TAP_A, TAP_B, TAP_C, CHANNELS_END, BIASES_END = range(7)
# Responses are counted so many at a time, so that no count waits for the one before.
_AT_ONCE = 4

kernel = kernel_with(_nrt=False)


def scratch_heights(channels: int, longest: int, dilation: int) -> tuple[int, int, int, int]:
    """The rows of lanes in the `samples`, `sums`, `responses` and `lengths` that `shares` takes."""
    return channels * (longest + (TAPS - 1) * dilation), channels * longest, longest + _AT_ONCE, 1


@inlined
def _count_above(responses: Floats, first: int, stop: int, bias: float) -> Lanes:
    a = b = c = d = spread(0.0)
    for at in range(first * WIDTH, stop * WIDTH, _AT_ONCE * WIDTH):
        a = if_above(load(responses, at), bias, a + 1.0, a)
        b = if_above(load(responses, at + WIDTH), bias, b + 1.0, b)
        c = if_above(load(responses, at + 2 * WIDTH), bias, c + 1.0, c)
        d = if_above(load(responses, at + 3 * WIDTH), bias, d + 1.0, d)
    return a + b + c + d


@inlined
def _sum_taps(samples: Floats, origin: int, step: int, n: int, sums: Floats, first: int) -> None:
    for at in range(0, n * WIDTH, WIDTH):
        total = spread(0.0)
        for tap in range(TAPS):
            total = total + load(samples, origin + at + tap * step)
        store(sums, first + at, total)


@kernel
def shares(
    signals: Floats,
    starts: Ints,
    ends: Ints,
    rows: Ints,
    filters: Ints,
    channels: Ints,
    biases: Floats,
    samples: Floats,
    sums: Floats,
    responses: Floats,
    lengths: Floats,
    out: Floats,
) -> None:
    """For each bias and window, the share of its filter's responses that exceed the bias.

    Window `i` is `signals[:, starts[i]:ends[i]]`, all finite, and is written to `out[:, rows[i]]`.
    Filters come by rising dilation. A padded one is centred on every sample, with zeros beyond the
    window; another only where it fits, unless it fits nowhere.
    """
    margin = TAPS // 2 * filters[-1, DILATION]
    for batch in range(0, len(rows), WIDTH):
        lanes, n, shortest = min(WIDTH, len(rows) - batch), 0, ends[batch] - starts[batch]
        for k in range(WIDTH):
            i = batch + min(k, lanes - 1)
            lengths[0, k] = length = ends[i] - starts[i]
            n, shortest = max(n, length), min(shortest, length)
        height, sizes = n + 2 * margin, load(lengths, 0)
        for at in range(len(signals) * height):
            store(samples, at * WIDTH, spread(0.0))
        for channel in range(len(signals)):
            for k in range(lanes):
                signal = signals[channel, starts[batch + k] : ends[batch + k]]
                for t in range(len(signal)):
                    samples[uint64(channel * height + margin + t), k] = signal[t]

        dilation = next_channel = next_bias = 0
        for f in range(len(filters)):
            own = filters[f]
            step, reach = own[DILATION] * WIDTH, TAPS // 2 * own[DILATION]
            if own[DILATION] != dilation:
                dilation = own[DILATION]
                for channel in range(len(signals)):
                    origin = (channel * height + margin - reach) * WIDTH
                    _sum_taps(samples, origin, step, n, sums, channel * n * WIDTH)

            # Each lane counts the responses from `cuts` up to `sizes - cuts`.
            cut = 0 if own[PADDED] else reach
            cuts = if_above(sizes, 2 * cut, cut, 0.0)
            first = cut if shortest > 2 * cut else 0
            stop = n - first
            for c in range(next_channel, own[CHANNELS_END]):
                origin, shared = (channels[c] * height + margin - reach) * WIDTH, channels[c] * n
                a, b = origin + own[TAP_A] * step, origin + own[TAP_B] * step
                last, adds = origin + own[TAP_C] * step, c > next_channel
                for at in range(first * WIDTH, stop * WIDTH, WIDTH):
                    three = load(samples, a + at) + load(samples, b + at) + load(samples, last + at)
                    response = three * 3.0 - load(sums, shared * WIDTH + at)
                    store(responses, at, load(responses, at) + response if adds else response)
            for t in range(first, stop if shortest < n or first < cut else first):
                response = if_above(sizes - cuts, t, load(responses, t * WIDTH), -np.inf)
                store(responses, t * WIDTH, if_above(cuts, t, -np.inf, response))
            for t in range(stop, stop + _AT_ONCE):
                store(responses, t * WIDTH, spread(-np.inf))

            for feature in range(next_bias, own[BIASES_END]):
                share = _count_above(responses, first, stop, biases[feature]) / (sizes - cuts * 2.0)
                for k in range(lanes):
                    out[uint64(feature), uint64(rows[uint64(batch + k)])] = lane(share, k)
            next_channel, next_bias = own[CHANNELS_END], own[BIASES_END]
