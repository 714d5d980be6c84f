import json

import pytest

from pairlab.config.recipe import Recipe
from pairlab.errors import UserError
from pairlab.policies.checks import EXTRAS, camera_slots, check_recipe


@pytest.fixture
def base(tmp_path):
    slots = ["base_0_rgb", "left_wrist_0_rgb"]
    config = {"type": "pi05", "input_features": {f"observation.images.{slot}": {} for slot in slots}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "policy_preprocessor.json").write_text('{"steps": []}')
    (tmp_path / "model.safetensors").touch()
    return str(tmp_path)


def test_cameras_fill_the_slots_in_order_with_the_wrist_last(base):
    slots = camera_slots(Recipe(recipe="pi05"), ["wrist", "top"], base)
    assert list(slots.items()) == [("top", "base_0_rgb"), ("wrist", "left_wrist_0_rgb")]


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
