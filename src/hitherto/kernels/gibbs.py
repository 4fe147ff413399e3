"""Latent Dirichlet allocation: collapsed Gibbs sampling, and the topic shares of new texts.

Tables have one column per topic, padded with zeros to a multiple of `WIDTH`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hitherto.kernels.arrays import Codes, Floats, Ints
from hitherto.kernels.jit import kernel
from hitherto.kernels.lanes import WIDTH, lane, load, spread, store

# Knuth's MMIX generator, of which only the top bits are used.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_MAX_PASSES = 50
_SETTLED = 1e-3


@intrinsic  # type: ignore[untyped-decorator]
def _weigh_others(
    _: Any, text: Any, word: Any, inverse: Any, running: Any, alpha: Any, beta: Any, old: Any
) -> Any:
    """The sum of `(text + alpha) * (word + beta) * inverse` over all topics but `old`.

    Entry `t` of `running` gets the sum over topics `t`, `t - WIDTH`, ...; its last `WIDTH` entries
    get the running sum of the `WIDTH` before them. This is spelled out in vector instructions
    because the compiler leaves so short a loop scalar.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.IntType(32)
        wholes, reals = ir.VectorType(whole, WIDTH), ir.VectorType(ir.FloatType(), WIDTH)
        zeros = reals([0.0] * WIDTH)
        text, word, inverse, running = (
            context.make_array(signature.args[place])(context, builder, values[place])
            for place in range(4)
        )

        def repeated(value: Any) -> Any:
            empty = ir.VectorType(value.type, WIDTH)(None)
            return builder.shuffle_vector(
                builder.insert_element(empty, value, whole(0)), empty, wholes(None)
            )

        def vector_at(array: Any, first: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(array.data, [first]), kind.as_pointer())

        def smoothed(counts: Any, first: Any, prior: Any) -> Any:
            loaded = builder.load(vector_at(counts, first, wholes), align=4)
            return builder.fadd(builder.sitofp(loaded, reals), repeated(prior))

        alpha, beta, old = values[4:]
        total, width = cgutils.alloca_once_value(builder, zeros), inverse.nitems
        with cgutils.for_range_slice(builder, width.type(0), width, width.type(WIDTH)) as (at, _):
            weights = builder.fmul(smoothed(text, at, alpha), smoothed(word, at, beta))
            weights = builder.fmul(weights, builder.load(vector_at(inverse, at, reals), align=4))
            column = repeated(builder.sub(old, builder.trunc(at, whole)))
            is_old = builder.icmp_signed("==", column, wholes(list(range(WIDTH))))
            sums = builder.fadd(builder.load(total), builder.select(is_old, zeros, weights))
            builder.store(sums, total)
            builder.store(sums, vector_at(running, at, reals), align=4)
        sums = builder.load(total)
        for step in (1, 2, 4):
            earlier = wholes([WIDTH + column - step for column in range(WIDTH)])
            sums = builder.fadd(sums, builder.shuffle_vector(zeros, sums, earlier))
        builder.store(sums, vector_at(running, width, reals), align=4)
        return builder.extract_element(sums, whole(WIDTH - 1))

    real = types.float32
    return real(text, word, inverse, running, real, real, types.int32), generate


@kernel
def resample(
    texts: Codes,
    words: Codes,
    topics: Codes,
    in_text: Codes,
    in_word: Codes,
    sizes: Ints,
    alpha: np.float32,
    beta: np.float32,
    state: np.uint64,
) -> Ints:
    """Draw each token's topic anew, keeping the two tables of counts in step.

    `sizes` counts each topic's tokens; it is left alone, and the change to it returned.
    """
    k, width = len(sizes), in_text.shape[1]
    all_beta, one = beta * np.float32(len(in_word)), np.float32(1)
    change = np.zeros(k, np.int64)
    # One over each topic's smoothed size, as it is and with one token taken out.
    inverse, without = np.zeros(width, np.float32), np.zeros(width, np.float32)
    running = np.zeros(width + WIDTH, np.float32)
    for topic in range(k):
        inverse[topic] = one / (np.float32(sizes[topic]) + all_beta)
        without[topic] = one / (np.float32(max(sizes[topic] - 1, 0)) + all_beta)

    for at in range(len(topics)):
        text, word = in_text[np.uint32(texts[at])], in_word[np.uint32(words[at])]
        old = np.uint32(topics[at])
        others = _weigh_others(text, word, inverse, running, alpha, beta, old)  # type: ignore[call-arg]
        stay = (np.float32(text[old] - 1) + alpha) * (np.float32(word[old] - 1) + beta)
        stay *= without[old]
        state = state * _MULTIPLIER + _INCREMENT
        draw = np.float32(np.int32(state >> np.uint64(40))) * np.float32(2.0**-24) * (others + stay)
        # Most tokens keep their topic, which takes no search and no write.
        if draw >= others:
            continue
        column = 0
        for earlier in range(WIDTH - 1):
            column += running[np.uint32(width + earlier)] <= draw
        draw -= running[np.uint32(width + column - 1)] * np.float32(column > 0)
        chosen = column
        for block in range(width // WIDTH - 1):
            chosen += WIDTH * (running[np.uint32(block * WIDTH + column)] <= draw)
        if chosen >= k:  # Rounding can carry a draw into the padding.
            continue
        topics[at] = chosen
        for moved, step in ((old, -1), (np.uint32(chosen), 1)):
            text[moved] += step
            word[moved] += step
            change[moved] += step
            size = sizes[moved] + change[moved]
            inverse[moved] = one / (np.float32(size) + all_beta)
            without[moved] = one / (np.float32(max(size - 1, 0)) + all_beta)
    return change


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
    no random numbers.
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
