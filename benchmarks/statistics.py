"""Coverage, false winners and stopping times by seeded simulation: python -m benchmarks.statistics"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pairlab.analysis.betting import anytime_p, log_wealth
from pairlab.analysis.differences import holm, noise_of, paired_difference, unpaired_difference
from pairlab.analysis.exposure import confounding_of
from pairlab.analysis.intervals import Interval, Sample, gap_interval, pool, score_interval
from pairlab.analysis.scores import gap_of

ALPHA = 0.05
RUNS = 4000
MEANS = [(0.68, 0.68), (0.375, 0.03), (0.21, 0.06), (0.8, 0.4), (0.92, 0.92)]
SCENARIOS = [(seen, novel, correlation) for seen, novel in MEANS for correlation in (0.05, 0.3, 0.6)]
Rng = np.random.Generator


def draw_scores(rng: Rng, chance: np.ndarray, halves: float = 0.0) -> np.ndarray:
    """Scores with these means, of which a share of up to `halves` is 0.5."""
    half = np.minimum(halves, 2 * np.minimum(chance, 1 - chance))
    luck = rng.random(chance.shape)
    return np.where(luck < half, 0.5, luck < chance + half / 2)


def draw_chances(rng: Rng, mean: float, correlation: float, shape: tuple[int, ...]) -> np.ndarray:
    """Each pair's own mean score, from the beta distribution with this correlation within a pair."""
    size = 1 / correlation - 1
    return rng.beta(mean * size, (1 - mean) * size, shape)


def draw_trials(rng: Rng, chances: np.ndarray, repeats: int, halves: float = 0.0) -> np.ndarray:
    return draw_scores(rng, np.repeat(chances[..., None], repeats, axis=-1), halves)


def holds(interval: Interval, truth: float) -> float:
    return float(np.mean((interval.low <= truth) & (truth <= interval.high)))


def gap_coverage(seen_pairs: int, novel_pairs: int, repeats: int, halves: float = 0.0) -> pd.DataFrame:
    """One row a scenario. `on_trials` is the coverage had each trial been taken as independent."""
    rng, rows = np.random.default_rng(0), []
    for seen, novel, correlation in SCENARIOS:
        samples, naive = [], []
        for mean, pairs in ((seen, seen_pairs), (novel, novel_pairs)):
            scores = draw_trials(rng, draw_chances(rng, mean, correlation, (RUNS, pairs)), repeats, halves)
            naive.append(pool(scores.reshape(RUNS, -1), np.ones(pairs * repeats)))
            samples.append(pool(scores.mean(axis=-1), np.ones(pairs), at_most=naive[-1].effective_size))
        gap = gap_interval(*samples)
        rows.append(
            {
                "coverage": holds(gap, seen - novel),
                "width": float(np.mean(gap.high - gap.low)),
                "score_coverage": holds(score_interval(samples[0]), seen),
                "on_trials": holds(gap_interval(*naive), seen - novel),
            }
        )
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(SCENARIOS, names=["seen", "novel", "correlation"]))


def seeded_gap_coverage(seeds: int, runs: int = 1000) -> float:
    """25 + 56 pairs tried once by each seed, whose novel score has a standard deviation of 0.1."""
    rng, held = np.random.default_rng(0), 0
    unit, run = np.tile(np.arange(81), seeds), np.repeat(np.arange(seeds), 81)
    rows = pd.DataFrame(
        {
            "scene": unit,
            "unit": unit,
            "run": run,
            "weight": 1.0,
            "look": 1,
            "seen": unit < 25,
            "novel": unit >= 25,
        }
    )
    for _ in range(runs):
        novel = 0.5 + rng.uniform(-0.3, 0.3, 81)[unit] + rng.uniform(-0.173, 0.173, seeds)[run]
        chance = np.where(unit < 25, draw_chances(rng, 0.8, 0.3, (81,))[unit], novel)
        gap = gap_of(rows.assign(score=draw_scores(rng, chance)), ALPHA)
        held += gap is not None and gap["low"] <= 0.3 <= gap["high"]
    return held / runs


