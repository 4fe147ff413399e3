"""Finds the words in UTF-8 text, and numbers each distinct spelling."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from hitherto.kernels.arrays import Array, Bytes, Codes, Ints
from hitherto.kernels.jit import kernel_with
from hitherto.kernels.memory import is_valid, locate_string

# Kinds of character. A mark belongs to the character before it. A link or apostrophe between
# letters or digits is part of the word, as is a point between digits; any other point is a stop.
LETTER, DIGIT, MARK, LINK, APOSTROPHE, POINT, STOP, UNSPACED = range(1, 9)
# Bytes are read sixteen at a time, so buffers need this much room past their end.
SLACK = 32

_NEWLINE = 10
# Keeps the first bytes of sixteen, as two little-endian halves.
_FIRST_BYTES = np.tril(np.full((17, 16), 255, np.uint8), -1).view(np.uint64)
# These kernels make no arrays, so they need not count references to any.
_bare = kernel_with(_nrt=False)
_inlined = kernel_with(_nrt=False, forceinline=True)


def _load(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.load(builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer()), align=1)


@intrinsic
def _eight(_: Any, text: Any, at: Any) -> Any:
    """The eight bytes from `at` on."""
    return types.uint64(text, types.int64), lambda *call: _load(*call, ir.IntType(64))


@intrinsic
def _plain(_: Any, text: Any, at: Any) -> Any:
    """One bit for each of the sixteen bytes from `at` on: is it an ASCII letter or digit?"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sixteen = ir.VectorType(ir.IntType(8), 16)
        loaded = _load(context, builder, signature, values, sixteen)

        def within(vector: Any, first: str, count: int) -> Any:
            offsets = builder.sub(vector, sixteen([ord(first)] * 16))
            return builder.icmp_unsigned("<", offsets, sixteen([count] * 16))

        lower = builder.or_(loaded, sixteen([0x20] * 16))
        plain = builder.or_(within(lower, "a", 26), within(loaded, "0", 10))
        return builder.zext(builder.bitcast(plain, ir.IntType(16)), ir.IntType(64))

    return types.int64(text, types.int64), generate


