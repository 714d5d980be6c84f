"""Whichever file of a finished study is damaged, a command is right or names it, and no good byte is lost."""

import json
import random
import re
import shutil
from itertools import product

import pytest

from deployments import launch
from deployments.cli import app
from pairlab.errors import UserError
from pairlab.evaluation.reporting import report_is_current, write_study_report
from pairlab.hub.studies import publish_study
from pairlab.store.folder import working_on
from tests.support.damage import FINISHED, MODEL, VIDEO, contents, cut, remove, zero

pytestmark = pytest.mark.slow
COMMANDS = ("status", "design", "check", "record", "train", "evaluate", "report", "run", "publish")


def without_a_server(name, folder, _load_early=None):
    """What the flows do for a finished study. To record, train or try anything is a failure."""
    assert name in ("aggregate", "study", "publish")
    with working_on(folder) as study:
        if not report_is_current(study):
            write_study_report(study)
        if name != "aggregate":
            publish_study(study)


@pytest.fixture
def command(monkeypatch, capsys):
    """Gives whether it succeeded, and what it said."""

    def run(*words):
        try:
            app(list(map(str, words)), exit_on_error=False)
        except SystemExit as end:
            return not end.code, capsys.readouterr().out
        except UserError as refusal:
            capsys.readouterr()
            return False, str(refusal)

    monkeypatch.setattr(launch, "run_flow", without_a_server)
    return run


def stored(folder):
    """Not the report, which is made from these, nor study.toml, which is the user's."""
    skipped = ("report", "study.toml", ".", "set-aside")
    return {
        path: data
        for path, data in contents(folder).items()
        if not path.relative_to(folder).parts[0].startswith(skipped)
    }


def swap(path, other):
    ours, theirs = path.read_bytes(), other.read_bytes()
    path.write_bytes(theirs)
    other.write_bytes(ours)


def on_the_hub(hub):
    """Without the times that each migration of the same old ledger gives its look anew."""
    times = re.compile(rb'"(looked|noted)_at":"[^"]*"')
    return {
        (key, name): times.sub(b"", content)
        for key, repo in hub.repos.items()
        for name, content in repo.files().items()
    }


@pytest.mark.parametrize("ledger_format", [1, 2])
def test_any_damage_and_any_command(unpublished, hub, command, request, tmp_path, ledger_format):
    folder, chance = unpublished.folder, random.Random(ledger_format)
    assert command("run", folder)[0]
    if ledger_format == 1:
        shutil.copy(FINISHED / "ledger.sqlite", folder)
    sound, published = shutil.copytree(folder, tmp_path / "sound"), on_the_hub(hub)
    summary = json.loads((folder / "report/summary.json").read_bytes())
    counts, design = command("status", folder)[1].splitlines()[:3], command("design", folder)[1]
    files = sorted(path for path in contents(folder) if not path.name.endswith("lock"))
    full, ours, damages = request.config.getoption("--full-drills"), stored(folder), (remove, cut, zero, swap)
    cases = [(path, one) for path in sorted(ours) for one in chance.sample(damages, 4 if full else 1)]
    cases += chance.sample(
        [case for case in product(files, damages) if case[0] not in ours], 12 if full else 2
    )
    failures = []
    for path, damage in cases:
        remove(folder)
        shutil.copytree(sound, folder)
        name, good = chance.choice(COMMANDS), stored(folder)
        hit = [path]
        if damage is swap:
            alike = [
                one for one in files if one.read_bytes() != path.read_bytes() and one.name != "study.toml"
            ]
            hit.append(chance.choice([one for one in alike if one.suffix == path.suffix] or alike))
        damage(*hit)
        before, case = (
            stored(folder),
            f"{damage.__name__} {[str(one.relative_to(folder)) for one in hit]}, {name}",
        )
        succeeded, said = command(name, folder)
        problems = {
            "names no file": not succeeded and not any(one.name in said for one in hit),
            "changed a file": {**stored(folder), folder / "ledger.sqlite": 0}
            != {**before, folder / "ledger.sqlite": 0},
            "changed the Hub": on_the_hub(hub) != published,
        }
        if succeeded and name in ("report", "run", "publish"):
            problems["other results"] = json.loads((folder / "report/summary.json").read_bytes()) != summary
        elif succeeded and name != "check":
            problems["other answer"] = said != design if name == "design" else said.splitlines()[:3] != counts
        never_listed = (ledger_format, damage, path.suffix) == (1, remove, ".jpg")
        if before != good and not never_listed:
            whole, said_by_check = command("check", folder)
            problems["check missed it"] = whole or not any(one.name in said_by_check for one in hit)
        if path.name == "study.toml":  # cut at the right place, it is another study
            problems = {"changed a file": problems["changed a file"]}
        failures += [f"{case}: {problem}: {said:.300}" for problem, found in problems.items() if found]
    assert not failures, "\n".join(failures)


def test_check_names_every_damaged_file_and_repairs_them_from_the_hub(published, command):
    folder, good = published.folder, stored(published.folder)
    assert command("check", folder) == (True, "Every stored file is whole.\n")
    del good[folder / "ledger.sqlite"]
    for number, path in enumerate(sorted(good)):
        (remove, cut, zero)[number % 3](path)
    whole, said = command("check", folder, "--json")
    found = json.loads(said)["damaged"]
    assert not whole and {one["file"] for one in found} == set(map(str, good))
    assert all("--repair" in one["fix"] for one in found)
    whole, said = command("check", folder, "--repair", "--json")
    assert whole and len(json.loads(said)["repaired"]) == len(good)
    assert stored(folder).items() >= good.items()


def test_a_copy_on_the_hub_that_differs_repairs_nothing(published, command):
    published.edit("lab/cubes", VIDEO, lambda content: content[::-1])
    cut(video := published.folder / "dataset" / VIDEO)
    left = video.read_bytes()
    whole, said = command("check", published.folder, "--repair")
    assert not whole and VIDEO in said and video.read_bytes() == left


def test_a_run_is_trained_again_only_once_it_is_set_aside(unpublished, command):
    folder, run = unpublished.folder, MODEL.partition("/checkpoints")[0]
    zero(folder / MODEL / "model.safetensors")
    succeeded, said = command("train", folder)
    assert not succeeded and f"--set-aside {run}" in said
    assert "no part of this study" in command("check", folder, "--set-aside", "../study")[1]
    assert command("check", folder, "--set-aside", run)[0]
    assert "0 of 1 runs" in command("status", folder)[1]
    assert len(list(folder.glob(f"set-aside/*/{MODEL}/*"))) == 8
