import shutil

import pytest

from pairlab.errors import UserError
from pairlab.store.folder import Study, working_on
from pairlab.store.set_aside import set_aside
from pairlab.study.status import next_stage
from pairlab.training.runs import current_checkpoints
from tests.support.paper import carry_out
from tests.support.studies import TINY, edit_study, write_study

TWO_POLICIES = TINY + '[policies.other]\nrecipe = "act-positions"\nsteps = 30\n'


@pytest.fixture
def folder(tmp_path):
    assert carry_out(write_study(tmp_path / "study", TWO_POLICIES)) == (6, 2, 8)
    return tmp_path / "study"


@pytest.mark.parametrize(
    ("old", "new", "episodes_runs_trials"),
    [
        ('"Tiny"', '"Another title"', (0, 0, 0)),
        ("[policies.other]", "[policies.renamed]", (0, 0, 0)),
        ("seconds = 2", "seconds = 2\nscores.lift = 0.5\nmargin = 0.1", (0, 0, 0)),
        ("steps = 30", "steps = 31", (0, 1, 4)),
        ("seconds = 2", "seconds = 3", (0, 0, 8)),
        ("seconds = 2", "seconds = 2\nrepeats = 2", (0, 0, 8)),
        ("[plan]", "[training]\nseeds = [0, 1]\n[plan]", (0, 2, 8)),
        ("demonstrations = 2", "demonstrations = 3", (3, 2, 8)),
        ("[plan]", '[designs.all]\nstrategy = "complete"\ndemonstrations = 2\n[plan]', (2, 2, 8)),
        ("T2 = [0.18, 0.07]", "T2 = [0.19, 0.07]", (2, 2, 8)),
    ],
)
def test_an_edit_redoes_only_what_it_changes(folder, old, new, episodes_runs_trials):
    edit_study(folder, old, new)
    assert carry_out(folder) == episodes_runs_trials
    write_study(folder, TWO_POLICIES)
    assert carry_out(folder) == (0, 0, 0)


def test_a_moved_study_is_still_whole(folder):
    assert carry_out(folder.rename(folder.with_name("déplacé"))) == (0, 0, 0)


def test_a_run_that_was_set_aside_is_trained_again(folder):
    with working_on(folder) as study:
        set_aside(study, f"runs/{min(study.runs.iterdir()).name}")
    assert next_stage(Study(folder)) == "train"
    assert carry_out(folder)[:2] == (0, 1)


@pytest.mark.parametrize(("old", "new"), [("fps = 10", "fps = 20"), ("in the cup", "away"), ("= 32", "= 64")])
def test_episodes_of_other_conditions_are_not_mixed_in(folder, old, new):
    edit_study(folder, old, new)
    with pytest.raises(UserError, match="The dataset was recorded with"):
        carry_out(folder)


def test_on_a_real_arm_only_a_new_or_changed_checkpoint_opens_a_round(tmp_path):
    real = TWO_POLICIES.replace('"sim"', '"so101"')
    assert carry_out(write_study(tmp_path, real)) == (6, 2, 8)
    assert carry_out(write_study(tmp_path, real.partition("[policies.other]")[0])) == (0, 0, 0)
    assert carry_out(write_study(tmp_path, real.replace("steps = 30", "steps = 31"))) == (0, 1, 8)


@pytest.mark.slow
def test_a_checkpoint_carries_its_training_set_to_another_study(trained_study, tmp_path):
    [trained] = current_checkpoints(Study(trained_study))
    copy = shutil.copytree(trained.folder, tmp_path / "copy")
    named = TINY.replace('recipe = "act-positions"\nsteps = 20', f"checkpoint = '{copy}'")
    other_design = named.replace('base = ["T1", "G1"]', 'base = ["T2", "G2"]')
    [theirs] = current_checkpoints(Study(write_study(tmp_path / "other", other_design)))
    assert theirs.trained_on.episodes == {("T1", "G1"): 2, ("T1", "G2"): 2, ("T2", "G1"): 2}


@pytest.mark.slow
def test_a_named_checkpoint_is_not_played_at_another_rate(trained_study, tmp_path):
    [trained] = current_checkpoints(Study(trained_study))
    named = TINY.replace('recipe = "act-positions"\nsteps = 20', f"checkpoint = '{trained.folder}'")
    assert len(current_checkpoints(Study(write_study(tmp_path / "same", named)))) == 1
    with pytest.raises(UserError, match="learnt at 10 frames a second"):
        current_checkpoints(Study(write_study(tmp_path / "faster", named.replace("fps = 10", "fps = 30"))))