def matched_gap_coverage(runs: int = 1000) -> tuple[float, float]:
    """Of the matched and the raw gap, where a new pairing costs nothing and exposure helps.

    Each run demonstrates 25 random pairs of 9 x 9, and tries every pair three times.
    """
    rng, held = np.random.default_rng(0), []
    unit = np.repeat(np.arange(81), 3)
    rows = pd.DataFrame({"scene": unit, "unit": unit, "run": 0, "weight": 1.0, "look": 1, "unshown": False})
    for _ in range(runs):
        shown = (rng.permutation(81) < 25).reshape(9, 9)
        exposure = (shown.sum(axis=1)[:, None] + shown.sum(axis=0)).ravel()
        chance = np.clip(0.07 * exposure + 0.1 + rng.uniform(-0.3, 0.3, 81), 0, 1)
        seen = shown.ravel()[unit]
        rows = rows.assign(
            seen=seen, novel=~seen, exposure=exposure[unit], score=draw_scores(rng, chance[unit])
        )
        gaps = confounding_of(rows, ALPHA)["matched_gap"], gap_of(rows, ALPHA)
        held.append([gap["low"] <= 0 <= gap["high"] for gap in gaps])
    return tuple(np.mean(held, axis=0).tolist())


def paired_errors(
    pairs: int, repeats: int, *, policies: int = 2, seeds: int = 1, lead: float = 0.0, runs: int = RUNS
) -> tuple[float, float]:
    """How often some policy is called a winner, and how often the first interval holds the true `lead`.

    Each policy has its own easy and hard pairs, and each of several seeds its own skill.
    """
    rng, winners, held = np.random.default_rng(0), 0, 0
    means = [0.5 + lead] + [0.5] * (policies - 1)
    for _ in range(runs):
        chances = np.array([draw_chances(rng, mean, 0.3, (1, pairs)) for mean in means])
        skill = rng.normal(0, 0.1 if seeds > 1 else 0, (policies, seeds, 1))
        scores = draw_trials(rng, np.clip(chances + skill, 0, 1), repeats).mean(axis=-1)
        results = []
        for a, b in zip(*np.triu_indices(policies, 1), strict=True):
            apart = scores[a] - scores[b]
            noise = [noise_of(apart.mean(axis=1))] if seeds > 1 else []
            weights = np.full(pairs, repeats * seeds)
            results.append(paired_difference(apart.mean(axis=0), weights, np.arange(pairs), noise, ALPHA))
        _, low, high, p = np.array(results).T
        winners += ((holm(p) <= ALPHA) & ((low > 0) | (high < 0))).any()
        held += low[0] <= lead <= high[0]
    return winners / runs, held / runs


def unpaired_winners(trials: int, runs: int = RUNS) -> float:
    scores = np.random.default_rng(0).binomial(trials, 0.5, (runs, 2)) / trials
    results = [unpaired_difference(Sample(a, trials), Sample(b, trials), [], ALPHA) for a, b in scores]
    return float(np.mean([result.p <= ALPHA for result in results]))


def blocks_of(rng: Rng, means: list[float], blocks: int, halves: float, runs: int) -> list[np.ndarray]:
    return [draw_scores(rng, np.full((runs, blocks), mean), halves) for mean in means]


def peeking_winners(policies: int, blocks: int, runs: int = RUNS) -> float:
    """With no true difference, and a look after every block."""
    scores = blocks_of(np.random.default_rng(0), [0.5] * policies, blocks, 0.0, runs)
    p = [anytime_p(scores[a] - scores[b]) for a, b in zip(*np.triu_indices(policies, 1), strict=True)]
    return float((holm(np.stack(p, axis=-1)) <= ALPHA).any(axis=(1, 2)).mean())


