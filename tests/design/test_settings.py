import pytest
from pydantic import ValidationError

from pairlab.design.settings import DesignSettings, PlanSettings
from pairlab.stages import DEFAULT_SCORES
from tests.design.tables import REFERENCE


def test_settings_survive_a_trip_through_json():
    design = DesignSettings(**REFERENCE, counts=[["T1", "G1", 3]])
    for settings in (design, PlanSettings(pairs=[["T1", "G1"]]), PlanSettings(pairs=3)):
        assert type(settings).model_validate_json(settings.model_dump_json()) == settings


def test_comparisons_are_checked_in_one_pass():
    comparisons = [["a", f"b{number}"] for number in range(50_000)]
    with pytest.raises(ValidationError, match="twice"):
        PlanSettings(comparisons=[*comparisons, ["b0", "a"]])


def test_letter_case_is_free_and_missing_stages_keep_their_scores():
    assert DesignSettings(strategy="L + Diagonal").strategy == "l+diagonal"
    assert PlanSettings(pairs="All").pairs == "all"
    assert PlanSettings(scores={"Transport": 0.75}).scores == DEFAULT_SCORES | {"transport": 0.75}


@pytest.mark.parametrize(
    ("settings", "keys", "message"),
    [
        (DesignSettings, {"strategy": "optimum"}, "Did you mean 'optimal'"),
        (DesignSettings, {"strategy": "l", "pairs": 25}, "no use for 'pairs'"),
        (DesignSettings, {"strategy": "stair", "redraw": True}, "no use for 'redraw'"),
        (DesignSettings, {"strategy": "random", "base": ["T1", "G1"]}, "no use for 'base'"),
        (DesignSettings, REFERENCE | {"seed": 3}, "nothing to draw"),
        (DesignSettings, REFERENCE | {"base": ["T1", "G1"]}, "Put T1-G1 on the diagonal"),
        (DesignSettings, {"strategy": "manual"}, "needs a list"),
        (DesignSettings, {"strategy": "random", "pairs": [["T1", "G1"]]}, "For a list, use manual"),
        (DesignSettings, {"strategy": "random", "pairs": True}, "neither a whole number"),
        (DesignSettings, {"strategy": "random", "pairs": 0}, "from 1 up"),
        (DesignSettings, {"strategy": "manual", "pairs": ["T1", "G1"]}, "give a list of pairs"),
        (DesignSettings, {"strategy": "manual", "pairs": [["T1", "G1"]] * 2}, "T1-G1 is listed 2 times"),
        (DesignSettings, {"strategy": "l", "base": "T5-G8"}, "not one level of each factor"),
        (DesignSettings, {"strategy": "l", "counts": [["T1", "G1"]]}, "is no count from 1"),
        (DesignSettings, {"strategy": "l", "counts": [["T1", 3]] * 2}, "2 times"),
        (PlanSettings, {"pairs": "reserve"}, "Did you mean 'reserved'"),
        (PlanSettings, {"scores": {"grasped": 0.5}}, "Did you mean 'grasp'"),
        (PlanSettings, {"scores": {"grasp": 0.8}}, "lift scores 0.5, less than grasp"),
        (PlanSettings, {"scores": {"place": 2}}, "less than or equal to 1"),
        (PlanSettings, {"comparisons": ["a", "b"]}, "pairs of policies"),
        (PlanSettings, {"comparisons": [["a", "a"]]}, "with itself"),
        (PlanSettings, {"comparisons": [["a", "b"], ["b", "a"]]}, "twice"),
        (PlanSettings, {"sequential": True, "repeats": 3}, "Remove 'repeats'"),
        (PlanSettings, {"trials": 2, "repeats": 3}, "do not fit"),
        (PlanSettings, {"shift": 15}, "in metres"),
    ],
)
def test_a_mistake_gets_one_error_that_names_it(settings, keys, message):
    with pytest.raises(ValidationError) as caught:
        settings(**keys)
    [error] = caught.value.errors()
    assert message in error["msg"]
