"""Damaged plans, steps and durations are read or refused, quickly and in little memory."""

import random
import re
import time
import tracemalloc
from collections import Counter

import pytest

import hitherto as ht
from hitherto.io.plan_file import parse_plan_file
from hitherto.io.plan_text import parse_step, step_classes
from hitherto.time.spans import parse_span

PLAN = """time = ["day", "hour"]
by = "store"
target = "sales"
horizon = "1d"
known = ["promo"]
delay = { temp = "1h" }
features = ["promo", "Lag('sales', ['1d', '7d'])", "Col('promo') * -2"]
[read]
missing = { sales = [-200, "?"] }
date_format = "%d/%m/%Y"
time_zone = "Europe/Berlin"
encoding = "utf-8"
skip_lines = [-1]
"""
STEP = "Fill(Lag(Col('a') / 2, ['1d', 7], ties='last'), Rolling('a', 'mean', over='7d'), name='b')"
LITERALS = [
    *("0", "1", "-1", "2.5", "1e999", "9" * 30, "9" * 400, "''", "'a'", "'7d'", "'all'", "'mean'"),
    *("'é\\0'", "'\\ud800'", "[]", "[[]]", "[1, 'a']", "['a', 'b']", "{}", "{'a': 1}", "(1, 2)"),
    *("None", "True", "Col('a')", "Calendar('hour')"),
]
PIECES = [
    *LITERALS,
    *"()[]{},.=*/+-'\"\\#\n\0 %",
    *("true", "nan", "1979-05-27", "__import__('os')", "lambda: 0", "**", "9" * 5000, "٣", "²"),
    *("(" * 300, "[" * 3000, "-" * 3000, "+1" * 3000, "a." * 3000, "Col(" * 150, "1d" * 3000),
    *("ms", "mo", "y", "h"),
]


def damaged(text, chance):
    tokens = re.findall(r"'[^']*'|\w+|.", text, re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(tokens) + 1)
        tokens[at : at + chance.randint(0, 2)] = [chance.choice([*PIECES, *tokens, ""])]
    return "".join(tokens)


def any_call(chance):
    name, step = chance.choice(sorted(step_classes().items()))
    keywords = [*step.__init__.__code__.co_varnames[1:8], "name"]
    arguments = chance.choices(LITERALS + ["'a'"] * 12, k=chance.randint(0, 3))
    arguments += [
        f"{word}={chance.choice(LITERALS)}"
        for word in chance.sample(keywords, chance.randint(0, 1))
    ]
    return f"{name}({', '.join(arguments)})"


def resolve(text):
    ht.Plan(**parse_plan_file(text.encode()).arguments)._resolve()


@pytest.mark.parametrize(
    ("parse", "invent", "cases"),
    [
        (resolve, lambda chance: damaged(PLAN, chance), 200),
        (parse_step, lambda chance: damaged(STEP, chance), 300),
        (parse_step, any_call, 800),
        (lambda text: parse_span(text, "lag"), lambda chance: damaged("1d", chance), 1000),
    ],
    ids=["plan", "step", "arguments", "duration"],
)
def test_only_our_errors(parse, invent, cases):
    chance, outcomes = random.Random(0), Counter()
    resolve(PLAN)
    tracemalloc.start()
    try:
        for _ in range(cases):
            text, start = invent(chance), time.process_time()
            try:
                parse(text)
                outcomes["read"] += 1
            except ht.HithertoError:
                outcomes["refused"] += 1
            except Exception as error:
                error.add_note(f"Parsing {text[:500]!r}")
                raise
            assert time.process_time() - start < 5, text[:500]
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()
    assert outcomes["read"]
    assert outcomes["refused"]
