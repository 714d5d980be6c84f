"""Exchange search for two factors, on the covariance of all their pairs."""

import numpy as np

from pairlab.design.graph import indices, is_one_piece
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.model import NOISE, signed_noise
from pairlab.design.variance import prior_covariance
from pairlab.naming import seed_from

MAX_STARTS = 8
MOVES_WEIGHED = 1_500
"""At each step, of each kind; a larger design weighs a sample of its moves."""
TOLERANCE = 1e-6
"""Shares of the variance that differ by less are equal, so that rounding errors decide nothing."""


def search_pairs(matrix: Matrix, count: int, seed: int) -> list[Condition]:
    """The best of a few searches (one for a large matrix): most even, then connected, then least variance."""
    pairs = matrix.testable
    prior = prior_covariance(matrix, pairs, pairs)
    searches = []
    for start in range(int(np.clip(20_000 // (len(pairs) * count), 1, MAX_STARTS))):
        # Unlike Generator's methods, a bit generator's raw stream is fixed across NumPy versions.
        search = _Search(matrix, prior, count, np.random.PCG64(seed_from("optimal", seed, start)))
        for _ in range(50 + 2 * min(count, len(pairs) - count, 100)):
            if not search.improve():
                break
        chosen = [pairs[index] for index in search.chosen]
        searches.append(((search.unevenness(), not is_one_piece(matrix, chosen)), search.variance, chosen))
    least_flaws = min(flaws for flaws, _, _ in searches)
    variances = np.array([variance if flaws == least_flaws else np.inf for flaws, variance, _ in searches])
    return searches[first_least(variances, variances.min())][2]


def first_least(values: np.ndarray, scale: float) -> int:
    return int(np.argmax(values <= values.min() + TOLERANCE * scale))


class _Search:
    """Pairs are indices into `matrix.testable`. A move lists the pairs to drop, then those to add."""

    def __init__(self, matrix: Matrix, prior: np.ndarray, count: int, bits: np.random.PCG64) -> None:
        self.prior, self.bits = prior, bits
        self.row, self.column = indices(matrix, matrix.testable)
        allowed = np.flatnonzero([pair not in matrix.reserved for pair in matrix.testable])
        self.free = np.full(matrix.shape, -1)
        self.free[self.row[allowed], self.column[allowed]] = allowed
        self.row_uses, self.column_uses = (np.zeros(size, int) for size in self.free.shape)
        self.chosen = np.empty(0, int)
        waiting = self._sample(allowed, len(allowed))
        for _ in range(count):
            next_up = np.argmin(self.row_uses[self.row[waiting]] + self.column_uses[self.column[waiting]])
            self._exchange(waiting[:0], waiting[[next_up]])
            waiting = np.delete(waiting, next_up)
        self._recompute()

    def unevenness(self) -> int:
        return int(self.row_uses @ self.row_uses + self.column_uses @ self.column_uses)

    def improve(self) -> bool:
        """Make the best move, if any evens out the levels or lowers the variance."""
        slides, unevening = self._slides()
        must_even_out = unevening.min(initial=0) < 0
        kinds = [slides[unevening < 0]] if must_even_out else [slides[unevening == 0], self._swaps()]
        kinds = [self._sample(moves, MOVES_WEIGHED) for moves in kinds if len(moves)]
        if not kinds:
            return False
        changes = np.concatenate([self._variance_change(moves) for moves in kinds])
        best = first_least(changes, self.variance)
        if not must_even_out and changes[best] > -10 * TOLERANCE * self.variance:
            return False
        self._apply(kinds[0][best] if best < len(kinds[0]) else kinds[1][best - len(kinds[0])])
        return True

    def _slides(self) -> tuple[np.ndarray, np.ndarray]:
        """Moves of one pair along its row or column, and how much less even each makes the levels."""
        rows, columns = self.row[self.chosen], self.column[self.chosen]
        added = np.hstack([self.free[rows], self.free[:, columns].T])
        unevening = 1 + np.hstack(
            [self.column_uses - self.column_uses[columns, None], self.row_uses - self.row_uses[rows, None]]
        )
        possible = (added >= 0) & (unevening <= 0)
        return np.column_stack([self.chosen[np.nonzero(possible)[0]], added[possible]]), unevening[possible]

    def _swaps(self) -> np.ndarray:
        """Moves in which two pairs exchange their goals."""
        crossed = self.free[self.row[self.chosen]][:, self.column[self.chosen]]
        i, j = np.nonzero(np.triu((crossed >= 0) & (crossed.T >= 0)))
        return np.column_stack([self.chosen[i], self.chosen[j], crossed[i, j], crossed[j, i]])

    def _variance_change(self, moves: np.ndarray) -> np.ndarray:
        block = moves[:, :, None], moves[:, None, :]
        solved = np.linalg.solve(self.covariance[block] + signed_noise(moves.shape[1]), self.squared[block])
        return -np.trace(solved, axis1=1, axis2=2)

    def _apply(self, move: np.ndarray) -> None:
        self._exchange(*np.split(move, 2))
        columns = self.covariance[:, move]
        gain = columns @ np.linalg.inv(columns[move] + signed_noise(len(move)))
        half = self.squared[:, move] - gain @ self.squared[np.ix_(move, move)] / 2
        self.squared -= np.hstack([gain, half]) @ np.hstack([half, gain]).T
        self.covariance -= gain @ columns.T
        self.variance = float(np.trace(self.covariance))
        if self.variance < self.recomputed_variance / 2:  # a large fall leaves rounding errors behind
            self._recompute()

    def _exchange(self, dropped: np.ndarray, added: np.ndarray) -> None:
        self.free[self.row[dropped], self.column[dropped]] = dropped
        self.free[self.row[added], self.column[added]] = -1
        self.chosen = np.append(self.chosen[(self.chosen[:, None] != dropped).all(axis=1)], added)
        self.row_uses = np.bincount(self.row[self.chosen], minlength=len(self.row_uses))
        self.column_uses = np.bincount(self.column[self.chosen], minlength=len(self.column_uses))

    def _recompute(self) -> None:
        with_all = self.prior[self.chosen]
        root = np.linalg.cholesky(with_all[:, self.chosen] + NOISE * np.eye(len(self.chosen)))
        explained = np.linalg.solve(root, with_all)
        self.covariance = self.prior - explained.T @ explained
        self.squared = self.covariance.T @ self.covariance
        self.variance = self.recomputed_variance = float(np.trace(self.covariance))

    def _sample(self, items: np.ndarray, count: int) -> np.ndarray:
        return items[np.argsort(self.bits.random_raw(len(items)))[:count]]
