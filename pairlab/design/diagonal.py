"""The diagonal: every level once, or for a smaller factor as evenly as can be."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

from pairlab.design.matrix import Condition, Matrix
from pairlab.design.strata import Stratum, stratify
from pairlab.errors import UserError
from pairlab.naming import seed_from
from pairlab.wording import counted


def diagonal_pairs(
    matrix: Matrix, candidates: Sequence[Condition], seed: int, recorded: Collection[Condition] = ()
) -> list[Condition]:
    """A diagonal of `candidates`; with positions, one that varies transport distance and direction."""
    if recorded:
        return _cover(matrix, candidates, seed, set(recorded))
    strata = stratify(matrix, {Condition(*ends) for ends in {pair[:2] for pair in candidates}}, seed)
    pairs = _match(list(strata)) if len(matrix.factors) == 2 else _cover(matrix, candidates, seed, set())
    return _spread(pairs, strata, set(candidates))


def check_diagonal(matrix: Matrix, pairs: Sequence[Condition]) -> None:
    """Refuse a typed-in diagonal that misses a level, or is longer than it need be."""
    for side, factor in enumerate(matrix.factors.values()):
        possible = {pair[side] for pair in matrix.demonstrable} - {pair[side] for pair in pairs}
        if missing := [level for level in factor.levels if level in possible]:
            raise UserError(
                f"The diagonal never shows {missing[0]!r}. Give every level of {factor.name} a {matrix.noun}."
            )
    if len(pairs) > (size := max(matrix.shape, default=1)):
        raise UserError(
            f"A diagonal here has {counted(size, matrix.noun)}, not {len(pairs)}. "
            "For more, use strategy manual."
        )


def _cover(
    matrix: Matrix, candidates: Sequence[Condition], seed: int, recorded: set[Condition]
) -> list[Condition]:
    """Always the condition with the most levels not shown yet and the others least used, recorded first."""
    import numpy as np  # only now: `status` draws nothing

    from pairlab.design.graph import indices

    if not candidates:
        return []
    order = np.argsort(np.random.PCG64(seed_from("diagonal", seed)).random_raw(len(candidates)))
    levels = indices(matrix, candidates)[:, order] + np.cumsum([0, *matrix.shape])[:-1, None]
    is_recorded = np.array([pair in recorded for pair in candidates])[order]
    uses = np.zeros(sum(matrix.shape), int)
    pairs: list[Condition] = []
    while (gains := (uses == 0)[levels].sum(axis=0)).any():
        if gains[is_recorded].any():
            gains *= is_recorded
        [best] = np.nonzero(gains == gains.max())
        index = best[np.argmin(uses[levels[:, best]].sum(axis=0))]
        uses[levels[:, index]] += 1
        pairs.append(candidates[order[index]])
    return pairs


def _match(candidates: Sequence[Condition]) -> list[Condition]:
    """Rounds of maximum matching, until each level of the larger factor has a partner."""
    many = int(len({pair[1] for pair in candidates}) > len({pair[0] for pair in candidates}))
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


def _spread(
    pairs: list[Condition], strata: Mapping[Condition, Stratum], candidates: set[Condition]
) -> list[Condition]:
    """Swap goals between conditions for as long as that fills the strata, of target and goal, more evenly."""

    def stratum(pair: Condition) -> Stratum:
        return strata[Condition(*pair[:2])]

    counts = Counter(map(stratum, pairs))
    crowding, before = _crowding(counts), None
    while len(set(strata.values())) > 1 and crowding != before:
        before = crowding
        for i, j in combinations(range(len(pairs)), 2):
            swapped = pairs[i].with_level(1, pairs[j][1]), pairs[j].with_level(1, pairs[i][1])
            if all(pair in candidates and pair not in pairs for pair in swapped):
                after = counts.copy()
                after.update(map(stratum, swapped))
                after.subtract((stratum(pairs[i]), stratum(pairs[j])))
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
