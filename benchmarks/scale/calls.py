"""One library call or flow in a process of its own. It prints the seconds, its first imports left out."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from deployments.launch import connected
from pairlab.processes import collect_garbage_less_often
from pairlab.store.folder import Study, working_on

Work = Callable[[], object]


def design(study: Study) -> Work:
    from pairlab.store.draws import Draws
    from pairlab.study.overview import overview

    return lambda: overview(Draws(study.settings))


def record(study: Study) -> Work:
    from hardware.control.recording import record
    from hardware.robots.rigs import open_rig
    from pairlab.dataset.demonstrations import missing_demonstrations

    rig = open_rig(study.settings.rig)
    return lambda: record(study, rig, missing_demonstrations(study), lambda: None)


def train(study: Study) -> Work:
    from pairlab.training.run import train_run
    from pairlab.training.runs import run_spec, untrained_runs

    return lambda: [train_run(run_spec(study, run), lambda _: None) for run in untrained_runs(study)]


def evaluate(study: Study) -> Work:
    from hardware.control.evaluation import evaluate_unattended
    from hardware.robots.rigs import open_rig
    from pairlab.evaluation.planned import plan_trials

    return lambda: evaluate_unattended(study, open_rig(study.settings.rig), plan_trials(study), lambda: None)


def report(study: Study) -> Work:
    from pairlab.evaluation.reporting import write_study_report

    return lambda: write_study_report(study)


def status(study: Study) -> Work:
    from pairlab.study.status import study_status

    return lambda: study_status(study)


def analyze(study: Study) -> Work:
    from pairlab.analysis.sheet import read_sheet
    from pairlab.analysis.summary import summarize

    return lambda: summarize(read_sheet(study.report / "trials.csv"))


def publish(study: Study) -> Work:
    from pairlab.hub.studies import publish_study

    return lambda: publish_study(study, lambda *_: None)


def page(study: Study, path: str) -> Work:
    from fastapi import FastAPI
    from fastapi.testclient import TestClient

    from hardware.console.review import review_routes

    (app := FastAPI()).include_router(review_routes(study, live=False))
    client = TestClient(app)
    return lambda: client.get(path).raise_for_status()


def timed(work: Work) -> None:
    started = time.monotonic()
    work()
    print(time.monotonic() - started)


def main(interface: str, name: str, folder: str) -> None:
    collect_garbage_less_often()
    if interface == "flow":
        with connected(None):
            flow = resolve_name(f"flows.{name}:{name}_flow")
            timed(lambda: flow(Path(folder)))
    else:
        with working_on(folder) as study:
            timed(page(study, name) if interface == "console" else globals()[name](study))


if __name__ == "__main__":
    main(*sys.argv[1:])
