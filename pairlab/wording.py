"""How figures and lists are written, in sentences and tables alike. It imports nothing heavy."""

import re
from collections.abc import Collection, Sequence
from typing import Any

Json = dict[str, Any]
"""A summary, or a part of one."""

MAX_NAMED = 4
# A path starts a word, or follows an opening mark, so that "pick (red)/lift/place" is none.
# A space is part of a folder's name only before a capital, as in "My Documents".
LOCAL_PATH = re.compile(
    r"(?<![^\s'\"`“\u2018«(\[{=,;|])"
    r"(?:file://|~|[A-Za-z]:|\\)?[/\\]((?:[^\s/\\]+(?: [A-Z][^\s/\\]*)?[/\\])+)"
)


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
    """An interval's, with as many decimals as keep it under 100%."""
    return f"{100 - float(f'{100 * alpha:.2g}'):.10g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun if count == 1 else re.sub('(?<=[^aeiou])y$', 'ie', noun) + 's'}"


def some(names: Sequence[str], most: int) -> str:
    """As in "a, b, c", or "a, b, c and 5 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listed(items: Sequence[str], most: int = MAX_NAMED) -> str:
    """As in "a, b and c", or "a, b, c, d and 5 more"."""
    shown = list(items) if len(items) <= most + 1 else [*items[:most], f"{len(items) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def without_paths(text: str, folders: int = 0) -> str:
    """`text` with each absolute path cut to its last name, and that many of the folders before it."""

    def cut(path: re.Match[str]) -> str:
        return "/".join(["…", *re.split(r"[/\\]", path[1])[-folders - 1 :]])

    return LOCAL_PATH.sub(cut, text)


def short_names(names: Collection[str]) -> dict[str, str]:
    """Each name without its local path, but for the folders that tell it from the others."""
    for folders in range(max((len(re.findall(r"[/\\]", name)) for name in names), default=0)):
        short = {name: without_paths(name, folders) for name in names}
        if len(set(short.values())) == len(short):
            return short
    return {name: name for name in names}
