"""What a text is about, as shares of topics learned from the training texts."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from hitherto.columns.blocks import Dense, Sparse
from hitherto.columns.fields import Field
from hitherto.errors import PlanError, shorten
from hitherto.graph.binding import Context, State, Training
from hitherto.graph.step import Input
from hitherto.kernels.shares import infer_shares
from hitherto.kernels.simd import WIDTH
from hitherto.steps.arguments import MAX_INT64, check_whole, is_number
from hitherto.steps.text.corpus import Corpus
from hitherto.steps.text.sampler import fit_topics
from hitherto.steps.text.text_step import Encoder, TextStep
from hitherto.steps.text.vocabulary import Vocabulary, read

MAX_TOPICS = 10_000
MAX_SWEEPS = 1_000_000
_TOP_WORDS = 10


class TopicModel(TypedDict):
    terms: str
    # For each topic, the terms that it holds, as steps from one's number to the next's,
    # and how many training tokens of each.
    steps: list[list[int]]
    counts: list[list[int]]


class Topics(TextStep):
    """A text's share in each of `k` topics, by latent Dirichlet allocation.

    >>> import polars as pl, hitherto as ht
    >>> notes = pl.DataFrame({"note": ["rain wind rain"] * 20 + ["goal team"] * 20})
    >>> plan = ht.Plan([ht.Topics("note", 2)]).fit(notes)
    >>> plan.describe()["learned"].to_list()
    ['rain, wind', 'goal, team']
    >>> plan.transform(pl.DataFrame({"note": ["windy rain, wind", None]})).to_numpy().round(2)
    array([[0.95, 0.05],
           [0.5 , 0.5 ]])

    Terms are found as by `Words`. Topics are fitted by collapsed Gibbs sampling and come largest
    first; `describe()` lists the commonest terms of each. A share is (n + alpha) / (N + k alpha),
    where n of the text's N known terms are expected to belong to the topic. It depends on that
    text alone, and a text with no known term has even shares.

    Args:
        x: A text column, or a step that gives text.
        k: The number of topics.
        sweeps: How many times the sampler visits each token.
        seed: The same seed and texts give the same topics, in any row order, on any number of
            threads.
        alpha: The prior count of each topic in a text. Higher spreads a text over more topics.
        beta: The prior count of each term in a topic.
        ngrams: As for `Words`.
        language: As for `Words`.
        stem: As for `Words`.
        stop_words: As for `Words`.
        min_docs: As for `Words`.
        max_terms: As for `Words`.
    """

    has_term_columns = False

    def __init__(
        self,
        x: Input,
        k: int,
        sweeps: int = 200,
        seed: int = 0,
        *,
        alpha: float = 0.1,
        beta: float = 0.01,
        ngrams: int = 1,
        language: str = "english",
        stem: bool = True,
        stop_words: bool | Sequence[str] = True,
        min_docs: int = 1,
        max_terms: int | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(x, ngrams, language, stem, stop_words, min_docs, max_terms, name)
        self.k = check_whole(k, "k", 1, MAX_TOPICS)
        self.sweeps = check_whole(sweeps, "sweeps", 1, MAX_SWEEPS)
        self.seed = check_whole(seed, "seed", 0, MAX_INT64)
        self.alpha, self.beta = _check_prior(alpha, "alpha"), _check_prior(beta, "beta")

    def learn(self, context: Context, training: Training) -> State:
        models = []
        vocabularies = super().learn(context, training)
        for learned, column in zip(vocabularies, training.sample(), strict=True):
            texts = Vocabulary(learned["terms"]), read(self.pipeline, column, keep=True)
            topics = fit_topics(*texts, self.k, self.sweeps, self.alpha, self.beta, self.seed).T
            steps = [np.diff(np.flatnonzero(counts), prepend=0).tolist() for counts in topics]
            held = [counts[counts > 0].tolist() for counts in topics]
            models.append(TopicModel(terms=learned["terms"], steps=steps, counts=held))
        return models

    def encoder(self, source: Field, learned: TopicModel) -> Encoder:
        terms, fields = learned["terms"].split("\n"), []
        vocabulary = Vocabulary(learned["terms"])
        chances = np.zeros((len(terms), self.k + -self.k % WIDTH))
        for topic in range(self.k):
            held = np.cumsum(learned["steps"][topic], dtype=np.int64)
            counts = np.array(learned["counts"][topic], np.int64)
            total = counts.sum() + self.beta * len(terms)
            chances[:, topic] = self.beta / total
            chances[held, topic] = (counts + self.beta) / total
            top = held[np.argsort(-counts, kind="stable")[:_TOP_WORDS]]
            note = ", ".join(shorten(terms[term]) for term in top)
            fields.append(Field(f"{source.name}_topic_{topic}", note=note))

        def encode(corpus: Corpus) -> Dense:
            shares = np.empty((self.k, corpus.texts))

            def infer(rows: slice, bags: Sparse) -> None:
                texts = bags.indptr, bags.indices, bags.values
                infer_shares(*texts, chances, self.alpha, rows.start, shares)

            vocabulary.visit(corpus, infer)
            return Dense(shares, complete=True)

        return fields, encode


def _check_prior(value: object, what: str) -> float:
    if not is_number(value) or not 1e-6 <= value <= 1e6:
        raise PlanError(f"{what}= is a number from 1e-6 to 1e6, not {shorten(repr(value))}.")
    return float(value)
