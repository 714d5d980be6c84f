from pairlab.evaluation.planned import plan_trials
from pairlab.evaluation.plans import note_amendment, plan_amendments, plan_facts
from pairlab.evaluation.results import trial_table
from pairlab.store.folder import Study, working_on
from tests.support.paper import carry_out
from tests.support.studies import edit_study, write_study


def test_a_plan_is_free_until_its_first_trial(tmp_path):
    with working_on(write_study(tmp_path)) as study:
        note_amendment(study)
        assert plan_facts(study).locked_at is None
    edit_study(tmp_path, "seconds = 2", "seconds = 3")
    carry_out(tmp_path)
    facts = plan_facts(Study(tmp_path))
    assert facts.locked_at
    assert not list(plan_amendments(study, 1))


def test_each_later_change_is_an_amendment(tmp_path):
    carry_out(write_study(tmp_path), lambda _: "transport")
    edit_study(tmp_path, "seconds = 2", "seconds = 2\nrepeats = 2")
    carry_out(tmp_path, lambda _: "transport")
    edit_study(tmp_path, "seconds = 2", "seconds = 2\nscores.transport = 0.75")
    note_amendment(study := Study(tmp_path))
    more_trials, rubric = plan_amendments(study, 1)
    assert (more_trials.after_trials, rubric.after_trials) == (4, 8)
    assert "0.75" in " ".join(rubric.changes)
    assert trial_table(study, plan_trials(study))["score"].tolist() == [0.75] * 8
