"""Puts runs of characters in the place of each word. Each distinct word is cut up once."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from hitherto.kernels.char_ngrams import count_replacements, replace_words, spell_runs
from hitherto.steps.text.corpus import Corpus, Piece, Share, Slab
from hitherto.steps.text.lexicon import Lexicon, check_term_count

# Runs take many times the bytes of their words, so about this many are cut up at a time.
_WORD_BYTES = 1 << 16


def as_char_ngrams(corpus: Corpus, shortest: int, longest: int) -> Corpus:
    """Replace each word by its character n-grams. Tokens are looked up on each pass, not kept."""
    text = np.frombuffer(corpus.lines, np.uint8)
    places = np.append(0, np.flatnonzero(text == 0x0A) + 1)
    cuts = np.searchsorted(places, range(0, len(text), _WORD_BYTES))
    runs, numbers = Lexicon(), [np.empty(0, np.int32)]
    firsts = np.zeros(corpus.count + 1, np.int64)
    for start, stop in pairwise([*cuts, corpus.count]):
        words, counts = text[places[start] : places[stop]], firsts[start + 1 : stop + 1]
        # With its padding, a word is at most twice as long as its line.
        capacity = 2 * len(words) * sum(range(shortest + 1, longest + 2))
        lines = np.empty(capacity, np.uint8)
        size = spell_runs(words, shortest, longest, lines, counts)
        numbers.append(runs.add(lines[:size].tobytes()))
    table = firsts.cumsum(), 2 * np.concatenate(numbers)

    def pieces(share: Share) -> Iterator[Piece]:
        for rows, tokens, starts, ends in share():
            check_term_count(size := count_replacements(tokens, starts, ends, table[0]))
            piece = Slab(0).piece(rows, size + rows.stop - rows.start)
            replace_words(tokens, starts, ends, *table, piece.tokens, piece.ends)
            yield piece

    shares: list[Share] = [partial(pieces, share) for share in corpus.shares]
    return Corpus(runs.lines(), runs.count, corpus.texts, shares)
