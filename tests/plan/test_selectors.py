import pytest

import hitherto as ht
from hitherto import Col, Columns
from hitherto.columns.fields import Field, Kind
from hitherto.graph.selectors import expand, expand_names, has_selectors
from hitherto.io.plan_text import parse_feature
from hitherto.testing import check_step

FIELDS = {
    field.name: field
    for field in [
        Field("time", Kind.TIME),
        Field("s2"),
        Field("s1"),
        Field("speed[km/h]"),
        Field("open", Kind.FLAG),
        Field("size", Kind.CATEGORY),
        Field("zone", levels=(1, 2)),
        Field("note", Kind.TEXT),
        Field("joined", Kind.TIME),
        Field("y"),
        Field("orders.amount"),
    ]
}
AROUND = (FIELDS, ["time", "y"], ["orders"])
S, NAMES = Columns("s?"), ["s2", "s1"]


class Gap(ht.Step):
    def __init__(self, columns, by=None):
        super().__init__(columns, over="1h", by=by)


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        (Columns(), [*NAMES, "speed[km/h]", "open", "size", "zone", "note", "joined"]),
        (Columns(kind="number", exclude=["speed[km/h]", "y"]), [*NAMES, "open"]),
        (Columns(kind="category"), ["size", "zone"]),
        (Columns(["n*", "s*"], ["text", "category"]), ["size", "note"]),
        (Columns("o*"), ["open"]),
        (Columns("orders.*"), ["orders.amount"]),
        (Columns("s*", exclude="s[a-z]*"), NAMES),
    ],
    ids=repr,
)
def test_what_is_picked(selector, names):
    assert expand([selector], *AROUND) == list(map(Col, names))
    assert expand_names(selector, *AROUND) == names
    assert parse_feature(repr(selector)) == selector


@pytest.mark.parametrize(
    ("step", "by_hand"),
    [
        (ht.Rolling(S, "mean", 3, name="m"), ht.Rolling(NAMES, "mean", 3, name="m")),
        (ht.Lag(x=["y", S], lags=1), ht.Lag(x=["y", *NAMES], lags=1)),
        (ht.Fill("y", S, ht.Lag(S, 1)), ht.Fill("y", *NAMES, ht.Lag(NAMES, 1))),
        (ht.Interact(S), ht.Interact(*NAMES)),
        (ht.Ewm("y", "1h", by=S), ht.Ewm("y", "1h", by=NAMES)),
        (Gap(S, S), Gap(Col(NAMES), NAMES)),
        (ht.Lag(S, 1) - S, ht.Lag(NAMES, 1) - Col(NAMES)),
        (Col("y") > Columns("s1"), Col("y") > Col("s1")),
        (ht.Fill("note", value=Columns("size")), ht.Fill("note", value=Col("size"))),
        (ht.Where(~Columns("open"), abs(S)), ht.Where(~Col("open"), abs(Col(NAMES)))),
    ],
    ids=lambda step: repr(step)[:40],
)
def test_a_step_is_rebuilt_as_it_would_be_written_by_hand(step, by_hand):
    assert has_selectors(["a", step])
    assert not has_selectors(["a", by_hand])
    assert repr(expand([step], *AROUND)) == repr([by_hand])
    assert parse_feature(repr(step)) == step


def test_what_has_no_selector_is_left_alone():
    step = ht.Lag("Columns()", 1)
    assert not has_selectors([step, "Columns()"])
    assert expand([step], *AROUND)[0] is step
    assert expand_names("s1", *AROUND) == "s1"
    assert expand_names(["s1", S], *AROUND) == ["s1", "s2"]


def test_arithmetic_on_many_columns_keeps_the_contract():
    many = Columns("?") / ht.Rolling(Columns("?"), "max", 3) > 0.5
    check_step(*expand([many], {name: Field(name) for name in ("x", "y")}, []))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Columns('S*')", "picks no column. No name matches. The columns are 'time', 's2'"),
        ("Columns('*.amount')", "starts with its name and a dot"),
        ("Columns('y')", "matches only 'y', but it never picks"),
        ("Columns('note', 'category')", "Strings are 'text' unless"),
        ("Columns(exclude='opne')", "matches no column. Did you mean .*'open'"),
        ("Columns(kind='numbers')", "Did you mean 'number'"),
        ("Columns(1)", "pattern= takes column names"),
        ("Columns(name='a')", "takes no name="),
    ],
)
def test_mistakes_are_explained(text, message):
    with pytest.raises(ht.HithertoError, match=message):
        expand([parse_feature(text)], *AROUND)
