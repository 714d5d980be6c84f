"""Exchange search for any number of factors, and around conditions that are fixed.

It changes one condition's level at a time, so its cost hardly grows with the size of the matrix.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from pairlab.design.graph import all_but, indices, is_one_piece
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.model import Model, signed_noise
from pairlab.design.pair_search import TOLERANCE, first_least
from pairlab.naming import seed_from

MIN_STARTS, MAX_STARTS = 8, 250
MOVES_WEIGHED = 300
"""At each step, of each kind; a larger design weighs a sample of its moves."""
EFFORT = 500_000_000
"""Entries of a covariance to read or write in all. A clock in its place would make machines disagree."""
EFFORT_A_STEP = 50_000
_TIE_BREAKS = 2**20


def search_levels(matrix: Matrix, count: int, seed: int, fixed: Sequence[Condition]) -> list[Condition]:
    """The best of several searches: most even, then connected, then least variance."""
    model, factors = Model(matrix), matrix.factors.values()
    free = all_but(matrix, matrix.forbidden | matrix.reserved | frozenset(fixed))
    searches, effort = [], 0
    for start in range(min(max(matrix.size // 4, MIN_STARTS), MAX_STARTS)):
        # Unlike Generator's methods, a bit generator's raw stream is fixed across NumPy versions.
        bits = np.random.PCG64(seed_from("optimal", seed, start))
        search = _Search(model, free.copy(), indices(matrix, fixed).T, count, bits)
        search.run()
        chosen = [
            Condition(*(factor.levels[level] for factor, level in zip(factors, levels, strict=True)))
            for levels in search.chosen
        ]
        searches.append(((search.unevenness(), not is_one_piece(matrix, chosen)), search.variance, chosen))
        if (effort := effort + search.effort) + search.effort > EFFORT:
            break
    least_flaws = min(flaws for flaws, _, _ in searches)
    variances = np.array([variance if flaws == least_flaws else np.inf for flaws, variance, _ in searches])
    return searches[first_least(variances, variances.min())][2]


class _Search:
    """A condition is a row of level numbers. A move has the rows of `chosen` and what takes their place."""

    def __init__(
        self, model: Model, free: np.ndarray, fixed: np.ndarray, count: int, bits: np.random.PCG64
    ) -> None:
        self.model, self.free, self.bits = model, free, bits
        self.movable = np.arange(len(fixed), count)
        self.chosen, self.effort = fixed, 0
        for _ in self.movable:
            self.chosen = np.vstack([self.chosen, self._least_used()])
            self.free[tuple(self.chosen[-1])] = False
        self._recompute()

    def run(self) -> None:
        """Go round the conditions until none has a move that evens out the levels or lowers the variance."""
        step = idle = 0
        while idle < len(self.movable) and self.effort < EFFORT:
            idle = 0 if self._improve(self.movable[step % len(self.movable)]) else idle + 1
            step += 1

    def unevenness(self) -> int:
        return sum(int(uses @ uses) for uses in self._uses())

    def _uses(self) -> list[np.ndarray]:
        sizes = self.free.shape
        return [np.bincount(self.chosen[:, side], minlength=size) for side, size in enumerate(sizes)]

    def _least_used(self) -> tuple[np.intp, ...]:
        costs = [
            uses * _TIE_BREAKS * self.free.ndim + (self.bits.random_raw(len(uses)) % _TIE_BREAKS).astype(int)
            for uses in self._uses()
        ]
        if self.free[best := tuple(map(np.argmin, costs))]:
            return best
        total = np.where(self.free, reduce(np.add.outer, costs), np.iinfo(int).max)
        return np.unravel_index(np.argmin(total), total.shape)

    def _improve(self, row: int) -> bool:
        self.effort += EFFORT_A_STEP
        slides, must_even_out = self._slides(row)
        kinds = [(np.full((len(slides), 1), row), slides[:, None])]
        best, least = None, np.inf if must_even_out else -10 * TOLERANCE * self.variance
        for rows, added in kinds if must_even_out else [*kinds, self._swaps(row)]:
            if len(weighed := np.argsort(self.bits.random_raw(len(rows)))[:MOVES_WEIGHED]):
                changes = self._variance_change(rows[weighed], added[weighed])
                if changes[index := first_least(changes, self.variance)] < least:
                    best = rows[weighed[index]], added[weighed[index]]
                    least = changes[index] - TOLERANCE * self.variance
        if best:
            self._apply(*best)
        return bool(best)

    def _slides(self, row: int) -> tuple[np.ndarray, bool]:
        """The condition with one level changed for a less used one, and whether these even the levels out."""
        own = self.chosen[row]
        unevening = np.concatenate(
            [1 + uses - uses[level] for uses, level in zip(self._uses(), own, strict=True)]
        )
        sides = np.repeat(np.arange(len(own)), self.free.shape)
        added = np.tile(own, (len(sides), 1))
        added[np.arange(len(sides)), sides] = np.concatenate([np.arange(size) for size in self.free.shape])
        possible = self.free[tuple(added.T)]
        evening = possible & (unevening < 0)
        return added[evening if evening.any() else possible & (unevening == 0)], bool(evening.any())

    def _swaps(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Moves in which the condition and another exchange their levels of one factor."""
        others, sides = np.nonzero(self.chosen[self.movable] != self.chosen[row])
        rows, moves = (
            np.column_stack([np.full(len(others), row), self.movable[others]]),
            np.arange(len(sides)),
        )
        added = self.chosen[rows]
        added[moves, :, sides] = added[moves, ::-1, sides]
        possible = self.free[tuple(added.T)].all(axis=0)
        return rows[possible], added[possible]

    def _variance_change(self, rows: np.ndarray, added: np.ndarray) -> np.ndarray:
        effects = self.model.effects(np.hstack([self.chosen[rows], added]))
        ends = effects.transpose(2, 0, 1)
        entries = ends[:, None, :, :, None] * len(self.covariance) + ends[None, :, :, None, :]
        self.effort += 2 * entries.size
        covariance, squared = (
            whole.take(entries).sum(axis=(0, 1)) for whole in (self.covariance, self.squared)
        )
        solved = np.linalg.solve(covariance + signed_noise(effects.shape[1]), squared)
        return -np.trace(solved, axis1=1, axis2=2)

    def _apply(self, rows: np.ndarray, added: np.ndarray) -> None:
        move = self.model.effects(np.vstack([self.chosen[rows], added]))
        self.free[tuple(self.chosen[rows].T)], self.free[tuple(added.T)] = True, False
        self.chosen[rows] = added
        columns, squared = (whole[:, move].sum(axis=2) for whole in (self.covariance, self.squared))
        gain = columns @ np.linalg.inv(columns[move].sum(axis=1) + signed_noise(len(move)))
        half = squared - gain @ squared[move].sum(axis=1) / 2
        self.squared -= np.hstack([gain, half]) @ np.hstack([half, gain]).T
        self.covariance -= gain @ columns.T
        self.variance = self.model.mean_variance(self.covariance)
        self.effort += self.covariance.size // 2
        if self.variance < self.recomputed_variance / 2:  # a large fall leaves rounding errors behind
            self._recompute()

    def _recompute(self) -> None:
        self.covariance = self.model.posterior(self.chosen)
        self.squared = self.covariance @ self.model.weights @ self.covariance
        self.variance = self.recomputed_variance = self.model.mean_variance(self.covariance)
        self.effort += len(self.covariance) ** 3 // 50
