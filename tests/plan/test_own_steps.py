from datetime import date

import numpy as np
import polars as pl
import pytest

import hitherto as ht

TABLE = pl.DataFrame({"x": [1, 2, 9], "y": [0, 0, 1], "day": [date(2024, 1, d) for d in (1, 2, 5)]})


class Remembers(ht.Step):
    def fit(self, x, day):
        return {"ends": x[[0, -1]], "none": np.nan, "start": day.min(), "step": day[1] - day[0]}

    def compute(self, x, day, ends, none, start, step):
        return {"doubled": x + sum(2 * ends - 1), "none": x + none, "age": (day - start) / step}


class Doubled(ht.Step):
    def compute(self, x):
        return 2 * x


class NoInputs(Doubled):
    def __init__(self, x):
        self.x = x


class ReturnsSelf(Doubled):
    def fit(self, x):
        return self


class LearnsUnused(Doubled):
    def fit(self, x):
        return {"top": x.max()}


class SetsAttribute(Doubled):
    def fit(self, x):
        self.top = x.max()


def test_compute_gets_learned_numpy_values_as_fit_gave_them_even_after_loading(tmp_path):
    plan = ht.Plan([Remembers("x", "day")]).fit(TABLE)
    plan.save(tmp_path / "plan.json")
    for fitted in plan, ht.load(tmp_path / "plan.json"):
        assert fitted.transform(TABLE).rows() == [(19, None, 0), (20, None, 1), (27, None, 4)]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Doubled(["x", "y"]), "compute must take one array for each of 'x', 'y'"),
        (Doubled("x", "y", over=2), "compute must take one array for each of 'x', 'y'"),
        (Remembers("x"), "fit must take one array for each of 'x'"),
        (LearnsUnused("x"), "and 'top' from fit as keywords"),
        (Doubled("x", over=2), "one number for each of 2 rows"),
        (NoInputs("x"), "pass its inputs to super"),
        (ReturnsSelf("x"), "fit must return a dict"),
    ],
)
def test_a_step_written_wrongly_is_told_how(step, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Plan([step]).fit_transform(TABLE)


def test_learning_into_an_attribute_is_told_to_return_a_dict():
    with pytest.raises(AttributeError, match="setting top, return what fit learns as a dict"):
        ht.Plan([SetsAttribute("x")]).fit(TABLE)
