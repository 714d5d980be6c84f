"""`pairlab status`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pairlab.analysis.choice_sentences import pick_line
from pairlab.analysis.retraining_sentences import standing
from pairlab.dataset.demonstrations import Snapshot, unused_episodes
from pairlab.evaluation.best import retraining_facts
from pairlab.store.folder import Study
from pairlab.study.checking import verify_sizes
from pairlab.study.hand_edits import notice
from pairlab.study.status import StageStatus, picked_checkpoint, study_status


def show_status(folder: Path, *, as_json: bool) -> None:
    verify_sizes(study := Study(folder))
    found = notice(study)  # first, as it explains a mistake that a hand edit has caused
    study = Snapshot(study)
    stages, unused = study_status(study), len(unused_episodes(study))
    is_trained = next(stage for stage in stages if stage.command == "train").finished
    best = retraining_facts(study, with_candidates=is_trained)
    is_reported = next(stage for stage in stages if stage.command == "report").finished
    pick = picked_checkpoint(study) if is_reported else None
    if as_json:
        counts = {
            "stages": [asdict(stage) for stage in stages],
            "unused_episodes": unused,
            "retraining": best,
            "pick": pick,
        }
        print(json.dumps(counts | {"cost": found and found.as_json()}))
    else:
        if found:
            print(found)
        if unused:
            noun = study.settings.matrix.noun
            print(f"No policy trains on {unused:,} of the adopted episodes: no design has their {noun}s.")
        for one in best:
            print(standing(one))
        if pick:
            print(pick_line(pick))
        _print_stages(stages)


def _print_stages(stages: Sequence[StageStatus]) -> None:
    for stage in stages:
        count = "waits" if stage.total is None else f"{stage.done:,} of {stage.total:,} {stage.unit}"
        print(f"{stage.command:<10}{count}")
    unfinished = [stage.command for stage in stages if not stage.finished]
    print(f"Next: pairlab {unfinished[0]}, or pairlab run for all the rest." if unfinished else "Finished.")
