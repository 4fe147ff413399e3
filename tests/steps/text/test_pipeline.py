import re
import unicodedata
from collections import Counter

import numpy as np
import polars as pl
import pytest
import Stemmer

import hitherto as ht
from hitherto.steps.text import lexicon, pipeline, spellings
from hitherto.steps.text import ngrams as pairs
from hitherto.steps.text.languages import LANGUAGES


def plain(text, **options):
    return ht.Words("x", **{"stem": False, "stop_words": False, **options}).tokens(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ठंडा पानी", "ठंडा पानी"),
        ("น้ำ ดี", "น้ำ ดี"),
        ("น้ำดีมาก", "น้ำดี ดีม มา าก"),
        ("猫 和 狗", "猫 和 狗"),
        ("我爱猫。iPhone手机", "我爱 爱猫 iphone 手机"),
        ("𠮷野家", "𠮷野 野家"),
        ("ｶﾞｲﾄﾞ ガイド", "ガイ イド ガイ イド"),
        ("한국어 " + unicodedata.normalize("NFD", "한국어"), "한국어 한국어"),
        ("Café cafe\u0301 ＣＡＦÉ ﬁne", "café café café fine"),
        ("ΟΔΟΣ Straße İzmir", "οδος straße izmir"),
        ("co\u00adoperate\u200e a\u200bb", "cooperate a b"),
        ("می\u200cروم\u200c", "می\u200cروم"),
        ("Don't don’t 'quoted' dogs'", "don't don't quoted dogs"),
        ("3.14, v1.2.3. a.b 1,000 m²", "3.14 v1.2.3 a b 1 000 m2"),
        ("_error_code_ e-mail a__b", "error_code e mail a b"),
        ("ok👍🏽 ❤️ Brand™ a\0b", "ok brand a b"),
        ("", ""),
    ],
)
def test_words_are_found_in_every_script(text, words):
    assert plain(text) == words.split()


def test_a_few_foreign_words_among_many_are_folded_in_place():
    filler = [f"W{n}I" for n in range(200)]
    words = ["Cafe\u0301", *filler, "ΟΔΟΣ", "It’s", *(word + "x" for word in filler), "ﬁN"]
    wanted = [unicodedata.normalize("NFKC", word).lower().replace("’", "'") for word in words]
    assert plain(" ".join(words)) == wanted


def test_turkish_has_its_own_lower_case():
    assert plain("İzmir ILIK", language="turkish") == ["izmir", "ılık"]
    assert plain("ILIK", language="Turkish") == ["ılık"]


def test_french_parts_an_elided_word_from_the_next():
    assert ht.Words("x", language="french", stem=False).tokens("L'eau n’est pas") == [
        "eau",
        "n",
        "pas",
    ]


def test_stop_words_go_before_stems():
    assert ht.Words("x", stop_words=["very"]).tokens("very rainy") == ["raini"]
    # "wills" has the stem of a stop word, but is not one.
    assert ht.Words("x").tokens("will wills") == ["will"]


def test_own_stop_words_replace_the_list_and_are_spelled_like_the_text():
    own = ["RAIN", "cafe\u0301", "don’t", "e-mail"]
    assert plain("the Rain don't CAFÉ e-mail", stop_words=own) == ["the"]
    assert plain("the rain", stop_words=[]) == ["the", "rain"]


@pytest.mark.parametrize(
    ("language", "kept", "dropped"),
    [
        ("english", "not no never nor neither none without cannot don't good problem", "the it's"),
        ("german", "nicht kein keine nie ohne", "der und"),
        ("spanish", "no nunca sin", "el y"),
        ("russian", "не нет без", "и в"),
        ("hindi", "नहीं", "का"),
        ("chinese", "不 不是", "的"),
        ("thai", "ไม่", "ที่"),
    ],
)
def test_negations_are_not_stop_words(language, kept, dropped):
    assert plain(f"{kept} {dropped}", language=language, stop_words=True) == kept.split()


