"""The `pairlab` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Parameter

from pairlab.errors import UserError
from pairlab.processes import collect_garbage_less_often

app = App(
    name="pairlab",
    help="Find out whether a LeRobot policy works on combinations that it never saw together.",
    version=lambda: version("pairlab"),
    suppress_keyboard_interrupt=False,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)
Folder = Annotated[Path, Parameter(name="DIR", help="The study folder.")]
AsJson = Annotated[bool, Parameter(name="--json", help="Print JSON alone.")]
HERE = Path()


@app.command(sort_key=(0, 0))
def demo(folder: Folder = Path("pairlab-demo"), /, *, operator: bool = False) -> None:
    """Run a whole study on the simulated arm.

    Args:
        operator: Pause after each of a handful of trials, for your score in the Prefect UI.
    """
    from deployments.commands.stages import run_demo

    run_demo(folder, operator=operator)


@app.command(sort_key=(1, 0))
def init(
    folder: Folder,
    /,
    *,
    preset: str | None = None,
    source: Annotated[str | None, Parameter(name="--from")] = None,
    without_trials: bool = False,
) -> None:
    """Make a study folder with a study.toml to edit.

    Args:
        preset: sim (the default), sim-factors (two objects and an instruction), cube-cup (the reference
            study on a real arm) or follow-up.
        source: Rebuild the study published in this Hub repo, owner/name-study or owner/name-study@commit.
        without_trials: With --from, leave its trials behind, to evaluate its checkpoints on your own arm.
    """
    if source:
        from deployments.commands.publish import rebuild

        return rebuild(folder, source, preset=preset, with_trials=not without_trials)
    if without_trials:
        raise UserError("--without-trials is for a published study. Name one with --from.")
    from pairlab.study.presets import init_study

    path = init_study(folder, preset or "sim")
    print(f"Wrote {path}. Edit it, then see `pairlab design` and `pairlab run`.")
    if preset != "sim-factors":
        print("It has the published design, and above it, commented out, the one that pairlab recommends.")
    return None


@app.command(sort_key=(2, 0))
def design(
    folder: Annotated[Path | None, Parameter(name="DIR", help="The study folder.")] = None,
    /,
    *,
    strategy: str | None = None,
    size: str | None = None,
    preset: str | None = None,
    pairs: int | None = None,
    seed: int | None = None,
    as_json: AsJson = False,
) -> None:
    """Show which conditions a study demonstrates and tests, or try a design without a study.

    Args:
        strategy: l, diagonal, l+diagonal, stair, random, complete or optimal.
        size: The levels of each factor, as labels only, such as 9x9 or 3x4x3x2.
        preset: Take the levels, and without --strategy the design, from this preset.
        pairs: How many conditions random or optimal may choose.
        seed: Another seed gives another draw.
    """
    from deployments.commands.design import show_design

    choices = {"strategy": strategy, "pairs": pairs, "seed": seed}
    given = {key: value for key, value in choices.items() if value is not None}
    show_design(folder, size=size, preset=preset, choices=given, as_json=as_json)


@app.command(sort_key=(2, 1))
def doctor(folder: Folder = HERE, /, *, as_json: AsJson = False) -> None:
    """Check the arms, the cameras and the disk. Nothing moves."""
    from deployments.commands.doctor import run_doctor

    run_doctor(folder, as_json=as_json)


@app.command(sort_key=(2, 2))
def park(folder: Folder = HERE, /) -> None:
    """Open the console only to put the arm away."""
    from deployments.commands.park import park

    park(folder)


def _add_stage(command: str, summary: str) -> None:
    def run_stage(folder: Folder = HERE, /) -> None:
        from deployments.commands.stages import run_stage

        run_stage(command, folder)

    app.command(run_stage, name=command, help=summary, sort_key=(3, len(list(app))))


_add_stage("record", "Record the demonstrations that are missing.")
_add_stage("train", "Train the runs that have no checkpoint.")
_add_stage("evaluate", "Run and score the trials that are left.")


@app.command(sort_key=(3, len(list(app))))
def report(folder: Folder = HERE, /, *, unblind: bool = False) -> None:
    """Write the report from the scores so far.

    Args:
        unblind: Show which policy ran before the operator's round has ended. The report will say so.
    """
    from deployments.commands.stages import run_report

    run_report(folder, early=unblind)


_add_stage("run", "Do all that is left, from recording to the report.")


@app.command(sort_key=(3, 90))
def publish(folder: Folder = HERE, /) -> None:
    """Push the dataset, checkpoints and report to the Hub repos that [hub] names."""
    from deployments.commands.publish import publish

    publish(folder)


@app.command(sort_key=(3, 91))
def adopt(
    folder: Folder,
    dataset: str | None = None,
    /,
    *,
    labels: Path | None = None,
    per_pair: int | None = None,
    order: str | None = None,
    in_rounds: bool = False,
    calibration: Path | None = None,
    unit: Literal["degrees", "percent"] | None = None,
    review: bool = False,
    yes: bool = False,
) -> None:
    """Take over a LeRobot dataset recorded elsewhere. With no labels, you give them on a page.

    Args:
        dataset: A folder, or a Hub repo as owner/name or owner/name@revision. Default: the one in [follow].
        labels: A sheet with the column episode (from 0), and one for each factor, such as target and goal.
        per_pair: Label by a rule: this many episodes of each pair, one pair after the other.
        order: The rule's pairs as they were recorded, such as T1-G8,T2-G7. Default: the design's, row by row.
        in_rounds: The rule's pairs were each recorded once, then each again.
        calibration: The follower's .json file, where joints from -100 to 100 do not show their ranges.
        unit: Of the joints, where their values do not show it. Percent runs from -100 to 100.
        review: Look at first frames by pair before adopting, as a rule's labels always are.
        yes: Open no page, and adopt what has a label.
    """
    from deployments.commands.adopt import Labelling, adopt_dataset

    labelling = Labelling(labels, per_pair, order, in_rounds, review=review, yes=yes)
    adopt_dataset(folder, dataset, labelling, calibration=calibration, unit=unit)


@app.command(sort_key=(3, 92))
def edit(
    folder: Folder,
    action: Literal["rename", "move", "relabel", "task", "accept"],
    /,
    *values: str,
    factor: str | None = None,
    dry_run: bool = False,
    yes: bool = False,
) -> None:
    """Correct the study and keep its work.

    Args:
        action: rename OLD NEW; move LEVEL X Y, in metres; relabel EPISODES LEVEL..., with episodes such as
            7 or 4-7,12 and a level of each factor; task "NEW WORDS"; or accept, to go on with a hand edit
            of study.toml at its cost.
        values: What the action takes.
        factor: Whose level it is, where two factors have one of that name.
        dry_run: Say what it would cost, and change nothing.
        yes: Do not ask before an edit that costs work.
    """
    from deployments.commands.edit import edit_study

    edit_study(folder, action, values, factor=factor, dry_run=dry_run, yes=yes)


@app.command(sort_key=(4, 0))
def status(folder: Folder = HERE, /, *, as_json: AsJson = False) -> None:
    """Show how far a study has come."""
    from deployments.commands.status import show_status

    show_status(folder, as_json=as_json)


@app.command(sort_key=(4, 3))
def check(
    folder: Folder = HERE, /, *, as_json: AsJson = False, repair: bool = False, set_aside: str | None = None
) -> None:
    """Verify every stored file. Exit status 2 names each damaged one and its fix.

    Args:
        repair: Fetch damaged files from the study's Hub repos.
        set_aside: Start a part afresh, and keep its files: dataset, rollouts/dataset, runs/ID or table/FILE.
    """
    from deployments.commands.check import check

    check(folder, as_json=as_json, repair=repair, part=set_aside)


@app.command(sort_key=(4, 1))
def review(folder: Folder = HERE, /, *, rater: str | None = None, ratings: Path | None = None) -> None:
    """Watch the videos in a browser, to reject a demonstration or to score a trial again.

    Args:
        rater: Give a blind second rating of the trials under this name. It changes no score.
        ratings: A sheet of second ratings to store, in place of opening the page.
    """
    from deployments.commands.review import review

    review(folder, rater=rater, ratings=ratings)


@app.command(sort_key=(5, 0))
def analyze(
    sheet: Path,
    /,
    *,
    out: Path | None = None,
    column: list[str] | None = None,
    score_map: str | None = None,
    where: list[str] | None = None,
    display_name: list[str] | None = None,
    design: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Report on a sheet of trials that were scored elsewhere.

    Args:
        sheet: Trials or counts, as CSV, TSV, XLSX, Parquet, Markdown or LeRobot's eval_info.json.
        out: Where to write the report. Default: SHEET-report here; with --json, nowhere.
        column: ROLE=NAME where a column is not named for its role: policy, target, goal, split, score...
            Repeat factor=NAME for each factor, and score=NAME where each policy has a column. For counts,
            give successes=NAME and trials=NAME.
        score_map: The scores of codes or of your own stages, such as S=1,F=0.
        where: NAME=VALUE keeps only the rows that have this value. It may be repeated.
        display_name: POLICY=TEXT shows a policy under another name. It may be repeated.
        design: A preset or a study folder that says which conditions were demonstrated.
    """
    from deployments.commands.analyze import analyze_sheet

    analyze_sheet(
        sheet,
        out=out,
        columns=column or [],
        score_map=score_map,
        where=where or [],
        display_names=display_name or [],
        design=design,
        as_json=as_json,
    )


