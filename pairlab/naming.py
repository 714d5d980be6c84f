"""Names and seeds made from inputs, so that the same inputs always find the same work."""

import hashlib
import json


def digest(*inputs: object) -> str:
    """Twelve hex digits that change with any of the JSON-serialisable `inputs`."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:12]


def seed_from(*inputs: object) -> int:
    """A random seed that depends on `inputs` alone, never on what was drawn before."""
    return int(digest(*inputs), 16)
