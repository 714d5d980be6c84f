"""Publishing a study: its dataset, its checkpoints, and then the repo that pins them beside the report."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import tomli_w
from huggingface_hub import constants

from pairlab.config.hub import Pinned
from pairlab.config.parsing import STUDY_FILE
from pairlab.damage import raise_first
from pairlab.errors import UserError
from pairlab.evaluation.best import best_checkpoints
from pairlab.evaluation.blinding import refuse_while_blind
from pairlab.evaluation.reporting import (
    read_summary,
    report_is_up_to_date,
    report_is_whole,
    write_study_report,
)
from pairlab.hub.access import check_access, hub_of
from pairlab.hub.cards import page, study_card
from pairlab.hub.checkpoints import check_checkpoint, checkpoint_tag, publish_checkpoint, tag_best
from pairlab.hub.datasets import publish_dataset
from pairlab.hub.earlier import ROLLOUTS, read_earlier
from pairlab.hub.portable import portable_settings
from pairlab.hub.record import (
    RECORD_FILE,
    PublishedCheckpoint,
    Record,
    shared_digests,
    shared_rows,
    trial_names,
)
from pairlab.hub_client.pushing import push
from pairlab.report.folder import own_files
from pairlab.store.datasets.layout import is_written_once, lerobot_files
from pairlab.store.folder import Study
from pairlab.store.parts import single_file_damage
from pairlab.store.stored_files import LAST_FRAMES, last_frame_name
from pairlab.study.status import StageStatus, study_status
from pairlab.training.runs import Checkpoint, current_checkpoints

_OWNED = ("report/", "rollouts/")


@dataclass
class Publication:
    parts: dict[str, Pinned] = field(default_factory=dict)
    """By what each is, the study last."""
    held_back: str | None = None
    """Why the trials and the report did not go up."""


def publish_study(study: Study, on_part: Callable[[str, Pinned], None] = lambda *_: None) -> Publication:
    """Push all that is ready, and tell `on_part` of each. Call it while holding the study."""
    check_access(study)
    hub, parts, checkpoints = hub_of(study), {}, []
    study.dataset.verify()
    trained = current_checkpoints(study) if _stages(study)["train"].finished else []
    _refuse_whole_runs(trained)
    for one in trained:
        check_checkpoint(study, one)
    if not (held_back := why_no_results(study)):
        study.rollout_dataset.verify()
        raise_first(single_file_damage(study.files, LAST_FRAMES))
        held_back = None if report_is_up_to_date(study) else "the report is out of date"
    if study.dataset.episode_count():
        parts["dataset"] = publish_dataset(study)
        on_part("dataset", parts["dataset"])
    for one in trained:
        name = f"{one.policy} {checkpoint_tag(one)}"
        parts[name] = publish_checkpoint(study, one, parts.get("dataset"))
        checkpoints.append(
            PublishedCheckpoint(
                policy=one.policy,
                design=one.design,
                seed=one.seed,
                at=parts[name],
                trained_on=one.trained_on.record,
            )
        )
        on_part(name, parts[name])
    for best, _ in best_checkpoints(study):
        on_part(f"{best.policy} best", tag_best(study, best))
    record = Record(
        dataset=parts.get("dataset"),
        checkpoints=checkpoints,
        names={} if held_back else trial_names(study),
        files=shared_digests(study, with_trials=not held_back),
        ledger=shared_rows(study, with_trials=not held_back),
    )
    earlier = read_earlier(hub.study)
    if held_back and earlier.has_more_than(record):
        return Publication(parts, f"{held_back}, so {hub.study} keeps its earlier results")
    if not held_back:
        earlier.refuse_to_lose_results(study, record)
        if not report_is_whole(study):
            write_study_report(study)
    kept, same_rollouts = earlier.files_to_keep(study, record), earlier.has_same_rollouts(study)
    rewritten = study.ledger.files.rewritten()
    parts["study"] = push(
        hub.study,
        _study_files(study, record, parts, with_results=not held_back),
        message="Hold the study as it now stands",
        owns=lambda name: name.startswith(_OWNED) and name not in kept,
        is_final=lambda name: (
            name in kept
            or (same_rollouts and is_written_once(name.removeprefix(ROLLOUTS)) and name not in rewritten)
        ),
    )
    on_part("study", parts["study"])
    return Publication(parts, held_back)


def _refuse_whole_runs(checkpoints: Iterable[Checkpoint]) -> None:
    """A published study.toml pins one commit for each named policy."""
    for policy, count in Counter(one.policy for one in checkpoints if one.seed is None).items():
        if count > 1:
            raise UserError(
                f"Policy {policy!r} names a folder of {count} checkpoints, and a published study holds one "
                "for each named policy. Give each a [policies.NAME] table of its own, which repeats no trial."
            )


def why_no_results(study: Study) -> str | None:
    if not _stages(study)["evaluate"].done:
        return "no trial of the present checkpoints is scored"
    try:
        refuse_while_blind(study)
    except UserError:
        return "the round has not ended, and its operator must not learn which policy ran"
    return None


def _stages(study: Study) -> dict[str, StageStatus]:
    return {stage.command: stage for stage in study_status(study)}


def link(at: Pinned) -> str:
    return constants.ENDPOINT + page(at)


def _study_files(
    study: Study, record: Record, parts: dict[str, Pinned], *, with_results: bool
) -> dict[str, Path | bytes]:
    table = portable_settings(study.settings, hub_of(study), study.folder)
    for one in record.checkpoints:
        if "checkpoint" in table["policies"][one.policy]:
            table["policies"][one.policy]["checkpoint"] = str(one.at)
    report = {f"report/{name}": study.report / name for name in sorted(own_files(study.report))}
    results = _rollouts(study, record) | report if with_results else {}
    figures = [name for name in results if name.startswith("report/") and name.endswith(".png")]
    summary = read_summary(study) if with_results else None
    return results | {
        STUDY_FILE: tomli_w.dumps(table).encode(),
        RECORD_FILE: record.model_dump_json().encode(),
        "README.md": study_card(study, summary=summary, figures=figures, parts=parts),
    }


def _rollouts(study: Study, record: Record) -> dict[str, Path]:
    reported = {last_frame_name(trial["trial"]) for trial in record.ledger["trials"]}
    last_frames = [
        path for path in (study.folder / LAST_FRAMES).glob("*") if study.files.name(path) in reported
    ]
    paths = [*lerobot_files(study.rollout_dataset.root).values(), *sorted(last_frames)]
    return {path.relative_to(study.folder).as_posix(): path for path in paths}
