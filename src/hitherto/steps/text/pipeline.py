"""From texts to terms: sentences, words, lower case, stop words, stems, then n-grams.

Only the search for words visits every character. All else is done once per distinct word.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import Stemmer

from hitherto.kernels.arrays import Bytes, Codes, Ints
from hitherto.kernels.bags import add_ngrams, measure_ngrams, renumber, spell_ngrams
from hitherto.kernels.threads import parallel
from hitherto.steps.text import lexicon
from hitherto.steps.text.characters import character_kinds, fold
from hitherto.steps.text.languages import ELIDING, STEMMERS, usual_stop_words
from hitherto.steps.text.lexicon import Lexicon
from hitherto.steps.text.spellings import Piece, find_spellings

# Some stemmers take quadratic time, so a word of more bytes is left whole.
_LONGEST_STEMMED = 500


@dataclass(frozen=True, slots=True)
class Corpus:
    """Texts as runs of term numbers, in the form that `kernels.bags` takes."""

    # The terms, a line each and in no set order. Spaces part the words of an n-gram.
    lines: bytes
    count: int
    tokens: Codes
    starts: Ints
    ends: Ints
    # Rows for each thread.
    pieces: list[slice]

    def at(self, rows: slice) -> tuple[Codes, Ints, Ints]:
        return self.tokens, self.starts[rows], self.ends[rows]

    def take(self, rows: Codes) -> "Corpus":
        starts, ends, pieces = self.starts[rows], self.ends[rows], [slice(0, len(rows))]
        return Corpus(self.lines, self.count, self.tokens, starts, ends, pieces)


@dataclass(frozen=True)
class Pipeline:
    language: str
    stem: bool
    # True for the language's own list.
    stop_words: bool | tuple[str, ...]
    ngrams: int

    def read(self, texts: pl.Series) -> Corpus:
        lines, pieces, tokens, starts, ends = find_spellings(texts, self._kinds)
        words, numbers = self._words(lines)

        def settle(piece: Piece) -> None:
            renumber(tokens, starts[piece.rows], ends[piece.rows], numbers[piece.lines])

        parallel(settle, pieces)
        corpus = Corpus(words.lines, words.count, tokens, starts, ends, [p.rows for p in pieces])
        return corpus if self.ngrams == 1 else _with_ngrams(corpus, self.ngrams)

    @property
    def _kinds(self) -> Bytes:
        return character_kinds(self.language in ELIDING)

    @cached_property
    def _stopped(self) -> Lexicon:
        if isinstance(self.stop_words, tuple):
            lines = find_spellings(pl.Series([" ".join(self.stop_words)]), self._kinds).lines
        else:
            words = usual_stop_words(self.language) if self.stop_words else []
            lines = "".join(f"{word}\n" for word in words if " " not in word).encode()
        return Lexicon.of(fold(lines, self.language))[0]

    def _words(self, spellings: bytes) -> tuple[Lexicon, Codes]:
        """The distinct stems, and the number of each spelling's; -1 for a stop word."""
        lines = fold(spellings, self.language)
        stopped = self._stopped.find(lines) >= 0
        if self.stem and self.language in STEMMERS:
            # A stemmer serves one thread, and its cache is no use on distinct words.
            stem = Stemmer.Stemmer(self.language, 0).stemWord
            words = lines.split(b"\n")
            lines = b"\n".join([(len(w) <= _LONGEST_STEMMED and stem(w)) or w for w in words])
        stems, numbers = Lexicon.of(lines)
        numbers[stopped] = -1
        return stems, numbers


def _with_ngrams(corpus: Corpus, longest: int) -> Corpus:
    words, length = corpus.count, int((corpus.ends - corpus.starts).sum())
    most = length * (longest - 1)
    lexicon.check_term_count(words + most)
    slots, pairs = lexicon.empty_slots(most), np.empty(most, np.int64)
    tokens, bounds = np.empty(length + most, np.int32), np.empty(len(corpus.starts) + 1, np.int64)
    grams = add_ngrams(
        *corpus.at(slice(None)), longest, words, lexicon.SALT, slots, pairs, tokens, bounds
    )
    spelled, places = np.frombuffer(corpus.lines, np.uint8), np.zeros(words + grams + 1, np.int64)
    places[1 : words + 1] = np.flatnonzero(spelled == 0x0A) + 1
    measure_ngrams(pairs[:grams], places)
    lines = np.empty(places[-1], np.uint8)
    lines[: len(spelled)] = spelled
    spell_ngrams(pairs[:grams], places, lines)
    return Corpus(lines.tobytes(), words + grams, tokens, bounds[:-1], bounds[1:], corpus.pieces)
