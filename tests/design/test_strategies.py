import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pairlab.design.matrix import Condition
from pairlab.design.reserve import reserve_pairs
from pairlab.design.settings import STRATEGIES, DesignSettings
from pairlab.errors import UserError
from tests.design.tables import (
    REFERENCE,
    REFERENCE_DIAGONAL,
    draw,
    labels,
    pieces,
    table,
    tables,
    tables_with_blocked_pairs,
    uses,
)

DRAWN = [strategy for strategy in STRATEGIES if strategy != "manual"]


@pytest.mark.parametrize("positions", [True, False])
def test_the_reference_design_has_its_published_pairs(positions):
    arms = {(f"T{i}", "G8") for i in range(1, 10)} | {("T5", f"G{i}") for i in range(1, 10)}
    design = draw(table(positions=positions), **REFERENCE)
    assert set(design.pairs) == arms | set(map(tuple, REFERENCE_DIAGONAL))
    assert (len(design.pairs), design.demonstrations) == (25, 4)


@pytest.mark.parametrize("strategy", DRAWN)
@given(matrix=tables)
def test_size_and_coverage(strategy, matrix):
    fewer, more = sorted((len(matrix.targets.levels), len(matrix.goals.levels)))
    l_and_diagonal = min(fewer + 2 * more - 2, fewer * more)
    size = {"l": fewer + more - 1, "stair": fewer + more - 1, "diagonal": more, "complete": fewer * more}
    pairs = draw(matrix, strategy).pairs
    assert len(pairs) == len(set(pairs)) == size.get(strategy, l_and_diagonal)
    if strategy != "random":
        assert min(map(min, uses(matrix, pairs))) >= 1
    if strategy in ("l", "stair", "l+diagonal"):
        assert pieces(matrix, pairs) == 1


@pytest.mark.parametrize("strategy", DRAWN)
@given(matrix=tables_with_blocked_pairs())
def test_blocked_pairs_never_appear_and_levels_are_still_shown(strategy, matrix):
    pairs = draw(matrix, strategy).pairs
    assert len(set(pairs)) == len(pairs)
    assert set(pairs) <= set(matrix.demonstrable)
    if strategy not in ("random", "optimal"):
        assert {level for pair in pairs for level in pair} == {
            level for pair in matrix.demonstrable for level in pair
        }


@pytest.mark.parametrize("seed", range(3))
def test_designs_keep_their_size_around_reserved_pairs(seed):
    matrix = replace(table(), reserved=reserve_pairs(table(), 16, seed))
    for strategy, size in {"l": 17, "stair": 17, "l+diagonal": 25, "optimal": 25}.items():
        pairs = draw(matrix, strategy).pairs
        assert (len(pairs), pieces(matrix, pairs)) == (size, 1)


@pytest.mark.parametrize("strategy", ["diagonal", "l+diagonal", "random", "optimal"])
def test_only_a_redrawn_design_follows_the_training_seed(strategy):
    matrix = table(7, 6, positions=False)
    assert draw(matrix, strategy, 1) == draw(matrix, strategy, 2) != draw(matrix, strategy, seed=5)
    assert draw(matrix, strategy, 1, redraw=True) == draw(matrix, strategy, 1, redraw=True)
    assert draw(matrix, strategy, 1, redraw=True) != draw(matrix, strategy, 2, redraw=True)


@given(seed=st.integers(), small=st.integers(1, 80))
def test_a_larger_random_design_holds_the_smaller(seed, small):
    designs = [set(draw(table(), "random", pairs=count, seed=seed).pairs) for count in (small, small + 1)]
    assert designs[0] < designs[1]


def test_random_draws_miss_a_level_as_often_as_uniform_ones_do():
    matrix = table(positions=False)
    missed = [
        min(map(min, uses(matrix, draw(matrix, "random", seed=seed).pairs))) == 0 for seed in range(400)
    ]
    assert sum(missed) / 400 == pytest.approx(0.43, abs=0.06)


@pytest.mark.slow
def test_other_processes_and_other_arithmetic_draw_the_same():
    script = (
        "import pickle, sys\n"
        "from pairlab.design.strategies import draw_design\n"
        "print([draw_design(*job) for job in pickle.load(sys.stdin.buffer)])"
    )
    matrices = [
        table(size, size, positions=at, reserved=[("T1", "G2")]) for size in (9, 20) for at in (True, False)
    ]
    matrices += [labels(3, 4, 3, 2), replace(table(4, 4), others=labels(3).others)]
    jobs = pickle.dumps([(matrix, DesignSettings(strategy=name)) for matrix in matrices for name in DRAWN])
    machines = [
        {"PYTHONHASHSEED": "1"},
        {"PYTHONHASHSEED": "2", "OPENBLAS_CORETYPE": "Nehalem", "OMP_NUM_THREADS": "2"},
    ]
    one, other = (
        subprocess.check_output([sys.executable, "-c", script], input=jobs, env=os.environ | machine)
        for machine in machines
    )
    assert one == other


def test_a_manual_design_stays_as_typed():
    design = draw(table(), "manual", pairs=[["T3", "G1"], ["T1", "G2"]], demonstrations=7)
    assert (design.pairs, design.demonstrations) == ((("T3", "G1"), ("T1", "G2")), 7)


@pytest.mark.parametrize(
    ("matrix", "keys", "message"),
    [
        (table(), {"strategy": "l", "base": ["t5", "G8"]}, "Did you mean 'T5'"),
        (table(), {"strategy": "l", "base": ["G8", "T5"]}, "Write cube first, then cup"),
        (table(), {"strategy": "random", "pairs": 82}, "81 can be shown"),
        (table(), {"strategy": "diagonal", "diagonal": REFERENCE_DIAGONAL[1:]}, "never shows 'T1'"),
        (
            table(),
            {"strategy": "diagonal", "diagonal": [*REFERENCE_DIAGONAL, ["T1", "G1"]]},
            "9 pairs, not 10",
        ),
        (table(reserved=[("T1", "G5")]), REFERENCE, "T1-G5, which is reserved"),
        (table(forbidden=[("T1", "G5")]), {"strategy": "manual", "pairs": [["T1", "G5"]]}, "is forbidden"),
        (
            replace(table(), forbidden=frozenset({Condition("T1", "G10")})),
            {"strategy": "l"},
            "no level of cup",
        ),
        (table(1, 1, forbidden=[("T1", "G1")]), {"strategy": "l"}, "Every pair"),
        (table(101, 2), {"strategy": "l"}, "from 1 to 100"),
        (table(41, 40), {"strategy": "optimal"}, "at most 1,600 pairs"),
        (table(), {"strategy": "complete", "demonstrations": 1000}, "81,000 demonstrations"),
    ],
)
def test_mistakes_are_named(matrix, keys, message):
    with pytest.raises(UserError, match=message):
        draw(matrix, **keys)