@app.command(sort_key=(6, 0))
def up(*folders: Folder, host: str = "127.0.0.1", port: int = 0) -> None:
    """Run the Prefect server, its UI and this computer's workers for these studies, until Ctrl-C.

    Args:
        host: 0.0.0.0 opens the server to your network, still behind its password.
        port: 0 takes the last one, or any that is free.
    """
    from deployments.commands.up import up

    up(folders, host=host, port=port)


@app.command(sort_key=(6, 1))
def deploy(*folders: Folder) -> None:
    """Register studies and their schedules with `pairlab up`, or with the server in PREFECT_API_URL."""
    from deployments.commands.up import deploy

    deploy(folders)


@app.command(sort_key=(6, 2))
def worker(*, memory_gb: float | None = None) -> None:
    """Train on this machine's GPUs for the server in PREFECT_API_URL, until Ctrl-C.

    Args:
        memory_gb: EpisodeRecorder runs that need up to this much. Default: each GPU's memory; with no GPU, 2.
    """
    from deployments.commands.up import worker

    worker(memory_gb)


@app.command(sort_key=(7, 0))
def serve_policy(
    checkpoint: str, /, *, port: int = 7447, image: Annotated[str, Parameter(name="--picture")] = "480x640"
) -> None:
    """On a GPU machine: serve a checkpoint, on loopback, to a robot's computer that cannot run it.

    Only a computer with a copy of this user's secret can use it. The command prints how to copy that.

    Args:
        checkpoint: A folder, or a Hub repo as owner/name@revision.
        port: Forward it over SSH, and list it under [inference] in study.toml.
        image: The rig's height x width, for a model that resizes its images.
    """
    from deployments.commands.serve_policy import serve_policy

    serve_policy(checkpoint, port=port, image=image)


def main() -> None:
    collect_garbage_less_often()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every installed package for one
    try:
        app(sys.argv[1:], exit_on_error=False)
    except CycloptsError:  # it has printed its own message
        sys.exit(2)
    except (UserError, OSError) as mistake:
        print(f"pairlab: {mistake}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("pairlab: Stopped. The same command carries on from here.", file=sys.stderr)
        sys.exit(130)
