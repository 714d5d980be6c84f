"""How figures and lists are written, in sentences and tables alike. It imports nothing heavy."""

from collections.abc import Sequence
from typing import Any

Json = dict[str, Any]
"""A summary, or a part of one."""

MAX_NAMED = 4


def percent(score: float) -> str:
    return f"{100 * score:.1f}%"


def points(difference: float, digits: int = 1) -> str:
    """A difference of scores in percentage points, with its sign."""
    if abs(difference) < 1e-9:
        return f"{0:.{digits}f}"
    return f"{100 * difference:+.{digits}f}".replace("-", "−")


def span(difference: Json) -> str:
    """An interval in whole points, but for an end so near zero that rounding would hide its side."""
    ends = difference["low"], difference["high"]
    return " to ".join(points(end, 1 if 0 < abs(end) <= 0.005 else 0) for end in ends)


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def some(names: Sequence[str], most: int) -> str:
    """As in "a, b, c", or "a, b, c and 5 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listed(items: Sequence[str], most: int = MAX_NAMED) -> str:
    """As in "a, b and c", or "a, b, c, d and 5 more"."""
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
