"""Made-up trials and facts for the tests of the analysis and the report."""

from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd

from pairlab.analysis.facts import Amendment, CheckpointFacts, DesignFacts, Facts, PlanFacts
from pairlab.analysis.trials import column_of, complete
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.stages import DEFAULT_SCORES, STAGES

REFERENCE_PAIRS = ["T1-G8", "T5-G2", "T7-G3", "T6-G8", "T9-G5", "T4-G9", "T2-G7", "T3-G1", "T8-G6", "T1-G9"]
# Points out of three trials. The totals are the published study's; their spread over pairs is made up.
REFERENCE_POINTS = {
    "ACT": [1, 0.5, 0, 3, 0.5, 0, 0, 0, 0, 0],
    "SmolVLA": [0, 0, 2.5, 0, 0, 0, 1, 0, 0, 0],
    "π0.5": [2.5, 3, 0, 2.5, 2, 3, 1.5, 2.5, 1, 2.5],
}


def sheet(scores, **columns):
    """From {policy: {"T1-G1": [scores]}}."""
    rows = [
        {"policy": policy, "target": pair.split("-")[0], "goal": pair.split("-")[1], "score": score}
        for policy, pairs in scores.items()
        for pair, each in pairs.items()
        for score in each
    ]
    return complete(pd.DataFrame(rows).assign(**columns))


def reference_trials():
    scores = {
        policy: {
            pair: np.clip(total - np.arange(3), 0, 1)
            for pair, total in zip(REFERENCE_PAIRS, totals, strict=True)
        }
        for policy, totals in REFERENCE_POINTS.items()
    }
    return sheet(scores, split=(["seen"] * 12 + ["novel"] * 18) * 3)


def reference_facts():
    arms = [Condition(f"T{n}", "G8") for n in range(1, 10)] + [Condition("T5", f"G{n}") for n in range(1, 10)]
    diagonal = [Condition(f"T{t}", f"G{g}") for t, g in enumerate([5, 9, 7, 6, 8, 4, 3, 2, 1], 1)]
    design = DesignFacts("l+diagonal", None, dict.fromkeys(arms + diagonal, 4))
    return Facts(matrix=grid_matrix(9, positions=False), designs=[design])


