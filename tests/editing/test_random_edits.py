"""Whatever is edited, each trial's split is the one that the dataset's own columns give."""

import random
from contextlib import suppress

import pytest

from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.results import trial_table
from pairlab.store.folder import Study
from pairlab.study.costs import pending_cost, work_of
from pairlab.training.runs import planned_runs, run_spec
from tests.support.edits import edit, finish, ids, stored_labels
from tests.support.studies import edit_study

KEYS = "target", "goal", "object"
STEPS = 10


def random_edit(folder, chance, step):
    """True if it must cost nothing."""
    study = Study(folder)
    matrix, design = study.draws.matrix, study.settings.designs["some"]
    key, episode = chance.choice(KEYS[:2]), chance.randrange(study.dataset.episode_count())
    one, other = chance.sample(matrix.factors[key].levels, 2)
    places = matrix.factors[key].positions
    match chance.choice(
        ["rename", "swap", "move", "object", "task", "relabel", "reject", "grow", "forbid", "by hand"]
    ):
        case "rename":
            edit(folder, "rename", one, f"{key} {step}")
            return key not in study.settings.task_factors
        case "swap":
            for old, new in (one, "spare"), (other, one), ("spare", other):
                edit(folder, "rename", old, new)
            return key not in study.settings.task_factors
        case "move":
            edit(folder, "move", one, 0.1 + step / 100, chance.uniform(-0.2, 0.2))
            return True
        case "object":
            edit(folder, "rename", chance.choice(matrix.factors["object"].levels), f"thing {step}")
        case "task":
            edit(
                folder,
                "task",
                chance.choice(["Go", "Take the {object}", "From {target} to {cup}"]) + "!" * step,
            )
        case "relabel":
            with suppress(UserError):  # it may have that label
                edit(folder, "relabel", episode, *chance.choice(matrix.pairs))
        case "reject":
            study.ledger.episodes.set_rejected(episode, rejected=True)
        case "grow":
            edit_study(folder, f"pairs = {design.pairs}", f"pairs = {chance.randint(4, 8)}")
        case "forbid":
            levels = str(list(chance.choice(matrix.testable))).replace("'", '"')
            edit_study(folder, "forbidden = [", f"forbidden = [{levels}, ")
        case "by hand":  # two marks really change places
            for old, new in (places[one], "HERE"), (places[other], places[one]), ("HERE", places[other]):
                edit_study(folder, *(str(at if at == "HERE" else list(at)) for at in (old, new)))
    return False


def assert_splits_follow_the_columns(study):
    stored, trials = stored_labels(study.dataset.root, KEYS), trial_table(study, plan_trials(study))
    assert all(one[3] == study.settings.instruction(one[:3]) for one in stored.values())
    for run in planned_runs(study):
        shown = {stored[episode][:3] for episode in run_spec(study, run).episodes}
        own = trials[trials["policy"] == run.policy]
        assert len(own) == len(study.draws.matrix.testable)
        for *levels, split in own[["target", "goal", "factor.object", "split"]].itertuples(index=False):
            is_known = all(level in {one[n] for one in shown} for n, level in enumerate(levels))
            assert split == ("seen" if tuple(levels) in shown else "novel" if is_known else "new level")
        for placement in (episode.placement for episode in run.episodes):
            assert placement.goal_at == pytest.approx(
                study.draws.matrix.position_of(placement.condition, "goal"), abs=1e-5
            )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_edits(either, seed, request):
    chance = random.Random(request.node.name)
    for step in range(STEPS):
        before, work = ids(either), work_of(Study(either))
        if random_edit(either, chance, step):
            assert ids(either) == before and finish(either) == (0, 0, 0)
        elif announced := pending_cost(Study(either)):
            finish(either)
            assert work.lost_in(work_of(Study(either))) == announced
        else:
            finish(either)
        edit(either, "accept")
        assert_splits_follow_the_columns(Study(either))
