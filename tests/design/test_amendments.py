import pytest

from pairlab.design.amendments import changes
from pairlab.design.plan import make_plan
from pairlab.design.settings import PlanSettings
from tests.design.tables import table

PAIRS = [["T1", "G1"], ["T2", "G2"]]


def record(**keys):
    return make_plan(table(), [], PlanSettings(**{"pairs": PAIRS, "trials": 4} | keys)).record()


def test_the_same_plan_in_other_words_is_no_change():
    assert changes(record(), record(trials=None, repeats=2, seconds=30, scores={"place": 1})) == []


@pytest.mark.parametrize(
    ("keys", "sentence"),
    [
        ({"trials": 6}, "The trials for each checkpoint went from 4 to 6."),
        ({"pairs": [*PAIRS, ["T3", "G3"]]}, "1 pair was added: T3-G3."),
        ({"pairs": PAIRS[:1]}, "1 pair was removed: T2-G2."),
        ({"shift": 0.01}, "The objects stand elsewhere in 4 of the earlier 4 trials."),
        ({"yaw": 5}, "The largest yaw went from 10 to 5 degrees."),
        ({"seed": 1}, "The plan's seed went from 0 to 1."),
        ({"seconds": 20}, "The time limit went from 30 to 20 s."),
        ({"scores": {"grasp": 0.25}}, "The score for the stage grasp went from 0.5 to 0.25."),
        (
            {"comparisons": [["a", "b"]]},
            "The comparisons went from each policy against each other to a against b.",
        ),
        ({"margin": 0.1}, "The equivalence margin went from 0.15 to 0.1."),
        ({"alpha": 0.1}, "The significance level went from 0.05 to 0.1."),
        ({"sequential": True}, "Stopping once the comparisons are decided was turned on."),
        ({"scorer": "operator"}, "The scorer went from the default to the operator."),
    ],
)
def test_each_change_gives_a_new_id_and_a_sentence(keys, sentence):
    assert record(**keys)["id"] != record()["id"]
    assert sentence in changes(record(), record(**keys))
