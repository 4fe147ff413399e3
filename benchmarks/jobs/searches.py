"""`suggest` over the Formula 1 tables. Each note gives the search's own time, and its score."""

import warnings
from functools import partial

import hitherto as ht
from benchmarks.harness import Race, job
from benchmarks.jobs.text import DATA


def search(task):
    """The time includes reading the tables, and fitting and scoring a model on the plan."""
    from benchmarks.suggestions import measure_races

    def run():
        with warnings.catch_warnings(action="ignore", category=ht.HithertoWarning):
            race.notes[:] = measure_races(task, DATA / "f1", True).splitlines()[:1]

    race = Race(run, limit=20, runs=1)
    return race


for task in ("dnf", "top3", "position"):
    job(f"Suggesting over sources: {task}")(partial(search, task))
