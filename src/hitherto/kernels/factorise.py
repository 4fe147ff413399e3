"""Numbers the distinct values of a column in the order in which they first occur.

The hash table is `slots`, whose length is a power of two. A slot holds a code, or -1, and the
other arrays hold what is known of each code. A kernel stops when those are full, and returns the
rows that it has done and the number of codes.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hitherto.kernels.arrays import Array, Bytes, Codes, Ints
from hitherto.kernels.jit import inlined, kernel, kernel_with
from hitherto.kernels.memory import INLINE_BYTES, is_valid, locate_string, word_at

# How a column of 64-bit words marks a missing value.
NEVER_MISSING, NAN_MISSING, LEAST_MISSING = range(3)

_LEAST = -(2**63)
_INFINITY = 0x7FF << 52
# Odd, so that multiplying by it loses nothing: 2**64 over the golden ratio, as an int64.
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64
# Arbitrary, and not valid UTF-8, so that no text cancels them.
_SALTS = (0x6A09E667FFBCC909, 0x3C6EF372FE94F82B)


@inlined
def _mix(word: int) -> int:
    """One to one, with every bit of the word bearing on the top bits."""
    return (word ^ ((word >> 32) & 0xFFFFFFFF)) * _GOLDEN


@inlined
def _home(hashed: int, size: int) -> int:
    return (((hashed >> 32) & 0xFFFFFFFF) * size) >> 32


@kernel
def place_codes(hashes: Ints, slots: Codes) -> None:
    """Fill an empty table."""
    for code in range(len(hashes)):
        slot = _home(hashes[code], len(slots))
        while slots[slot] >= 0:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = code


@kernel
def number_words(
    words: Ints, missing: int, slots: Codes, hashes: Ints, firsts: Ints, count: int, out: Codes
) -> tuple[int, int]:
    """Since the hash is one to one, equal hashes are equal values."""
    size = len(slots)
    for i in range(len(words)):
        word = words[i]
        absent = missing == LEAST_MISSING and word == _LEAST
        if missing == NAN_MISSING:
            absent = word & ~_LEAST > _INFINITY
            word = 0 if word == _LEAST else word  # -0.0 is 0.0.
        if absent:
            out[i] = -1
            continue
        hashed = _mix(word)
        slot = _home(hashed, size)
        code = slots[np.uint64(slot)]
        while code >= 0 and hashes[np.uint32(code)] != hashed:
            slot = (slot + 1) & (size - 1)
            code = slots[np.uint64(slot)]
        if code < 0:
            if count == len(hashes):
                return i, count
            code = np.int32(count)
            slots[slot], hashes[count], firsts[count] = code, hashed, i
            count += 1
        out[i] = code
    return len(words), count


def _fold_product(context: Any, a: Any, b: Any) -> Any:
    """The two halves of a 128-bit product, xored: one multiplication mixes two words."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), word)

    return types.int64(types.int64, types.int64), generate


_fold: Any = intrinsic(_fold_product)


@inlined
def _hash_pair(one: int, other: int) -> int:
    return int(_fold(one ^ _SALTS[0], other ^ _SALTS[1]))


@inlined
def _hash_bytes(address: int, length: int) -> int:
    """Of eight bytes or more. The first, middle and last words are all of most strings."""
    hashed = _hash_pair(word_at(address), word_at(address + length - 8))
    if length <= 24:
        return _hash_pair(word_at(address + (length >> 1) - 4), hashed)
    while length > 16:
        pair = word_at(address + length - 16), word_at(address + max(length - 24, 0))
        hashed, length = _hash_pair(pair[0], pair[1] ^ hashed), length - 16
    return hashed * _GOLDEN


@inlined
def _differ(one: int, other: int, at: int) -> int:
    return int(word_at(one + at) ^ word_at(other + at))


@inlined
def _same_bytes(one: int, other: int, length: int) -> bool:
    differences = _differ(one, other, 0) | _differ(one, other, length - 8)
    if length <= 24:
        return not differences | _differ(one, other, (length >> 1) - 4)
    while length > 16 and not differences:
        differences = _differ(one, other, length - 16) | _differ(one, other, max(length - 24, 0))
        length -= 16
    return not differences


@kernel_with(_nrt=False)
def number_strings(
    views: Ints,
    buffers: Ints,
    validity: Bytes,
    first_bit: int,
    keys: Ints,
    slots: Codes,
    hashes: Ints,
    firsts: Ints,
    count: int,
    out: Codes,
) -> tuple[int, int]:
    """A code's key is its string's view, with the address in place of a long one's second word."""
    size = len(slots)
    for i in range(len(views)):
        if not is_valid(validity, first_bit + i):
            out[i] = -1
            continue
        head, tail = views[i, 0], views[i, 1]
        length = head & 0xFFFFFFFF
        is_long = length > INLINE_BYTES
        if is_long:
            tail, _ = locate_string(views, buffers, i)
        hashed = _hash_bytes(tail, length) if is_long else _hash_pair(head, tail) * _GOLDEN
        slot = _home(hashed, size)
        code = slots[np.uint64(slot)]
        while code >= 0:
            known = keys[np.uint32(code), 1]
            if keys[np.uint32(code), 0] == head and (
                known == tail or (is_long and _same_bytes(known, tail, length))
            ):
                break
            slot = (slot + 1) & (size - 1)
            code = slots[np.uint64(slot)]
        if code < 0:
            if count == len(hashes):
                return i, count
            code = np.int32(count)
            slots[slot], hashes[count], firsts[count] = code, hashed, i
            keys[count, 0], keys[count, 1] = head, tail
            count += 1
        out[i] = code
    return len(views), count


@kernel
def look_up(values: Array, least: int, table: Codes, out: Codes) -> None:
    """`table[value - least]` for each integer, which must lie within it."""
    for i in range(len(values)):
        out[i] = table[np.uint64(np.int64(values[i]) - least)]


@kernel
def count_each(values: Array, least: int, counts: Ints) -> None:
    """Add one to `counts[value - least]` for each integer."""
    for i in range(len(values)):
        counts[np.uint64(np.int64(values[i]) - least)] += 1
