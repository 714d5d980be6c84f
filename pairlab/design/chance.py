"""Draws made from hashes: the same on every machine, and with every version of Python and NumPy."""

from collections.abc import Iterable, Sequence

from pairlab.naming import seed_from

_SEEDS = 16**12


def uniform(*key: object) -> float:
    """A number from 0 up to 1 that depends on `key` alone."""
    return seed_from(*key) / _SEEDS


def within(limit: float, *key: object) -> float:
    """A number from -`limit` to `limit` that depends on `key` alone."""
    return limit * (2 * uniform(*key) - 1)


def shuffled[Item](items: Iterable[Item], *key: object) -> list[Item]:
    """A random order in which any two items stand as they would with other items around them."""
    return sorted(items, key=lambda item: seed_from(*key, item))


def sample[Item](items: Sequence[Item], count: int, *key: object) -> list[Item]:
    """All of `items`, or up to `count` of them at a cost that does not grow with the rest."""
    if len(items) <= count:
        return list(items)
    return [items[index] for index in sorted({seed_from(*key, draw) % len(items) for draw in range(count)})]
