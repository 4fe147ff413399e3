"""Finds sequences among sets of rows, held as one bit a row.

A set is a row of words. Its first and last words are margins, so that shifts need no edge cases:
the bit of the first row is number `MARGIN`. A *chain* is some sets, and occurs where each holds
on a later row than the one before.
"""

import numpy as np

from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.jit import kernel_with

MARGIN = 64
# The set of all rows.
EVERY = 0

Words = Array
_bare = kernel_with(_nrt=False)
_inner = kernel_with(_nrt=False, no_cpython_wrapper=True)
_u = np.uint64


@_bare
def mark_items(values: Array, keys: Array, items: Codes, sets: Words) -> None:
    """Make each set `items[k]` the rows whose value is `keys[k]`."""
    whole = len(values) >> 6
    for k in range(len(keys)):
        key, words = keys[k], sets[items[k], 1:]
        for word in range(whole):
            block, bits = values[word << 6 :], _u(0)
            for i in range(64):  # A fixed length is unrolled.
                bits |= _u(block[i] == key) << _u(i)
            words[word] = bits
        for i in range(whole << 6, len(values)):
            words[whole] |= _u(values[i] == key) << _u(i & 63)


@_bare
def derive(sets: Words, recipes: Ints, spare: Words) -> None:
    """Fill the last sets from those before them.

    The recipe `(a, b, 0)` is the rows in both. `(a, b, reach)` is those of `b` that lie 1 to
    `reach` rows after one of `a`.
    """
    for place in range(len(recipes)):
        a, b, reach = sets[recipes[place, 0]], sets[recipes[place, 1]], recipes[place, 2]
        made = sets[len(sets) - len(recipes) + place]
        _copy(a, made)
        covered = 1
        while covered < reach:
            shift = min(covered, reach - covered)
            _copy(made, spare)
            _add_shifted(made, spare, shift, sets[EVERY])
            covered += shift
        _copy(made, spare)
        _clear(made)
        _add_shifted(made, spare, min(reach, 1), b)


@_bare
def find_chains(
    sets: Words, lone: Ints, cuts: Ints, offsets: Ints, n: int, found: Words, homes: Ints
) -> None:
    """For each chain, the rows that end a window of `n` rows in which it occurs.

    A chain occurs in two windows laid end to end if, cut somewhere, its head occurs in the first
    and its tail in the second. So windows double, or grow by a row, 64 at a time.

    Chain 0 is empty, and no chain comes before a part of itself. `cuts[offsets[c] : offsets[c +
    1]]` are the heads and tails of chain `c`, the whole first, and `lone[c]` is its set if it has
    just one, else -1. `found` comes empty. Chain `c` is in its row `homes[c]`; the last is spare.
    """
    for chain in range(len(lone)):
        if lone[chain] >= 0:
            _copy(sets[lone[chain]], found[homes[chain]])
    digits = 0
    while n >> (digits + 1):
        digits += 1
    for stage in range(2 * digits - 1, -1, -1):
        doubling, digit = stage & 1, stage >> 1
        if not (doubling or (n >> digit) & 1):
            continue
        width = n >> (digit + 1) if doubling else (n >> digit) - 1
        for chain in range(len(lone) - 1, 0, -1):
            first, stop = offsets[chain], offsets[chain + 1]
            if doubling:
                # One pass serves the whole and the last cut, which for most chains is all.
                stop -= 1
                early, late = found[homes[cuts[stop, 0]]], found[homes[cuts[stop, 1]]]
                _double(found[homes[-1]], found[homes[chain]], early, width, late)
                first, homes[chain], homes[-1] = first + 1, homes[-1], homes[chain]
            for cut in range(first, stop):
                head, tail = cuts[cut, 0], cuts[cut, 1]
                if doubling or lone[head] >= 0:
                    early = found[homes[head]] if doubling else sets[lone[head]]
                    _add_shifted(found[homes[chain]], early, width, found[homes[tail]])


