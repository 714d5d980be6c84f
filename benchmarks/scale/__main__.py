"""The table in docs/benchmarks.md: `make bench`, or `python -m benchmarks.scale [FEATURE...]`."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.measuring import PAIRLAB, Cost, measure
from benchmarks.scale.studies import (
    MORE_EPISODES,
    SIZES,
    Size,
    add_to_settings,
    score_all_but_the_last,
    train_all_but_one,
)
from deployments.server import own_server
from tests.support.hub import running_hub

HUB = '[hub]\nrepo = "lab/{}"\n'


class Operation(NamedTuple):
    feature: str
    interface: str
    words: str
    """A command's arguments, or the name of a call, a flow or a page. DIR stands for the study."""
    given: str
    """The state of the study that it starts from."""
    gives: str | None = None


OPERATIONS = [
    Operation("design", "command", "design DIR --json", "new"),
    Operation("design", "flow", "design", "new"),
    Operation("design", "library", "design", "new"),
    Operation("record", "library", "record", "new", gives="recorded"),
    Operation("record 25 more", "command", "record DIR", "mostly recorded"),
    Operation("record 25 more", "flow", "record", "mostly recorded"),
    Operation("adopt", "command", "adopt DIR DIR/../recorded/dataset --yes", "new"),
    Operation("train the last run", "command", "train DIR", "mostly trained"),
    Operation("train the last run", "flow", "train", "mostly trained"),
    Operation("train the last run", "library", "train", "mostly trained"),
    Operation("evaluate the last 25", "command", "evaluate DIR", "mostly scored"),
    Operation("evaluate the last 25", "flow", "evaluate", "mostly scored"),
    Operation("evaluate the last 25", "library", "evaluate", "mostly scored", gives="scored"),
    Operation("report", "command", "report DIR", "scored"),
    Operation("report", "flow", "aggregate", "scored"),
    Operation("report", "library", "report", "scored", gives="reported"),
    Operation("status", "command", "status DIR", "reported"),
    Operation("status", "library", "status", "reported"),
    Operation("run with nothing left", "command", "run DIR", "reported"),
    Operation("run with nothing left", "flow", "study", "reported"),
    Operation("analyze --json", "command", "analyze DIR/report/trials.csv --json", "reported"),
    Operation("analyze", "library", "analyze", "reported"),
    Operation("review demonstrations", "console", "/review/demonstrations", "reported"),
    Operation("review trials", "console", "/review/trials", "reported"),
    Operation("publish", "command", "publish DIR", "reported"),
    Operation("publish", "flow", "publish", "reported"),
    Operation("publish", "library", "publish", "reported"),
    Operation("init --from", "command", "init DIR/rebuilt --from lab/SIZE-command-study", "new"),
]


def perform(operation: Operation, states: Path) -> Cost:
    """On a copy of the state that it is given."""
    feature, interface, words, given, gives = operation
    folder = shutil.copytree(states / given, states / "copy")
    if feature == "publish":
        add_to_settings(folder, HUB.format(f"{states.name}-{interface}"))
        measure([PAIRLAB, "report", folder])  # the edit outdates it
    if interface == "command":
        arguments = [word.replace("DIR", str(folder)).replace("SIZE", states.name) for word in words.split()]
        cost = measure([PAIRLAB, *arguments])
    else:
        cost = measure([sys.executable, "-m", "benchmarks.scale.calls", interface, words, folder])
        cost = cost._replace(seconds=float(cost.output.split()[-1]))
    if gives and not (states / gives).exists():
        shutil.copytree(folder, states / gives)
    shutil.rmtree(folder)
    return cost


def prepare(state: str, size: Size, states: Path) -> None:
    """The states that no operation gives."""
    if (folder := states / state).exists():
        return
    if state == "new":
        size.write(folder)
    elif state == "mostly recorded":
        add_to_settings(shutil.copytree(states / "recorded", folder), MORE_EPISODES)
    elif state == "mostly trained":
        train_all_but_one(shutil.copytree(states / "recorded", folder))
    elif state == "mostly scored":
        measure([PAIRLAB, "train", shutil.copytree(states / "mostly trained", folder)])
        score_all_but_the_last(folder)


def rows(work: Path, features: list[str]) -> Iterator[str]:
    yield "| feature | interface | reference: s, GB | tenfold: s, GB | ratios |\n" + "| --- " * 5 + "|"
    for operation in OPERATIONS:
        is_needed = operation.gives and not all((work / name / operation.gives).exists() for name in SIZES)
        if is_needed or not features or operation.feature.split()[0] in features:
            costs = []
            for name, size in SIZES.items():
                shutil.rmtree(work / name / "copy", ignore_errors=True)
                prepare(operation.given, size, work / name)
                costs.append(perform(operation, work / name))
            small, large = costs
            cells = [f"{cost.seconds:.2f}, {cost.gigabytes:.2f}" for cost in costs]
            ratios = f"{large.seconds / small.seconds:.1f}, {large.gigabytes / small.gigabytes:.1f}"
            yield f"| {' | '.join([operation.feature, operation.interface, *cells, ratios])} |"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.scale", description=__doc__)
    parser.add_argument("features", nargs="*", help="the first word of each to time; default: all")
    parser.add_argument("--work", type=Path, help="keep the studies here, for the next call")
    arguments = parser.parse_args()
    with (
        TemporaryDirectory() as scratch,
        own_server(Path(scratch, "prefect")) as server,
        running_hub(Path(scratch, "hub")),
    ):
        server.wait_until_ready()
        os.environ.update(server.client_environment(), PAIRLAB_HOME=str(Path(scratch, "machine")))
        for row in rows(arguments.work or Path(scratch), arguments.features):
            print(row, flush=True)


if __name__ == "__main__":
    main()
