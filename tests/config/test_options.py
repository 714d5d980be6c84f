import json

import pytest

from pairlab.config.options import as_arguments
from pairlab.config.recipe import Recipe
from pairlab.errors import UserError
from pairlab.policies.checks import check_recipe
from tests.support.damage import MODEL, finished_study, with_keys


@pytest.mark.parametrize(
    "options",
    [
        {"policy.trust_remote_code": True},
        {"env": {"trust_remote_code": "yes"}},
        {"env.hub_path": "someone/env"},
        {"env.discover_packages_path": "antigravity"},
        {"dataset.a_discover_packages_path_too": "antigravity"},
        {"env.cameras": [{"trust_remote_code": True}]},
        {"policy.attn_implementation": "someone/kernel"},
        {"job_name": "include /nowhere/notes.yaml"},
        {"env.type": "{hub_path: someone/env}"},
    ],
    ids=str,
)
def test_an_option_that_loads_code_or_more_options_is_refused(options):
    recipe = Recipe(recipe="diffusion", options=options)
    for where_it_takes_effect in (lambda: check_recipe(recipe, []), lambda: as_arguments(recipe.options)):
        with pytest.raises(UserError, match="could run code"):
            where_it_takes_effect()


def test_their_harmless_forms_pass():
    options = {"policy.trust_remote_code": False, "policy.attn_implementation": "sdpa", "env.type": "pusht"}
    assert len(as_arguments(Recipe(recipe="diffusion", options=options).options)) == 3


@pytest.mark.parametrize(
    "changes",
    [
        {"env": {"type": "pusht", "hub_path": "someone/env"}},
        {"job": {"target": "a10g-small"}},
        {"save_checkpoint_to_hub": True},
        {"policy": {"path": "someone/policy"}},
    ],
    ids=json.dumps,
)
def test_a_checkpoint_cannot_bring_such_options_to_a_resumed_run(tmp_path, changes):
    model = finished_study(tmp_path / "study") / MODEL
    assert as_arguments({"config_path": model}) == [f"--config_path={model}"]
    with_keys(**changes)(model / "train_config.json")
    with pytest.raises(UserError, match=r"train_config\.json.*Delete"):
        as_arguments({"config_path": model})
