import gc
import json
import math

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import hitherto as ht
from hitherto.columns.columns import Text
from hitherto.columns.fields import Field, Kind
from hitherto.graph.binding import Context, Part
from hitherto.steps.text import vocabulary
from hitherto.steps.text.pipeline import Pipeline


def notes(*texts):
    return pl.DataFrame({"note": texts}, schema={"note": pl.String})


def features(step, *texts):
    return ht.Plan([step]).fit_transform(notes(*texts))


def test_counts_are_integers_and_binary_gives_flags():
    counts = features(ht.Words("note"), "rain " * 300, "wind")
    assert counts.to_dict(as_series=False) == {"note_rain": [300, 0], "note_wind": [0, 1]}
    flags = features(ht.Words("note", binary=True), "rain " * 256, "wind")
    assert flags.rows() == [(1, 0), (0, 1)]
    assert (counts.dtypes[0], flags.dtypes[0]) == (pl.Int32, pl.UInt8)


@pytest.mark.parametrize("norm", ["l2", "l1", None])
def test_tfidf_equals_scikit_learn(norm):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"W{n}" for n in rng.zipf(1.3, rng.integers(60))) for _ in range(400)]
    step = ht.TfIdf("note", norm=norm, ngrams=2, stem=False, stop_words=False, min_docs=2)
    plan = ht.Plan([step], output="sparse")
    peer = TfidfVectorizer(norm=norm, ngram_range=(1, 2), min_df=2)
    train, test = texts[:300], texts[300:]
    assert abs(plan.fit_transform(notes(*train)) - peer.fit_transform(train)).max() < 1e-12
    assert abs(plan.transform(notes(*test)) - peer.transform(test)).max() < 1e-12


@pytest.mark.parametrize(
    ("idf", "rain", "wind"),
    [("ratio", 4 / 3, 4), ("log", math.log(4 / 3), math.log(4)), ("smooth", 1.2231436, 1.9162907)],
)
def test_idf_formulas(idf, rain, wind):
    found = features(ht.TfIdf("note", idf, None), "rain wind wind", "rain", "rain rain", None)
    np.testing.assert_allclose(found, [[rain, 2 * wind], [rain, 0], [2 * rain, 0], [0, 0]], 1e-7)


def test_a_row_of_weightless_terms_is_zeros():
    assert features(ht.TfIdf("note", "log"), "rain", "rain wind").rows() == [(0, 0), (0, 1)]


@pytest.mark.parametrize(
    ("step", "blank"), [(ht.Words("note"), 0), (ht.TfIdf("note"), 0), (ht.Topics("note", 2), 0.5)]
)
def test_missing_empty_and_unknown_texts_keep_their_rows(step, blank, flavour):
    plan = ht.Plan([step], output="numpy").fit(flavour(notes("rain", None, "wind")))
    for texts in ([None, "", " ...", "the", "snow"], [None, None], []):
        found = plan.transform(flavour(notes(*texts)))
        np.testing.assert_array_equal(found, np.full((len(texts), 2), blank))


def test_categories_are_read_as_text():
    frame = notes("rain wind", None, "rain wind", "wind")
    plan = ht.Plan([ht.TfIdf("note")])
    assert plan.fit_transform(frame.cast(pl.Categorical)).equals(plan.fit_transform(frame))


@pytest.mark.parametrize("texts", [("pear fig", "kiwi"), ("kiwi", "pear fig")])
def test_ties_for_the_last_places_go_alphabetically(texts):
    assert features(ht.Words("note", max_terms=2), *texts).columns == ["note_fig", "note_kiwi"]


def test_terms_are_kept_by_how_many_texts_hold_them():
    texts = "fig fig fig pear", "pear"
    assert features(ht.Words("note", max_terms=1), *texts).columns == ["note_pear"]
    assert features(ht.Words("note", min_docs=2), *texts).columns == ["note_pear"]


def test_parts_give_the_vocabulary_of_the_whole():
    class Parts(list):
        def map(self, tally):
            return [tally(Part([Text(notes(*texts)["note"])], None)) for texts in self]

    step = ht.Words("note", min_docs=2)
    context = Context(((Field("note", Kind.TEXT),),), (), None, "frame")
    state = step.learn(context, Parts([["fig pear", None], [], ["the"], ["kiwi pear", "fig"]]))
    assert json.loads(json.dumps(state)) == [{"texts": 5, "terms": "fig\npear", "docs": [2, 2]}]


def test_a_word_and_a_phrase_never_share_a_name():
    found = features(ht.Words("note", 2), "rain_wind. rain wind")
    assert found.columns == ["note_rain", "note_rain_wind", "note_rain-wind", "note_wind"]


def test_names_hold_nothing_that_boosting_libraries_refuse():
    found = features(ht.TfIdf("note", ngrams=2), "don't [1,000] <3.5> 猫", "a_b {x:y} पानी")
    assert "note_tfidf_पानी" in found.columns
    assert not set("".join(found.columns)) & set(' ",:[]{}<')


def test_sparse_output_mixes_text_with_dense_features():
    frame = notes("rain rain", None, "wind").with_columns(x=pl.Series([1.5, 0, 2]))
    steps = [ht.Words("note"), "x", ht.TfIdf("note"), ht.Topics("note", 2)]
    sparse = ht.Plan(steps, output="sparse", dtype="float32").fit_transform(frame)
    assert (sparse.format, sparse.dtype, sparse.indices.dtype) == ("csr", np.float32, np.int32)
    np.testing.assert_allclose(sparse.toarray(), ht.Plan(steps).fit_transform(frame), 1e-6)


