import json

import pytest

from pairlab.config.recipe import Recipe
from pairlab.errors import UserError
from pairlab.policies.checks import EXTRAS, IMAGES, camera_slots, check_recipe

PI05 = ["base_0_rgb", "left_wrist_0_rgb", "right_wrist_0_rgb"]
SMOLVLA = ["camera1", "camera2", "camera3"]


def save_base(folder, slots, learnt=()):
    config = {"type": "pi05", "input_features": {IMAGES + slot: {} for slot in slots}}
    renames = {IMAGES + camera: IMAGES + slot for camera, slot in dict(learnt).items()}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "policy_preprocessor.json").write_text(
        json.dumps({"steps": [{"config": {"rename_map": renames}}]})
    )
    (folder / "model.safetensors").touch()
    return str(folder)


@pytest.fixture
def base(tmp_path):
    return save_base(tmp_path, PI05[:2])


@pytest.mark.parametrize(
    ("slots", "cameras", "on_arm", "expected"),
    [
        (PI05, "wrist top", "", "top wrist -"),
        (PI05, "handeye front", "handeye", "front handeye -"),
        (PI05, "side handeye top", "handeye", "top handeye side"),
        (PI05, "wrist_view handeye", "handeye", "wrist_view handeye -"),
        (PI05, "left right front", "left right", "front left right"),
        (PI05, "handeye", "handeye", "- handeye -"),
        (SMOLVLA, "top side wrist", "", "top wrist side"),
        (SMOLVLA, "handeye side top", "handeye", "top handeye side"),
        (SMOLVLA, "front side back", "", "front back side"),
        (SMOLVLA, "camera3 front", "camera3", "front - camera3"),
    ],
)
def test_cameras_on_the_arm_get_the_wrist_slots(slots, cameras, on_arm, expected, tmp_path):
    chosen = camera_slots(Recipe(recipe="pi05"), cameras.split(), save_base(tmp_path, slots), on_arm.split())
    assert list(chosen.items()) == [
        pair for pair in zip(expected.split(), slots, strict=True) if pair[0] != "-"
    ]


def test_a_base_that_was_trained_on_these_cameras_keeps_its_map(tmp_path):
    learnt = {"top": "camera1", "side": "camera2", "wrist": "camera3"}
    base = save_base(tmp_path, SMOLVLA, learnt)
    assert camera_slots(Recipe(recipe="smolvla"), ["wrist", "top", "side"], base, ["wrist"]) == learnt


@pytest.mark.parametrize(
    ("table", "cameras", "message"),
    [
        ({}, ["a", "b", "c"], "2 camera slots"),
        ({}, [], "needs a camera"),
        ({"cameras": {"tpo": "base_0_rgb"}}, ["top"], "Did you mean 'top'"),
        ({"cameras": {"top": "base_rgb"}}, ["top"], "Did you mean 'base_0_rgb'"),
        ({"cameras": {"a": "base_0_rgb", "b": "base_0_rgb"}}, ["a", "b"], "the same slot"),
        ({"recipe": "smolvla"}, ["top"], "of type pi05, not smolvla"),
        ({"recipe": "act", "backbone": "a/b"}, ["top"], "its own backbone"),
        ({"recipe": "diffusion", "base": None, "cameras": {"a": "b"}}, ["a", "b"], "no camera slots"),
    ],
)
def test_a_recipe_that_cannot_start_is_refused(base, table, cameras, message):
    with pytest.raises(UserError, match=message):
        check_recipe(Recipe(**{"recipe": "pi05", "base": base} | table), cameras)


def test_a_missing_tokenizer_is_found_before_training(base, tmp_path):
    steps = [{"config": {"tokenizer_name": str(tmp_path / "gone")}}]
    (tmp_path / "policy_preprocessor.json").write_text(json.dumps({"steps": steps}))
    with pytest.raises(UserError, match=r"no folder .*gone"):
        check_recipe(Recipe(recipe="pi05", base=base), ["top"])


def test_a_missing_extra_says_how_to_install_it(base, monkeypatch):
    monkeypatch.setitem(EXTRAS, "pi05", ("not_installed_anywhere",))
    with pytest.raises(UserError, match=r"pip install .\.\[pi05\]"):
        check_recipe(Recipe(recipe="pi05", base=base), ["top"])


@pytest.mark.parametrize("name", ["smolvla-small", "pi05-small"])
def test_a_smolvlm_with_a_revision_is_refused_before_its_download(name):
    with pytest.raises(UserError, match='Write backbone = "lab/vlm"'):
        check_recipe(Recipe(recipe=name, backbone="lab/vlm@v1"), ["front"])
