"""How wide a plan's intervals should come out, before any trial is run."""

from collections.abc import Sequence
from typing import Any

from pairlab.design.matrix import Condition
from pairlab.design.plan import Plan
from pairlab.design.strategies import Design
from pairlab.design.training_set import splitter

FORECAST_SCORE = 0.68
FORECAST_CORRELATION = 0.3


def forecast(plan: Plan, designs: Sequence[Design]) -> dict[str, Any]:
    """What the plan tests, and how wide one checkpoint's intervals should come out (high minus low).

    Novel conditions are novel to all `designs`, and have no level that one of them never shows. The seen
    ones are those of the design that has the fewest. A width is None where nothing is tested to give it.
    For a plan that picks the best, the trials and widths are those of a checkpoint that leads throughout.
    """
    from pairlab.analysis.intervals import expected_gap_width, expected_score_width  # loads SciPy

    tested = {placement.condition for placement in plan.placements}
    seen = min((len(tested.intersection(design.pairs)) for design in designs), default=0)
    unseen = tested.difference(*(design.pairs for design in designs)) if designs else set()
    splits = [splitter(design.counts) for design in designs]
    novel = sum(all(split(pair) == "novel" for split in splits) for pair in unseen)
    units = {"overall": len(tested), "seen": seen, "novel": novel, "new_level": len(unseen) - novel}
    repeats = round(len(plan.placements) / len(tested))
    if tested == {Condition()}:  # with no factor, each placement is a unit of its own
        units, repeats = {part: count * repeats for part, count in units.items()}, 1
    assumed = {"score": FORECAST_SCORE, "correlation": FORECAST_CORRELATION, "alpha": plan.settings.alpha}
    widths = {
        f"{part}_width": expected_score_width(pairs, repeats, **assumed) if pairs else None
        for part, pairs in units.items()
    }
    return {
        "trials": len(plan.placements),
        "pairs": len(tested),
        "seen_pairs": seen,
        "novel_pairs": novel,
        "new_level_pairs": len(unseen) - novel,
        "sequential": plan.settings.sequential,
        "aim": plan.settings.aim,
        "budget": plan.settings.budget,
        **widths,
        "gap_width": expected_gap_width(seen, novel, repeats, **assumed) if seen and novel else None,
        "assumed": assumed,
    }
