"""Cuts words into runs of characters, and puts those in the words' place.

Tokens are as `kernels.bags` takes them. Word `w` becomes `runs[firsts[w]:firsts[w + 1]]`.
"""

import numpy as np

from hitherto.kernels.arrays import Array, Bytes, Codes, Ints
from hitherto.kernels.jit import kernel

_NEWLINE, _SPACE = 0x0A, 0x20


@kernel
def spell_runs(words: Bytes, shortest: int, longest: int, lines: Bytes, counts: Ints) -> int:
    """Write a line for each run of each line of `words`, and count them. Says how many bytes.

    A word has a space at each end. One that is no longer than a run is given whole, once.
    """
    padded, starts = np.full(len(words) + 1, _SPACE, np.uint8), np.zeros(len(words) + 2, np.int64)
    at = written = 0
    for word in range(len(counts)):
        size = length = 1
        while words[at] != _NEWLINE:
            padded[size], starts[length] = words[at], size
            # The later bytes of a character in UTF-8 start with the bits 10.
            length += words[at] & 0xC0 != 0x80
            size, at = size + 1, at + 1
        padded[size], starts[length], starts[length + 1] = _SPACE, size, size + 1
        length, at, counts[word] = length + 1, at + 1, 0
        for n in range(min(shortest, length), min(longest, length) + 1):
            for first in range(length - n + 1):
                for byte in range(starts[first], starts[first + n]):
                    lines[written] = padded[byte]
                    written += 1
                lines[written] = _NEWLINE
                written += 1
            counts[word] += length - n + 1
    return written


@kernel
def count_replacements(tokens: Codes, starts: Array, ends: Array, firsts: Ints) -> int:
    """How many tokens `replace_words` will write."""
    total = 0
    for row in range(len(starts)):
        for token in tokens[starts[row] : ends[row]]:
            total += firsts[(token >> 1) + 1] - firsts[token >> 1]
    return total


@kernel
def replace_words(
    tokens: Codes,
    starts: Array,
    ends: Array,
    firsts: Ints,
    runs: Codes,
    out: Codes,
    out_ends: Array,
) -> None:
    written = np.uint64(0)
    for row in range(len(starts)):
        for token in tokens[starts[row] : ends[row]]:
            for at in range(np.uint64(firsts[token >> 1]), np.uint64(firsts[(token >> 1) + 1])):
                out[written] = runs[at]
                written += np.uint64(1)
        out_ends[row] = written
