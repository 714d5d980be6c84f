import subprocess
import sys
import tomllib

import pytest
from pydantic import ValidationError

from pairlab.config.recipe import Recipe, run_id
from pairlab.config.recipes import PRESETS


def identify(episodes=("a", "b"), seed=0, **table):
    return run_id(Recipe(**{"recipe": "act"} | table), episodes, seed)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({}, "either `recipe`"),
        ({"recipe": "act", "checkpoint": "a/b"}, "either `recipe`"),
        ({"checkpoint": "a/b", "steps": 5}, "remove `steps`"),
        ({"recipe": "act", "steps": 2, "checkpoints": 3}, "Keep fewer"),
        ({"recipe": "act", "steps": True}, "valid integer"),
        ({"recipe": "smolvla", "frozen_stages": 2}, "for ACT on pixels"),
        ({"recipe": "act", "options": {"optimizer": {"lr": 1e-3}}}, "would ignore 'optimizer.lr'"),
        ({"recipe": "act", "options": {"policy": {"push_to_hub": True}}}, "could upload"),
        ({"recipe": "act", "options": {"trackio.enable": "true"}}, "could upload"),
        ({"recipe": "act", "options": {"job.target": "a10g-small"}}, "could upload"),
        ({"recipe": "act", "options": {"job.target=a10g-small": False}}, "no option's name"),
        ({"recipe": "act", "options": {"--steps": 5}}, "set `steps` beside"),
        ({"recipe": "act", "options": {"dataset": "other.yaml"}}, "pairlab sets"),
        ({"recipe": "act", "options": {"dataset.episodes": [0]}}, "pairlab sets"),
    ],
)
def test_a_mistake_is_named(table, message):
    with pytest.raises(ValidationError, match=message):
        Recipe(**table)


def test_nested_tables_and_dotted_keys_are_the_same_options():
    spellings = ["options.policy.dropout = 0.2", 'options = { "policy.dropout" = 0.2 }']
    nested, dotted = (Recipe(recipe="act", **tomllib.loads(text)) for text in spellings)
    assert nested == dotted == Recipe.model_validate_json(nested.model_dump_json())
    assert nested.resolved().options["policy.dropout"] == 0.2


def test_any_lerobot_policy_type_is_a_recipe():
    assert Recipe(recipe="diffusion", steps=5).resolved().policy_type == "diffusion"


def test_checkpoints_are_evenly_spaced_and_end_at_the_last_step():
    assert Recipe(recipe="act", steps=10, checkpoints=3).kept_steps() == [3, 6, 10]


def test_what_changes_the_learning_changes_the_run():
    changes = [
        *({"recipe": name} for name in PRESETS),
        *({"steps": 5}, {"batch_size": 3}, {"checkpoints": 2}, {"frozen_stages": 1}, {"seed": 1}),
        *({"episodes": ["a", "c"]}, {"cameras": {"top": "top"}}, {"options": {"policy.dropout": 0}}),
        {"backbone": "timm/resnet18.a1_in1k"},
    ]
    assert len({identify(**change) for change in changes}) == len(changes)


def test_speed_memory_and_spelt_out_defaults_do_not_change_the_run():
    speed = {"policy.device": "cuda", "num_workers": 9}
    assert identify(steps=20_000, memory_gb=70, options=speed) == identify()


def test_a_base_in_a_folder_counts_by_its_weights_not_its_path(tmp_path):
    def identify_base(name, weights):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "model.safetensors").write_bytes(weights)
        return run_id(Recipe(recipe="act", base=name).located(tmp_path), [], 0)

    assert identify_base("here", b"one") == identify_base("there", b"one") != identify_base("here", b"other")


def test_the_caller_s_side_loads_no_torch():
    check = "import sys, pairlab.training.run; sys.exit(bool({'torch', 'lerobot'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
