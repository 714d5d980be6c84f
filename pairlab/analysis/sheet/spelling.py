"""The ways in which people write one name, number, outcome or count."""

import re
import shlex
from collections.abc import Iterable
from math import isfinite
from unicodedata import normalize

from pairlab.wording import listed

TICKS = frozenset([*"✓✔✅☑√", ":white_check_mark:", ":heavy_check_mark:"])
SUCCESSES = TICKS | {"true", "yes", "y", "ok", "success", "successful", "succeeded", "pass", "passed"}
FAILURES = frozenset([*"✗✘✕✖❌×☒☐", ":x:", "false", "no", "n", "fail", "failed", "failure", "unsuccessful"])

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
_PERCENT = r"\d{1,3}(?:[.,]\d+)? ?%"
_COUNT = r"(\d{1,18}) ?(?:[/\u2044\u2215]|of|out of) ?(\d{1,18})"
_COUNTS = re.compile(rf"{_COUNT}(?: ?\({_PERCENT}\)| ?= ?{_PERCENT})?|{_PERCENT} ?\({_COUNT}\)")
_RATE_OF = re.compile(rf"({_PERCENT}) ?(?:of |\(n ?= ?)(\d{{1,18}})\)?")
_MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}([ t].*)?|\d\d?\W+{_MONTH}(\W+\d+)?|{_MONTH}\W+\d\d?")


def fold(text: str) -> str:
    """The same for texts that differ only in letter case, spacing, encoding or a full stop at the end."""
    plain = normalize("NFKC", text).replace("\ufe0f", "")  # which only asks for a tick in colour
    return " ".join(plain.casefold().split()).removesuffix(".")


def heading(cell: object) -> str:
    return "" if cell is None else fold(str(cell)).replace(" ", "_")


def words_in(name: str) -> list[str]:
    """Of a heading such as `ACT success (%)` or `successRate`."""
    return re.findall(r"[^\W_]+|[%#]", fold(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name)))


def number(text: str) -> float | None:
    if not _NUMBER.fullmatch(text):
        text = fold(text).replace(",", ".").replace("−", "-")
        if not _NUMBER.fullmatch(text):
            return None
    return value if isfinite(value := float(text)) else None


def share(text: str) -> float | None:
    """A number, or a percentage as a number."""
    value = number(text.removesuffix("%").strip())
    return value / 100 if value is not None and text.endswith("%") else value


def code(text: str) -> str | float:
    """The same for two cells that say the same, such as `45` and `45.0`."""
    value = number(text)
    return fold(text) if value is None else value


def count(text: str) -> tuple[int, int] | None:
    """The successes and trials of `7/10`, `7 of 10` or `70% (7/10)`."""
    match = _COUNTS.fullmatch(fold(text))
    return (int(match[1] or match[3]), int(match[2] or match[4])) if match else None


def rate_of(text: str) -> tuple[str, int] | None:
    """The percentage and trials of `70% of 10` or `70% (n=10)`."""
    match = _RATE_OF.fullmatch(fold(text))
    return (match[1], int(match[2])) if match else None


def has_trials(text: str) -> bool:
    return bool(count(text) or rate_of(text))


def is_outcome(text: str) -> bool:
    """Whether the text could be a trial's score, a rate or a count."""
    if (value := share(text)) is not None:
        return 0 <= value <= 1
    return fold(text) in SUCCESSES or fold(text) in FAILURES or has_trials(text)


def is_date(text: str) -> bool:
    """As spreadsheets show what they made of `7/10`, down to the bare number of its day."""
    return bool(_DATE.fullmatch(fold(text))) or 36_500 < (number(text) or 0) < 55_000


def quoted(names: Iterable[str]) -> str:
    """As in "'a', 'b' and 'c'"."""
    return listed([repr(name[:40]) for name in names])


def option(role: str, name: str, flag: str = "--column") -> str:
    """As it is typed in a shell."""
    return f"{flag} {shlex.quote(f'{role}={name}')}"
