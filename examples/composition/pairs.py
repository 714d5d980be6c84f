"""Which pairs of factors compose: `python examples/composition/pairs.py examples/composition`.

The L shows each level with all other factors at its base. For two factors, the trials that leave the
others there are a study of their own, whose novel conditions change exactly those two at once.
A least-squares fit to the trials of all designs then gives the cost of two levels that were never together.
"""

import sys
from itertools import combinations

import numpy as np
import pandas as pd

from pairlab.analysis.summary import summarize
from pairlab.analysis.trials import column_of
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.results import study_facts, trial_table
from pairlab.store.folder import Study
from pairlab.wording import Json

DESIGN = "l"


def by_pair(study: Study) -> dict[tuple[str, str], Json]:
    """For each two factors, the L's entry in a summary of their trials."""
    trials, facts = trial_table(study, plan_trials(study)), study_facts(study)
    corner = study.settings.designs[DESIGN].base
    assert corner, "the L names its base"
    base = study.settings.matrix.levels_of(corner)
    off_base = pd.DataFrame({key: trials[column_of(key)] != level for key, level in base.items()})
    entries = {}
    for pair in combinations(base, 2):
        own = (trials["design"] == DESIGN) & ~off_base.drop(columns=list(pair)).any(axis=1)
        [entries[pair]] = [one for one in summarize(trials[own], facts)["policies"] if one["gap"]]
    return entries


def costs(study: Study, seed: int) -> dict[tuple[str, str], float]:
    """The score lost where two factors' levels were shown only apart, allowing for design and level."""
    trials, draws = trial_table(study, plan_trials(study)), study.draws
    trials = trials[(trials["seed"] == seed) & trials["split"].isin(["seen", "novel"])]
    keys = list(draws.matrix.factors)
    columns, pairs = [column_of(key) for key in keys], list(combinations(range(len(keys)), 2))
    shown = {name: draws.designs[draws.design_key(name, seed)].pairs for name in study.settings.designs}
    apart = [
        [not any((one[a], one[b]) == (levels[a], levels[b]) for one in shown[design]) for a, b in pairs]
        for design, *levels in trials[["design", *columns]].to_numpy().tolist()
    ]
    terms = np.hstack([apart, pd.get_dummies(trials[["design", *columns]])]).astype(float)
    effects = np.linalg.lstsq(terms, trials["score"].to_numpy(float))[0]
    return {(keys[a], keys[b]): -effect for (a, b), effect in zip(pairs, effects, strict=False)}


def percent(figure: Json, key: str) -> str:
    return f"{100 * figure[key]:.1f} ({100 * figure['low']:.0f} to {100 * figure['high']:.0f})"


def main(study: Study) -> None:
    by_seed = [costs(study, seed) for seed in study.settings.training.seeds]
    print("| factors | L: seen | L: both changed | L: gap | cost, seed by seed |\n" + "| --- " * 5 + "|")
    for pair, entry in by_pair(study).items():
        scores = [percent(entry[split], "score") for split in ("seen", "novel")]
        lost = ", ".join(f"{round(100 * one[pair])}" for one in by_seed)
        print("|", " | ".join([", ".join(pair), *scores, percent(entry["gap"], "estimate"), lost]), "|")


if __name__ == "__main__":
    main(Study(sys.argv[1]))
