import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from io import StringIO
from itertools import count

import pytest

from flows.train import train_flow
from pairlab.dataset.adoption.corrections import with_corrections
from pairlab.dataset.demonstrations import counted_episodes, missing_demonstrations
from pairlab.design.matrix import Condition
from pairlab.design.training_set import TrainingSet
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.plans import plan_amendments
from pairlab.evaluation.results import trial_table
from pairlab.store.folder import Study, working_on
from pairlab.study.hand_edits import notice
from pairlab.study.status import study_status
from tasks.record import record_missing
from tests.support.damage import MODEL, contents, finished_study, with_keys
from tests.support.edits import THREE_FACTORS, command, edit, finish, follow_advice, ids, stored_labels
from tests.support.paper import carry_out
from tests.support.rounds import bounds_of, made_up_checkpoint
from tests.support.studies import TINY, edit_study, write_study

pytestmark = pytest.mark.slow
KEYS = "target", "goal", "object"


def counts(folder):
    return [(stage.done, stage.total) for stage in study_status(Study(folder))[:3]]


def stored_files(folder):
    return {path: content for path, content in contents(folder).items() if not path.name.endswith("lock")}


def labels(folder):
    return stored_labels(folder / "dataset", KEYS)


def test_renaming_and_moving_keep_every_id_and_comment(either):
    before, text, stored = ids(either), (either / "study.toml").read_text(), labels(either)
    for words in ("rename T1 near", "move near 0.221 -0.11", "rename T3 T1", "move G2 0.1 -0.1"):
        edit(either, *words.split())
        assert ids(either) == before and finish(either) == (0, 0, 0)
    study = Study(either)
    for old, new in [
        ("T1 = [0.22, 0.11]", "near = [0.221, -0.11]"),
        ("T3", "T1"),
        ("0.18, -0.12", "0.1, -0.1"),
    ]:
        text = text.replace(old, new)
    assert (either / "study.toml").read_text() == text
    renamed = {"T1": "near", "T3": "T1"}
    assert labels(either) == {n: (renamed.get(first, first), *rest) for n, (first, *rest) in stored.items()}
    assert {one.target_at for one in study.draws.plan.placements if one.condition[0] == "near"} == {
        (0.221, -0.11)
    }
    assert not list(plan_amendments(study, 1)) and notice(study) is None
    assert "T3" not in "".join(
        [row.placement for row in study.ledger.trials.all()] + [study.ledger.plans.all()[0].record]
    )


def test_a_renamed_study_grows_around_its_work_and_may_use_the_old_name_again(either):
    edit(either, "rename", "T1", "near")
    edit_study(either, "demonstrations = 1", "demonstrations = 2")
    assert finish(either)[0] == 6
    edit_study(either, "T2 =", "T1 = [0.3, 0.0]\nT2 =")
    edit_study(either, "pairs = 6", "pairs = 8")
    assert finish(either)[0] == 4 and counts(either)[0] == (16, 16)


@pytest.mark.parametrize("words", [["task", "Move the {object} to {goal}"], ["rename", "sponge", "foam"]])
def test_new_words_retrain_only_the_policy_that_reads_them(either, words, capsys):
    from lerobot.datasets import LeRobotDataset

    _, _, (act, vla), _ = ids(either)
    before = stored_files(either)
    edit(either, *words, "--dry-run")
    assert "1 trained run and 22 scored trials" in capsys.readouterr().out
    assert stored_files(either) == before
    edit(either, *words)
    assert "costs 1 trained run and 22 scored trials" in capsys.readouterr().err
    assert finish(either) == (0, 1, 22) and ids(either)[2][0] == act and ids(either)[2][1] != vla

    study = Study(either)
    dataset = LeRobotDataset("local/study", root=study.dataset.root)
    for episode in counted_episodes(study):
        row, condition = dataset[2 * episode.index], episode.placement.condition
        assert tuple(row[f"placement.{key}"] for key in KEYS) == condition
        assert (
            [row["task"]]
            == dataset.meta.episodes[episode.index]["tasks"]
            == [study.settings.instruction(condition)]
        )
    assert (
        dataset.meta.total_tasks == len(dataset.meta.tasks) == dataset.meta.stats["task_index"]["max"][0] + 1
    )

    edit(
        either,
        *(["task", "Put the {object} in the cup"] if words[0] == "task" else ["rename", "foam", "sponge"]),
    )
    assert ids(either)[2] == [act, vla] and finish(either) == (0, 0, 0)
    edit_study(either, "demonstrations = 1", "demonstrations = 2")
    assert finish(either)[0] == 6 and {one[3] for one in labels(either).values()} == {
        "Put the red cube in the cup",
        "Put the sponge in the cup",
    }


