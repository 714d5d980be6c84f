import time
from contextlib import suppress

import psutil
import pytest

from pairlab.errors import UserError
from pairlab.policies.manifest import existing_checkpoint, saved_manifests
from pairlab.training.run import RunSpec, train_run
from tests.support.processes import trainers
from tests.training.samples import changed, run_spec

pytestmark = pytest.mark.slow


def test_a_killed_run_resumes_and_a_finished_one_returns_at_once(dataset, tmp_path):
    table = {"recipe": "act-positions", "steps": 400, "batch_size": 4, "checkpoints": 8}
    spec = RunSpec.model_validate_json(run_spec(table, dataset, tmp_path / "étude: #2").model_dump_json())

    def kill_after_a_checkpoint(progress):
        while not saved_manifests(spec.output):
            time.sleep(0.01)
        for trainer in trainers():  # none by the time that a report from before the kill is read
            with suppress(psutil.NoSuchProcess):
                trainer.kill()

    with pytest.raises(UserError, match="was killed"):
        train_run(spec, kill_after_a_checkpoint)
    before, reports = saved_manifests(spec.output), []
    manifests = train_run(spec, reports.append)
    assert manifests[: len(before)] == before
    assert [manifest.step for manifest in manifests] == list(range(50, 401, 50))
    assert (reports[0].step, reports[-1].step) == (before[-1].step + 1, 400)
    last = manifests[-1]
    assert (last.batch_size, last.samples_seen, last.episodes, last.dataset_revision) == (4, 1550, 3, "r1")
    assert last.losses[-1][1] < last.losses[0][1] and last.seconds > manifests[0].seconds
    assert not list(spec.output.rglob("optimizer_state*")) and not trainers()
    assert not any(tmp_path.name in path.read_text() for path in spec.output.glob("checkpoints/*/*/*.json"))
    assert train_run(spec.model_copy(update={"dataset": tmp_path / "gone"}), pytest.fail) == manifests


def test_an_option_that_lerobot_refuses_is_named(dataset, tmp_path):
    table = {"recipe": "act-positions", "options": {"policy.chunk_size": "many"}}
    with pytest.raises(UserError, match=r"LeRobot refused an option .*chunk_size"):
        train_run(run_spec(table, dataset, tmp_path), print)


def test_a_vla_trains_in_its_own_process_with_loader_workers(tables, dataset, tmp_path):
    options = {"dataset.image_transforms.enable": True, "num_workers": 1}
    spec = run_spec(changed(tables["pi05-expert"], steps=2, options=options), dataset, tmp_path)
    [manifest] = train_run(spec, print)
    assert manifest.base_weights.startswith("pi05 (")
    folder, found = existing_checkpoint("run/checkpoints/000002", tmp_path)
    assert folder == spec.output / manifest.checkpoint
    assert found == manifest.model_copy(update={"checkpoint": "run/checkpoints/000002"})
