"""The checkpoints that a table of trials holds, for a plan that picks the best."""

from functools import cached_property

import numpy as np
import pandas as pd

from pairlab.analysis.posterior import Posterior, Tally

KEYS = ["policy", "design", "seed", "step"]


class Contenders:
    """Of a table that `trials.complete` gave. A checkpoint without a score is none."""

    def __init__(self, trials: pd.DataFrame) -> None:
        trials = trials.reset_index(drop=True)
        self._trials = trials.assign(key=trials.groupby(KEYS, dropna=False).ngroup())
        scored = self._trials[trials["score"].notna() & ~trials["void"]]
        # A checkpoint that is named twice has the very same trials under both names.
        named = scored["trial"].notna() & scored["checkpoint"].notna()
        first = scored.groupby(["checkpoint", "trial"])["key"].transform("min").where(named, scored["key"])
        self._scored = scored[first == scored["key"]]
        self.rows = self._scored.drop_duplicates("key").sort_values("key")
        """A trial of each, in an order that does not depend on the table's."""
        self._numbers = pd.Series(np.arange(len(self.rows)), self.rows["key"])
        self._stands_for = first.groupby(scored["key"]).min().map(self._numbers)

    @cached_property
    def posterior(self) -> Posterior:
        numbers, scores = self._scored["key"].map(self._numbers), self._scored["score"]
        return Posterior(Tally.of(numbers.to_numpy(), scores.to_numpy(), len(self.rows)))

    def voids(self) -> list[int]:
        return [int(count) for count in self._trials.groupby("key")["void"].sum()[self.rows["key"]]]

    def of_leaders(self) -> np.ndarray:
        """Marks the trials of each policy and design's leading checkpoint."""
        if self.rows.empty:
            return np.ones(len(self._trials), bool)
        chances = self._trials["key"].map(self._stands_for.map(pd.Series(self.posterior.chances)))
        ranked = self._trials.assign(chance=chances).sort_values(["chance", "key"], ascending=[False, True])
        leaders = ranked.drop_duplicates(["policy", "design"])["key"]
        return self._trials["key"].isin(leaders).to_numpy()
