"""Quick proofs, from the bytes at the ends of fields, that spare a look at each cell."""

from hitherto.kernels.arrays import Bytes
from hitherto.reader import bits
from hitherto.reader.bits import Bits, Chunk

_WIDE_SPACES = [
    chr(code).encode()
    for code in (0x85, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)
]


class FieldEnds:
    """The ends of the fields that are not empty. `bounds` are the places outside any field."""

    def __init__(self, chunk: Chunk, bounds: Bits) -> None:
        # The text starts as if after a bound.
        changes = bits.after(bounds)
        changes[0] |= 1
        changes ^= bounds
        self._chunk = chunk
        self._starts = bits.truths(changes & ~bounds, len(chunk.data))
        self._stops = bits.truths(changes & bounds, len(chunk.data))
        self._bytes: dict[int, Bytes] = {}

    def have_spaces(self) -> bool:
        """Whether a field starts or ends with a space of any kind, or a control character."""
        ends = self._at(0), self._at(-1)
        if any(each.min(initial=255) <= ord(" ") for each in ends):
            return True
        if all(each.max(initial=0) < 128 for each in ends):
            return False
        found = self._chunk.among({space[0] for space in _WIDE_SPACES})
        spaces = [space for space in _WIDE_SPACES if space[0] in found]
        return any(self._spell(space, at) for space in spaces for at in (0, -len(space)))

    def may_pad_digits(self) -> bool:
        """False only if no field is like 007, other than as the start of a date or a time."""
        # Polars would read the digits after a space.
        if self._at(0).min(initial=255) <= ord(" "):
            return True
        padded = self._at(0) == ord("0")
        if padded.any():
            padded &= self._at(1) - ord("0") < 10
        return bool(padded.any() and self._at(2)[padded].tobytes().translate(None, b"-./:"))

    def _at(self, place: int) -> Bytes:
        """Each field's byte at an index. Past the end of a short field come those next to it."""
        if place not in self._bytes:
            ends = self._stops if place < 0 else self._starts
            self._bytes[place] = self._chunk.beside(ends, place)
        return self._bytes[place]

    def _spell(self, letters: bytes, first: int) -> bool:
        """Whether any field has these bytes from an index on."""
        matches = self._at(first) == letters[0]
        for place, letter in enumerate(letters[1:], first + 1):
            if not matches.any():
                return False
            matches &= self._at(place) == letter
        return bool(matches.any())
