import json

from hypothesis import given

from pairlab.design.describe import describe, render
from tests.design.tables import REFERENCE, draw, pieces, table, tables_with_blocked_pairs


def described(matrix, **keys):
    return describe(matrix, draw(matrix, **keys), seconds_an_episode=30)


def test_the_reference_design():
    facts = described(table(), **REFERENCE)
    assert ["T1", "G8"] in facts["pairs"]
    assert (round(facts["coverage"], 3), facts["novel_pairs"], facts["connected"]) == (0.309, 56, True)
    assert (facts["demonstrations"], facts["recording_minutes"]) == (100, 50)
    assert "25 of 81 pairs (30.9%); 56 novel" in render(table(), facts)


def test_the_image_marks_each_kind_of_pair_and_names_what_is_missing():
    matrix = table(2, 3, positions=False, forbidden=[("T1", "G3")], reserved=[("T2", "G1")])
    facts = described(matrix, strategy="manual", pairs=[["T1", "G1"], ["T2", "G2"]])
    lines = [" ".join(line.split()) for line in render(matrix, facts).splitlines()]
    assert lines[:3] == ["G1 G2 G3", "T1 # . x", "T2 r # ."]
    assert "Levels never shown G3" in lines
    assert facts["mean_effective_resistance"] is facts["mean_posterior_variance"] is None


def test_a_wide_matrix_is_folded():
    matrix = table(30, 30)
    text = render(matrix, described(matrix, strategy="l"))
    assert max(map(len, text.splitlines())) <= 100
    assert text.count("#") == 59 + 1


@given(tables_with_blocked_pairs())
def test_any_description_is_json_and_agrees_with_scipy_on_connection(matrix):
    facts = described(matrix, strategy="random")
    assert json.loads(json.dumps(facts, allow_nan=False)) == facts
    assert facts["connected"] == (pieces(matrix, facts["pairs"]) == 1)
