"""Matrices and designs that the tests share."""

from dataclasses import replace
from math import ceil, sqrt

import numpy as np
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.design.settings import DesignSettings
from pairlab.design.strategies import draw_design

REFERENCE_DIAGONAL = [[f"T{t}", f"G{g}"] for t, g in enumerate([5, 9, 7, 6, 8, 4, 3, 2, 1], start=1)]
REFERENCE = {"strategy": "l+diagonal", "base": ["T5", "G8"], "diagonal": REFERENCE_DIAGONAL}


def grid(prefix, count, left):
    """Levels 5 cm apart, numbered row by row."""
    across = ceil(sqrt(count))
    return {
        f"{prefix}{i + 1}": (0.25 - 0.05 * (i // across), left - 0.05 * (i % across)) for i in range(count)
    }


def table(rows=9, columns=9, *, positions=True, forbidden=(), reserved=()):
    """At 9 x 9 with positions, the simulated table."""
    targets, goals = grid("T", rows, 0.05 * ceil(sqrt(rows)) - 0.01), grid("G", columns, -0.05)
    return Matrix(
        Factor("cube", tuple(targets), targets if positions else {}),
        Factor("cup", tuple(goals), goals if positions else {}),
        frozenset(Condition(*pair) for pair in forbidden),
        frozenset(Condition(*pair) for pair in reserved),
    )


def labels(*sizes, slow="", held_out=()):
    """Factors a, b, c and so on, with the levels a1, a2 and so on, and neither a target nor a goal."""
    factors = []
    for name, size in zip("abcdefgh", sizes, strict=False):
        levels = tuple(f"{name}{number + 1}" for number in range(size))
        out = tuple(level for level in levels if level in held_out)
        factors.append(Factor(name, levels, slow=name in slow, held_out=out))
    return Matrix(others=tuple(factors))


def draw(matrix, strategy, training_seed=None, **keys):
    return draw_design(matrix, DesignSettings(strategy=strategy, **keys), training_seed)


def uses(matrix, pairs):
    """How often each level of each factor appears in `pairs`."""
    return [
        [sum(pair[side] == level for pair in pairs) for level in factor.levels]
        for side, factor in enumerate(matrix.factors.values())
    ]


def pieces(matrix, pairs):
    """The number of connected components, by SciPy."""
    levels = [*matrix.targets.levels, *matrix.goals.levels]
    edges = np.zeros((len(levels), len(levels)))
    for target, goal in pairs:
        edges[levels.index(target), levels.index(goal)] = 1
    return connected_components(edges, directed=False)[0]


tables = st.builds(table, st.integers(1, 8), st.integers(1, 8), positions=st.booleans())


@st.composite
def tables_with_blocked_pairs(draw):
    matrix = draw(tables)
    blocked = draw(st.permutations(matrix.pairs))[: draw(st.integers(0, len(matrix.pairs) - 1))]
    return replace(matrix, forbidden=frozenset(blocked[::2]), reserved=frozenset(blocked[1::2]))


@st.composite
def matrices(draw):
    """From no factor to five, with or without a target, a goal and their positions."""
    roles = table(draw(st.integers(1, 3)), draw(st.integers(1, 3)), positions=draw(st.booleans()))
    others = labels(*draw(st.lists(st.integers(1, 3), max_size=3))).others
    targets, goals = (draw(st.sampled_from([role, None])) for role in (roles.targets, roles.goals))
    return Matrix(targets, goals, others=others)