def grid_matrix(size, *, positions=True):
    side = int(np.ceil(np.sqrt(size)))
    step = 0.1 / (side - 1)

    def factor(name, letter, left):
        at = {f"{letter}{n + 1}": (0.25 - step * (n // side), left - step * (n % side)) for n in range(size)}
        return Factor(name, tuple(at), at if positions else {})

    return Matrix(factor("cube", "T", 0.14), factor("cup", "G", -0.05))


def plan(**changes):
    return PlanFacts(
        **{
            "id": "3f9c2a71d0be",
            "locked_at": "2027-01-02T09:00:00",
            "planned_trials": 1,
            "rubric": DEFAULT_SCORES,
        }
        | changes
    )


def study(
    size=9, policies=("act", "smolvla"), designs=("random",), seeds=(0,), steps=(800,), repeats=1, sittings=1
):
    """Every pair of a matrix, tried by every checkpoint. Designs after the first are redrawn by seed."""
    rng = np.random.default_rng(size)
    matrix = grid_matrix(size)
    pairs = matrix.pairs

    def draw(name, seed):
        chosen = rng.choice(len(pairs), min(3 * size - 2, len(pairs) // 2), replace=False)
        return DesignFacts(name, seed, {pairs[index]: 4 for index in chosen})

    drawn = [draw(designs[0], None)] + [draw(name, seed) for name in designs[1:] for seed in seeds]
    scenes = pd.DataFrame(pairs * repeats, columns=["target", "goal"]).assign(
        block=range(len(pairs) * repeats), round=0
    )
    scenes = scenes.assign(
        placement=scenes["block"].astype(str), sitting=1 + scenes["block"] * sittings // len(scenes)
    )
    tables, checkpoints = [], []
    for rank, policy in enumerate(policies):
        for design in drawn:
            seen = np.array([pair in design.demonstrations for pair in pairs] * repeats)
            for seed, step in [
                (seed, step) for seed in seeds for step in steps if design.seed in (None, seed)
            ]:
                skill = 0.98 - (0.02 + 0.1 * ~seen) * (1 + rank % 4) / 2 - 0.15 * (1 - step / max(steps))
                stages = np.array(STAGES)[np.minimum(rng.geometric(1 - skill) - 1, 5)]
                name = f"{len(checkpoints):012x}"
                tables.append(
                    scenes.assign(
                        policy=policy, design=design.name, seed=seed, step=step, stage=stages, checkpoint=name
                    ).assign(
                        split=np.where(seen, "seen", "novel"),
                        seconds=rng.gamma(30, 0.15 + 0.02 * rank, len(seen)),
                    )
                )
                losses = [(at, (1 + rank) / at**0.5) for at in range(20, step + 1, 20)]
                checkpoints.append(
                    CheckpointFacts(
                        name,
                        policy,
                        design.name,
                        seed,
                        step,
                        16,
                        16 * step,
                        step / 7,
                        "cpu",
                        100,
                        "9a41c07be2d5",
                        "timm/resnet18.tv_in1k",
                        losses,
                        trained_on=design.demonstrations,
                    )
                )
    trials = complete(pd.concat(tables, ignore_index=True))
    trials["score"] = trials["stage"].map(DEFAULT_SCORES).astype(float)
    return trials, Facts("Cube into cup", True, matrix, drawn, checkpoints, plan(planned_trials=len(scenes)))


OTHER_FACTORS = {
    "object": ("red cube", "green cube", "sponge", "ball", "marker pen"),
    "light": ("day", "lamp", "dusk", "ceiling", "torch"),
    "distractors": ("0", "1", "2", "4", "8"),
    "cloth": ("none", "white", "checked", "wood", "black"),
    "camera": ("front", "left", "right", "high", "low"),
    "container": ("cup", "bowl", "box", "plate", "tray"),
}


def factor_study(sizes, policies=("act", "smolvla"), seeds=(0,), shown=12, tested=60, repeats=2, held_out=()):
    """A target, a goal and further factors of these sizes, in which each pair of levels never shown costs."""
    rng = np.random.default_rng(len(sizes))
    spots = grid_matrix(9)
    every = [spots.targets, spots.goals, *(Factor(name, levels) for name, levels in OTHER_FACTORS.items())]
    factors = [
        Factor(one.name, one.levels[:size], dict(list(one.positions.items())[:size]))
        for one, size in zip(every, sizes, strict=False)
    ]
    matrix = Matrix(*factors[:2], others=tuple(factors[2:]))
    allowed = [[level for level in one.levels if level not in held_out] for one in factors]
    columns = [rng.permutation(np.resize(levels, shown)).tolist() for levels in allowed]
    taught = {Condition(*(column[row] for column in columns)): 4 for row in range(shown)}
    drawn = (Condition(*(str(rng.choice(one.levels)) for one in factors)) for _ in range(tested))
    conditions = list(dict.fromkeys([*taught, *drawn])) * repeats

    def apart(condition, size):
        parts = combinations(range(len(sizes)), size)
        return [all(any(one[at] != condition[at] for at in part) for one in taught) for part in parts]

    splits = [
        "seen" if one in taught else "new level" if any(apart(one, 1)) else "novel" for one in conditions
    ]
    cost = np.array([np.mean(apart(one, 2) or [0]) + any(apart(one, 1)) for one in conditions])
    scenes = pd.DataFrame(conditions, columns=[column_of(key) for key in matrix.factors])
    scenes = scenes.assign(split=splits, design="main", step=800, block=scenes.index, placement=scenes.index)
    tables, checkpoints = [], []
    for (rank, policy), seed in product(enumerate(policies), seeds):
        reached = np.minimum(rng.geometric(0.03 + 0.07 * (rank % 4) + 0.2 * cost) - 1, 5)
        name = f"{len(checkpoints):012x}"
        stages = np.array(list(DEFAULT_SCORES))[reached]
        tables.append(scenes.assign(policy=policy, seed=seed, stage=stages, checkpoint=name))
        known = (name, policy, "main", seed, 800, 16, 12800, 90, "cpu", 4 * len(taught), None, None)
        checkpoints.append(CheckpointFacts(*known, trained_on=taught))
    trials = pd.concat(tables, ignore_index=True)
    trials = complete(trials.assign(score=trials["stage"].map(DEFAULT_SCORES), trial=trials.index))
    designs = [DesignFacts("main", None, taught)]
    return trials, Facts(
        "Things into places", True, matrix, designs, checkpoints, plan(planned_trials=len(scenes))
    )


def with_mishaps(trials, facts):
    """A void trial, an unscored one, a note and an amendment."""
    trials, last = trials.copy(), len(trials) - 1
    trials.loc[last, ["void", "score", "stage", "note", "scorer"]] = [
        True,
        np.nan,
        None,
        "The cable caught the cup.",
        "operator",
    ]
    trials.loc[last - 1, ["score", "stage"]] = [np.nan, None]
    trials.loc[last - 2, "note"] = (
        "Grasped at the second try, then <b>dropped</b> it on the rim; it rolled in all the same."
    )
    amendment = Amendment("2027-01-02T10:30:00", 12, ["trials a pair: 3 to 5", "margin: 0.1 to 0.15"])
    return trials, replace(facts, plan=replace(facts.plan, amendments=[amendment]))


AWKWARD_NAMES = [
    "=1+1",
    "<b>bold</b>",
    "_a|b $x^$ & 50%",
    "'quoted",
    "π0.5",
    "机器人",
    "@home",
    "lerobot/smolvla_base-finetuned-on-cube-cup-100-episodes-v2",
]
