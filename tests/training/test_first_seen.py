import json
import shutil

from pairlab.policies.manifest import Manifest
from pairlab.store.folder import Study, working_on
from pairlab.training.runs import record_run, untrained_runs
from tests.support.damage import FINISHED, MODEL
from tests.support.paper import carry_out
from tests.support.studies import TINY, write_study

RECIPE = 'recipe = "act-positions"\nsteps = 20'


def test_a_named_checkpoint_with_other_processors_is_tried_again(tmp_path):
    model = shutil.copytree(FINISHED / MODEL, tmp_path / "model")
    folder = write_study(
        tmp_path / "study", TINY.replace(RECIPE, f'checkpoint = "{model}"\ntrained_on = "l"')
    )
    assert carry_out(folder) == (0, 0, 4)
    original = (processor := model / "policy_preprocessor.json").read_text()
    processor.write_text(json.dumps(json.loads(original.replace('"cpu"', '"cuda"'))))
    assert carry_out(folder) == (0, 0, 0)
    processor.write_text(original.replace("MEAN_STD", "MIN_MAX"))
    assert carry_out(folder) == (0, 0, 4)
    processor.write_text(original)
    assert carry_out(folder) == (0, 0, 0)


def test_a_hub_base_counts_by_its_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    repo = tmp_path / "cache/models--lab--base"

    def download(commit, weights):
        shutil.rmtree(repo, ignore_errors=True)
        for name, content in (
            ("refs/main", commit * 40),
            (f"snapshots/{commit * 40}/model.safetensors", weights),
        ):
            (repo / name).parent.mkdir(parents=True)
            (repo / name).write_text(content)

    carry_out(folder := write_study(tmp_path / "study"))
    write_study(folder, TINY.replace(RECIPE, f'{RECIPE}\nbase = "lab/base"'))
    download("a", "first weights")
    with working_on(folder) as study:
        [run] = untrained_runs(study)
        record_run(
            study,
            run,
            [Manifest(checkpoint=".", id="1", policy_type="act", base_weights=f"lab/base@{'a' * 40}")],
        )
    for commit, weights, due in (
        ("b", "first weights", 0),
        ("c", "other weights", 1),
        ("a", "first weights", 0),
    ):
        download(commit, weights)
        assert len(untrained_runs(Study(folder))) == due
    shutil.rmtree(repo)
    assert not untrained_runs(Study(folder))
