"""The study's report, and whether it is up to date."""

import json
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from pairlab.damage import DamageError
from pairlab.errors import UserError
from pairlab.evaluation.best import retraining_facts
from pairlab.evaluation.blinding import refuse_while_blind, showing_results
from pairlab.evaluation.conduct import conducted, note_changes
from pairlab.evaluation.planned import plan_trials
from pairlab.files import write_whole
from pairlab.naming import digest
from pairlab.report.folder import own_files
from pairlab.store.datasets.layout import INFO
from pairlab.store.folder import Study
from pairlab.training.runs import current_checkpoints, keep_training_sets

if TYPE_CHECKING:
    from pairlab.report.write import Report

STAMP, CONTENTS, PUBLISHED = ".made-from", ".contents", ".published"


def write_study_report(study: Study) -> "Report":
    # These load pandas and matplotlib, which `status` has no need of.
    from pairlab.evaluation.results import study_facts, trial_table
    from pairlab.evaluation.rollouts import trial_clips
    from pairlab.report.write import write_report

    keep_training_sets(study, current_checkpoints(study))
    inputs = _inputs(study)  # first, since a rater may go on meanwhile
    trials = trial_table(study, planned_trials := plan_trials(study))
    if trials["score"].isna().all():
        raise UserError("No trial of the present plan is scored yet. Run `pairlab evaluate` first.")
    refuse_while_blind(study)
    note_changes(study, planned_trials)
    (study.report / STAMP).unlink(missing_ok=True)
    clips = {
        str(trial): {camera: clip.link(study.report) for camera, clip in cameras.items()}
        for trial, cameras in trial_clips(study).items()
    }
    with showing_results(study, planned_trials):
        facts = study_facts(study)
        assert facts.plan is not None, "a study has a plan"
        plan = conducted(study, facts.plan, planned_trials)
        facts = replace(facts, plan=plan, clips=clips, retraining=retraining_facts(study))
        report = write_report(trials, facts, study.report)
    with suppress(DamageError):  # it is then never current, and gets its videos once they are restored
        study.rollout_dataset.check()
        write_whole(study.report / CONTENTS, _contents(study))
        write_whole(study.report / STAMP, inputs)
    return report


def report_is_current(study: Study) -> bool:
    return report_is_up_to_date(study) and report_is_whole(study)


def report_is_up_to_date(study: Study) -> bool:
    files = [study.report / name for name in (STAMP, "index.html", "summary.json", "trials.csv")]
    return all(file.exists() for file in files) and files[0].read_bytes() == _inputs(study).encode()


def report_is_whole(study: Study) -> bool:
    """Whether its files are as they were written, with the videos that there now are."""
    path = study.report / CONTENTS
    return path.exists() and path.read_bytes() == _contents(study).encode()


def note_published(study: Study) -> None:
    write_whole(study.report / PUBLISHED, _inputs(study))


def report_is_published(study: Study) -> bool:
    path = study.report / PUBLISHED
    return path.exists() and path.read_bytes() == _inputs(study).encode()


def read_summary(study: Study) -> dict[str, Any]:
    return dict(json.loads((study.report / "summary.json").read_bytes()))


def _contents(study: Study) -> str:
    files = {name: sha256((study.report / name).read_bytes()).hexdigest() for name in own_files(study.report)}
    return digest(sorted(files.items()), (study.rollout_dataset.root / INFO).exists())


def _inputs(study: Study) -> str:
    checkpoints = [
        (one.manifest.id, sorted((one.trained_on.episodes or {}).items()), one.trained_on.caveat)
        for one in current_checkpoints(study)
    ]
    changes = study.ledger.trials.changes() + study.ledger.edits.count() + study.ledger.ratings.count()
    changes += sum(map(study.ledger.best.count, study.settings.policies))
    return digest(version("pairlab"), study.settings.model_dump(mode="json"), checkpoints, changes)
