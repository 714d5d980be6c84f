"""Everything that a report says, as one JSON-ready dictionary. docs/report.md lists its keys."""

from dataclasses import asdict
from operator import contains
from statistics import fmean

import numpy as np
import pandas as pd

from pairlab.analysis import breakdowns
from pairlab.analysis.answer import short_answer
from pairlab.analysis.choice import describe_choice
from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import Entry, not_novel_to_all, split_into_entries
from pairlab.analysis.exposure import confounding_of, with_exposure
from pairlab.analysis.facts import DesignFacts, Facts, PlanFacts
from pairlab.analysis.findings import findings
from pairlab.analysis.gaps import judged_gap
from pairlab.analysis.geometry import by_nearest, by_transport
from pairlab.analysis.levels import by_level, by_unseen_pairs
from pairlab.analysis.limits import limits
from pairlab.analysis.methods import methods
from pairlab.analysis.new_levels import new_levels
from pairlab.analysis.raters import describe_raters
from pairlab.analysis.scores import score_of, scores_of
from pairlab.analysis.training_sets import training_sets_of
from pairlab.analysis.verdicts import Rules, rules_of
from pairlab.design.matrix import Matrix
from pairlab.wording import Json

NO_FACTS = Facts()


def summarize(trials: pd.DataFrame, facts: Facts = NO_FACTS) -> Json:
    """Scores run from 0 to 1, a gap is seen minus novel, and what the trials cannot give is None."""
    rules = rules_of(facts, trials)
    entries = split_into_entries(trials, facts)
    several_designs = len({entry.design for entry in entries} - {None}) > 1
    left_out = not_novel_to_all(entries) if several_designs else None
    matrix = entries[0].matrix if entries else facts.matrix or Matrix()
    policies = [_describe(entry, facts, rules, left_out) for entry in entries]
    summary = {
        "title": facts.title,
        "simulated": facts.simulated,
        "undrawn_factors": list(facts.undrawn),
        **{key: getattr(rules, key) for key in ("alpha", "margin", "sequential", "picks_best")},
        "factors": {key: factor.name for key, factor in matrix.factors.items()},
        "noun": matrix.noun,
        "policies": policies,
        "comparisons": compare_all(entries, facts),
        "choice": describe_choice(trials, facts) if rules.picks_best else None,
        "raters": describe_raters(trials, facts),
        "retraining": list(facts.retraining),
        "reading": list(facts.reading),
        "plan": facts.plan and _describe_plan(facts.plan),
    }
    stated = limits(summary, facts.checkpoints, stages_known=all(entry.stages for entry in entries))
    opening = {"answer": short_answer(summary), "findings": findings(summary)}
    return opening | summary | {"limits": stated, "methods": methods(summary, facts)}


def _describe(entry: Entry, facts: Facts, rules: Rules, left_out: np.ndarray | None) -> Json:
    scored, looks = entry.scored, entry.scored["look"].to_numpy()
    alpha = rules.level(looks)
    void = int(entry.trials["void"].sum())
    exposed, designs = with_exposure(entry, facts), training_sets_of(entry, facts)
    return {
        "name": entry.name,
        "policy": entry.policy,
        "design": entry.design,
        "unit": next((one.unit for one in facts.checkpoints if one.policy == entry.policy), None),
        "strategy": designs[0].strategy if designs else None,
        "demonstrations": fmean(sum(one.demonstrations.values()) for one in designs) if designs else None,
        "coverage": _coverage(designs, facts.matrix),
        "looks": len(np.unique(looks)),
        "alpha": alpha,
        **scores_of(scored, alpha),
        "gap": judged_gap(scored, rules),
        "novel_to_all": None
        if left_out is None or not entry.design
        else _novel_to_all(scored, left_out, alpha),
        "new_levels": new_levels(entry, exposed, alpha),
        "completion": scores_of(scored.assign(score=scored["completed"].astype(float)), alpha),
        "void": void,
        "unscored": len(entry.trials) - len(scored) - void,
        "earlier": len(entry.history) - len(entry.trials),
        "voids_as_zero": _voids_as_zero(entry.trials, rules) if void else None,
        "design_fits": exposed is not None if designs and len(scored) else None,
        "confounding": None if exposed is None else confounding_of(exposed, alpha),
        "funnel": breakdowns.funnel(scored, entry.stages),
        "seconds_to_success": breakdowns.time_to_success(scored),
        "weak": breakdowns.weak_spots(entry),
        "always_failed": breakdowns.always_failed(entry),
        "by_seed": breakdowns.by_seed(scored),
        "by_step": breakdowns.by_step(entry.history, alpha),
        "by_sitting": breakdowns.by_sitting(scored, alpha),
        **by_transport(scored, facts.matrix, alpha),
        "by_nearest": by_nearest(exposed, alpha),
        **by_level(entry, designs, alpha),
        "by_unseen_pairs": by_unseen_pairs(entry, exposed, alpha),
    }


def _coverage(designs: list[DesignFacts], matrix: Matrix | None) -> float | None:
    """The share of the matrix's conditions that were demonstrated."""
    if not (designs and matrix):
        return None
    levels = [set(factor.levels) for factor in matrix.factors.values()]
    counts = (
        sum(count > 0 and all(map(contains, levels, each)) for each, count in one.demonstrations.items())
        for one in designs
    )
    return fmean(counts) / matrix.size


def _novel_to_all(scored: pd.DataFrame, left_out: np.ndarray, alpha: float) -> Json | None:
    """A level that only some designs miss counts here, so that all are scored on the same conditions."""
    return score_of(scored[(scored["novel"] | scored["new_level"]) & ~scored["unit"].isin(left_out)], alpha)


def _voids_as_zero(trials: pd.DataFrame, rules: Rules) -> Json:
    zeroed = trials.assign(score=trials["score"].mask(trials["void"], 0.0)).dropna(subset="score")
    return scores_of(zeroed, rules.level(zeroed["look"].to_numpy())) | {"gap": judged_gap(zeroed, rules)}


def _describe_plan(plan: PlanFacts) -> Json:
    return {
        "id": plan.id,
        "locked_at": plan.locked_at,
        "planned_trials": plan.planned_trials,
        "rubric": dict(plan.rubric),
        "unblinded_after": plan.unblinded_after,
        "scorer": plan.scorer,
        "rescored": plan.rescored,
        "uncounted": plan.uncounted,
        "amendments": [asdict(each) | {"changes": list(each.changes)} for each in plan.amendments],
    }
