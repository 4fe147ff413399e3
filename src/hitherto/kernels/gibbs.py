"""Collapsed Gibbs sampling for latent Dirichlet allocation.

Tables of counts have one column per topic, padded with zeros to a multiple of `LANES`. That of the
texts need only be padded at its end: what is read past a row is given no weight.

A token is 31 bits: its text, its topic, and whether its word differs from the last in its stream,
which is every `BATCH`th token. Each stream's words are listed apart.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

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
_STRETCH = BATCH * BATCH
_SECOND, _TEXTS, _TOPICS = map(np.uint64, (BATCH, BATCH + _STRETCH, BATCH + 2 * _STRETCH))

_WHOLE = ir.IntType(32)
_WHOLES, _REALS = ir.VectorType(_WHOLE, LANES), ir.VectorType(ir.FloatType(), LANES)
_llvm: Any = cgutils


def _emit_draw(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    in_text, in_word, scales = (
        context.make_array(signature.args[place])(context, builder, values[place]).data
        for place in range(3)
    )
    index, width = ir.IntType(64), signature.args[3].literal_value
    text, word = values[4], builder.mul(values[5], index(width))
    old, alpha, beta, uniform = (repeated(builder, value, LANES) for value in values[6:])

    def fetch(table: Any, start: Any, vector: Any, kind: Any = _REALS) -> Any:
        first = builder.bitcast(builder.gep(table, [start]), kind.as_pointer())
        return builder.load(builder.gep(first, [vector]), align=4)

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
        weights = builder.select(is_old, *(fetch(scales, index(row), at) for row in (width, 0)))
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
# not counting the token itself, which is in topic `old`. `text` is where its row starts in the flat
# table. Row 0 of `scales` holds one over the sizes, and row 1 the same with a token less. The
# topics are taken as rows of `LANES` and summed column by column; the result is the topic's place
# in that order. It is spelled out in vector instructions, because the compiler leaves loops this
# short scalar.
_draw: Callable[..., int] = intrinsic(prefer_literal=True)(_type_draw)


def drawing_order(k: int, width: int) -> Codes:
    """The topic at each place that `_draw` may give. Only rounding reaches those of the padding."""
    return np.append(np.arange(width).reshape(-1, LANES).T, 0).clip(max=k - 1).astype(np.int32)


@kernel
def sort_by_word(words: Codes, lengths: Codes, first: int, places: Ints, out: Codes) -> None:
    """Write each token's text, numbered from `first`, at its word's next place."""
    at = 0
    for text in range(len(lengths)):
        for _ in range(lengths[text]):
            word = np.uint32(words[at])
            out[places[word]] = first + text
            places[word] += 1
            at += 1


class Packed(NamedTuple):
    tokens: Codes
    # For each stream, the place in this array before its first word. Then the streams' words.
    words: Codes


def pack(texts: Array, words: Array, topics: Array, width: int, out: Codes) -> Packed:
    """Tokens as the kernel takes them, written to `out`."""
    differs = np.ones(len(words), bool)
    differs[BATCH:] = words[BATCH:] != words[:-BATCH]
    out[:] = (texts << (width - 1).bit_length() | topics) << 1 | differs
    streams = [words[first::BATCH][differs[first::BATCH]] for first in range(BATCH)]
    before = np.cumsum([BATCH - 1, *map(len, streams[:-1])])
    return Packed(out, np.concatenate([before, *streams], dtype=np.int32))


@cache
def resampler(width: int) -> Callable[..., Ints]:
    """The kernel for tables of this width. Knowing it halves the instructions per token."""
    shift = (width - 1).bit_length() + 1
    topic_bits = (1 << shift) - 2

    @kernel
    def resample(
        tokens: Codes,
        words: Codes,
        in_text: Codes,
        text_width: int,
        in_word: Codes,
        sizes: Ints,
        order: Codes,
        alpha: np.float32,
        beta: np.float32,
        seeds: Array,
    ) -> Ints:
        """Draw each token's topic anew, keeping the two tables of counts in step.

        `sizes` counts each topic's tokens; it is left alone, and the change to it returned.
        `in_text` is flat, with `text_width` counts a text. `seeds` holds `BATCH` random numbers.
        """
        all_beta, one = beta * np.float32(len(in_word)), np.float32(1)
        # Whatever is written often has a margin, lest it share a line of the cache with what
        # another thread uses.
        wholes = np.zeros(width + 3 * BATCH + 2 * _MARGIN, np.int64)[_MARGIN:]
        reals = np.zeros(2 * width + BATCH + 2 * _MARGIN, np.float32)[_MARGIN:]
        change, moves = wholes[: len(sizes)], wholes[width:]
        states = wholes[width + 2 * BATCH :].view(np.uint64)
        # A stretch's tokens, unpacked. The places of their words follow the last stretch's last.
        unpacked, stride = np.zeros(4 * _STRETCH, np.uint32)[_MARGIN:], np.uint32(text_width)
        scales, uniforms = reals[: 2 * width], reals[2 * width :]
        for lane in range(BATCH):
            states[lane], unpacked[lane] = seeds[lane], words[lane]
        # A stretch holds too few of the tokens to change the sizes much. A small corpus goes
        # token by token.
        batch = max(min(len(tokens) >> 10, BATCH), 1)
        stretch = batch * batch
        for begin in range(0, len(tokens), stretch):
            for topic in range(len(sizes)):
                size = sizes[topic] + change[topic]
                scales[topic] = one / (np.float32(size) + all_beta)
                scales[width + topic] = one / (np.float32(max(size - 1, 0)) + all_beta)
            own = tokens[begin : begin + stretch]
            for nth in range(np.uint64(len(own))):
                token = np.uint32(own[nth])
                unpacked[_SECOND + nth] = unpacked[nth] + (token & np.uint32(1))
                unpacked[_TEXTS + nth] = np.uint32(token >> shift) * stride
                unpacked[_TOPICS + nth] = (token & topic_bits) >> 1
            for first in range(0, len(own), batch):
                for lane in range(BATCH):
                    states[lane] = states[lane] * _MULTIPLIER + _INCREMENT
                    top = np.int32(states[lane] >> np.uint64(40))
                    uniforms[lane] = np.float32(top) * np.float32(2.0**-24)
                moved = np.uint64(0)
                for place in range(np.uint64(min(batch, len(own) - first))):
                    at = np.uint64(first) + place
                    text, word = unpacked[_TEXTS + at], words[unpacked[_SECOND + at]]
                    old, uniform = np.int32(unpacked[_TOPICS + at]), uniforms[place]
                    new = order[
                        _draw(
                            in_text, in_word, scales, width, text, word, old, alpha, beta, uniform
                        )
                    ]
                    moves[moved], moves[_SECOND + moved] = at, new
                    moved += np.uint64(new != old)
                for move in range(moved):
                    at, to = np.uint64(moves[move]), np.uint64(moves[_SECOND + move])
                    row, away = unpacked[_TEXTS + at], unpacked[_TOPICS + at]
                    term = np.uint32(words[unpacked[_SECOND + at]])
                    own[at] ^= (away ^ to) << np.uint64(1)
                    in_text[np.uint32(row + away)] -= 1
                    in_word[term, away] -= 1
                    change[away] -= 1
                    in_text[row + to] += 1
                    in_word[term, to] += 1
                    change[to] += 1
            for lane in range(BATCH):
                unpacked[lane] = unpacked[len(own) + lane]
        return change

    return resample
