"""The order in which candidates are tried, and how the budget is shared among them."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from time import monotonic
from typing import Any

from hitherto.analysis.suggest import candidates
from hitherto.analysis.suggest.cycles import Cycles, find_cycles, spell_period
from hitherto.analysis.suggest.finals import Finals
from hitherto.analysis.suggest.history import HistoryCandidates
from hitherto.analysis.suggest.logs import Summaries
from hitherto.analysis.suggest.own_model import as_given_to, halve, pool_of
from hitherto.analysis.suggest.profile import Profile
from hitherto.analysis.suggest.sampling import rows_to_score
from hitherto.analysis.suggest.search import Search
from hitherto.analysis.suggest.setting import Setting
from hitherto.analysis.suggest.signals import shapes
from hitherto.errors import ColumnError, shorten
from hitherto.graph.step import Input

# The default model is fitted to classes on up to so many rows for each second of the budget.
_FINAL_ROWS = 400


def choose(
    setting: Setting, usable: list[Profile], model: Any, start: float, seconds: float
) -> list[Input]:
    own = [p for p in usable if setting.is_known(p.name) and not p.is_text]
    texts = [p for p in usable if setting.is_known(p.name) and p.is_text]
    is_small = bool(setting.target.classes) and len(setting.data) <= _FINAL_ROWS * seconds
    has_finals = bool(texts) or is_small or model is not None
    search = Search(
        setting, rows_to_score(seconds), start + seconds * (0.45 if has_finals else 0.95)
    )
    simple = _search(search, setting, usable, own, with_products=model is None)
    features = [each.step for each in search.chosen]
    finals = Finals(setting, start + 0.95 * seconds, model)
    plain = [candidates.plain(p) for p in own if p.name not in setting.roles.by]
    if model is not None:
        pool = pool_of(search, plain, monotonic() + 0.1 * seconds)
        halve(finals, as_given_to(model, pool))
        features = as_given_to(model, search.chosen)
        if finals.error and not finals.features:
            raise finals.error
    elif has_finals and (finals.enter(features) or not features) and not texts:
        finals.enter(simple)
        finals.enter([each.step for each in plain])
    features = finals.features or features
    for profile in texts:
        single, pairs = candidates.words(profile)
        before = features
        # Words may be all that there is, so they stay unless they were seen not to help.
        if finals.enter([*before, single]) or finals.is_cut_short or not before:
            features = [*before, single]
            for entry in ([*before, pairs], [single] if profile is texts[0] else []):
                features = entry if finals.enter(entry) else features
    if not features:
        features = _least_plan(setting, search)
    is_cut_short = search.is_cut_short or finals.is_cut_short
    setting.notes.append(
        f"Kept {len(features)} of {len(search.tried) + 2 * len(texts)} features tried."
        + " The budget ran out: a longer one may find more." * is_cut_short
    )
    return features


def _search(
    search: Search, setting: Setting, usable: list[Profile], own: list[Profile], with_products: bool
) -> list[Input]:
    """Gives the features that were chosen before products were tried."""
    cycles = find_cycles(setting)
    setting.notes += _describe(cycles, setting)
    history = HistoryCandidates(setting, cycles)
    basic = _in_turns(candidates.own_columns(own, setting), candidates.calendar(setting, cycles))
    logs = [Summaries(log, setting) for log in setting.logs]
    past = _in_turns(history.of_target(), *(log.usual() for log in logs))
    unkeyed = [profile for profile in own if profile.name not in setting.roles.by]
    finer = [*history.by_other_keys(usable), *candidates.curves(unkeyed, setting)]
    others = [history.of_columns(usable), shapes(usable, setting), *(log.finer() for log in logs)]
    finer += _in_turns(*others)
    search.extend(_in_turns(basic, past), 0.35)
    search.extend(finer, 0.3)
    search.prune()
    simple = [each.step for each in search.chosen]
    for _ in range(3 * with_products):
        fresh = [x for x in candidates.products(search.chosen, basic) if x not in search.tried]
        helped = search.extend(fresh, 0.6)
        # What was of no use alone may be beside the new features.
        helped |= search.extend(chain(past, basic, finer), 0.5)
        search.prune()
        if not helped:
            break
    return simple


def _in_turns(*lists: Iterable[candidates.Candidate]) -> list[candidates.Candidate]:
    """One of each at a time, so that a short budget sees some of every kind."""
    return list(filter(None, chain(*zip_longest(*lists))))


def _least_plan(setting: Setting, search: Search) -> list[Input]:
    if not search.tried:
        reasons = "".join(f" Left out {x!r}, as {why}." for x, why in setting.left_out.items())
        raise ColumnError(
            f"There is nothing to predict {setting.target.name!r} from.{shorten(reasons, 400)} "
            "Add columns or a time, or list those to trust in known=."
        )
    setting.notes.append("No feature beat a constant guess, so this plan is only a starting point.")
    return [next(iter(search.tried)).step]


def _describe(cycles: Cycles, setting: Setting) -> list[str]:
    step = setting.pace.nanos
    lengths = " and ".join(
        spell_period(steps, step) if step else f"{steps:.4g} steps"
        for steps in sorted(cycles.periods)
    )
    return [f"The target repeats every {lengths}."] if lengths else []
