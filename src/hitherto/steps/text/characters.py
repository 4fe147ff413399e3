"""What each Unicode character is to the word finder, and the one spelling that a word is given."""

import unicodedata
from functools import cache

import numpy as np
import polars as pl

from hitherto.kernels.arrays import Bytes
from hitherto.kernels.words import APOSTROPHE, DIGIT, LETTER, LINK, MARK, POINT, STOP, UNSPACED

# Python's normaliser and some stemmers take quadratic time, so longer words are left as they are.
LONGEST_TIDIED = 500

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
_NON_JOINER = "\u200c"
# Soft hyphens, direction marks, joiners and variation selectors do not change which word it is.
# The non-joiner is part of Persian spelling. Spaces come from spelling out ligatures.
_UNSEEN = (
    *(0x20, 0xAD, 0x34F, 0x61C, 0x200D, 0x200E, 0x200F, 0xFEFF),
    *range(0x202A, 0x202F),
    *range(0x2060, 0x2070),
    *range(0xFE00, 0xFE10),
)
_TIDY = dict.fromkeys(_UNSEEN) | dict.fromkeys(map(ord, _APOSTROPHES), "'")


@cache
def character_kinds(split_at_apostrophes: bool) -> Bytes:
    """The kind of every code point; 0 for those that only part words."""
    # Above these planes lie only unassigned, private and invisible characters.
    points = np.r_[:0xD800, 0xE000:0x40000].astype("<u4")
    everything = pl.Series([points.tobytes().decode("utf-32-le")])
    kinds = np.zeros(0x110000, np.uint8)
    for kind, pattern in _KINDS.items():
        for run in everything.str.extract_all(pattern + "+")[0]:
            kinds[ord(run[0]) : ord(run[-1]) + 1] = kind
    if split_at_apostrophes:
        kinds[kinds == APOSTROPHE] = 0
    return kinds


def fold(lines: str, language: str) -> list[str]:
    """Words, one to a line, in Unicode's form NFKC and in lower case.

    >>> fold("İzmir\\nILIK\\nﬁn", "turkish")
    ['izmir', 'ılık', 'fin']
    """
    if not lines.isascii():
        lines = "\n".join([w if w.isascii() else _normalised(w) for w in lines.split("\n")])
        # NFKC takes the Thai and Lao vowel AM apart, which nobody writes that way.
        lines = lines.replace("\u0e4d\u0e32", "\u0e33").replace("\u0ecd\u0eb2", "\u0eb3")
        lines = lines.replace("İ", "i")
    if language == "turkish":
        lines = lines.replace("I", "ı")
    return lines.lower().splitlines()


def _normalised(word: str) -> str:
    if len(word) > LONGEST_TIDIED:
        return word
    word = unicodedata.normalize("NFKC", word)
    if word.isalnum() and "ʼ" not in word:
        return word
    return unicodedata.normalize("NFC", word.translate(_TIDY).rstrip(_NON_JOINER))
