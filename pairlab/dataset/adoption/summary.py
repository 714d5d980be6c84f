"""What an adoption did, and what it means for the study's designs, in sentences."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from pairlab.dataset.adoption.adopt import Adoption
from pairlab.dataset.adoption.fit import left_out
from pairlab.dataset.adoption.labels import SHIFT, label_columns
from pairlab.dataset.demonstrations import (
    counted_episodes,
    design_episodes,
    missing_demonstrations,
    unused_episodes,
)
from pairlab.store.folder import Study
from pairlab.wording import some

_some = partial(some, most=8)


def summarize_adoption(study: Study, adoption: Adoption) -> list[str]:
    return [*_of_the_source(study, adoption), *_of_the_designs(study)]


def _of_the_source(study: Study, adoption: Adoption) -> Iterator[str]:
    import_plan, source, adopted = adoption.import_plan, adoption.import_plan.source, adoption.adopted
    held = f"; the study had {len(import_plan.held):,} already" if import_plan.held else ""
    yield f"Adopted {len(adopted):,} of the {len(source.episodes):,} episodes in {source.name}{held}."
    if unlabelled := adoption.unlabelled:
        yield f"{len(unlabelled):,} not adopted, for want of a label. Their indices: {_ranges(unlabelled)}."
    if withdrawn := sorted(import_plan.withdrawn):
        yield f"{len(withdrawn):,} not adopted, as their own study withdrew them: {_ranges(withdrawn)}."
    if converted := sum(import_plan.new[index].converted for index in adopted):
        yield f"Converted the joints of {converted:,} from -100 to 100 into degrees."
    if adopted and (features := left_out(source, import_plan.features)):
        yield f"Left out, as the study's rig does not give them: {_some(features)}."
    known = {*label_columns(study.draws.matrix), SHIFT}
    if adopted and (
        labels := [key for key in source.features if key.startswith("placement.") and key not in known]
    ):
        yield f"Left out, as the study has no such factor: {_some(labels)}."
    carried = {
        one.origin: study.settings.instruction(one.placement.condition) for one in counted_episodes(study)
    }
    replaced = {
        task
        for index in adopted
        for task in source.episodes[index].tasks
        if task != carried.get(f"{source.name}#{index}")
    }
    if others := [repr(task) for task in sorted(replaced)]:
        yield f"The study's task, {study.settings.task!r}, replaces {_some(others)}."


def _of_the_designs(study: Study) -> Iterator[str]:
    matrix = study.draws.matrix
    for (name, seed), episodes in design_episodes(study).items():
        counts = Counter(episode.placement.condition for episode in episodes).values()
        spread = " to ".join(map(str, sorted({min(counts), max(counts)}))) if counts else "none"
        size = len(study.draws.designs[name, seed].pairs)
        where = f", on {len(counts):,} of its {size:,} {matrix.noun}s ({spread} a {matrix.noun})"
        design = f"Design {name}{'' if seed is None else f' for seed {seed}'}"
        yield f"{design} has {len(episodes):,} episodes{where if matrix.factors else ''}."
    missing, unused = missing_demonstrations(study), unused_episodes(study)
    if missing:
        pairs = list(dict.fromkeys(str(placement.condition) for placement in missing))
        yield f"Still to record before training: {len(missing):,} demonstrations, on {_some(pairs)}."
    if unused:
        pairs = list(dict.fromkeys(str(episode.placement.condition) for episode in unused))
        yield f"No policy trains on {len(unused):,} of the adopted episodes: no design has {_some(pairs)}."
    barred = {*study.settings.pairs.forbidden, *study.settings.pairs.reserved}
    factors = list(matrix.factors.values())
    shown = {episode.placement.condition for episode in counted_episodes(study)} - barred
    shown = {condition for condition in shown if not matrix.is_held_out(condition)}
    if factors and shown and (missing or any(episode.placement.condition in shown for episode in unused)):
        in_order = sorted(
            shown, key=lambda one: [f.levels.index(n) for f, n in zip(factors, one, strict=True)]
        )
        held = Counter(episode.placement.condition for episode in counted_episodes(study))
        fewest = min(held[condition] for condition in shown)
        listed = json.dumps(in_order, ensure_ascii=False)
        yield (
            "To train on exactly what the study now holds, put this in place of its designs:\n\n"
            f'[designs.adopted]\nstrategy = "manual"\npairs = {listed}\ndemonstrations = {fewest}\n'
        )


def _ranges(indices: Sequence[int]) -> str:
    runs = [[index for _, index in run] for _, run in groupby(enumerate(indices), lambda n: n[1] - n[0])]
    return _some([f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs])
