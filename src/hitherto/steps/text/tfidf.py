"""Counts of words, weighted by how rare each is."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hitherto.columns.blocks import Sparse
from hitherto.columns.fields import Field, Kind
from hitherto.errors import PlanError, shorten
from hitherto.graph.step import Input
from hitherto.kernels.bags import weigh_rows
from hitherto.steps.text.corpus import Corpus
from hitherto.steps.text.text_step import Encoder, TextStep
from hitherto.steps.text.vocabulary import Learned, Vocabulary

# Each takes the number of training texts, and how many of them hold the term.
_FORMULAS: dict[str, Callable[[int, Any], Any]] = {
    "smooth": lambda texts, docs: np.log((texts + 1) / (docs + 1)) + 1,
    "log": lambda texts, docs: np.log(texts / docs),
    "ratio": lambda texts, docs: texts / docs,
}
_POWERS = {None: 0, "l1": 1, "l2": 2}


class TfIdf(TextStep):
    """Each term's count in a text, times its inverse document frequency.

    >>> import polars as pl, hitherto as ht
    >>> notes = pl.DataFrame({"note": ["rain wind", "rain rain"]})
    >>> plan = ht.Plan([ht.TfIdf("note", idf="ratio", norm=None)])
    >>> plan.fit_transform(notes).to_dict(as_series=False)
    {'note_tfidf_rain': [1.0, 2.0], 'note_tfidf_wind': [2.0, 0.0]}

    Terms are found as by `Words`. With N training rows, of which df hold the term, its weight is
    ln((N + 1) / (df + 1)) + 1 for `"smooth"`, as in scikit-learn; ln(N / df) for `"log"`; and
    N / df for `"ratio"`. A text with no known term is all zeros.

    Args:
        x: A text column, or a step that gives text.
        idf: `"smooth"`, `"log"` or `"ratio"`.
        norm: Scale each row to length 1 (`"l2"`), to a sum of 1 (`"l1"`), or not at all (None).
        ngrams: As for `Words`.
        chars: As for `Words`.
        language: As for `Words`.
        stem: As for `Words`.
        stop_words: As for `Words`.
        min_docs: As for `Words`.
        max_terms: As for `Words`.
    """

    def __init__(
        self,
        x: Input,
        idf: str = "smooth",
        norm: str | None = "l2",
        *,
        ngrams: int = 1,
        chars: int | Sequence[int] | None = None,
        language: str = "english",
        stem: bool = True,
        stop_words: bool | Sequence[str] = True,
        min_docs: int = 1,
        max_terms: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, ngrams, language, stem, stop_words, min_docs, max_terms, name, chars)
        if idf not in list(_FORMULAS):
            raise PlanError(f"idf= is 'smooth', 'log' or 'ratio', not {shorten(repr(idf))}.")
        if norm not in list(_POWERS):
            raise PlanError(f"norm= is 'l2', 'l1' or None, not {shorten(repr(norm))}.")
        self.idf, self.norm = idf, norm

    def encoder(self, source: Field, learned: Learned) -> Encoder:
        vocabulary, formula = Vocabulary(learned["terms"]), _FORMULAS[self.idf]
        weights = formula(learned["texts"], np.fromiter(learned["docs"], np.int64))

        def weigh(bags: Sparse) -> None:
            weigh_rows(bags.indptr, bags.indices, bags.values, weights, _POWERS[self.norm])

        def encode(corpus: Corpus) -> Sparse:
            return vocabulary.count(corpus, np.float64, weigh)

        def note(docs: int) -> str:
            return f"; idf {formula(learned['texts'], docs):.5g}"

        return self.term_fields(f"{source.name}_tfidf", learned, Kind.REAL, note), encode
