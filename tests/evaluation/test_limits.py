import pytest

from pairlab.config.parsing import parse_settings
from pairlab.errors import UserError
from pairlab.store.folder import working_on
from pairlab.study.overview import overview
from tests.support.studies import TINY, write_study

MANY_POLICIES = "".join(f'[policies.p{number}]\nrecipe = "act"\n' for number in range(64))
MANY_DESIGNS = "".join(f'[designs.d{number}]\nstrategy = "optimal"\n' for number in range(64))
MANY_TRIALS = f"repeats = 1000\n[training]\nseeds = {list(range(100))}\n"


@pytest.mark.parametrize("more", [MANY_POLICIES, MANY_DESIGNS], ids=["policies", "designs"])
def test_too_many_rows_are_refused_before_any_design_is_drawn(more):
    with pytest.raises(UserError, match="65 rows"):
        parse_settings(TINY + more)


def test_a_study_too_large_to_report_is_refused_before_any_work(tmp_path):
    write_study(tmp_path, TINY.replace("steps = 20", "checkpoints = 3") + MANY_TRIALS)
    with working_on(tmp_path) as study, pytest.raises(UserError, match="300 checkpoints with 4,000 trials"):
        overview(study.draws)