def test_every_language_works_and_every_stemmer_is_one():
    words = ["running", "kitaplar", "книгами"]
    for language in LANGUAGES:
        has_stemmer = language in Stemmer.algorithms()
        stems = Stemmer.Stemmer(language).stemWords(words) if has_stemmer else words
        assert ht.Words("x", language=language).tokens(" ".join(words)) == stems
    assert set(Stemmer.algorithms()) <= set(LANGUAGES)


def test_ngrams_stay_within_a_sentence_and_close_over_stop_words():
    found = plain("a b, c. The d the e! f\ng。h 1.5", ngrams=3, stop_words=["the"])
    assert "|".join(found) == "a|a b|a b c|b|b c|c|d|d e|e|f|g|h|h 1.5|1.5"


def slow_terms(text, ngrams):
    """The rules again, for the few characters that `random_texts` uses."""
    terms = []
    for sentence in re.split(r"[!\n]|(?<!\d)\.|\.(?!\d)", text.lower()):
        words = []
        for run in re.findall(r"[猫狗]+|[abéя1]+(?:(?:['_]|(?<=1)\.(?=1))[abéя1]+)*", sentence):
            paired = run[0] in "猫狗" and len(run) > 1
            words += [run[i : i + 2] for i in range(len(run) - 1)] if paired else [run]
        words = [word for word in words if word != "b"]
        for n in range(1, ngrams + 1):
            terms += [" ".join(words[i : i + n]) for i in range(len(words) - n + 1)]
    return terms


def random_texts(n):
    rng = np.random.default_rng(0)
    bits = [*"abAéЯ1猫狗   .,!\n'_", "a" * 7, "a" * 15, "я" * 8]
    return ["".join(rng.choice(bits, rng.integers(40))) if i % 9 else None for i in range(n)]


@pytest.mark.parametrize("ngrams", [1, 3])
@pytest.mark.parametrize("form", ["held", "found again", "categories"])
@pytest.mark.parametrize("strain", ["none", "threads and small tables", "one hash for all"])
def test_counts_match_a_slow_reference(ngrams, form, strain, monkeypatch):
    if form == "found again":
        monkeypatch.setattr(ht.Words, "has_term_columns", False)
        monkeypatch.setattr(pipeline, "_MOST_SMALL", 0)
    if strain != "none":
        monkeypatch.setenv("HITHERTO_THREADS", "5")
        monkeypatch.setattr(spellings, "PIECE_CAPACITY", 100)
        monkeypatch.setattr(pairs, "_FIRST_CAPACITY", 2)
        monkeypatch.setattr(spellings, "_FIRST_CAPACITY", 2)
    if strain == "one hash for all":
        monkeypatch.setattr(lexicon, "SALT", np.uint64(0))
    texts = random_texts(400)
    wanted = [Counter(slow_terms(text or "", ngrams)) for text in texts]
    terms = sorted(set().union(*wanted))

    plan = ht.Plan([ht.Words("x", ngrams, stem=False, stop_words=["b"])], output="sparse")
    # A slice, so that the strings start part of the way into their buffers.
    frame = pl.DataFrame({"x": ["unused", None, "too", *texts]})[3:]
    counts = plan.fit_transform(frame.cast(pl.Categorical) if form == "categories" else frame)
    assert counts.shape == (len(texts), len(terms))
    assert counts.has_canonical_format
    for row, own in zip(counts.toarray(), wanted, strict=True):
        assert {terms[place]: row[place] for place in np.flatnonzero(row)} == own


def test_any_character_at_all_gives_a_term_with_a_usable_name():
    points = [*range(0xD800), *range(0xE000, 0x20100), 0x10FFFF]
    text = " ".join(f"{chr(point)} a{chr(point)}" for point in points)
    plan = ht.Plan([ht.Words("x", stop_words=False)], output="sparse")
    names = plan.fit(pl.DataFrame({"x": [text]})).get_feature_names_out()
    assert [name for name in names if not re.fullmatch(r'x_[^\s",:\[\]{}<-]+', name)] == []


def test_long_words_are_kept_whole_and_apart():
    long = "ß" * 300_000
    marks = "a" + "\u0301\u0316" * 100_000
    words = ht.Words("x", language="german").tokens(f"{long}a {long}b {marks}")
    assert words[:2] == [long + "a", long + "b"]
    assert len(words) == 3
