"""The verdict on a gap."""

import pandas as pd

from pairlab.analysis.scores import gap_of
from pairlab.analysis.verdicts import Rules, judge, more_trials
from pairlab.wording import Json


def judged_gap(scored: pd.DataFrame, rules: Rules) -> Json | None:
    """Seen minus novel in one entry's scored trials; None where either has none."""
    gap = gap_of(scored, rules.alpha)
    if gap is None:
        return None
    verdict = judge(gap["low"], gap["high"], rules.margin)
    more = more_trials(**gap, trials=len(scored), rules=rules) if verdict == "undecided" else None
    return gap | {"verdict": verdict, "more_trials": more}
