"""Counts of words and phrases."""

from collections.abc import Sequence

import numpy as np

from hitherto.columns.blocks import Sparse
from hitherto.columns.fields import Field, Kind
from hitherto.graph.step import Input
from hitherto.steps.arguments import check_flag
from hitherto.steps.text.corpus import Corpus
from hitherto.steps.text.text_step import Encoder, TextStep
from hitherto.steps.text.vocabulary import Learned, Vocabulary


class Words(TextStep):
    """How often a text holds each term of the training texts.

    >>> import polars as pl, hitherto as ht
    >>> notes = pl.DataFrame({"note": ["Rain and more rain", "Not raining", None]})
    >>> ht.Plan([ht.Words("note")]).fit_transform(notes).to_dict(as_series=False)
    {'note_more': [1, 0, 0], 'note_not': [0, 1, 0], 'note_rain': [2, 1, 0]}

    A text is cut into sentences and words, which are put in lower case; stop words are dropped,
    the rest stemmed, and n-grams formed within each sentence. `tokens(text)` shows the result.
    Columns are in alphabetical order. For a large vocabulary, give the plan `output="sparse"`.

    Args:
        x: A text column, or a step that gives text.
        ngrams: Count runs of up to this many words.
        binary: Give 1 where the term occurs, however often.
        chars: Count character n-grams in place of words: runs of this many characters, or of
            `(shortest, longest)`. They lie within one word, which has a space at each end and
            is not stemmed. For short, misspelt or unsegmented text.
        language: Picks the stemmer, the stop words and the rules for case, as in `"turkish"`.
        stem: Reduce words to their Snowball stems, where the language has a stemmer.
        stop_words: True for the language's list, False for none, or a list of your own.
        min_docs: Keep only terms that this many training texts hold.
        max_terms: Keep only this many terms: those in most texts, then alphabetically.
    """

    def __init__(
        self,
        x: Input,
        ngrams: int = 1,
        binary: bool = False,
        *,
        chars: int | Sequence[int] | None = None,
        language: str = "english",
        stem: bool = True,
        stop_words: bool | Sequence[str] = True,
        min_docs: int = 1,
        max_terms: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, ngrams, language, stem, stop_words, min_docs, max_terms, name, chars)
        self.binary = check_flag(binary, "binary")

    def encoder(self, source: Field, learned: Learned) -> Encoder:
        vocabulary = Vocabulary(learned["terms"])

        def encode(corpus: Corpus) -> Sparse:
            bags = vocabulary.count(corpus, np.int32)
            if self.binary:
                bags.values = np.ones(len(bags.values), np.uint8)
            return bags

        kind = Kind.FLAG if self.binary else Kind.INTEGER
        return self.term_fields(source.name, learned, kind), encode