@pytest.mark.parametrize(("kind", "again"), [("act", 0), ("multi_task_dit", 11)])
def test_a_named_checkpoint_keeps_its_split_and_is_tried_again_only_if_it_reads(tmp_path, kind, again):
    model = made_up_checkpoint(tmp_path / "model", bounds_of([[-50] * 6, [50] * 6]), type=kind)
    trained_on = {"factors": KEYS, "episodes": [[["T1", "G1", "sponge"], 1], [["T2", "G2", "red cube"], 1]]}
    (model / "pairlab_manifest.json").write_text(json.dumps({"id": "", "trained_on": trained_on}))
    folder = write_study(tmp_path / "study", THREE_FACTORS)
    edit_study(folder, 'recipe = "act"\nbackbone = "lab/resnet"', f'checkpoint = "{model}"\nunit = "degrees"')

    def splits():
        return list(trial_table(study := Study(folder), plan_trials(study)).sort_values("block")["split"])

    assert carry_out(folder) == (0, 0, 11)
    before = splits()
    for old, new in [("T1", "spare"), ("T2", "T1"), ("spare", "T2")]:
        edit(folder, "rename", old, new)
    assert carry_out(folder) == (0, 0, 0) and splits() == before and before.count("seen") == 2
    edit(folder, "task", "Tidy up")
    assert carry_out(folder) == (0, 0, again)


def test_a_named_copy_of_the_studys_own_checkpoint_follows_every_edit(tmp_path):
    folder = finished_study(tmp_path / "study")
    edit(folder, "accept")
    study, manifest = (
        Study(folder),
        shutil.copytree(folder / MODEL, folder / "saved") / "pairlab_manifest.json",
    )
    listed = TrainingSet.of(
        study.draws.matrix, [one.condition for one in study.draws.demonstrations["l", None]]
    )
    with_keys(trained_on=listed.model_dump(mode="json"))(manifest)
    edit_study(folder, "[policies.brief]", "[policies.saved]")
    edit_study(folder, 'recipe = "act-positions"\nsteps = 400', 'checkpoint = "saved"')

    def novel():
        table = trial_table(study := Study(folder), plan_trials(study))
        return table[table["split"] != "seen"][["target", "goal", "split"]].to_numpy().tolist()

    edit(folder, "move", "T1", "0.25", "0.11")
    assert novel() == [["T2", "G2", "novel"]]
    edit(folder, "relabel", "2,5", "T2", "G2")
    assert novel() == [["T2", "G1", "novel"]]


def test_a_flow_started_from_prefect_stops_at_a_correction_typed_by_hand(tmp_path):
    edit_study(folder := finished_study(tmp_path / "study"), "0.18, 0.07", "0.181, 0.07")
    for stage in (lambda: train_flow.fn(folder), lambda: record_missing.fn(Study(folder))):
        with pytest.raises(UserError, match=r"move T2 0\.181 0\.07"):
            stage()


def test_two_episodes_that_had_each_others_labels_retrain_no_act(either):
    act, stored = ids(either)[2][0], labels(either)
    other = next(n for n in stored if stored[n][2] != stored[0][2])
    edit(either, "relabel", 0, *stored[other][:3])
    assert [one.condition for one in missing_demonstrations(Study(either))] == [stored[0][:3]]
    edit(either, "relabel", other, "-".join(stored[0][:3]))
    assert labels(either) == stored | {0: stored[other], other: stored[0]}
    assert finish(either)[:2] == (0, 1) and ids(either)[2][0] == act


