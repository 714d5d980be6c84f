"""Damage never travels: not up to the Hub, and not down into a study that is called rebuilt."""

import json
import shutil
from itertools import product

import pytest

from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.rollouts import trial_clips
from pairlab.evaluation.scores import Answer, add_score
from pairlab.hub.rebuild import rebuild_study
from pairlab.store.folder import Study, working_on
from pairlab.store.set_aside import set_aside
from tests.hub.studies import commit_count
from tests.support.damage import DATA, EPISODES, INFO, MODEL, VIDEO, cut, remove, zero
from tests.support.studies import edit_study

pytestmark = pytest.mark.slow
DATASET, STUDY, POLICY = "lab/cubes", "lab/cubes-study", "lab/cubes-brief"
STATISTICS = "policy_preprocessor_step_3_normalizer_processor.safetensors"
FRAME = "rollouts/last-frames/1.jpg"


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    path.write_bytes(content)


def zero_a_page(path):
    [(page,)] = Study(path.parent).ledger.read("SELECT rootpage FROM sqlite_schema WHERE name = 'forms'")
    with path.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(bytes(4096))


def rescore(folder):
    with working_on(folder) as study:
        add_score(study, 1, Answer(reached="none"), "console")
        write_study_report(study)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        *product((f"dataset/{VIDEO}", f"dataset/{DATA}", f"{MODEL}/model.safetensors"), (cut, zero, remove)),
        *product((f"rollouts/dataset/{VIDEO}", f"{MODEL}/{STATISTICS}"), (cut, remove)),
        *product((f"rollouts/dataset/{EPISODES}", f"{MODEL}/train_config.json", FRAME), [cut]),
        (f"rollouts/dataset/{INFO}", remove),
        ("ledger.sqlite", zero_a_page),
    ],
)
def test_a_damaged_file_is_named_and_nothing_goes_up(unpublished, hub, name, damage):
    damage(unpublished.folder / name)
    with pytest.raises(UserError, match=f"({name.rpartition('/')[2]}|weights).*backup"):
        unpublished.publish()
    assert commit_count(hub) == len(hub.repos)


@pytest.mark.parametrize(
    ("name", "damage", "refusal"),
    [
        *((f"{one}/{VIDEO}", flip_a_bit, "has changed") for one in ("dataset", "rollouts/dataset")),
        *((name, remove, "is missing") for name in ("dataset", "rollouts", "runs", FRAME)),
        ("report/trials.csv", cut, None),
    ],
)
def test_the_hub_keeps_its_good_copy(published, hub, name, damage, refusal):
    before = {key: repo.files() for key, repo in hub.repos.items()}
    damage(published.folder / name)
    if refusal:
        with pytest.raises(UserError, match=refusal):
            published.publish()
    else:
        published.publish()
    assert {key: repo.files() for key, repo in hub.repos.items()} == before


def test_a_study_without_results_keeps_the_parts_that_it_published(unpublished, hub):
    (unpublished.folder / "report/summary.json").unlink()
    unpublished.publish()
    before = commit_count(hub)
    for name in (MODEL.partition("/checkpoints")[0], "dataset"):
        with working_on(unpublished.folder) as study:
            set_aside(study, name)
        assert "keeps its earlier" in unpublished.publish().held_back
    assert commit_count(hub) == before


def test_a_ledger_from_a_backup_does_not_take_scores_back(unpublished, tmp_path):
    backup = shutil.copytree(unpublished.folder, tmp_path / "backup")
    rescore(unpublished.folder)
    unpublished.publish()
    unpublished.folder = backup
    with pytest.raises(UserError, match="scores that this study lacks"):
        unpublished.publish()


def test_rollouts_that_were_begun_again_replace_those_of_an_earlier_round(published, tmp_path):
    from hardware.control.evaluation import evaluate_unattended
    from hardware.robots.rigs import open_rig

    edit_study(published.folder, "seconds = 6", "seconds = 1")
    with working_on(published.folder) as study:
        set_aside(study, "rollouts/dataset")
        evaluate_unattended(study, open_rig(study.settings.rig), plan_trials(study), lambda: None)
        write_study_report(study)
    assert published.publish().held_back is None
    rebuild_study(tmp_path / "new", STUDY)
    assert trial_clips(Study(tmp_path / "new")).keys() == {5, 6, 7, 8}


def test_a_file_that_is_cut_on_the_hub_is_refused_until_it_is_published_again(published, tmp_path):
    published.edit(DATASET, VIDEO, lambda content: content[:1000])
    with pytest.raises(UserError, match="publish again"):
        rebuild_study(tmp_path / "new", STUDY)
    published.publish()
    rebuild_study(tmp_path / "new", STUDY)
    assert (tmp_path / "new/dataset" / VIDEO).read_bytes() == (
        published.folder / "dataset" / VIDEO
    ).read_bytes()


def ledger(table, change):
    def edit(content):
        record = json.loads(content)
        record["ledger"][table] = change(record["ledger"][table])
        return json.dumps(record).encode()

    return edit


@pytest.mark.parametrize(
    ("repo", "name", "change", "cause"),
    [
        *((DATASET, name, None, cause) for name, cause in ((VIDEO, VIDEO), (DATA, DATA), ("", INFO))),
        (STUDY, f"rollouts/dataset/{VIDEO}", None, VIDEO),
        (STUDY, "rollouts/", None, INFO),
        (POLICY, "model.safetensors", None, "model.safetensors"),
        (POLICY, "model.safetensors", lambda content: content[:-999] + bytes(999), "weights"),
        (STUDY, "study.json", ledger("episodes", lambda rows: rows[:-1]), "6 episodes"),
        (STUDY, "study.json", ledger("scores", lambda rows: [rows[0] | {"stage": "?"}]), "study.json"),
        (STUDY, "study.json", ledger("trials", lambda rows: [rows[0] | {"seconds": "?"}]), "seconds"),
        (
            STUDY,
            "study.json",
            ledger("draws", lambda rows: [one | {"value": "["} for one in rows]),
            "study.json",
        ),
    ],
)
def test_a_damaged_study_is_not_called_rebuilt(published, tmp_path, repo, name, change, cause):
    published.edit(repo, name, change)
    with pytest.raises(UserError, match=f"{cause}.*publish again"):
        rebuild_study(tmp_path / "new", STUDY)
    assert not any((tmp_path / "new").iterdir())
