"""`Embed` on its default model. These tests skip where that cannot be downloaded."""

import json
import re
from pathlib import Path

import huggingface_hub
import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.testing import sample_table

# What sentence-transformers gives. The last text is past its limit of 256 tokens.
WANTED = json.loads(Path(__file__).with_name("minilm_vectors.json").read_text())
RECIPE = Path(__file__).parents[3] / "docs/recipes/text.md"


@pytest.fixture(scope="module")
def plan():
    step = ht.Embed("note", max_tokens=256)
    try:
        huggingface_hub.hf_hub_download(step.model, "onnx/model.onnx")
    except Exception as error:
        pytest.skip(f"{step.model} cannot be downloaded: {error}")
    return ht.Plan([step], output="numpy").fit(pl.DataFrame({"note": ["rain"]}))


def test_it_agrees_with_sentence_transformers(plan):
    found = plan.transform(pl.DataFrame({"note": list(WANTED)}))
    np.testing.assert_allclose(found, list(WANTED.values()), atol=2e-5)


def test_a_saved_plan_gives_single_rows_the_numbers_of_a_batch(plan, tmp_path):
    table = sample_table(n=60).select("note")
    plan.save(tmp_path / "plan.json")
    live = ht.Live(ht.load(tmp_path / "plan.json"))
    alone = [list(live.features(row).values()) for row in table.to_dicts()]
    np.testing.assert_array_equal(alone, plan.transform(table))


@pytest.mark.usefixtures("plan")
def test_the_recipes_code_runs_quietly(capfd):
    (code,) = re.findall(r"^```python title=.*?\n(.*?)^```", RECIPE.read_text("utf-8"), re.M | re.S)
    exec(code, names := {})
    assert names["X"].shape[0] == 3
    assert capfd.readouterr().err == ""
