"""Which entries are compared. It imports nothing heavy."""

from collections.abc import Collection, Sequence
from itertools import combinations


def planned_comparisons(
    entries: Sequence[tuple[str, str | None]], listed: Collection[tuple[str, str]]
) -> list[tuple[int, int]]:
    """Indexes into `entries`, each of which is a policy and a design.

    Policies are compared within a design, as far as they are `listed`, and each policy across designs.
    Two policies that share no design, such as checkpoints trained elsewhere, are compared as they are.
    """
    designs = {policy: {design for other, design in entries if other == policy} for policy, _ in entries}
    listed, planned = set(listed), []
    for (i, (a, design_a)), (j, (b, design_b)) in combinations(enumerate(entries), 2):
        comparable = designs[a].isdisjoint(designs[b]) or design_a == design_b or None in (design_a, design_b)
        if a == b or (comparable and (not listed or (a, b) in listed)):
            planned.append((i, j))
        elif comparable and (b, a) in listed:
            planned.append((j, i))
    return planned
