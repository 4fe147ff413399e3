"""`Embed` on tiny models made here. `test_embed_minilm.py` has the tests of a real one."""

import io
import json
import subprocess
import sys
from functools import partialmethod
from pathlib import Path

import huggingface_hub
import numpy as np
import polars as pl
import pytest
import tqdm

import hitherto as ht
from hitherto.steps.text import network
from tests.steps.text import make_model
from tests.steps.text.make_model import TINY, TOKENS, VECTORS, write_model

TEXT = "not rainy Sun"
SPELLED = "[CLS] not rain ##y Sun [SEP]"
POOLING = {"type": "sentence_transformers.models.Pooling", "path": "1_Pooling"}


def notes(*texts):
    return pl.DataFrame({"note": texts}, schema={"note": pl.String})


def fitted(model, **options):
    return ht.Plan([ht.Embed("note", model, **options)], output="numpy").fit(notes(TEXT))


def embed(model, *texts, **options):
    return fitted(model, **options).transform(notes(*texts))


def vectors(spelled):
    return VECTORS[[TOKENS.index(token) for token in spelled.split()]].astype(float)


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_the_committed_model_is_what_the_script_writes(tmp_path):
    for path in write_model(tmp_path).iterdir():
        assert path.read_bytes() == Path(TINY, path.name).read_bytes()


def test_with_nothing_declared_it_is_the_mean_at_length_one(flavour):
    plan = ht.Plan([ht.Embed("note", TINY)])
    found = plan.fit_transform(flavour(notes(TEXT, None, "hail", "", TEXT)))
    own, unknown = (unit(vectors(each).mean(0)) for each in (SPELLED, "[CLS] [UNK] [SEP]"))
    assert list(found.columns) == [f"note_embed_{place}" for place in range(4)]
    np.testing.assert_allclose(found.to_numpy(), [own, [0] * 4, unknown, [0] * 4, own])
    assert plan.describe()["learned"][0] == f"{TINY}; mean pooling of up to 512 tokens"


@pytest.mark.parametrize(
    ("declared", "pool"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda v: v[0]),
        ({"pooling_mode_mean_tokens": True, "include_prompt": True}, lambda v: v.mean(0)),
        ({"pooling_mode_max_tokens": True}, lambda v: v.max(0)),
        ({"pooling_mode": "lasttoken"}, lambda v: v[-1]),
    ],
)
def test_the_declared_pooling_is_used_unless_another_is_given(declared, pool, tmp_path):
    write_model(tmp_path, {"1_Pooling/config.json": declared, "modules.json": [POOLING]})
    np.testing.assert_allclose(embed(tmp_path, TEXT), [pool(6 * vectors(SPELLED))])
    np.testing.assert_allclose(embed(tmp_path, TEXT, pooling="cls"), 6 * vectors("[CLS]"))


def test_declared_lower_case_and_normalising_are_used(tmp_path):
    modules = [POOLING, {"type": "sentence_transformers.models.Normalize", "path": "2"}]
    settings = {"modules.json": modules, "sentence_bert_config.json": {"do_lower_case": True}}
    wanted = unit(vectors("[CLS] sun [SEP]").mean(0))
    np.testing.assert_allclose(embed(write_model(tmp_path, settings), "Sun"), [wanted])


def test_a_network_that_pools_is_left_to(tmp_path):
    write_model(tmp_path, {"modules.json": [{"type": "Dense", "path": "2"}]}, pools=True)
    np.testing.assert_allclose(embed(tmp_path, TEXT), [vectors(SPELLED).sum(0)])


@pytest.mark.parametrize(
    ("sentence", "tokenizer", "positions", "given", "read"),
    [
        (5, 9, 12, None, 5),
        (None, 9, 12, None, 9),
        (None, 1e30, 12, None, 12),
        (None, None, None, None, 512),
        (5, 9, 12, 11, 11),
    ],
)
def test_long_texts_are_cut_at_the_limit(sentence, tokenizer, positions, given, read, tmp_path):
    settings = {
        "sentence_bert_config.json": {"max_seq_length": sentence},
        "tokenizer_config.json": {"model_max_length": tokenizer},
        "config.json": {"max_position_embeddings": positions},
    }
    found = embed(write_model(tmp_path, settings), "rain " * 600, max_tokens=given)
    np.testing.assert_allclose(found, [unit(vectors(f"[CLS] {'rain ' * (read - 2)}[SEP]").mean(0))])


def test_each_distinct_text_runs_once_in_unpadded_batches(monkeypatch):
    plan, shapes, run = fitted(TINY), [], network.Network.run

    def record(self, ids, pooling):
        shapes.append(ids.shape)
        return run(self, ids, pooling)

    monkeypatch.setattr(network.Network, "run", record)
    texts = ["sun", "not rain", "rain", None, "wind"] * 500
    plan.transform(
        pl.DataFrame({"note": pl.Series(texts, dtype=pl.Enum([*{*texts} - {None}, "x"]))})
    )
    assert sorted(shapes) == [(1, 4), (3, 3)]


