"""What each Unicode character is to the word finder, and the one spelling that a word is given."""

import re
from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl

from hitherto.kernels.arrays import Bytes
from hitherto.kernels.words import APOSTROPHE, DIGIT, LETTER, LINK, MARK, POINT, STOP, UNSPACED

_UNSPACED_SCRIPTS = (
    "Han Hiragana Katakana Bopomofo Yi Thai Lao Khmer Myanmar Tai_Le New_Tai_Lue Tai_Tham "
    "Tai_Viet Javanese Balinese"
)
_UNSPACED = "".join(rf"\p{{sc={script}}}" for script in _UNSPACED_SCRIPTS.split()) + "ーｰ〆"
_APOSTROPHES = "'’ʼ＇"
# Later entries overrule earlier ones.
_KINDS = {
    LETTER: r"[\p{Alphabetic}⁰¹²³⁴-⁹₀-₉]",
    UNSPACED: rf"[[{_UNSPACED}]&&[\p{{Alphabetic}}\p{{Radical}}]]",
    DIGIT: r"\p{Nd}",
    MARK: r"[\p{M}\p{gcb=Extend}\p{gcb=SpacingMark}\p{Cf}--[\u{200b}\p{Emoji_Modifier}]]",
    STOP: r"[\p{Sentence_Terminal}…\n\r\u{85}\u{2028}\u{2029}]",
    POINT: r"[.．]",
    LINK: r"[_＿]",
    APOSTROPHE: f"[{_APOSTROPHES}]",
}
# Soft hyphens, direction marks, joiners and variation selectors do not change which word it is.
# Within a word, the non-joiner U+200C is part of Persian spelling.
_UNSEEN = re.compile("[\xad\u034f\u061c\u200d-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]")
_LOOSE_NON_JOINERS = re.compile("\u200c(?=[\u200c\n])")
# From a character outside ASCII to the end of a line some way on.
_BEYOND_ASCII = re.compile(rb"[\x80-\xff].{0,300}[^\n]*\n?", re.DOTALL)
_RESPELLINGS = {
    **dict.fromkeys(_APOSTROPHES[1:], "'"),
    # NFKC spells some ligatures with spaces, and takes the Thai and Lao vowel AM apart.
    " ": "",
    "\u0e4d\u0e32": "\u0e33",
    "\u0ecd\u0eb2": "\u0eb3",
    "İ": "i",
}


@cache
def character_kinds(split_at_apostrophes: bool, pair_unspaced: bool) -> Bytes:
    """The kind of every code point; 0 for those that only part words.

    Without `pair_unspaced`, scripts without spaces are letters, so a run of them is one word.
    """
    # Above these planes lie only unassigned, private and invisible characters.
    points = np.r_[:0xD800, 0xE000:0x40000].astype("<u4")
    everything = pl.Series([points.tobytes().decode("utf-32-le")])
    kinds = np.zeros(0x110000, np.uint8)
    for kind, pattern in _KINDS.items():
        for run in everything.str.extract_all(pattern + "+")[0]:
            kinds[ord(run[0]) : ord(run[-1]) + 1] = kind
    if split_at_apostrophes:
        kinds[kinds == APOSTROPHE] = 0
    if not pair_unspaced:
        kinds[kinds == UNSPACED] = LETTER
    return kinds


def fold(lines: bytes, language: str) -> bytes:
    """Words, one to a line, in Unicode's form NFKC and in lower case.

    >>> fold("İzmir\\nILIK\\nﬁn\\n".encode(), "turkish").decode().split()
    ['izmir', 'ılık', 'fin']
    """
    # ASCII folds far faster, so it is kept apart. In English, this apostrophe is most of the rest.
    if lines.isascii() or (lines := lines.replace("’".encode(), b"'")).isascii():
        return _fold(lines, language)
    cuts = [0]
    for run in _BEYOND_ASCII.finditer(lines):
        cuts += lines.rfind(b"\n", 0, run.start()) + 1, run.end()
    parts = [lines[start:stop] for start, stop in pairwise([*cuts, len(lines)])]
    for first in (0, 1):
        parts[first::2] = _fold(b"\0".join(parts[first::2]), language).split(b"\0")
    return b"".join(parts)


def _fold(lines: bytes, language: str) -> bytes:
    text = lines.decode()
    if not text.isascii():
        text = _LOOSE_NON_JOINERS.sub("", _UNSEEN.sub("", text))
        # Python's own normaliser takes quadratic time on a long run of marks.
        text = pl.Series([text]).str.normalize("NFKC")[0]
        for written, meant in _RESPELLINGS.items():
            text = text.replace(written, meant)
    if language == "turkish":
        text = text.replace("I", "ı")
    return text.lower().encode()
