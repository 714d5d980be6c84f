"""What a study's designs and plan will cost and give, before any of it is done."""

from typing import Any

from pairlab.analysis.forecast import forecast
from pairlab.design.describe import describe, render
from pairlab.design.matrix import Matrix
from pairlab.design.order import in_recording_order, slow_changes
from pairlab.evaluation.limits import check_size
from pairlab.store.draws import Draws
from pairlab.wording import counted, level


def overview(draws: Draws) -> dict[str, Any]:
    """The first design's description, if there is one, with that of every design under `designs`."""
    check_size(draws)
    seconds = draws.settings.recording.seconds_an_episode
    designs = [
        {"name": name, "seed": seed} | describe(draws.matrix, design, seconds_an_episode=seconds)
        for (name, seed), design in draws.designs.items()
    ]
    wanted = {one.id: one for placements in draws.demonstrations.values() for one in placements}
    plan = forecast(draws.plan, list(draws.designs.values())) | {"id": draws.plan.id}
    plan["tested"] = sorted({placement.condition for placement in draws.plan.placements})
    changes = {
        "recording": slow_changes(draws.matrix, in_recording_order(draws.matrix, wanted.values())),
        "trials": slow_changes(draws.matrix, draws.plan.placements),
    }
    whole = {"designs": designs, "episodes_to_record": len(wanted), "plan": plan, "slow_changes": changes}
    return (designs[0] if designs else {}) | whole


def render_overview(draws: Draws) -> str:
    facts, parts = overview(draws), []
    for design in facts["designs"]:
        seed = "" if design["seed"] is None else f", for training seed {design['seed']}"
        parts.append(f"Design {design['name']}{seed}\n\n{render(draws.matrix, design)}")
    if len(facts["designs"]) > 1:
        parts.append(
            f"The designs need {facts['episodes_to_record']:,} episodes in all; shared ones count once."
        )
    parts.append(_plan_text(facts["plan"], draws.matrix, has_split=bool(facts["designs"])))
    return "\n\n".join(filter(None, [*parts, _changes_text(facts)]))


def _plan_text(plan: dict[str, Any], matrix: Matrix, *, has_split: bool) -> str:
    widths = [
        f"{part.replace('_', ' ')} {plan[f'{part}_width']:.2f}"
        for part in (("overall", "seen", "novel", "new_level", "gap") if matrix.factors else ("overall",))
        if plan[f"{part}_width"] is not None
    ]
    assumed, new = plan["assumed"], plan["new_level_pairs"]
    split = f" ({plan['seen_pairs']:,} seen, {plan['novel_pairs']:,} novel"
    split += f", {new:,} with a new level)" if new else ")"
    tested = f", on {counted(plan['pairs'], matrix.noun)}{split if has_split else ''}"
    if plan["budget"]:
        return (
            f"Plan {plan['id']}: up to {counted(plan['budget'], 'trial')} in all to pick the best checkpoint"
            f"{tested if matrix.factors else ''}.\n"
            "Two checkpoints try each placement. The trials go to those that may still be the best, and end "
            "once the choice is sure."
        )
    return (
        f"Plan {plan['id']}: {'up to ' if plan['sequential'] else ''}{counted(plan['trials'], 'trial')} "
        f"a checkpoint{tested if matrix.factors else ''}.\n"
        f"Expected widths of the {level(assumed['alpha'])} intervals, at scores near "
        f"{assumed['score']}: {', '.join(widths) or f'none, with so few {matrix.noun}s'}."
    )


def _changes_text(facts: dict[str, Any]) -> str:
    changes = facts["slow_changes"]
    lines = [
        f"The slow factor {name} changes {counted(changes['recording'][name], 'time')} in the recording, "
        f"and {counted(count, 'time')} in the trials."
        for name, count in changes["trials"].items()
    ]
    if lines and facts["plan"]["sequential"]:
        lines.append(
            "A sequential test needs each block drawn at random. Without `sequential`, trials are grouped."
        )
    if lines and facts["plan"]["budget"]:
        lines.append("Picking the best needs each placement drawn at random, so its trials are not grouped.")
    return "\n".join(lines)
