"""What a study's designs and plan will cost and give, before any of it is done."""

from typing import Any

from pairlab.analysis.forecast import forecast
from pairlab.design.describe import describe, render
from pairlab.evaluation.limits import check_size
from pairlab.store.draws import Draws
from pairlab.wording import level


def overview(draws: Draws) -> dict[str, Any]:
    """The first design's description, with that of every design under `designs`."""
    check_size(draws)
    seconds = draws.settings.recording.seconds_an_episode
    designs = [
        {"name": name, "seed": seed} | describe(draws.matrix, design, seconds_an_episode=seconds)
        for (name, seed), design in draws.designs.items()
    ]
    episodes = len({one.id for placements in draws.demonstrations.values() for one in placements})
    plan = forecast(draws.plan, list(draws.designs.values())) | {"id": draws.plan.id}
    plan["tested"] = sorted({placement.condition for placement in draws.plan.placements})
    return designs[0] | {"designs": designs, "episodes_to_record": episodes, "plan": plan}


def render_overview(draws: Draws) -> str:
    facts, parts = overview(draws), []
    for design in facts["designs"]:
        seed = "" if design["seed"] is None else f", for training seed {design['seed']}"
        parts.append(f"Design {design['name']}{seed}\n\n{render(draws.matrix, design)}")
    if len(facts["designs"]) > 1:
        parts.append(
            f"The designs need {facts['episodes_to_record']:,} episodes in all; shared ones count once."
        )
    return "\n\n".join([*parts, _plan_text(facts["plan"])])


def _plan_text(plan: dict[str, Any]) -> str:
    widths = [
        f"{part} {plan[f'{part}_width']:.2f}"
        for part in ("overall", "seen", "novel", "gap")
        if plan[f"{part}_width"] is not None
    ]
    assumed = plan["assumed"]
    return (
        f"Plan {plan['id']}: {'up to ' if plan['sequential'] else ''}{plan['trials']:,} trials a checkpoint, "
        f"on {plan['pairs']:,} pairs ({plan['seen_pairs']:,} seen, {plan['novel_pairs']:,} novel).\n"
        f"Expected widths of the {level(assumed['alpha'])} intervals, at scores near "
        f"{assumed['score']}: {', '.join(widths) or 'none, with so few pairs'}."
    )
