"""From runs of word numbers to n-grams, counts and weighted sparse rows.

Text `i` owns `tokens[starts[i]:ends[i]]`. A token is twice its term's number, plus 1 if it opens
a sentence.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers as bits

from hitherto.kernels.arrays import Array, Bytes, Codes, Floats, Ints
from hitherto.kernels.jit import kernel

_ONE = np.uint64(1)
trailing_zeros: Any = bits.trailing_zeros


@kernel
def renumber(tokens: Codes, ends: Array, numbers: Codes) -> None:
    """Give each token its new number in place, and close up over those whose number is -1.

    The texts lie end to end.
    """
    kept = start = 0
    for row in range(len(ends)):
        opens = 0
        for at in range(np.uint64(start), np.uint64(ends[row])):
            opens |= tokens[at] & 1
            number = numbers[np.uint32(tokens[at] >> 1)]
            tokens[np.uint64(kept)] = 2 * number + opens
            kept += number >= 0
            opens &= number >> 31
        start, ends[row] = ends[row], kept


@kernel
def add_ngrams(
    tokens: Codes,
    starts: Array,
    ends: Array,
    longest: int,
    words: int,
    salt: np.uint64,
    slots: Codes,
    pairs: Ints,
    count: int,
    out: Codes,
    out_ends: Array,
) -> int:
    """Write each word to `out`, then the n-grams that start with it.

    N-gram `words + i` is the term `pairs[i] >> 32` followed by the word in the low bits, and
    `slots` is a hash table of `i + 1`, a power of two long. `count` pairs are known so far. Says
    how many are afterwards, or -1 if there is no room for them.
    """
    shift, mask = np.uint64(64 - trailing_zeros(len(slots))), len(slots) - 1
    written = 0
    for row in range(len(starts)):
        for at in range(np.int64(starts[row]), np.int64(ends[row])):
            term = np.int64(tokens[at] >> 1)
            out[written] = 2 * term
            written += 1
            for ahead in range(at + 1, min(at + longest, ends[row])):
                if tokens[ahead] & 1:
                    break
                pair = term << 32 | tokens[ahead] >> 1
                mixed = np.uint64(pair) * salt
                slot = np.int64((mixed ^ mixed >> np.uint64(32)) * salt >> shift)
                while slots[slot] and pairs[slots[slot] - 1] != pair:
                    slot = (slot + 1) & mask
                if not slots[slot]:
                    if count == len(pairs):
                        return -1
                    pairs[count] = pair
                    count += 1
                    slots[slot] = count
                term = words + slots[slot] - 1
                out[written] = 2 * term
                written += 1
        out_ends[row] = written
    return count


@kernel
def measure_ngrams(pairs: Ints, places: Ints) -> None:
    """Given where each word's line starts, and the last ends, go on for the n-grams' lines."""
    words = len(places) - 1 - len(pairs)
    for gram in range(len(pairs)):
        first, last = pairs[gram] >> 32, pairs[gram] & 0xFFFFFFFF
        size = places[first + 1] - places[first] + places[last + 1] - places[last]
        places[words + gram + 1] = places[words + gram] + size


@kernel
def spell_ngrams(pairs: Ints, places: Ints, lines: Bytes) -> None:
    """Follow the words' lines with one for each n-gram, in which spaces part the words."""
    written = np.uint64(places[len(places) - 1 - len(pairs)])
    for pair in pairs:
        for term, ending in ((pair >> 32, 0x20), (pair & 0xFFFFFFFF, 0x0A)):
            for at in range(np.uint64(places[term]), np.uint64(places[term + 1])):
                lines[written] = lines[at]
                written += _ONE
            lines[written - _ONE] = ending


@kernel
def count_texts(
    tokens: Codes, starts: Array, ends: Array, first: int, last_row: Codes, texts: Codes
) -> None:
    """Add to `texts` how many hold each term, of these texts, which start at row `first`.

    `last_row` starts as zeros.
    """
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            term = np.uint32(tokens[np.uint64(at)] >> 1)
            texts[term] += last_row[term] != first + row + 1
            last_row[term] = first + row + 1


@kernel
def fill_rows(
    tokens: Codes,
    starts: Array,
    ends: Array,
    columns: Codes,
    counts: Codes,
    bitset: Array,
    indptr: Array,
    indices: Codes,
    values: Array,
) -> None:
    """Write each text's columns in rising order, and how often it holds each, from `indptr[0]` on.

    No sort is needed: columns are marked in a tree of bits three levels deep, then read off it.
    `bitset` holds the levels as rows of zeros; `counts`, one per column, may hold anything.
    """
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            found = columns[np.uint32(tokens[np.uint64(at)] >> 1)]
            if found >= 0:
                column = np.int64(np.uint32(found))
                leaf = bitset[0, column >> 6]
                seen = np.int32(leaf >> np.uint64(column & 63) & _ONE)
                counts[column] = counts[column] * seen + 1
                bitset[0, column >> 6] = leaf | _ONE << np.uint64(column & 63)
                bitset[1, column >> 12] |= _ONE << np.uint64(column >> 6 & 63)
                bitset[2, column >> 18] |= _ONE << np.uint64(column >> 12 & 63)
        written = np.uint64(indptr[row])
        for root in range((len(counts) >> 18) + 1):
            while bitset[2, root]:
                branch = root << 6 | np.int64(trailing_zeros(bitset[2, root]))
                bitset[2, root] &= bitset[2, root] - _ONE
                twigs, bitset[1, branch] = bitset[1, branch], 0
                while twigs:
                    twig = np.uint64(branch << 6) | trailing_zeros(twigs)
                    leaf = bitset[0, twig]
                    place = twig << np.uint64(6) | trailing_zeros(leaf)
                    bitset[0, twig] = leaf = leaf & leaf - _ONE
                    # Moving on without a branch: how many marks a leaf has is unpredictable.
                    twigs &= twigs - np.uint64(leaf == 0)
                    indices[written], values[written] = place, counts[place]
                    written += _ONE
        indptr[row + 1] = written


@kernel
def weigh_rows(indptr: Array, indices: Codes, values: Floats, weights: Floats, power: int) -> None:
    """Multiply by each column's weight, then scale rows to an L1 or L2 norm of 1, if `power`."""
    for row in range(len(indptr) - 1):
        total = 0.0
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            value = values[at] = values[at] * weights[np.uint32(indices[at])]
            total += value * value if power == 2 else value
        if power and total > 0:
            norm = np.sqrt(total) if power == 2 else total
            for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                values[at] /= norm
