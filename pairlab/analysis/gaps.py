"""The verdict on a gap."""

import numpy as np
import pandas as pd

from pairlab.analysis.scores import gap_of
from pairlab.analysis.verdicts import Rules, judge, more_trials
from pairlab.wording import Json


def judged_gap(scored: pd.DataFrame, rules: Rules) -> Json | None:
    """Seen minus novel in one entry's scored trials; None where either has none."""
    seen, novel = (scored["look"].to_numpy()[scored[split].to_numpy()] for split in ("seen", "novel"))
    if not (len(seen) and len(novel)):
        return None
    looks = np.concatenate([seen, novel]).clip(max(seen.min(), novel.min()))  # before that there was no gap
    gap = gap_of(scored, level := rules.level(looks))
    assert gap is not None
    verdict = judge(gap["low"], gap["high"], rules.margin)
    more = more_trials(**gap, looks=looks, rules=rules, trials=len(looks)) if verdict == "undecided" else None
    return gap | {"verdict": verdict, "more_trials": more, "looks": len(np.unique(looks)), "alpha": level}
