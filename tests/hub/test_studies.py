import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from pairlab.errors import UserError
from pairlab.hub.checkpoints import tag_best
from pairlab.hub.datasets import fetch_dataset, publish_dataset
from pairlab.hub.studies import publish_study
from pairlab.sources import weights_digest
from pairlab.store.datasets.store import rewriting
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import current_checkpoints
from tests.hub.studies import add_local_checkpoint, commit_count, on_hub, score
from tests.support.hub import WRITE_TOKEN
from tests.support.studies import edit_study

pytestmark = pytest.mark.slow

CHECKS = """
import torch
assert dataset.num_episodes == 6 and dataset[0]["placement.target"] == "T1"
assert dataset[0]["observation.images.front"].shape == (3, 32, 48)
frame = dataset[0] | {"observation.environment_state": dataset[0]["simulator.positions"]}
observation = {key: frame[key] for key in config.input_features}
action = postprocess(policy.select_action(preprocess(observation)))
assert action.shape == (1, 6) and action.isfinite().all()
from safetensors.torch import load_file
assert all(torch.equal(policy.state_dict()[key], value) for key, value in load_file(WEIGHTS).items())
import sys
assert not any(name.startswith("pairlab") for name in sys.modules)
"""


def publish(folder):
    with working_on(folder) as study:
        return publish_study(study)


def card(hub, kind, name):
    return hub.repos[kind, name].files()["README.md"].decode()


def test_stock_lerobot_runs_the_code_on_the_cards(hub, trained_study, tmp_path):
    publish(on_hub(trained_study))
    cards = card(hub, "dataset", "lab/cubes") + card(hub, "model", "lab/cubes-brief")
    [checkpoint] = current_checkpoints(Study(trained_study))
    weights = f"WEIGHTS = {str(checkpoint.folder / 'model.safetensors')!r}"
    code = "\n".join([*re.findall(r"```python\n(.*?)```", cards, re.DOTALL), weights, CHECKS])
    ran = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_all_is_pinned_nothing_local_leaks_and_a_second_time_commits_nothing(hub, trained_study):
    edit_study(on_hub(trained_study), '"Tiny"', '"<script>x</script> [a](b)"  # my private remark')
    summary = score(trained_study)
    [checkpoint] = current_checkpoints(Study(trained_study))
    for folder in (".", "dataset/meta", "dataset/tmpab12", "report", "rollouts", checkpoint.folder):
        (trained_study / folder).mkdir(exist_ok=True)
        (trained_study / folder / "notes.txt").write_text("my private remark")
    publication = publish(trained_study)

    assert publication.held_back is None
    files = hub.repos["dataset", "lab/cubes-study"].files()
    assert json.loads(files["report/summary.json"]) == summary
    record = json.loads(files["study.json"])
    assert record["dataset"]["commit"] == hub.repos["dataset", "lab/cubes"].tags["v3.0"]
    assert [one["at"]["commit"] for one in record["checkpoints"]] == [
        *hub.repos["model", "lab/cubes-brief"].tags.values()
    ]
    for leak in ("private remark", WRITE_TOKEN, str(trained_study.parent.parent), sys.prefix):
        assert leak.encode() not in hub.everything()
    for kind, name in hub.repos:
        text = card(hub, kind, name)
        assert yaml.safe_load(text.split("---\n")[1])["license"] == "apache-2.0"
        assert "pairlab init study --from lab/cubes-study" in text
        assert re.search(r"T1 +# +#\n +T2 +# +\.", text)
        assert "<script>" not in text and "[a](b)" not in text
    figures = re.findall(r"!\[.*?\]\((.*?)\)", card(hub, "dataset", "lab/cubes-study"))
    assert figures and set(figures) <= files.keys()
    assert f"## Results\n\n{summary['answer'][0]}" in card(hub, "dataset", "lab/cubes-study")
    assert "**Scores of brief by pair**" in card(hub, "dataset", "lab/cubes-study")

    before = commit_count(hub)
    assert publish(trained_study) == publication
    assert commit_count(hub) == before


def test_trials_of_a_blind_round_never_go_up(hub, trained_study, tmp_path):
    def published_trials():
        files = hub.repos["dataset", "lab/cubes-study"].files()
        trials = json.loads(files["study.json"])["ledger"].get("trials", [])
        assert any(name.startswith(("report", "rollouts")) for name in files) == bool(trials)
        return [trial["trial"] for trial in trials]

    add_local_checkpoint(on_hub(trained_study), tmp_path / "mine")
    edit_study(trained_study, "[plan]", '[plan]\nscorer = "operator"')
    score(trained_study, trials=3, report=False)
    assert "has not ended" in publish(trained_study).held_back
    assert published_trials() == []

    edit_study(trained_study, 'scorer = "operator"', 'scorer = "simulator"')
    score(trained_study)
    assert publish(trained_study).held_back is None
    assert published_trials() == list(range(4, 12))


def test_published_results_stay_until_there_are_newer_ones(hub, trained_study):
    score(on_hub(trained_study))
    published = publish(trained_study).parts["study"]
    edit_study(trained_study, "steps = 20", "steps = 30")
    assert "keeps its earlier results" in publish(trained_study).held_back
    assert hub.repos["dataset", "lab/cubes-study"].branches["main"] == published.commit


def test_the_best_tag_moves_between_checkpoints(hub, trained_study, tmp_path):
    study = Study(on_hub(trained_study))
    [old] = current_checkpoints(study)
    other = shutil.copytree(old.folder, study.runs / "other")
    (other / "config.json").write_text((other / "config.json").read_text() + " ")
    new = replace(old, folder=other, manifest=old.manifest.model_copy(update={"id": weights_digest(other)}))
    pins = [tag_best(study, one) for one in (old, new, replace(old, seed=None))]
    assert pins[0] == pins[2] != pins[1]
    assert hub.repos["model", "lab/cubes-brief"].tags["best"] == pins[0].commit


def test_a_worker_gets_the_pinned_dataset_whatever_came_after(hub, trained_study, tmp_path):
    study = Study(on_hub(trained_study))
    pinned, info = publish_dataset(study), (study.dataset.root / "meta/info.json").read_text()
    (changed := study.dataset.open_rewrite() / "meta/info.json").parent.mkdir()
    changed.write_text(info + " ")
    with rewriting(study.ledger, study.dataset):
        pass
    later = publish_dataset(study)
    assert hub.repos["dataset", "lab/cubes"].tags["v3.0"] == later.commit != pinned.commit
    folders = [fetch_dataset(one, tmp_path / "cache") for one in (later, pinned)]
    assert [(folder / "meta/info.json").read_text() for folder in folders] == [info + " ", info]
    assert len(hub.matching(r"GET .*\.mp4")) == 1


def test_another_study_cannot_replace_a_published_dataset(hub, trained_study):
    study = Study(on_hub(trained_study))
    pinned = publish_dataset(study)
    with study.ledger.transaction() as ledger:
        ledger.execute("UPDATE episodes SET digest = 'another' WHERE episode = 3")
    with pytest.raises(UserError, match="episodes that this study lacks"):
        publish_dataset(study)
    assert hub.repos["dataset", "lab/cubes"].branches["main"] == pinned.commit
