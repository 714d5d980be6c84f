"""When a sequential plan may stop."""

import pandas as pd

from pairlab.analysis.comparisons import compare_all
from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.analysis.verdicts import rules_of


def all_decided(trials: pd.DataFrame, facts: Facts) -> bool:
    """Whether the report on these trials would give every comparison a verdict. Never, under a fixed plan."""
    if not rules_of(facts, trials).sequential:
        return False
    entries = split_into_entries(trials, facts)
    tried = {(entry.policy, entry.design) for entry in entries}
    awaited = {(checkpoint.policy, checkpoint.design or None) for checkpoint in facts.checkpoints} - tried
    verdicts = {comparison["verdict"] for comparison in compare_all(entries, facts)}
    return bool(verdicts) and not awaited and verdicts.isdisjoint({None, "undecided"})
