"""From a `[designs.NAME]` table to the pairs that get demonstrated."""

from dataclasses import dataclass

from pairlab.design.chance import shuffled
from pairlab.design.diagonal import check_diagonal, diagonal_pairs
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.settings import DesignSettings
from pairlab.design.shapes import central_pair, l_pairs, stair_pairs
from pairlab.errors import UserError
from pairlab.naming import seed_from

MAX_DEMONSTRATIONS = 50_000


@dataclass(frozen=True)
class Design:
    pairs: tuple[Condition, ...]
    """Row by row; for a stair in the order of its steps, and for a manual design as typed."""
    demonstrations: int
    """For each pair."""
    scatter: bool = False


def draw_design(matrix: Matrix, settings: DesignSettings, training_seed: int | None = None) -> Design:
    """The same design for the same inputs. `training_seed` matters only where `settings.redraw` is set."""
    matrix.check_size()
    matrix.check_levels(sorted(matrix.forbidden | matrix.reserved))
    if not matrix.demonstrable:
        raise UserError("Every pair is forbidden or reserved. Leave some to demonstrate.")
    redrawn = settings.redraw and training_seed is not None
    pairs = _draw(matrix, settings, seed_from(settings.seed, training_seed) if redrawn else settings.seed)
    if (total := len(pairs) * settings.demonstrations) > MAX_DEMONSTRATIONS:
        raise UserError(
            f"The design asks for {total:,} demonstrations, and the limit is {MAX_DEMONSTRATIONS:,}. "
            "Lower 'demonstrations', which counts those of one pair."
        )
    if settings.strategy not in ("stair", "manual"):
        drawn = set(pairs)
        pairs = [pair for pair in matrix.pairs if pair in drawn]
    return Design(tuple(pairs), settings.demonstrations, settings.scatter)


def _draw(matrix: Matrix, settings: DesignSettings, seed: int) -> list[Condition]:
    if isinstance(settings.pairs, tuple):
        return _typed(matrix, settings.pairs)
    if settings.diagonal:
        check_diagonal(matrix, _typed(matrix, settings.diagonal))
    match settings.strategy:
        case "l":
            return l_pairs(matrix, _base(matrix, settings))
        case "diagonal":
            return list(settings.diagonal or diagonal_pairs(matrix, matrix.demonstrable, seed))
        case "l+diagonal":
            base = _base(matrix, settings)
            arms = l_pairs(matrix, base, avoid=settings.diagonal or ())
            rest = set(matrix.demonstrable).difference(arms)
            off_arms = [pair for pair in rest if pair.target != base.target and pair.goal != base.goal]
            return list({*arms, *(settings.diagonal or diagonal_pairs(matrix, off_arms, seed))})
        case "stair":
            return stair_pairs(matrix)
        case "random":
            return shuffled(matrix.demonstrable, "random", seed)[: _budget(matrix, settings.pairs)]
        case "optimal":
            from pairlab.design.optimal import optimal_pairs  # loads NumPy

            return optimal_pairs(matrix, _budget(matrix, settings.pairs), seed)
        case _:
            return matrix.demonstrable


def _base(matrix: Matrix, settings: DesignSettings) -> Condition:
    if settings.base:
        return _typed(matrix, (settings.base,))[0]
    return central_pair(matrix, settings.diagonal or matrix.demonstrable)


def _budget(matrix: Matrix, asked: int | None) -> int:
    available = len(matrix.demonstrable)
    if asked is None:
        fewer, more = sorted((len(matrix.targets.levels), len(matrix.goals.levels)))
        return min(fewer + 2 * more - 2, available)
    if asked > available:
        raise UserError(f"The design asks for {asked} pairs, and {available} can be shown. Lower 'pairs'.")
    return asked


def _typed(matrix: Matrix, pairs: tuple[Condition, ...]) -> list[Condition]:
    matrix.check_levels(pairs)
    for pair in pairs:
        if pair in matrix.forbidden or pair in matrix.reserved:
            status = "forbidden" if pair in matrix.forbidden else "reserved for testing"
            raise UserError(f"The design names {pair}, which is {status}. Take it out of one of the two.")
    return list(pairs)
