"""Where the objects stand for each demonstration of a design."""

from collections.abc import Collection
from math import cos, sin, sqrt, tau
from operator import itemgetter

from pairlab.design.chance import uniform, within
from pairlab.design.matrix import Condition, Matrix, Position
from pairlab.design.placement import Placement, place
from pairlab.design.strategies import Design

_MOVED = ((), ("target",), ("goal",), ("target", "goal"))


def demonstration_placements(
    matrix: Matrix, design: Design, *, shift: float, yaw: float, seed: int, alike: Collection[str] = ()
) -> list[Placement]:
    """Every condition once, then every one again, so that a recording cut short still covers the design.

    A condition's first four are nominal, target moved, goal moved and both moved, by `shift` metres. Later
    ones put both anywhere within `shift`, and a scattered design has only those. The target is turned by up
    to `yaw` degrees either way. Conditions that differ only in the factors `alike` get the same moves.
    """

    def drawn_as(pair: Condition) -> Condition:
        return Condition(*(level for key, level in matrix.levels_of(pair).items() if key not in alike))

    first = len(_MOVED) if design.scatter else 0
    blocks = [(first + done, pair) for pair, count in design.counts.items() for done in range(count)]
    return [
        place(
            matrix,
            pair,
            repeat,
            target_shift=_shift("target", drawn_as(pair), repeat, shift, seed),
            goal_shift=_shift("goal", drawn_as(pair), repeat, shift, seed),
            yaw=within(yaw, "demonstration", seed, drawn_as(pair), repeat, "yaw"),
        )
        for repeat, pair in sorted(blocks, key=itemgetter(0))
    ]


def _shift(end: str, pair: Condition, repeat: int, shift: float, seed: int) -> Position:
    key = "demonstration", seed, pair, repeat, end
    share = float(end in _MOVED[repeat]) if repeat < len(_MOVED) else sqrt(uniform(*key, "reach"))
    angle = tau * uniform(*key)
    return shift * share * cos(angle), shift * share * sin(angle)
