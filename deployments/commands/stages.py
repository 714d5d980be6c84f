"""The commands that carry a study forward."""

from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from deployments.commands.edit import accept, confirm
from deployments.commands.status import show_status
from deployments.printing import print_results
from pairlab.analysis.choice_sentences import pick_line
from pairlab.errors import UserError
from pairlab.evaluation.blinding import refuse_while_blind, unblinding
from pairlab.evaluation.reporting import read_summary
from pairlab.store.folder import Study
from pairlab.study.checking import verify_counted_work
from pairlab.study.hand_edits import refuse_unexplained_corrections
from pairlab.study.presets import init_demo
from pairlab.study.status import picked_checkpoint, study_status

FLOWS = {"record": "record", "train": "train", "evaluate": "evaluate", "report": "aggregate", "run": "study"}


def run_stage(command: str, folder: Path) -> None:
    study = Study(folder)
    verify_counted_work(study, command)
    found = refuse_unexplained_corrections(study)
    stages = study_status(study)
    asked_for = [stage for stage in stages if command in (stage.command, "run")]
    unfinished = [stage.command for stage in stages if not stage.finished]
    # A report may be made of the trials so far, but each other stage needs all of the one before.
    if asked_for[0].total is None and unfinished[0] != "evaluate" and study.settings.policies:
        raise UserError(
            f"It is too early to {command}. Run `pairlab {unfinished[0]}` first, or `pairlab run`."
        )
    if not all(stage.finished for stage in asked_for):  # otherwise even the server can stay off
        if command == "report":
            refuse_while_blind(study)
        from deployments.launch import run_flow

        if found:
            confirm(str(found), ask=True)
            accept(folder)
        first = next(stage.command for stage in asked_for if not stage.finished)
        run_flow(FLOWS[command], folder, lambda: _load_libraries(study, first))
    if command in ("report", "run"):
        print_results(read_summary(study), study.report / "index.html")
        if pick := picked_checkpoint(study):
            print(pick_line(pick))
    else:
        show_status(folder, as_json=False)


def _load_libraries(study: Study, command: str) -> None:
    """Those that a simulated stage needs in this process. They take as long as the server does to start."""
    if command == "record" and study.settings.rig.simulated:
        import_module("hardware.control.recording")
    elif command == "evaluate" and study.settings.scorer == "simulator":
        import_module("hardware.control.evaluation")


def run_report(folder: Path, *, early: bool) -> None:
    with unblinding(folder) if early else nullcontext():
        run_stage("report", folder)


def run_demo(folder: Path, *, operator: bool) -> None:
    init_demo(folder, operator=operator)
    run_stage("run", folder)
