"""A study's own stages, from `study.toml` to the report."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hardware.console.shortcuts import TAKEN_LETTERS, shortcuts
from hardware.operator.scoring import score_screen
from pairlab.config.parsing import parse_settings
from pairlab.design.plan import Plan
from pairlab.design.rubric import MAX_STAGES
from pairlab.design.settings import PlanSettings
from pairlab.errors import UserError
from pairlab.evaluation.planned import plan_trials, planned_names
from pairlab.evaluation.plans import note_amendment, plan_amendments
from pairlab.evaluation.reporting import write_study_report
from pairlab.evaluation.results import trial_table
from pairlab.evaluation.scores import Answer, open_question, record_score
from pairlab.hub.rebuild import rebuild_study
from pairlab.hub.studies import publish_study
from pairlab.stages import DEFAULT_SCORES
from pairlab.store.folder import Study, working_on
from tasks.ui.score_form import first_description, score_form
from tests.hub.studies import on_hub
from tests.support.rounds import enter_trial, made_up_round, stages_line
from tests.support.studies import TINY, edit_study

DRAWER = {"none": 0, "<b>handle": 0.25, "open": 1}


def drawer_round(folder):
    study, planned_trials = made_up_round(folder, f'pairs = "all"\n{stages_line(DRAWER)}')
    for number, planned in enumerate(planned_trials):
        enter_trial(study, planned, [*DRAWER, "0.5"][number % 4])
    return study


@pytest.mark.parametrize(
    ("lines", "refusal"),
    [
        (stages_line({"done": 1}), "2 to 9 stages"),
        (stages_line({f"s{n}": n / 9 for n in range(10)}), "2 to 9 stages"),
        (stages_line({"grasp": 0.5, "done": 1}), "first stage stands for no progress"),
        (stages_line({"none": 0, "done": 0}), "is completion"),
        (stages_line({"none": 0, "a": 0.6, "b": 0.5}), "b scores 0.5, less than a"),
        (stages_line({"none": 0, "None": 1}), "names 2 stages"),
        (stages_line({"none": 0, "Void": 1}), "taken for a score"),
        (stages_line({"none": 0, "0.5": 1}), "taken for a score"),
        (stages_line({"none": 0, " ": 1}), "1 to 16 characters"),
        (stages_line(DRAWER) + "\nscores.lift = 0.5\nscores.grasp = 0.2", "Remove `scores`"),
        ("scores.open = 1", "use `stages`"),
        (stages_line(DRAWER), "the simulator judges only"),
    ],
)
def test_a_rubric_that_cannot_be_used_is_refused(lines, refusal):
    with pytest.raises(UserError, match=refusal):
        parse_settings(f"{TINY}{lines}\n")


def test_the_default_stages_spelt_out_are_the_same_plan_and_another_order_is_not():
    def plan_id(scores):
        return Plan((), PlanSettings.model_validate(tomllib.loads(stages_line(scores)))).id

    assert plan_id(DEFAULT_SCORES) == Plan((), PlanSettings()).id
    assert plan_id({"none": 0, "a": 1, "b": 1}) != plan_id({"none": 0, "b": 1, "a": 1})


@given(st.sets(st.text("bcvkrßé積 ab", min_size=1), min_size=2, max_size=MAX_STAGES))
def test_each_stage_has_a_letter_of_its_own(names):
    letters = shortcuts(names)
    assert letters.keys() == names and len(set(letters.values()) - set(TAKEN_LETTERS)) == len(names)
    assert all("A" <= letter <= "Z" for letter in letters.values())


def test_a_stage_keeps_its_initial_where_it_can():
    assert [*shortcuts(DEFAULT_SCORES).values()] == [*"NAGLTP"]
    assert shortcuts(["reach", "empty"]) == {"reach": "A", "empty": "E"}


def test_a_stage_in_use_cannot_vanish_but_may_be_renamed(tmp_path):
    study = drawer_round(tmp_path)
    with pytest.raises(UserError, match="'place' is no stage or score"):
        record_score(study, 1, 1, Answer(reached="place"), "review")
    names = planned_names(study)
    edit_study(tmp_path, '"open"', '"pulled"')
    with pytest.raises(
        UserError, match=r"no stage 'open', which is the score of 2 trials.*was = \[\"open\"\]"
    ):
        plan_trials(Study(tmp_path))
    edit_study(tmp_path, '"pulled"', '"pulled", was = ["open"]')
    note_amendment(study := Study(tmp_path))
    scores = trial_table(study, plan_trials(study)).groupby("stage")["score"].agg(list).to_dict()
    assert scores == {"none": [0, 0], "<b>handle": [0.25, 0.25], "pulled": [1, 1]}
    assert planned_names(study) == names
    assert next(plan_amendments(study, 1)).changes == [
        "The stages went from none, <b>handle, open to none, <b>handle, pulled.",
        "Trials that reached open now count as pulled.",
    ]


def test_the_form_and_the_screen_offer_the_stages_and_name_every_level(tmp_path):
    hour = '[factors.hour]\nlevels = ["<day>"]'
    made_up_round(tmp_path, f'pairs = [["T2", "G1"]]\n{stages_line(DRAWER)}')
    (tmp_path / "ledger.sqlite").unlink()
    for old, new in (
        ('"G1"]', '"G1", "<day>"]'),
        ("[plan]", f"{hour}\n[plan]"),
        ("in the cup", "in the cup at {hour}"),
    ):
        edit_study(tmp_path, old, new)
    with working_on(tmp_path) as study:
        enter_trial(study, plan_trials(study)[0])
    question, fields = open_question(study, planned_names(study)), score_form(study, 1).model_json_schema()
    assert next(iter(fields["properties"].values()))["enum"] == [*DRAWER, "0", "0.5", "1", "void"]
    assert score_screen(study, question).text.startswith("cube T2, cup G1, hour <day>: give")
    for words in "cube T2, cup G1, hour &lt;day&gt;.", "<b>&lt;b&gt;handle</b> (0.25)</div>":
        assert words in first_description(study, question)


@pytest.mark.slow
def test_the_stages_reach_the_report_and_a_rebuilt_study(hub, tmp_path):
    drawer_round(folder := tmp_path / "study")
    with working_on(on_hub(folder)) as study:
        published = write_study_report(study).summary
        publish_study(study)
    rebuild_study(tmp_path / "again", "lab/cubes-study")
    with working_on(tmp_path / "again") as study:
        again = write_study_report(study).summary
    assert json.dumps(again["plan"]) == json.dumps(published["plan"])
    assert again["policies"] == published["policies"] and again["plan"]["rubric"] == DRAWER
