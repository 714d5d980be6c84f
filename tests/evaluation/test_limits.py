import pytest

from pairlab.errors import UserError
from pairlab.store.folder import working_on
from pairlab.study.overview import overview
from tests.support.studies import TINY, write_study

MANY_POLICIES = "".join(f'[policies.p{number}]\nrecipe = "act"\n' for number in range(64))
MANY_TRIALS = f"repeats = 1000\n[training]\nseeds = {list(range(100))}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TINY + MANY_POLICIES, "65 rows"),
        (TINY.replace("steps = 20", "checkpoints = 3") + MANY_TRIALS, "300 checkpoints with 4,000 trials"),
    ],
)
def test_a_study_too_large_to_report_is_refused_before_any_work(tmp_path, text, message):
    with working_on(write_study(tmp_path, text)) as study, pytest.raises(UserError, match=message):
        overview(study.draws)
