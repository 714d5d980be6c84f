"""`pairlab status`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pairlab.dataset.demonstrations import unused_episodes
from pairlab.store.folder import Study
from pairlab.study.status import StageStatus, study_status


def show_status(folder: Path, *, as_json: bool) -> None:
    study = Study(folder)
    stages, unused = study_status(study), len(unused_episodes(study))
    if as_json:
        print(json.dumps({"stages": [asdict(stage) for stage in stages], "unused_episodes": unused}))
    else:
        if unused:
            print(f"No policy trains on {unused:,} of the adopted episodes: no design has their pairs.")
        _print_stages(stages)


def _print_stages(stages: Sequence[StageStatus]) -> None:
    for stage in stages:
        count = "waits" if stage.total is None else f"{stage.done:,} of {stage.total:,} {stage.unit}"
        print(f"{stage.command:<10}{count}")
    unfinished = [stage.command for stage in stages if not stage.finished]
    print(f"Next: pairlab {unfinished[0]}, or pairlab run for all the rest." if unfinished else "Finished.")
