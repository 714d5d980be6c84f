import pytest

from pairlab.dataset.demonstrations import wanted_demonstrations
from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from pairlab.study.presets import preset_text
from tests.support.studies import write_study

SEVERAL = preset_text("sim").replace("seeds = [0]", "seeds = [0, 1]").replace(
    "reserved = []", "reserve = 10"
).replace('pairs = "all"', "trials = 20") + (
    '[designs.random]\nstrategy = "random"\npairs = 25\nredraw = true\n'
    '[designs.half]\nstrategy = "l"\nbase = ["T5", "G8"]\ndemonstrations = 2\n'
)


def test_several_designs_share_episodes_and_leave_the_reserved_pairs_novel(tmp_path):
    study = Study(write_study(tmp_path, SEVERAL))
    designs, reserved = study.draws.designs, study.draws.matrix.reserved
    assert list(designs) == [("l-diagonal", None), ("random", 0), ("random", 1), ("half", None)]
    assert designs["random", 0] != designs["random", 1]
    shown = {pair for design in designs.values() for pair in design.pairs}
    assert len(reserved) == 10
    assert not shown & reserved
    assert len(wanted_demonstrations(study)) == 4 * len(shown)
    assert {placement.condition for placement in study.draws.plan.placements} - shown == reserved


def test_what_was_drawn_is_kept_even_if_the_drawing_changes(tmp_path, monkeypatch):
    with working_on(write_study(tmp_path, SEVERAL)) as study:
        drawn = study.draws
    monkeypatch.setattr("pairlab.design.strategies.seed_from", lambda *_: 12345)
    again = Study(tmp_path).draws
    assert (again.designs, again.demonstrations, again.plan.id) == (
        drawn.designs,
        drawn.demonstrations,
        drawn.plan.id,
    )
    (tmp_path / "ledger.sqlite").unlink()
    assert Study(tmp_path).draws.designs != drawn.designs


def test_a_mistake_names_its_design(tmp_path):
    with pytest.raises(UserError, match="Design 'random'"):
        _ = Study(write_study(tmp_path, SEVERAL.replace("pairs = 25", "pairs = 99"))).draws.designs
