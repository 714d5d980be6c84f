"""How far further raters agree with the trials' scores, and whether a verdict depends on the rater."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pairlab.analysis.agreement import differ, share_agreeing, weighted_kappa
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.factors import columns_of
from pairlab.analysis.facts import Facts, RatingFacts
from pairlab.analysis.intervals import Interval
from pairlab.analysis.rater_verdicts import check_verdicts, outcomes_of
from pairlab.analysis.trials import RATING_PREFIX, complete
from pairlab.design.matrix import Condition
from pairlab.naming import folded_name
from pairlab.wording import Json


def describe_raters(trials: pd.DataFrame, facts: Facts) -> list[Json]:
    """One for each rater who rated a trial that has a score. docs/raters.md lists the keys."""
    if not (columns := [str(name) for name in trials if str(name).startswith(RATING_PREFIX)]):
        return []
    sheet_rows, trials = trials.index, complete(trials).reset_index(drop=True)
    trials["score"] = trials["score"].mask(trials["void"])
    scored = trials["score"].notna()
    if not (columns := [name for name in columns if trials.loc[scored, name].notna().any()]):
        return []
    entries, reported = split_into_entries(trials, facts), outcomes_of(trials, facts)
    keys = pd.concat(entry.history[["unit"]].assign(name=entry.name) for entry in entries)
    rows, factors = trials.join(keys).assign(row=sheet_rows)[scored], columns_of(entries[0].matrix)
    described = []
    for column in columns:
        name = column.removeprefix(RATING_PREFIX)
        both, known = rows.assign(rating=rows[column]).dropna(subset="rating"), facts.ratings.get(name, {})
        described.append(
            {"name": name, "trials": len(both), "scored": len(rows)}
            | _agreement(both, entries[0].rules.alpha)
            | _conduct(name, both, rows["trial"], known)
            | {
                "by_policy": _by_policy(both, [entry.name for entry in entries]),
                "verdicts": check_verdicts(trials, facts, entries, reported, trials[column].where(scored)),
                "disagreements": _disagreements(both, factors, known),
            }
        )
    return described


def _agreement(both: pd.DataFrame, alpha: float) -> Json:
    def figures(interval: Interval) -> Json:
        return {key: float(value) for key, value in interval._asdict().items()}

    first, second, units = (both[column].to_numpy() for column in ("score", "rating", "unit"))
    kappa = weighted_kappa(first, second, units, alpha)
    return {
        "units": len(np.unique(units)),
        "agreement": figures(share_agreeing(first, second, units, alpha)),
        "kappa": kappa and figures(kappa),
        "varies": bool(np.ptp(first) and np.ptp(second)),
    }


def _conduct(name: str, both: pd.DataFrame, scored: pd.Series, known: Mapping[str, RatingFacts]) -> Json:
    """How the ratings came about. Of a sheet, only the names tell anything."""
    given = [known[trial] for trial in both["trial"].dropna() if trial in known]
    scorers = both["scorer"].value_counts()
    return {
        "blind": sum(one.blind for one in given),
        "own": sum(int(n) for scorer, n in scorers.items() if folded_name(str(scorer)) == folded_name(name)),
        "rescored": sum(one.rescored for one in given),
        "unrated": [
            {"trial": trial, "note": known[trial].note}
            for trial in scored.dropna()
            if trial in known and not known[trial].rated
        ],
    }


def _by_policy(both: pd.DataFrame, names: list[str]) -> list[Json]:
    groups = dict(iter(both[["name", "score", "rating"]].groupby("name")))
    return [
        {
            "name": name,
            "trials": len(rows),
            "agreeing": int((~differ(rows["score"].to_numpy(), rows["rating"].to_numpy())).sum()),
            "first": float(rows["score"].mean()),
            "rater": float(rows["rating"].mean()),
        }
        for name in names
        if (rows := groups.get(name)) is not None
    ]


def _disagreements(both: pd.DataFrame, factors: list[str], known: Mapping[str, RatingFacts]) -> list[Json]:
    """The largest first."""
    rows = both[differ(both["score"].to_numpy(), both["rating"].to_numpy())]
    rows = rows.iloc[np.argsort(-(rows["score"] - rows["rating"]).abs().round(6).to_numpy(), kind="stable")]
    texts = rows[["trial", "name", "placement", *factors]].fillna("").to_numpy(object)
    return [
        {
            "trial": trial or None,
            "row": None if trial else row,
            "policy": name,
            "condition": str(Condition(*levels)) if levels else placement or None,
            "first": first,
            "rater": rating,
            "note": known[trial].note if trial in known else None,
        }
        for (trial, name, placement, *levels), row, first, rating in zip(
            texts, *(rows[column].tolist() for column in ("row", "score", "rating")), strict=True
        )
    ]
