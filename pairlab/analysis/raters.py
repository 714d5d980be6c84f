"""How far further raters agree with the trials' scores, and whether a verdict depends on the rater."""

import pandas as pd

from pairlab.analysis.facts import Facts
from pairlab.wording import Json


def describe_raters(trials: pd.DataFrame, facts: Facts) -> list[Json]:
    return []