def test_a_sources_old_labels_are_no_contradiction_after_an_edit(_finished, tmp_path):
    folder = shutil.copytree(_finished[True], tmp_path / "study")
    theirs = {n: Condition(*one[:3]) for n, one in labels(folder).items()}
    edit(folder, "relabel", "0-1,3", "T3", "G1", "sponge")
    edit(folder, "rename", "G1", "left")
    edit(folder, "relabel", "0", "T2", "left", "sponge")
    held = {n: Condition(*one[:3]) for n, one in labels(folder).items()}
    assert with_corrections(Study(folder), theirs, held) == held


@pytest.mark.parametrize(
    "changes",
    [
        {"T2 = [0.18, 0.07]": "T2 = [0.181, 0.07]"},
        {"T1 = [0.22, 0.11]": "T1 = [0.18, 0.07]", "T2 = [0.18, 0.07]": "T2 = [0.22, 0.11]"},
        {"T2 =": '"-far one" ='},
        {"G2 = [0.18, -0.12]": "T1 = [0.19, -0.12]"},  # [pairs] still has the old name
    ],
)
def test_a_correction_typed_by_hand_is_refused_with_commands_that_keep_the_work(either, changes):
    before = ids(either)
    for old, new in changes.items():
        edit_study(either, old, new)
    with pytest.raises(UserError, match="this keeps the work") as refusal:
        command("run", either)
    follow_advice(refusal.value)
    assert ids(either) == before and finish(either) == (0, 0, 0) and notice(Study(either)) is None


def test_a_task_typed_by_hand_gets_its_command(either):
    edit_study(either, "in the cup", "in the user's cup")
    with pytest.raises(UserError, match="Change it back, or keep the work") as refusal:
        command("status", either)
    follow_advice(refusal.value)
    assert finish(either)[:2] == (0, 1)


def test_a_level_that_really_moved_is_recorded_again_and_never_trained_on_from_its_old_place(either, capsys):
    at_t2 = sum(one[0] == "T2" for one in labels(either).values())
    edit_study(either, "T2 = [0.18, 0.07]", "T2 = [0.3, 0.07]")
    command("status", either, "--json")
    cost = json.loads(capsys.readouterr().out)["cost"]
    assert (cost["demonstrations"], cost["runs"], cost["trials"], len(cost["keep_with"])) == (at_t2, 2, 22, 1)
    edit(either, "accept")
    assert notice(Study(either)) is None and finish(either) == (at_t2, 2, 22)


def test_a_rejected_episode_is_asked_for_again_and_its_cost_is_said_until_work_goes_on(either, capsys):
    Study(either).ledger.episodes.set_rejected(2, rejected=True)
    command("status", either)
    assert "costs 1 demonstration, 2 trained runs and 22 scored trials" in capsys.readouterr().out
    assert counts(either)[0] == (5, 6) and finish(either) == (1, 2, 22) and notice(Study(either)) is None


@pytest.mark.parametrize(("answer", "goes_on"), [(None, True), ("y\n", True), ("\n", False)])
def test_run_says_the_cost_and_asks_only_on_a_terminal(folder, answer, goes_on, monkeypatch, capsys):
    edit_study(folder, 'recipe = "act"', 'recipe = "act"\nsteps = 7')
    monkeypatch.setattr("sys.stdin", stdin := StringIO(answer))
    for stream in (stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: answer is not None)
    monkeypatch.setattr("deployments.launch.run_flow", lambda *_: carry_out(folder))
    try:
        command("train", folder)
    except UserError as stop:
        assert "nothing changed" in str(stop)
    assert "costs 1 trained run and 22 scored trials" in capsys.readouterr().err
    assert (counts(folder)[1] == (2, 2)) is goes_on is (notice(Study(folder)) is None)


