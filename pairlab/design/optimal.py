"""The conditions that leave the least variance, with the levels used evenly."""

from collections.abc import Sequence

from pairlab.design.level_search import search_levels
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.model import MAX_PAIRS_MODELLED, can_be_modelled
from pairlab.design.pair_search import search_pairs
from pairlab.design.variance import is_table_of_pairs
from pairlab.errors import UserError

MAX_CHOSEN = 1_600


def optimal_pairs(
    matrix: Matrix, count: int, seed: int, recorded: Sequence[Condition] = ()
) -> list[Condition]:
    """`count` conditions, of which `recorded` are fixed. The matrix holds no level out."""
    is_pairs = is_table_of_pairs(matrix)
    size = len(matrix.testable) if is_pairs else 0
    if size > MAX_PAIRS_MODELLED or (not is_pairs and not can_be_modelled(matrix)):
        raise UserError(
            f"Strategy optimal searches at most {MAX_PAIRS_MODELLED:,} pairs, and this matrix has "
            f"{size or matrix.shape[0] * matrix.shape[1]:,}. Use fewer levels, or l+diagonal."
        )
    if count > MAX_CHOSEN:
        raise UserError(
            f"Strategy optimal chooses at most {MAX_CHOSEN:,} conditions, not {count:,}. "
            "Lower 'pairs', or use random."
        )
    if count == len(recorded):
        return list(recorded)
    if count == len(matrix.demonstrable):
        return list(matrix.demonstrable)
    if is_pairs and not recorded:
        return search_pairs(matrix, count, seed)
    return search_levels(matrix, count, seed, recorded)