@intrinsic
def _copy(_: Any, to: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes from one address to another."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, source = (builder.inttoptr(value, cgutils.voidptr_t) for value in values[:2])
        cgutils.raw_memcpy(builder, to, source, values[2], 1)

    return types.none(types.int64, types.int64, types.int64), generate


@_inlined
def _character(text: Bytes, at: int, kinds: Bytes) -> tuple[int, int]:
    """The kind of the character at `at`, and where the next one starts."""
    raw = np.int64(_eight(text, at))
    if not raw & 0x80:
        return kinds[raw & 0x7F], at + 1
    if not raw & 0x20:
        return kinds[(raw & 0x1F) << 6 | raw >> 8 & 0x3F], at + 2
    middle = raw >> 2 & 0xFC0 | raw >> 16 & 0x3F
    if not raw & 0x10:
        return kinds[(raw & 0xF) << 12 | middle], at + 3
    return kinds[(raw & 7) << 18 | middle << 6 | raw >> 24 & 0x3F], at + 4


@_inlined
def _word_end(text: Bytes, at: int, last: int, kinds: Bytes) -> int:
    """Where a word ends that has got as far as `at`, with a character of kind `last`."""
    while True:
        kind, after = _character(text, at, kinds)
        if not LETTER <= kind <= POINT:
            return at
        if kind > MARK:
            following = _character(text, after, kinds)[0]
            if kind == POINT and not last == following == DIGIT:
                return at
            if not LETTER <= following <= DIGIT:
                return at
        at, last = after, kind


@_inlined
def _cluster_end(text: Bytes, at: int, kinds: Bytes) -> int:
    while True:
        kind, after = _character(text, at, kinds)
        if kind != MARK:
            return at
        at = after


@_inlined
def _key(text: Bytes, start: int, size: int, salt: np.uint64) -> tuple[Any, Any, Any]:
    """A word's first sixteen bytes in two halves, and a hash of all of it in the top bits."""
    keep = np.uint64(min(size, 16))
    low = _eight(text, start) & _FIRST_BYTES[keep, 0]
    high = _eight(text, start + 8) & _FIRST_BYTES[keep, 1]
    mixed = low * salt
    mixed = (mixed ^ mixed >> np.uint64(32) ^ high) * salt
    for offset in range(16, size, 8):
        more = _eight(text, start + min(offset, size - 8))
        mixed = (mixed ^ mixed >> np.uint64(32) ^ more) * salt
    return low, high, mixed


@_inlined
def _same_tail(text: Bytes, start: int, spellings: Bytes, other: int, size: int) -> bool:
    for offset in range(16, size, 8):
        at = min(offset, size - 8)
        if _eight(text, start + at) != _eight(spellings, other + at):
            return False
    return True


@_bare
def locate_texts(
    views: Ints, buffers: Ints, validity: Bytes, first_bit: int, addresses: Ints, sizes: Ints
) -> None:
    """Where each string lies. Those that are missing are left as they were."""
    for row in range(len(views)):
        if is_valid(validity, first_bit + row):
            addresses[row], sizes[row] = locate_string(views, buffers, row)


@_bare
def find_words(
    addresses: Ints,
    sizes: Ints,
    kinds: Bytes,
    salt: np.uint64,
    text: Bytes,
    slots: Codes,
    entries: Array,
    count: int,
    spellings: Bytes,
    tokens: Codes,
    starts: Ints,
    ends: Ints,
) -> tuple[int, int]:
    """Write each text's tokens, until all are done or `entries` is full.

    Returns how many texts were done and how many entries there now are. To go on, call again with
    the other texts and more room.

    Args:
        addresses: Where in memory each text is.
        sizes: Its length in bytes.
        kinds: The kind of each code point.
        salt: An odd number that picks the hash function. It has no effect on the result.
        text: Room for the longest text.
        slots: The hash table: zeros, and a power of two long.
        entries: For each distinct word, the two halves of `_key`, its size, and its place in
            `spellings`.
        count: The entries found by earlier calls.
        spellings: Gets the distinct words, one to a line.
        tokens: Gets twice each word's entry, plus 1 if it opens a sentence.
        starts: Where in `tokens` each text's begin; the first is given.
        ends: Where they end.
    """
    shift, mask = np.uint64(64 - trailing_zeros(len(slots))), np.uint64(len(slots) - 1)
    spelled = 0
    for known in range(count):
        size, place = np.int64(entries[known, 2]), np.int64(entries[known, 3])
        slot = _key(spellings, place, size, salt)[2] >> shift
        while slots[slot]:
            slot = (slot + np.uint64(1)) & mask
        slots[slot], spelled = known + 1, place + size + 1

    written = starts[0]
    for row in range(len(sizes)):
        starts[row], stop = written, sizes[row]
        _copy(text.ctypes.data, addresses[row], stop)
        text[stop] = 0
        at, opens, paired = 0, 1, -1
        while at < stop:
            start = at
            run = trailing_zeros(~_plain(text, at))
            if run:
                at = end = at + run
                if text[np.uint64(end)] == 0x20:
                    at += 1
                else:
                    at = end = _word_end(text, end, kinds[text[np.uint64(end - 1)]], kinds)
            else:
                kind, at = _character(text, at, kinds)
                if LETTER <= kind <= DIGIT:
                    at = end = _word_end(text, at, kind, kinds)
                elif kind == UNSPACED:
                    at = end = _cluster_end(text, at, kinds)
                    kind, after = _character(text, at, kinds)
                    if kind == UNSPACED:
                        end, paired = _cluster_end(text, after, kinds), at
                    elif paired == start:
                        continue
                else:
                    opens |= POINT <= kind <= STOP
                    continue

            size = end - start
            low, high, mixed = _key(text, start, size, salt)
            slot = mixed >> shift
            while True:
                if not slots[slot]:
                    if count == len(entries):
                        return row, count
                    entries[count, 0], entries[count, 1] = low, high
                    entries[count, 2], entries[count, 3] = size, spelled
                    _copy(spellings.ctypes.data + spelled, text.ctypes.data + start, size)
                    spellings[spelled + size] = _NEWLINE
                    spelled += size + 1
                    slots[slot] = count = count + 1
                entry = np.uint32(slots[slot] - 1)
                if (
                    entries[entry, 0] == low
                    and entries[entry, 1] == high
                    and np.int64(entries[entry, 2]) == size
                    and _same_tail(text, start, spellings, np.int64(entries[entry, 3]), size)
                ):
                    break
                slot = (slot + np.uint64(1)) & mask
            tokens[np.uint64(written)] = 2 * entry + opens
            written, opens = written + 1, 0
        ends[row] = written
    return len(sizes), count