def test_episodes_adopted_in_format_1_stand_for_what_they_did_until_more_are_asked_for(tmp_path):
    folder = finished_study(tmp_path / "study")
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE episodes SET origin = 'theirs#' || episode")
    assert counts(folder) == [(6, 6), (1, 1), (4, 4)]
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE episodes SET rejected = 1 WHERE episode = 0")
    assert counts(folder)[0] == (5, 5)
    Study(folder).ledger.episodes.set_rejected(1, rejected=True)
    assert counts(folder)[0] == (4, 5)
    edit_study(folder, "demonstrations = 2", "demonstrations = 8")
    assert counts(folder)[0] == (4, 24)


@pytest.mark.parametrize(
    ("old", "new"), [("T2 =", "far ="), ("0.18, 0.07", "0.181, 0.07"), ("the cup", "the mug")]
)
def test_a_hand_edit_of_a_study_of_format_1_is_noticed_too(tmp_path, old, new):
    edit_study(folder := finished_study(tmp_path / "study"), old, new)
    with pytest.raises(UserError) as refusal:
        command("run", folder)
    follow_advice(refusal.value)
    assert counts(folder) == [(6, 6), (1, 1), (4, 4)]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rename T9 far", "no level 'T9'"),
        ("rename T1 T2", "has a level 'T2' already"),
        ("rename T1", "rename OLD NEW"),
        (f"rename T1 {'x' * 201}", "at most 200 characters"),
        ("rename T1 far --factor light", "no factor 'light'"),
        ("move T1 22 11", "Give metres"),
        ("move T1 nan 0", "is no position"),
        ("move sponge 0.1 0.1", "only a label"),
        ("relabel 6 T1 G1 sponge", "from 0 to 5"),
        ("relabel 0 T1 G1", "names 2 levels"),
        ("task {colour}", "names no factor"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(folder, words, message):
    before = stored_files(folder)
    with pytest.raises(UserError, match=message):
        edit(folder, *words.split())
    assert stored_files(folder) == before


def test_an_open_console_holds_an_edit_back(folder):
    with Study(folder).console_lock(), pytest.raises(UserError, match="console is open"):
        edit(folder, "rename", "T1", "far")


def test_a_kill_at_any_step_leaves_the_old_study_or_the_new(tmp_path, monkeypatch):
    """A copy is taken before each rename and each removal of a folder, as a kill would leave it there."""
    folder, copies, names = finished_study(tmp_path / "study"), [], count()
    edit(folder, "task", "Put {target} in the cup")

    def copy_first(step):
        def copying(*arguments, **options):
            copies.append(shutil.copytree(folder, tmp_path / str(next(names))))
            return step(*arguments, **options)

        return copying

    with monkeypatch.context() as patch:
        for name in ("rename", "replace", "rmdir"):
            patch.setattr(os, name, copy_first(getattr(os, name)))
        edit(folder, "rename", "T1", "far")
    found = []
    for copy in copies:
        assert counts(copy) == [(6, 6), (1, 1), (4, 4)] and notice(Study(copy)) is None
        with working_on(copy) as study:
            found.append(level := study.settings.matrix.targets.levels[0])
        assert (copy / "study.toml").read_text().count(level) == 2 and not list(copy.glob(".edit*"))
        assert {one[1] for one in stored_labels(study.dataset.root, ["target"]).values()} == {
            f"Put {level} in the cup",
            "Put T2 in the cup",
        }
        for store in (study.dataset, study.rollout_dataset):
            store.verify()
            assert {one[0] for one in stored_labels(store.root, ["target"]).values()} == {level, "T2"}
    assert found == sorted(found) and set(found) == {"T1", "far"}


def test_before_any_work_a_design_is_drawn_from_the_corrected_position(tmp_path):
    edit(folder := write_study(tmp_path / "edited"), "move", "T1", "0.3", "0.1")
    typed = write_study(tmp_path / "typed", TINY.replace("0.22, 0.11", "0.3, 0.1"))
    assert Study(folder).draws.plan.id == Study(typed).draws.plan.id
