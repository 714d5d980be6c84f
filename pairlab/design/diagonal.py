"""The diagonal: every level once, or for the smaller factor as evenly as can be."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

from pairlab.design.matrix import Condition, Matrix
from pairlab.design.strata import Stratum, stratify
from pairlab.errors import UserError


def diagonal_pairs(matrix: Matrix, candidates: Sequence[Condition], seed: int) -> list[Condition]:
    """A diagonal of `candidates`; with positions, one that varies transport distance and direction."""
    strata = stratify(matrix, candidates, seed)
    return _spread(_match(list(strata)), strata)


def check_diagonal(matrix: Matrix, pairs: Sequence[Condition]) -> None:
    """Refuse a typed-in diagonal that misses a level, or is longer than it need be."""
    for side, factor in enumerate((matrix.targets, matrix.goals)):
        possible = {pair[side] for pair in matrix.demonstrable} - {pair[side] for pair in pairs}
        if missing := [level for level in factor.levels if level in possible]:
            raise UserError(
                f"The diagonal never shows {missing[0]!r}. Give every level of {factor.name} a pair."
            )
    size = max(len(matrix.targets.levels), len(matrix.goals.levels))
    if len(pairs) > size:
        raise UserError(f"A diagonal here has {size} pairs, not {len(pairs)}. For more, use strategy manual.")


def _match(candidates: Sequence[Condition]) -> list[Condition]:
    """Rounds of maximum matching, until each level of the larger factor has a partner."""
    many = int(len({pair.goal for pair in candidates}) > len({pair.target for pair in candidates}))
    options: dict[str, list[Condition]] = defaultdict(list)
    for pair in candidates:
        options[pair[many]].append(pair)

    def seat(level: str, taken: dict[str, Condition], tried: set[str]) -> bool:
        for pair in sorted(options[level], key=lambda pair: pair[1 - many] in taken):
            if (partner := pair[1 - many]) not in tried:
                tried.add(partner)
                if partner not in taken or seat(taken[partner][many], taken, tried):
                    taken[partner] = pair
                    return True
        return False

    pairs: list[Condition] = []
    single = list(options)
    while single:
        taken: dict[str, Condition] = {}
        single = [level for level in single if not seat(level, taken, set())]
        pairs += taken.values()
    # Forbidden pairs can leave a level of the smaller factor with no partner of its own.
    shown = {pair[1 - many] for pair in pairs}
    return pairs + list({pair[1 - many]: pair for pair in candidates if pair[1 - many] not in shown}.values())


def _spread(pairs: list[Condition], strata: Mapping[Condition, Stratum]) -> list[Condition]:
    """Swap goals between pairs for as long as that fills the strata more evenly."""
    counts = Counter(strata[pair] for pair in pairs)
    crowding, before = _crowding(counts), None
    while len(set(strata.values())) > 1 and crowding != before:
        before = crowding
        for i, j in combinations(range(len(pairs)), 2):
            swapped = Condition(pairs[i].target, pairs[j].goal), Condition(pairs[j].target, pairs[i].goal)
            if all(pair in strata and pair not in pairs for pair in swapped):
                after = counts.copy()
                after.update(strata[pair] for pair in swapped)
                after.subtract((strata[pairs[i]], strata[pairs[j]]))
                if _crowding(after) < crowding:
                    pairs[i], pairs[j] = swapped
                    counts, crowding = after, _crowding(after)
    return pairs


def _crowding(counts: Mapping[Stratum, int]) -> int:
    distances, directions = [0, 0, 0], [0, 0, 0]
    for (distance, direction), count in counts.items():
        distances[distance] += count
        directions[direction] += count
    return sum(count**2 for count in (*counts.values(), *distances, *directions))
