"""From texts to terms: sentences, words, lower case, stop words, stems, then n-grams.

Only the search for words visits every character. All else is done once per distinct word.
"""

import threading
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
import Stemmer

from hitherto.kernels.arrays import Codes
from hitherto.kernels.threads import parallel
from hitherto.steps.text.char_ngrams import as_char_ngrams
from hitherto.steps.text.characters import character_kinds, fold
from hitherto.steps.text.corpus import Corpus, share_out
from hitherto.steps.text.languages import ELIDING, STEMMERS, usual_stop_words
from hitherto.steps.text.lexicon import Lexicon
from hitherto.steps.text.ngrams import with_ngrams
from hitherto.steps.text.spellings import cut, find_tokens, first_capacity

# Some stemmers take quadratic time, so a word of more bytes is left whole.
_LONGEST_STEMMED = 500
# The tokens of so many pieces, about 32 MB of text, are always held.
_MOST_SMALL = 128


@dataclass(frozen=True)
class Pipeline:
    language: str
    stem: bool
    # True for the language's own list.
    stop_words: bool | tuple[str, ...]
    ngrams: int
    # The shortest and longest runs of characters that stand in for each word, if any.
    chars: tuple[int, int] | None
    # Whether many texts' words are held, and their n-grams. Else they are found again when needed.
    hold_words: bool
    hold_ngrams: bool

    def read(self, texts: pl.Series) -> Corpus:
        words, is_small = self._read_words(texts)
        if self.chars:
            return as_char_ngrams(words, *self.chars)
        if self.ngrams == 1:
            return words
        return with_ngrams(words, self.ngrams, self.hold_ngrams or is_small)

    def _read_words(self, texts: pl.Series) -> tuple[Corpus, bool]:
        """Also says whether the texts are few enough for all their tokens to be held."""
        stretches = list(cut(texts))
        kinds = character_kinds(self.language in ELIDING, self.chars is None)
        is_small, terms = len(stretches) <= _MOST_SMALL, _Terms(self, first_capacity(stretches))
        shares = parallel(
            lambda own: find_tokens(own, kinds, terms.number, self.hold_words or is_small),
            share_out(stretches),
        )
        return Corpus(terms.stems.lines(), terms.stems.count, len(texts), shares), is_small

    @cached_property
    def stop_lines(self) -> bytes:
        if isinstance(self.stop_words, tuple):
            plain = replace(self, stem=False, stop_words=False)
            return plain._read_words(pl.Series([" ".join(self.stop_words)]))[0].lines
        words = usual_stop_words(self.language) if self.stop_words else []
        lines = "".join(f"{word}\n" for word in words if " " not in word)
        return fold(lines.encode(), self.language)


class _Terms:
    """Numbers stems as they come. While one thread is stemming, the others go on finding words."""

    def __init__(self, pipeline: Pipeline, capacity: int) -> None:
        self._language, stopped = pipeline.language, pipeline.stop_lines
        stems = pipeline.stem and self._language in STEMMERS
        # Its cache is no use on distinct words.
        self._stemmer = Stemmer.Stemmer(self._language, 0) if stems else None
        self._lock, self.stems = threading.Lock(), Lexicon(capacity, 16 * capacity)
        self._words = Lexicon(capacity + stopped.count(b"\n"), 16 * capacity + len(stopped))
        self._words.meanings[self._words.add(stopped)] = -1

    def number(self, spellings: bytes) -> Codes:
        """The number of each line's stem; -1 for a stop word."""
        folded, words = fold(spellings, self._language), self._words
        with self._lock:
            known, numbers = words.count, words.add(folded)
            words.meanings[known : words.count] = self.stems.add(self._stemmed(known))
            return words.meanings[numbers]

    def _stemmed(self, first: int) -> bytes:
        lines = self._words.lines(first)
        if self._stemmer is None:
            return lines
        short = words = lines.splitlines()
        if len(lines) > _LONGEST_STEMMED and self._words.longest(first) > _LONGEST_STEMMED:
            short = [word if len(word) <= _LONGEST_STEMMED else b"" for word in words]
        if not all(stems := self._stemmer.stemWords(short)):
            stems = [stem or word for stem, word in zip(stems, words, strict=True)]
        return b"\n".join([*stems, b""])
