"""Finds the words in UTF-8 text, and numbers each distinct spelling.

A table of spellings is three arrays. `lines` holds them in order, one to a line. `entries` has a
row for each: its first sixteen bytes in two halves, its size, and its place in `lines`. `slots`
is a hash table of entry numbers plus 1, a power of two long. A hash only says where to look:
spellings are always compared in full, so `salt`, an odd number, has no effect on the result.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hitherto.kernels.arrays import Array, Bytes, Codes, Ints
from hitherto.kernels.bags import trailing_zeros
from hitherto.kernels.jit import inlined, kernel_with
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
_intrinsic: Callable[[Any], Callable[..., Any]] = intrinsic


def _load(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.load(builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer()), align=1)


@_intrinsic
def _eight(_: Any, text: Any, at: Any) -> Any:
    """The eight bytes from `at` on."""
    return types.uint64(text, types.int64), partial(_load, kind=ir.IntType(64))


def _matcher(*ranges: str) -> Callable[..., int]:
    """Gives one bit for each of the sixteen bytes from `at` on: is it in one of these ranges?"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sixteen = ir.VectorType(ir.IntType(8), 16)
        loaded = _load(context, builder, signature, values, sixteen)

        def within(first: int, last: int) -> Any:
            offsets = builder.sub(loaded, sixteen([first] * 16))
            return builder.icmp_unsigned("<=", offsets, sixteen([last - first] * 16))

        found = reduce(builder.or_, [within(*ends.encode()) for ends in ranges])
        return builder.zext(builder.bitcast(found, ir.IntType(16)), ir.IntType(64))

    return _intrinsic(lambda _, text, at: (types.int64(text, types.int64), generate))


_plain, _breaks = _matcher("az", "AZ", "09"), _matcher("\n\n")


@_intrinsic
def _copy(_: Any, to: Any, source: Any, size: Any) -> Any:
    """Copy `size` bytes from one address to another."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, source = (builder.inttoptr(value, cgutils.voidptr_t) for value in values[:2])
        cgutils.raw_memcpy(builder, to, source, values[2], 1)  # type: ignore[no-untyped-call]

    return types.none(types.int64, types.int64, types.int64), generate


@inlined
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


@inlined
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


@inlined
def _cluster_end(text: Bytes, at: int, kinds: Bytes) -> int:
    while True:
        kind, after = _character(text, at, kinds)
        if kind != MARK:
            return at
        at = after


@inlined
def _look_up(
    text: Bytes,
    start: int,
    size: int,
    salt: np.uint64,
    slots: Codes,
    entries: Array,
    lines: Bytes,
    count: int,
) -> int:
    """The number of a spelling. A new one becomes entry `count` if there is one, else -1."""
    keep = np.uint64(min(size, 16))
    low = _eight(text, start) & _FIRST_BYTES[keep, 0]
    high = _eight(text, start + 8) & _FIRST_BYTES[keep, 1]
    mixed = low * salt
    mixed = (mixed ^ mixed >> np.uint64(32) ^ high) * salt
    for offset in range(16, size, 8):
        more = _eight(text, start + min(offset, size - 8))
        mixed = (mixed ^ mixed >> np.uint64(32) ^ more) * salt
    slot = mixed >> np.uint64(64 - trailing_zeros(len(slots)))
    while slots[slot]:
        entry = np.uint32(slots[slot] - 1)
        differs = entries[entry, 0] ^ low | entries[entry, 1] ^ high
        differs |= entries[entry, 2] ^ np.uint64(size)
        offset = 16
        while offset < size and not differs:
            at = min(offset, size - 8)
            differs = _eight(text, start + at) ^ _eight(lines, np.int64(entries[entry, 3]) + at)
            offset += 8
        if not differs:
            return int(entry)
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    if count == len(entries):
        return -1
    place = np.int64(entries[count - 1, 2] + entries[count - 1, 3]) + 1 if count else 0
    entries[count, 0], entries[count, 1] = low, high
    entries[count, 2], entries[count, 3] = size, place
    _copy(lines.ctypes.data + place, text.ctypes.data + start, size)
    lines[place + size], slots[slot] = _NEWLINE, count + 1
    return count


@_bare
def number_lines(
    text: Bytes,
    numbers: Codes,
    salt: np.uint64,
    slots: Codes,
    entries: Array,
    lines: Bytes,
    count: int,
) -> int:
    """Look each line of a text up in a table of `count` entries; say how many it then has."""
    start = 0
    for line in range(len(numbers)):
        end = start
        while not _breaks(text, end):
            end += 16
        end += trailing_zeros(_breaks(text, end))
        numbers[line] = _look_up(text, start, end - start, salt, slots, entries, lines, count)
        count += numbers[line] == count
        start = end + 1
    return count


@_bare
def measure_texts(
    views: Ints, buffers: Ints, validity: Bytes, first_bit: int, enough: int
) -> tuple[int, int, int]:
    """How many texts may hold `enough` tokens and bounds, the most they hold, and the longest."""
    row = capacity = longest = 0
    while row < len(views) and capacity < enough:
        size = locate_string(views, buffers, row)[1] if is_valid(validity, first_bit + row) else 0
        # A word and what parts it from the next take two bytes at least.
        row, capacity, longest = row + 1, capacity + (size + 3) // 2, max(longest, size)
    return row, capacity, longest


@_bare
def find_words(
    views: Ints,
    buffers: Ints,
    validity: Bytes,
    first_bit: int,
    kinds: Bytes,
    text: Bytes,
    tokens: Codes,
    ends: Array,
    salt: np.uint64,
    slots: Codes,
    entries: Array,
    lines: Bytes,
    count: int,
) -> int:
    """Write each text's tokens. Says how many entries the table then has, or -1 if it is too small.

    `text` is room for the longest text, and `kinds` has the kind of each code point. Tokens are as
    `kernels.bags` takes them. Scripts without spaces give each pair of neighbouring grapheme
    clusters.
    """
    written = 0
    for row in range(len(views)):
        stop = 0
        if is_valid(validity, first_bit + row):
            address, stop = locate_string(views, buffers, row)
            _copy(text.ctypes.data, address, stop)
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

            entry = _look_up(text, start, end - start, salt, slots, entries, lines, count)
            if entry < 0:
                return -1
            if entry == count:
                count += 1
            tokens[np.uint64(written)] = 2 * entry + opens
            written, opens = written + 1, 0
        ends[row] = written
    return count
