"""Collapsed Gibbs sampling for latent Dirichlet allocation.

Tables of counts have one column per topic, padded with zeros to a multiple of `LANES`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.jit import kernel
from hitherto.kernels.memory import repeated

LANES = 16
# So many tokens are drawn before any is moved, so that the processor can overlap their work.
# Neighbours should differ in word and text: then none needs to see another's move.
BATCH = 16

# Knuth's MMIX generator, of which only the top bits are used.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_MARGIN = 32
_SECOND = np.uint64(BATCH)

_WHOLE = ir.IntType(32)
_WHOLES, _REALS = ir.VectorType(_WHOLE, LANES), ir.VectorType(ir.FloatType(), LANES)
_llvm: Any = cgutils


def _emit_draw(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    in_text, in_word, scales = (
        context.make_array(signature.args[place])(context, builder, values[place]).data
        for place in range(3)
    )
    index, width = ir.IntType(64), signature.args[3].literal_value
    text, word = values[4:6]
    old, alpha, beta, uniform = (repeated(builder, value, LANES) for value in values[6:])

    def fetch(table: Any, row: Any, vector: Any, kind: Any = _REALS) -> Any:
        first = builder.gep(table, [builder.mul(row, index(width))])
        return builder.load(
            builder.gep(builder.bitcast(first, kind.as_pointer()), [vector]), align=4
        )

    def add_to(variable: Any, add: Any, amount: Any) -> Any:
        builder.store(total := add(builder.load(variable), amount), variable)
        return total

    running = _llvm.alloca_once(builder, _REALS, size=width // LANES)
    total = _llvm.alloca_once_value(builder, _REALS([-0.0] * LANES))
    topics = _llvm.alloca_once_value(builder, _WHOLES([*range(-LANES, 0)]))
    with _llvm.for_range(builder, index(width // LANES)) as (at, _):
        is_old = builder.icmp_signed(
            "==", add_to(topics, builder.add, _WHOLES([LANES] * LANES)), old
        )
        weights = builder.select(is_old, fetch(scales, index(1), at), fetch(scales, index(0), at))
        for table, row, prior in ((in_text, text, alpha), (in_word, word, beta)):
            counts = builder.add(fetch(table, row, at, _WHOLES), builder.sext(is_old, _WHOLES))
            weights = builder.fmul(weights, builder.fadd(builder.sitofp(counts, _REALS), prior))
        builder.store(add_to(total, builder.fadd, weights), builder.gep(running, [at]))

    # Given constant zeros, LLVM shifts with an instruction that makes each token wait for the last.
    zeros = builder.fmul(alpha, _REALS([0.0] * LANES))
    sums = columns = builder.load(total)
    for step in (1, 2, 4, 8):
        earlier = _WHOLES([*range(LANES - step, 2 * LANES - step)])
        sums = builder.fadd(sums, builder.shuffle_vector(zeros, sums, earlier))
    whole = builder.shuffle_vector(sums, sums, _WHOLES([LANES - 1] * LANES))
    left = builder.fsub(builder.fmul(uniform, whole), builder.fsub(sums, columns))
    count = _llvm.alloca_once_value(builder, _WHOLE(0))
    with _llvm.for_range(builder, index(width // LANES)) as (at, _):
        passed = builder.fcmp_ordered("<=", builder.load(builder.gep(running, [at])), left)
        bits = builder.zext(builder.bitcast(passed, ir.IntType(LANES)), _WHOLE)
        add_to(count, builder.add, builder.ctpop(bits))
    return builder.load(count)


def _type_draw(
    _: Any, in_text: Any, in_word: Any, scales: Any, width: Any, text: Any, word: Any,
    old: Any, alpha: Any, beta: Any, uniform: Any,
) -> Any:  # fmt: skip
    numbers: Any = (types.int64, types.int64, types.int32, *[types.float32] * 3)
    return types.uint32(in_text, in_word, scales, width, *numbers), _emit_draw


# Draws a topic with chances in proportion to
#     (in_text[text] + alpha) * (in_word[word] + beta) / (the topic's smoothed size),
# not counting the token itself, which is in topic `old`. Row 0 of `scales` holds one over the
# sizes, and row 1 the same with a token less. The topics are taken as rows of `LANES` and summed
# column by column; the result is the topic's place in that order. It is spelled out in vector
# instructions, because the compiler leaves loops this short scalar.
_draw: Callable[..., int] = intrinsic(prefer_literal=True)(_type_draw)


def drawing_order(k: int, width: int) -> Codes:
    """The topic at each place that `_draw` may give. Only rounding reaches those of the padding."""
    return np.append(np.arange(width).reshape(-1, LANES).T, 0).clip(max=k - 1).astype(np.int32)


@cache
def resampler(width: int) -> Callable[..., Ints]:
    """The kernel for tables of this width. Knowing it halves the instructions per token."""

    @kernel
    def resample(
        texts: Codes,
        words: Codes,
        topics: Codes,
        in_text: Codes,
        in_word: Codes,
        sizes: Ints,
        order: Codes,
        alpha: np.float32,
        beta: np.float32,
        seeds: Array,
    ) -> Ints:
        """Draw each token's topic anew, keeping the two tables of counts in step.

        `sizes` counts each topic's tokens; it is left alone, and the change to it returned.
        `seeds` holds `BATCH` random numbers.
        """
        all_beta, one = beta * np.float32(len(in_word)), np.float32(1)
        # Whatever is written often has a margin, lest it share a line of the cache with what
        # another thread uses.
        wholes = np.zeros(width + 3 * BATCH + 2 * _MARGIN, np.int64)[_MARGIN:]
        reals = np.zeros(2 * width + BATCH + 2 * _MARGIN, np.float32)[_MARGIN:]
        change, moves = wholes[: len(sizes)], wholes[width:]
        states = wholes[width + 2 * BATCH :].view(np.uint64)
        scales, uniforms = reals[: 2 * width], reals[2 * width :]
        for lane in range(BATCH):
            states[lane] = seeds[lane]
        # A stretch holds too few of the tokens to change the sizes much. A small corpus goes
        # token by token.
        batch = max(min(len(topics) >> 10, BATCH), 1)
        stretch = batch * batch
        for begin in range(0, len(topics), stretch):
            for topic in range(len(sizes)):
                size = sizes[topic] + change[topic]
                scales[topic] = one / (np.float32(size) + all_beta)
                scales[width + topic] = one / (np.float32(max(size - 1, 0)) + all_beta)
            for first in range(begin, min(begin + stretch, len(topics)), batch):
                for lane in range(BATCH):
                    states[lane] = states[lane] * _MULTIPLIER + _INCREMENT
                    top = np.int32(states[lane] >> np.uint64(40))
                    uniforms[lane] = np.float32(top) * np.float32(2.0**-24)
                moved = np.uint64(0)
                for place in range(np.uint64(min(batch, len(topics) - first))):
                    at = np.uint64(first) + place
                    text, word, old, uniform = texts[at], words[at], topics[at], uniforms[place]
                    new = order[
                        _draw(
                            in_text, in_word, scales, width, text, word, old, alpha, beta, uniform
                        )
                    ]
                    moves[moved], moves[_SECOND + moved] = at, new
                    moved += np.uint64(new != old)
                for move in range(moved):
                    at, to = np.uint64(moves[move]), np.uint64(moves[_SECOND + move])
                    row, term, away = (
                        np.uint32(texts[at]),
                        np.uint32(words[at]),
                        np.uint32(topics[at]),
                    )
                    topics[at] = to
                    in_text[row, away] -= 1
                    in_word[term, away] -= 1
                    change[away] -= 1
                    in_text[row, to] += 1
                    in_word[term, to] += 1
                    change[to] += 1
        return change

    return resample