def test_many_rows_are_the_same_in_a_frame_and_in_a_sparse_matrix():
    few = notes("rain rain", None, "wind rain").with_columns(x=pl.Series([0.0, None, 2.5]))
    rows = np.random.default_rng(0).integers(3, size=70_000)
    plan = ht.Plan([ht.Words("note"), "x", ht.TfIdf("note"), ht.Topics("note", 2)]).fit(few)
    wanted = plan.transform(few).to_numpy()[rows]
    np.testing.assert_array_equal(plan.transform(few[rows]), wanted)
    sparse = plan.set_params(output="sparse").transform(few[rows])
    np.testing.assert_array_equal(sparse.toarray(), wanted)
    assert sparse.nnz == np.count_nonzero(wanted)


def test_a_wide_vocabulary_is_sparse_or_refused():
    frame = notes(*(f"w{row} w{row + 1} w{row * 7919 % 270_000}" for row in range(270_000)))
    plan = ht.Plan([ht.Words("note", stem=False)], output="sparse")
    counts = plan.fit_transform(frame)
    assert counts.has_canonical_format
    assert (counts.shape[1], counts.sum()) == (270_001, 810_000)
    names = plan.get_feature_names_out()[counts[[99_998]].indices]
    assert names.tolist() == ["note_w244162", "note_w99998", "note_w99999"]
    with pytest.raises(ht.PlanError, match='output="sparse"'):
        plan.set_params(output="numpy").transform(frame)


def test_a_saved_plan_keeps_its_weights(tmp_path):
    ht.Plan([ht.TfIdf("note", norm=None)]).fit(notes("rain wind", "rain")).save(tmp_path / "p.json")
    loaded = ht.load(tmp_path / "p.json")
    np.testing.assert_allclose(loaded.transform(notes("wind rain")), [[1, 1.4055]], atol=1e-4)
    assert loaded.describe()["learned"][1] == "in 1 of 2 texts; idf 1.4055"


def test_fitting_reads_the_texts_once_and_keeps_none(monkeypatch):
    calls, read = [], Pipeline.read
    monkeypatch.setattr(Pipeline, "read", lambda *call: calls.append(1) or read(*call))
    frame, plan = notes("rain", "wind"), ht.Plan([ht.Topics("note", 2)])
    plan.fit_transform(frame)
    assert len(calls) == 1
    plan.fit(frame)
    assert vocabulary._READ == {}
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("step", "texts", "message"),
    [
        (ht.Words("note"), ["the", None], "vocabulary is empty.*only stop words.*stop_words=False"),
        (ht.Topics("note", 2, stop_words=False), ["?!", ""], "vocabulary is empty.*has no words"),
        (ht.TfIdf("note"), [], r"vocabulary is empty.*\(0 in all\)"),
        (ht.TfIdf("note", min_docs=3), ["rain", "rain"], "'rain', is in 2 of 2. Lower min_docs"),
        (ht.Words(ht.Present("note")), ["rain"], "holds numbers, but text is needed"),
    ],
)
def test_unusable_columns_are_refused(step, texts, message):
    with pytest.raises(ht.ColumnError, match=message):
        features(step, *texts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "englsh"}, "Unknown language 'englsh'. Did you mean 'english'"),
        ({"language": "de"}, "Write it out: 'german'"),
        ({"language": None}, "Unknown language None"),
        ({"stop_words": "english"}, "True, False or a list of words"),
        ({"stop_words": [1]}, "True, False or a list of words"),
        ({"ngrams": (1, 2)}, "ngrams= is a whole number from 1 to 10"),
        ({"min_docs": 0.5}, "min_docs= is a whole number"),
        ({"max_terms": 0}, "max_terms= is a whole number from 1, not 0"),
        ({"stem": "yes"}, "stem= is True or False"),
        ({"idf": ["log"]}, "idf= is 'smooth', 'log' or 'ratio'"),
        ({"norm": 2}, "norm= is 'l2', 'l1' or None"),
    ],
)
def test_wrong_arguments_are_refused(options, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.TfIdf("note", **options)


@pytest.mark.parametrize(
    ("file", "text", "label"),
    [
        ("bbc_news_train.csv", "Text", "Category"),
        ("airline_tweets.csv", "text", "airline_sentiment"),
    ],
)
def test_defaults_classify_as_well_as_scikit_learns(data, file, text, label):
    frame = pl.read_csv(data / file)
    order = np.random.default_rng(0).permutation(len(frame))
    train, test = (frame[rows] for rows in np.split(order, [len(frame) * 7 // 10]))

    @threadpool_limits.wrap(1)  # On a busy machine, BLAS threads make this fit far slower.
    def accuracy(encoder, inputs):
        model = LogisticRegression(max_iter=1000)
        model.fit(encoder.fit_transform(inputs(train)), train[label])
        return model.score(encoder.transform(inputs(test)), test[label])

    ours = accuracy(ht.Plan([ht.TfIdf(text)], output="sparse"), lambda rows: rows)
    theirs = accuracy(TfidfVectorizer(), lambda rows: rows[text])
    assert ours >= theirs - 0.01
