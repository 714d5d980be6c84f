"""Everything that a report says, as one JSON-ready dictionary. docs/report.md lists its keys."""

from dataclasses import asdict
from statistics import fmean

import numpy as np
import pandas as pd

from pairlab.analysis import breakdowns
from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import Entry, seen_by_any, split_into_entries
from pairlab.analysis.exposure import confounding_of, designs_of, with_exposure
from pairlab.analysis.facts import Facts, PlanFacts
from pairlab.analysis.findings import findings
from pairlab.analysis.geometry import by_nearest, by_transport
from pairlab.analysis.limits import limits
from pairlab.analysis.scores import completed, gap_of, score_of, scores_of
from pairlab.analysis.verdicts import Rules, judge, more_trials, rules_of
from pairlab.wording import Json

NO_FACTS = Facts()


def summarize(trials: pd.DataFrame, facts: Facts = NO_FACTS) -> Json:
    """Scores run from 0 to 1, a gap is seen minus novel, and what the trials cannot give is None."""
    rules = rules_of(facts)
    entries = split_into_entries(trials, facts)
    several_designs = len({entry.design for entry in entries} - {None}) > 1
    seen = seen_by_any(entries) if several_designs else None
    policies = [_describe(entry, facts, rules, seen) for entry in entries]
    summary = {
        "title": facts.title,
        "simulated": facts.simulated,
        **rules._asdict(),
        "policies": policies,
        "comparisons": compare_all(entries, facts),
        "plan": facts.plan and _describe_plan(facts.plan),
    }
    return {"findings": findings(summary)} | summary | {"limits": limits(summary, facts.checkpoints)}


def _describe(entry: Entry, facts: Facts, rules: Rules, seen: np.ndarray | None) -> Json:
    scored, alpha = entry.scored, rules.alpha
    void = int(entry.trials["void"].sum())
    exposed, designs = with_exposure(entry, facts), designs_of(entry, facts)
    zeroed = entry.trials.assign(score=entry.trials["score"].mask(entry.trials["void"], 0.0)).dropna(
        subset="score"
    )
    novel_to_all = scored[scored["novel"] & ~scored["unit"].isin([] if seen is None else seen)]
    return {
        "name": entry.name,
        "policy": entry.policy,
        "design": entry.design,
        "unit": next((one.unit for one in facts.checkpoints if one.policy == entry.policy), None),
        "strategy": designs[0].strategy if designs else None,
        "demonstrations": fmean(sum(one.demonstrations.values()) for one in designs) if designs else None,
        **scores_of(scored, alpha),
        "gap": _judged_gap(scored, rules),
        "novel_to_all": None if seen is None else score_of(novel_to_all, alpha),
        "completion": scores_of(scored.assign(score=completed(scored).astype(float)), alpha),
        "void": void,
        "unscored": len(entry.trials) - len(scored) - void,
        "earlier": len(entry.history) - len(entry.trials),
        "voids_as_zero": scores_of(zeroed, alpha) | {"gap": _judged_gap(zeroed, rules)} if void else None,
        "design_fits": exposed is not None if designs and len(scored) else None,
        "confounding": None if exposed is None else confounding_of(exposed, alpha),
        "funnel": breakdowns.funnel(scored),
        "seconds_to_success": breakdowns.time_to_success(scored),
        "weak": breakdowns.weak_spots(scored),
        "by_seed": breakdowns.by_seed(scored),
        "by_step": breakdowns.by_step(entry.history, alpha),
        "by_sitting": breakdowns.by_sitting(scored, alpha),
        **by_transport(scored, facts.matrix, alpha),
        "by_nearest": by_nearest(exposed, alpha),
    }


def _judged_gap(scored: pd.DataFrame, rules: Rules) -> Json | None:
    gap = gap_of(scored, rules.alpha)
    if gap is None:
        return None
    verdict = judge(gap["low"], gap["high"], rules.margin)
    more = more_trials(**gap, trials=len(scored), rules=rules) if verdict == "undecided" else None
    return gap | {"verdict": verdict, "more_trials": more}


def _describe_plan(plan: PlanFacts) -> Json:
    return {
        "id": plan.id,
        "locked_at": plan.locked_at,
        "planned_trials": plan.planned_trials,
        "rubric": dict(plan.rubric),
        "unblinded_after": plan.unblinded_after,
        "amendments": [asdict(each) | {"changes": list(each.changes)} for each in plan.amendments],
    }
