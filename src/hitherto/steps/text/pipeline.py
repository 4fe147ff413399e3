"""From texts to terms: sentences, words, lower case, stop words, stems, then n-grams.

Only the search for words visits every character. All else is done once per distinct word.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import Stemmer

from hitherto.kernels.arrays import Bytes, Codes, Ints
from hitherto.kernels.bags import add_ngrams, renumber
from hitherto.kernels.threads import parallel
from hitherto.steps.text import spellings
from hitherto.steps.text.characters import LONGEST_TIDIED, character_kinds, fold
from hitherto.steps.text.languages import ELIDING, STEMMERS, usual_stop_words


@dataclass(frozen=True, slots=True)
class Corpus:
    """Texts as runs of term numbers, in the form that `kernels.bags` takes."""

    # Distinct, in no set order. Spaces part the words of an n-gram.
    terms: list[str]
    tokens: Codes
    starts: Ints
    ends: Ints
    # Rows for each thread.
    pieces: list[slice]

    def at(self, rows: slice) -> tuple[Codes, Ints, Ints]:
        return self.tokens, self.starts[rows], self.ends[rows]


@dataclass(frozen=True)
class Pipeline:
    language: str
    stem: bool
    # True for the language's own list.
    stop_words: bool | tuple[str, ...]
    ngrams: int

    def read(self, texts: pl.Series) -> Corpus:
        lines, pieces, tokens, starts, ends = spellings.find_spellings(texts, self._kinds)
        words, numbers = self._words(lines)

        def settle(piece: spellings.Piece) -> None:
            renumber(tokens, starts[piece.rows], ends[piece.rows], numbers[piece.lines])

        parallel(settle, pieces)
        corpus = Corpus(words, tokens, starts, ends, [piece.rows for piece in pieces])
        return corpus if self.ngrams == 1 else _with_ngrams(corpus, self.ngrams)

    @property
    def _kinds(self) -> Bytes:
        return character_kinds(self.language in ELIDING)

    @cached_property
    def _stopped(self) -> frozenset[str]:
        if isinstance(self.stop_words, tuple):
            lines = spellings.find_spellings(pl.Series([" ".join(self.stop_words)]), self._kinds)[0]
        else:
            lines = "\n".join(usual_stop_words(self.language)) if self.stop_words else ""
        return frozenset(fold(lines, self.language))

    def _words(self, lines: str) -> tuple[list[str], Codes]:
        """The distinct stems, and the number of each line's; -1 for a stop word."""
        words = stems = fold(lines, self.language)
        if self.stem and self.language in STEMMERS:
            # A stemmer serves one thread, and its cache is no use on distinct words.
            stemmer = Stemmer.Stemmer(self.language, 0)
            stems = stemmer.stemWords([w if len(w) <= LONGEST_TIDIED else "" for w in words])
        stopped = self._stopped
        places: dict[str, int] = {}
        numbers = [
            -1 if word in stopped else places.setdefault(stem or word, len(places))
            for word, stem in zip(words, stems, strict=True)
        ]
        return list(places), np.array(numbers, np.int32)


def _with_ngrams(corpus: Corpus, longest: int) -> Corpus:
    terms, words = list(corpus.terms), int((corpus.ends - corpus.starts).sum())
    most = words * (longest - 1)
    spellings.check_term_count(len(terms) + most)
    slots, pairs = np.zeros(2 << (most * 2 // 3).bit_length(), np.int32), np.empty(most, np.int64)
    tokens, bounds = np.empty(words + most, np.int32), np.empty(len(corpus.starts) + 1, np.int64)
    count = add_ngrams(
        *corpus.at(slice(None)), longest, len(terms), spellings.SALT, slots, pairs, tokens, bounds
    )
    firsts, lasts = np.divmod(pairs[:count], 2**32)
    for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
        terms.append(f"{terms[first]} {terms[last]}")
    return Corpus(terms, tokens, bounds[:-1], bounds[1:], corpus.pieces)
