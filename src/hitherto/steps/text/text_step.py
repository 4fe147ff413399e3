"""What the text steps have in common: their options, their vocabulary and their columns' names."""

from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from hitherto.columns.blocks import Block
from hitherto.columns.columns import Column
from hitherto.columns.fields import Field, Kind
from hitherto.columns.lazy_fields import LazyFields, join_fields
from hitherto.errors import ColumnError, PlanError, did_you_mean, shorten
from hitherto.graph.binding import Bound, Context, RowWise, State, Training
from hitherto.graph.step import Input, Step
from hitherto.steps.arguments import MAX_INT64, check_flag, check_whole
from hitherto.steps.text.corpus import Corpus
from hitherto.steps.text.languages import LANGUAGES
from hitherto.steps.text.pipeline import Pipeline
from hitherto.steps.text.vocabulary import Learned, learn_vocabulary, read

MAX_NGRAMS = 10
MAX_CHARS = 10

# The fields made of one text column, and the function that fills them.
Encoder = tuple[Sequence[Field], Callable[[Corpus], Block]]


class TextStep(Step):
    """A step that reads each of its input's columns through the text pipeline."""

    # Tokens are held between passes over many texts only if the output will be about as large.
    has_term_columns = True

    def __init__(
        self,
        x: Input,
        ngrams: int,
        language: str,
        stem: bool,
        stop_words: bool | Sequence[str],
        min_docs: int,
        max_terms: int | None,
        name: str | None,
        chars: int | Sequence[int] | None = None,
    ) -> None:
        super().__init__(x, name=name)
        self.pipeline = Pipeline(
            _check_language(language),
            check_flag(stem, "stem") and chars is None,
            _check_stop_words(stop_words),
            check_whole(ngrams, "ngrams", 1, MAX_NGRAMS),
            None if chars is None else _check_chars(chars, ngrams),
            hold_words=self.has_term_columns,
            hold_ngrams=self.has_term_columns and max_terms is None,
        )
        self.min_docs = check_whole(min_docs, "min_docs", 1, MAX_INT64)
        self.max_terms = (
            None if max_terms is None else check_whole(max_terms, "max_terms", 1, MAX_INT64)
        )

    def tokens(self, text: str) -> list[str]:
        """The terms that this step finds in a text, in order. It need not be fitted.

        >>> import hitherto as ht
        >>> ht.Words("note", ngrams=2).tokens("It's not raining. Winds!")
        ['not', 'not rain', 'rain', 'wind']
        """
        if not isinstance(text, str):
            raise PlanError(f"tokens() takes one string, not {shorten(repr(text))}.")
        corpus = self.pipeline.read(pl.Series([text]))
        terms, (piece,) = corpus.lines.decode().split("\n"), corpus.pieces()
        return [terms[token >> 1] for token in piece.tokens[: piece.ends[0]].tolist()]

    def learn(self, context: Context, training: Training) -> State:
        require_text(context.fields)
        return [
            learn_vocabulary(self.pipeline, training, place, self.min_docs, self.max_terms)
            for place in range(len(context.fields))
        ]

    def bind(self, context: Context, state: State) -> Bound:
        encoders = [self.encoder(*pair) for pair in zip(context.fields, state, strict=True)]

        def compute(columns: list[Column]) -> list[Block]:
            pairs = zip(encoders, columns, strict=True)
            return [encode(read(self.pipeline, column)) for (_, encode), column in pairs]

        return RowWise(join_fields([fields for fields, _ in encoders]), compute)

    def encoder(self, source: Field, learned: Any) -> Encoder:
        """How one column is encoded, given what was learned from it."""
        raise NotImplementedError

    def term_fields(
        self, stem: str, learned: Learned, kind: Kind, note: Callable[[int], str] = lambda _: ""
    ) -> LazyFields:
        """A field for each term. `note` adds to what is said of a term in so many texts."""
        texts, docs = learned["texts"], learned["docs"]
        stem += "_chars" * bool(self.pipeline.chars)
        if learned["terms"].count("\n") + 1 != len(docs):
            raise PlanError("The saved vocabulary is damaged. Fit the plan again.")

        def make() -> list[Field]:
            terms = learned["terms"]
            if self.pipeline.ngrams > 1 or self.pipeline.chars:
                # No word has a hyphen, so the word "a_b" and the pair "a b" keep apart.
                terms = terms.replace("_", "-").replace(" ", "_")
            notes = {n: f"in {n:,} of {texts:,} texts{note(n)}" for n in set(docs)}
            pairs = zip(terms.split("\n"), docs, strict=True)
            return [Field(f"{stem}_{term}", kind, note=notes[n]) for term, n in pairs]

        return LazyFields(len(docs), make, f"{stem}_")


def require_text(fields: Sequence[Field]) -> None:
    for field in fields:
        if field.sort != "text":
            raise ColumnError(
                f"{field.name!r} holds {field.sort}, but text is needed. "
                "Convert it to strings, or use OneHot if it is a category."
            )


def _check_chars(chars: object, ngrams: int) -> tuple[int, int]:
    ends = chars if isinstance(chars, list | tuple) else (chars, chars)
    sizes = [check_whole(size, "chars", 1, MAX_CHARS) for size in ends]
    if len(sizes) != 2 or sizes[0] > sizes[1]:
        raise PlanError(
            "chars= is a length, or the shortest and the longest, as in (3, 5); "
            f"not {shorten(repr(chars))}."
        )
    if ngrams > 1:
        raise PlanError(
            "ngrams= counts runs of words, and chars= runs of characters. "
            "For both, put two steps in the plan."
        )
    return sizes[0], sizes[1]


def _check_language(language: object) -> str:
    if isinstance(language, str) and language.lower() in LANGUAGES:
        return language.lower()
    coded = next((name for name, known in LANGUAGES.items() if known.code == language != ""), None)
    hint = f"Write it out: {coded!r}." if coded else did_you_mean(language, LANGUAGES)
    raise PlanError(
        f"Unknown language {shorten(repr(language))}. {hint} "
        "For one that is not listed, leave language= out and pass stem=False, stop_words=False."
    )


def _check_stop_words(words: object) -> bool | tuple[str, ...]:
    if isinstance(words, bool):
        return words
    if isinstance(words, list | tuple) and all(isinstance(word, str) for word in words):
        return tuple(words)
    raise PlanError(f"stop_words= is True, False or a list of words, not {shorten(repr(words))}.")
