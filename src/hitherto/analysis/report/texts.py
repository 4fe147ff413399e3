"""What the text steps found: topics, and the words that go with the target."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from hitherto.analysis.report import style
from hitherto.analysis.report.page import Drawn, Panel
from hitherto.analysis.report.profiles import input_fields
from hitherto.analysis.report.tables import Bar, Bars, Label, Lists
from hitherto.analysis.report.view import View
from hitherto.columns.columns import as_text
from hitherto.graph.node import Node
from hitherto.io.output import to_sparse
from hitherto.kernels.arrays import Floats
from hitherto.steps.text.text_step import TextStep
from hitherto.steps.text.tfidf import TfIdf
from hitherto.steps.text.topics import Topics
from hitherto.steps.text.words import Words

_MOST_TOPICS, _MOST_TERMS = 100, 8
# A term is listed only if so many texts hold it, and its link is so many standard errors.
_FEWEST_TEXTS, _LEAST_Z = 3, 3


def panels(view: View) -> Iterator[Panel]:
    for node in view.nodes((Words, TfIdf)):
        if node.fields:
            name = input_fields(node)[0].name
            yield Panel(f"terms {name}", f"Telling words of {name}", partial(_terms, view, node), 6)
    for node in view.nodes(Topics):
        name = input_fields(node)[0].name
        yield Panel(f"topics {name}", f"Topics of {name}", partial(_topics, view, node), 6)


def speller(view: View, node: Node) -> Callable[[str], str]:
    """Writes each stem of a term as the word that most training texts have for it."""
    assert isinstance(node.step, TextStep)
    if node.step.pipeline.chars:  # These are not stemmed, and their spaces mark a word's ends.
        return lambda term: term.replace(" ", "_")
    stemming = replace(node.step.pipeline, ngrams=1)
    corpus = replace(stemming, stem=False).read(pl.concat(map(as_text, view.inputs(node))))
    words, docs = corpus.lines.decode().split("\n"), np.sum(corpus.docs(), axis=0)
    words = [word for _, word in sorted(zip(-docs, words[:-1], strict=True))]
    stemmed = stemming.read(pl.Series(words, dtype=pl.String))
    stems = stemmed.lines.decode().split("\n")
    spellings: dict[str, str] = {}
    for rows, tokens, starts, ends in stemmed.pieces():
        for word, start, end in zip(words[rows], starts.tolist(), ends.tolist(), strict=True):
            if end == start + 1:
                spellings.setdefault(stems[tokens[start] >> 1], word)
    return lambda term: " ".join(spellings.get(stem, stem) for stem in term.split(" "))


def topic_words(view: View, node: Node) -> list[str]:
    """Each topic's commonest words."""
    spell = speller(view, node)
    return [", ".join(map(spell, field.note.split(", "))) for field in node.fields]


def _topics(view: View, node: Node) -> Drawn:
    values, words, bars = view.values(node), topic_words(view, node), []
    shares = np.array([np.nanmean(column) for column in values])
    for topic in (-shares).argsort()[:_MOST_TOPICS]:
        link = view.link(values[topic])[1]
        label = Label(words[topic], f"topic {topic}" + f", goes with {link}" * bool(link))
        bars.append(Bar(label, shares[topic], f"{shares[topic]:.0%}"))
    some = f" These are the {len(bars)} largest of {len(shares):,}." * (len(bars) < len(shares))
    return Bars(bars), f"Each topic's commonest words, and its mean share of a text.{some}"


def _terms(view: View, node: Node) -> Drawn:
    """Links are measured on the texts. Coefficients would shift with the plan's other features."""
    n, spell = len(view.sample), speller(view, node)
    holds = to_sparse(node.fields, view.sampled.blocks(node), "float64", n).sign().T
    terms = [term for learned in node.state for term in learned["terms"].split("\n")]
    docs, actual, lists = holds @ np.ones(n), view.target.values[view.sample], []
    sides = [(f"Higher {view.target.name}", actual), (f"Lower {view.target.name}", -actual)]
    for title, response in _classes(view) if view.target.classes else sides:
        sums, total = holds @ response, response.sum()
        spread = np.sqrt(docs * (n - docs)) * response.std()
        links = (sums - docs * total / n) / np.where(spread, spread, np.inf)
        held = sums if view.target.classes else docs
        links[(held < _FEWEST_TEXTS) | (links * np.sqrt(n) < _LEAST_Z)] = 0
        bars, best = [], (-links).argsort(kind="stable")[:_MOST_TERMS]
        for term in best[links[best] > 0]:
            if view.target.classes:
                others = (docs[term] - sums[term]) / (n - total)
                note = f"{sums[term] / total:.0%} / {others:.0%}"
            else:
                note = style.number(sums[term] / docs[term] * (1 if response is actual else -1))
            bars.append(Bar(Label(spell(terms[term])), links[term], note))
        lists.append((title, Bars(bars)))
    if not any(own.bars for _, own in lists):
        return None, "No word goes with the target clearly enough in the training texts."
    shown = f"the mean {view.target.name} of the texts that hold it"
    if view.target.classes:
        shown = "the share of texts that hold it: in the class / in the other classes"
    return Lists(lists), f"By their correlation in training. Beside each is {shown}."


def _classes(view: View) -> Iterator[tuple[str, Floats]]:
    actual = view.target.values[view.sample]
    for place in view.common_classes:
        yield view.class_names[place], (actual == place).astype(float)
