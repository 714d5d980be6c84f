"""Names and seeds made from inputs, so that the same inputs always find the same work."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable

LONGEST_SLUG = 32


def digest(*inputs: object) -> str:
    """Twelve hex digits that change with any of the JSON-serialisable `inputs`."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:12]


def digests(first: str, second: str, thirds: Iterable[str]) -> list[str]:
    """`digest(first, second, third)` for each third, several times as fast. Each input is itself a digest."""
    start = f'["{first}", "{second}", "'
    return [hashlib.sha256(f'{start}{third}"]'.encode()).hexdigest()[:12] for third in thirds]


def seed_from(*inputs: object) -> int:
    """A random seed that depends on `inputs` alone, never on what was drawn before."""
    return int(digest(*inputs), 16)


def slug(name: str) -> str:
    """Fit to name a repo, a tag or a queue. Different names give different slugs, even with case folded."""
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = "-".join(re.findall(r"[a-z0-9_]+", unaccented.casefold()[:LONGEST_SLUG]))
    return name if plain == name else f"{plain}-{digest(name)[:6]}".lstrip("-")


def folded_name(name: str) -> str:
    """The same for a person's name in any letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