@_inner
def _double(out: Words, whole: Words, moved: Words, shift: int, mask: Words) -> None:
    """`whole` and the rows `shift` after it, with what `_add_shifted` would add."""
    skip, up, down = (shift >> 6) + 1, _u(shift & 63), _u(63 - (shift & 63))
    _copy(whole, out[:skip])
    out, mask, kept, next_whole, later = out[skip:], mask[skip:], whole[skip:], whole[1:], moved[1:]
    for i in range(len(out)):
        again = (next_whole[i] << up) | (whole[i] >> _u(1) >> down)
        out[i] = kept[i] | again | ((later[i] << up) | (moved[i] >> _u(1) >> down)) & mask[i]


@_inner
def _add_shifted(out: Words, moved: Words, shift: int, mask: Words) -> None:
    """Add the rows of `mask` that lie `shift` rows after one of `moved`."""
    skip, up, down = (shift >> 6) + 1, _u(shift & 63), _u(63 - (shift & 63))
    out, mask, later = out[skip:], mask[skip:], moved[1:]
    for i in range(len(out)):
        out[i] |= ((later[i] << up) | (moved[i] >> _u(1) >> down)) & mask[i]


@_inner
def _copy(source: Words, out: Words) -> None:
    for i in range(len(out)):
        out[i] = source[i]


@_inner
def _clear(out: Words) -> None:
    for i in range(len(out)):
        out[i] = 0


@_bare
def pick_bits(found: Words, chains: Ints, bits: Ints, out: Words) -> None:
    """Bit `i` of `out[p]` becomes bit `bits[i]` of `found[chains[p]]`. A lone bit runs on."""
    word = 0
    while word < out.shape[1]:
        # Mostly the bits run on, and whole words can be moved.
        first, stop = word << 6, word
        while stop < out.shape[1] and _run_on(
            bits[stop << 6 : (stop + 1) << 6], bits[first] + (stop << 6) - first
        ):
            stop += 1
        down = _u(bits[first] & 63)
        for p in range(len(chains)):
            source, picked = found[chains[p]], out[p, word:]
            low, high = source[bits[first] >> 6 :], source[(bits[first] >> 6) + 1 :]
            for i in range(stop - word):
                picked[i] = (low[i] >> down) | (high[i] << _u(1) << (_u(63) - down))
            if stop == word:
                block, gathered = bits[first : first + 64], _u(0)
                for i in range(len(block)):
                    gathered |= (source[_u(block[i] >> 6)] >> _u(block[i] & 63) & _u(1)) << _u(i)
                picked[0] = gathered
        word = max(stop, word + 1)


@_inner
def _run_on(numbers: Ints, first: int) -> bool:
    strays = 0
    for i in range(len(numbers)):
        strays |= numbers[i] - first - i
    return strays == 0


@_bare
def count_endings(
    sets: Words, links: Ints, offsets: Ints, starts: Ints, ends: Ints, work: Ints, out: Codes
) -> None:
    """For each chain and each window of any length, the bits at which an occurrence in it ends.

    Chain `p` is the sets `links[offsets[p] : offsets[p + 1]]`. `work` has two rows, each longer
    than a set has bits. The earliest match of each set in turn leaves the most room for the rest.
    """
    before, after, size = work[0], work[1], sets.shape[1] << 6
    for p in range(len(out)):
        at = out[p]
        for row in range(len(starts)):
            at[row] = starts[row]
        for link in range(offsets[p], offsets[p + 1]):
            words, members = sets[links[link]], 0
            for bit in range(size):
                before[bit], after[_u(members)] = members, bit + 1
                members += words[_u(bit >> 6)] >> _u(bit & 63) & _u(1) != 0
            before[size], after[members] = members, size
            if link + 1 < offsets[p + 1]:
                for row in range(len(starts)):
                    at[row] = after[_u(before[_u(at[row])])]
            else:
                for row in range(len(starts)):
                    at[row] = max(before[_u(ends[row])] - before[_u(at[row])], 0)