@pytest.mark.parametrize("mixes", [False, True])
def test_a_row_does_not_depend_on_its_batch(mixes, tmp_path, monkeypatch):
    monkeypatch.setattr(network, "_SORTED_TEXTS", 25)
    monkeypatch.setattr(network, "_BATCH_TOKENS", 16)
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(TOKENS[4:9], rng.integers(1, 5))) for _ in range(80)]
    plan = fitted(write_model(tmp_path, {"modules.json": [POOLING]}, mixes=mixes))
    alone = [plan.transform(notes(text))[0] for text in texts]
    np.testing.assert_array_equal(plan.transform(notes(*texts)), alone)


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_shows_only_in_a_terminal(is_terminal, monkeypatch):
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: is_terminal})()
    start = tqdm.tqdm.__init__
    at_once = partialmethod(lambda self, **options: start(self, **{**options, "delay": 0}))
    monkeypatch.setattr(tqdm.tqdm, "__init__", at_once)
    monkeypatch.setattr(sys, "stderr", screen)
    embed(TINY, "rain", "sun")
    assert ("Embedding" in screen.getvalue()) == is_terminal


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json"])
def test_a_saved_plan_refuses_other_files(name, tmp_path):
    (plan := fitted(write_model(tmp_path))).save(saved := tmp_path / "plan.json")
    original = (path := tmp_path / name).read_bytes()
    path.write_bytes(make_model.network(VECTORS + 1) if name == "model.onnx" else original + b" ")
    with pytest.raises(ht.FileError, match=f"{name}' is not the file that the plan was fitted"):
        ht.load(saved)
    path.unlink()
    with pytest.raises(ht.FileError, match=f"{name}' cannot be read"):
        ht.load(saved)
    path.write_bytes(original)
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    assert (ht.load(saved).transform(notes(TEXT)) == plan.transform(notes(TEXT))).all()


def test_a_saved_plan_asks_the_hub_for_the_commit_that_it_was_fitted_on(tmp_path, monkeypatch):
    write_model(tmp_path / "abc123")
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: tmp_path / "abc123")
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda _, name, revision: tmp_path / revision / name
    )
    fitted("owner/model").save(saved := tmp_path / "plan.json")
    assert json.loads(saved.read_text())["learned"][0]["state"]["commit"] == "abc123"
    assert (ht.load(saved).transform(notes(TEXT)) == embed(TINY, TEXT)).all()

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(ht.FileError, match=r"Commit abc123 of 'owner/model' could not be fetched"):
        ht.load(saved)


def offline(*_, **__):
    raise ConnectionError("no route")


def test_a_model_that_cannot_be_found_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(ht.FileError, match=r"'owner/model' is no folder.*no route"):
        fitted("owner/model")
    with pytest.raises(ht.FileError, match="has no ONNX weights"):
        fitted(tmp_path)


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"1_Pooling/config.json": {"pooling_mode": ["cls", "max"]}}, {}, "'cls and max' pooling"),
        ({"modules.json": [{"type": "a.Dense", "path": "2"}]}, {}, "ends in 'Dense'"),
        ({"config.json": [1]}, {}, "JSON settings in .* cannot be read"),
        ({"tokenizer.json": {"model": 1}}, {}, "tokenizer.json cannot be loaded"),
        ({}, {"output": "logits"}, "gives 'logits'. Choose a model for text embeddings"),
        ({}, {"vectors": VECTORS[:5]}, "the weights and the tokenizer belong together"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused(settings, options, message, tmp_path):
    with pytest.raises(ht.HithertoError, match=message):
        fitted(write_model(tmp_path, settings, **options))


def test_weights_outside_the_hashed_file_are_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(write_model(tmp_path, file="weights.bin"))
    Path("weights.bin").write_bytes(VECTORS.tobytes())
    with pytest.raises(ht.FileError, match="must be whole in that one file"):
        fitted(tmp_path)


def test_no_code_of_the_models_is_run(tmp_path, monkeypatch):
    settings = {
        "config.json": {"auto_map": {"AutoModel": "own_code.Model"}},
        "modules.json": [{**POOLING, "type": "own_code.Pooling"}],
    }
    (write_model(tmp_path, settings) / "own_code.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path)
    np.testing.assert_allclose(embed(tmp_path, TEXT), [6 * vectors(SPELLED).mean(0)])


def test_bad_arguments_are_refused(tmp_path):
    with pytest.raises(ht.PlanError, match="pooling= is one of 'mean', 'cls'"):
        ht.Embed("note", pooling="sum")
    with pytest.raises(ht.PlanError, match="model= is a folder or a hub's name"):
        ht.Embed("note", None)
    with pytest.raises(ht.ColumnError, match="'x' holds numbers, but text is needed"):
        ht.Plan([ht.Embed("x", TINY)]).fit(pl.DataFrame({"x": [1]}))
    with pytest.raises(ht.PlanError, match="takes at most 8 tokens"):
        fitted(write_model(tmp_path, {"config.json": {"max_position_embeddings": 8}}), max_tokens=9)


def test_without_the_extra_it_imports_and_fit_names_the_extra():
    script = """
import sys
sys.modules.update(onnxruntime=None, tokenizers=None, huggingface_hub=None)
import polars as pl, hitherto as ht
plan = ht.Plan([ht.Embed("note")])
try:
    plan.fit(pl.DataFrame({"note": ["rain"]}))
except ht.PlanError as error:
    print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "pip install '.[embed]'" in said
