import pytest

from pairlab.config.recipe import Recipe
from pairlab.errors import UserError
from pairlab.policies.known_options import refuse_unknown

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("table", "hint"),
    [
        ({"recipe": "smolvlaa"}, "smolvla"),
        ({"recipe": "act", "options": {"policy.chunksize": 5}}, "chunk_size"),
        ({"recipe": "diffusion", "options": {"num_worker": 5}}, "num_workers"),
    ],
)
def test_a_misspelling_is_named(table, hint):
    with pytest.raises(UserError, match=f"Policy 'mine': .* Did you mean '{hint}'"):
        refuse_unknown(
            {"sound": Recipe(recipe="diffusion", options={"policy.horizon": 8}), "mine": Recipe(**table)}
        )