def peeking_t_test_winners(blocks: int) -> float:
    a, b = blocks_of(np.random.default_rng(0), [0.5, 0.5], blocks, 0.0, RUNS)
    count = np.arange(1, blocks + 1)
    mean, square = np.cumsum(a - b, axis=1) / count, np.cumsum((a - b) ** 2, axis=1) / count
    limit = stdtrit(count[4:] - 1, 1 - ALPHA / 2) * np.sqrt((square - mean**2)[:, 4:] / (count[4:] - 1))
    return float((np.abs(mean[:, 4:]) > limit).any(axis=1).mean())


def mean_blocks(
    better: float, worse: float, *, halves: float, most: int, one_sided: bool, runs: int = RUNS
) -> tuple[float, float]:
    """The mean number of blocks until the test stops, and the share of runs that it decides."""
    a, b = blocks_of(np.random.default_rng(0), [better, worse], most, halves, runs)
    parts = np.array_split(a - b, 20)  # to keep memory low
    stopped = np.vstack(
        [log_wealth(part) >= -np.log(ALPHA) if one_sided else anytime_p(part) <= ALPHA for part in parts]
    )
    decided = stopped.any(axis=1)
    return float(np.where(decided, stopped.argmax(axis=1) + 1, most).mean()), float(decided.mean())


def main() -> None:
    print("Gap intervals at 4 + 6 pairs x 3 trials", gap_coverage(4, 6, 3).round(3), sep="\n")
    for seen, novel, repeats in ((4, 6, 3), (7, 8, 1), (4, 6, 20), (25, 56, 1), (25, 56, 5)):
        for halves in (0.0, 0.2):
            table = gap_coverage(seen, novel, repeats, halves)
            print(
                f"{seen} + {novel} pairs x {repeats}, halves {halves}: "
                f"width {table['width'][0.68, 0.68, 0.3]:.3f}, "
                f"least coverage {table.drop(columns='width').min().round(3).to_dict()}"
            )
    print(f"Coverage of the matched and the raw gap: {matched_gap_coverage()}")
    for seeds in (1, 3, 6):
        print(f"Gap coverage over {seeds} seeds that differ: {seeded_gap_coverage(seeds):.3f}")
    for pairs, repeats, policies, seeds in (
        (10, 3, 2, 1),
        (10, 3, 3, 1),
        (81, 1, 2, 1),
        (81, 1, 4, 1),
        (16, 5, 2, 3),
        (16, 5, 3, 6),
    ):
        winners, held = paired_errors(pairs, repeats, policies=policies, seeds=seeds)
        print(
            f"{policies} equals, {pairs} pairs x {repeats}, {seeds} seeds: "
            f"winners {winners:.3f}, coverage {held:.3f}"
        )
    for pairs, repeats in ((10, 3), (81, 1)):
        winners, held = paired_errors(pairs, repeats, lead=0.3)
        print(f"A lead of 0.3, {pairs} pairs x {repeats}: winners {winners:.3f}, coverage {held:.3f}")
    print(f"2 equals, 30 unpaired trials: winners {unpaired_winners(30):.3f}")
    for policies, blocks in ((2, 100), (2, 500), (3, 100)):
        print(
            f"{policies} equals, peeking over {blocks} blocks: "
            f"winners {peeking_winners(policies, blocks):.3f}"
        )
    print(f"2 equals, peeking over 100 blocks with a t test: winners {peeking_t_test_winners(100):.3f}")
    for better, worse, halves, most, one_sided in (
        (0.68, 0.5, 0.2, 1000, True),
        (0.68, 0.5, 0.2, 1000, False),
        (0.68, 0.17, 0.2, 100, False),
        (0.9, 0.6, 0.0, 100, False),
    ):
        blocks, decided = mean_blocks(better, worse, halves=halves, most=most, one_sided=one_sided)
        sides = "one-sided" if one_sided else "two-sided"
        print(
            f"{better} against {worse}, {sides}, at most {most}: {blocks:.1f} blocks, {decided:.1%} decided"
        )


if __name__ == "__main__":
    main()
