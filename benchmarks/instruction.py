"""Which object each policy of a trained `sim-factors` study goes to: `python -m benchmarks.instruction DIR`.

Each seen placement of the plan is played twice. Only the object that the instruction names differs.
"""

import sys
from collections import Counter
from contextlib import closing

from hardware.control.loop import ticks
from hardware.control.policies import Policies
from hardware.robots.sim.rig import SimRig
from pairlab.evaluation.planned import PlannedTrial, plan_trials
from pairlab.store.folder import Study


def first_approached(
    study: Study, rig: SimRig, policies: Policies, planned: PlannedTrial, task: str
) -> int | None:
    """0 for the placement's own object, 1 for the decoy, and None for neither."""
    rig.place(planned.placement, study.scenes.of(planned.placement))
    controller = policies.controller(planned.checkpoint, planned.seed, task)
    for _ in ticks(rig, controller, seconds=study.settings.plan.seconds):
        if reached := [number for number, stage in enumerate(rig.scene.stages) if stage != "none"]:
            return reached[0]
    return None


def main(study: Study) -> None:
    settings, seen = study.settings, {one for design in study.draws.designs.values() for one in design.pairs}
    side, levels = list(settings.matrix.factors).index("object"), settings.factors["object"].levels
    trials = [one for one in plan_trials(study) if one.placement.condition in seen]
    rig, counts = (
        SimRig(fps=settings.rig.fps, cameras=settings.rig.image_sizes),
        Counter[tuple[str, str, str]](),
    )
    with closing(Policies(study, rig, (one.checkpoint for one in trials))) as policies:
        for planned in sorted(trials, key=lambda one: one.checkpoint.policy):
            own = planned.placement.condition
            [other] = [own.with_level(side, level) for level in levels if level != own[side]]
            for named, (words, condition) in enumerate({"as planned": own, "changed": other}.items()):
                went = first_approached(study, rig, policies, planned, settings.instruction(condition))
                where = "neither" if went is None else "the named object" if went == named else "the other"
                counts[planned.checkpoint.policy, words, where] += 1
    for (policy, words, where), count in sorted(counts.items()):
        print(f"{policy}, instruction {words}: to {where} in {count} trials")


if __name__ == "__main__":
    main(Study(sys.argv[1]))
