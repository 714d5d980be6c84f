import numpy as np
import pytest

from pairlab.analysis.summary import summarize
from tests.analysis.studies import reference_facts, reference_trials, sheet


def said(*arguments):
    return " ".join(summarize(*arguments)["findings"])


def test_the_reference_study():
    text = said(reference_trials())
    assert "No gap is established for ACT (+34.7 points, −8 to +74), SmolVLA" in text
    assert "A gap is established" not in text
    assert "π0.5 scores higher than ACT (+51.7 points, +" in text
    assert "No difference is established between ACT and SmolVLA" in text
    assert "π0.5 failed every trial on T7-G3 (seen, 3 trials)." in text
    assert "more trials for ACT" in text
    assert "cannot be checked" in text
    assert "confounded" not in text


def test_with_its_design_the_reference_split_is_confounded():
    text = said(reference_trials(), reference_facts())
    assert "The split is confounded:" in text
    assert "cannot be checked" not in text


@pytest.mark.parametrize(
    ("seen", "novel", "sentence"),
    [
        (1, 0, "A gap is established for a (+100.0 points"),
        (0, 1, "Novel pairs score higher than seen ones for a (−100.0 points"),
        (1, 1, "Seen and novel pairs score within 15 points of each other for a (0.0 points"),
    ],
)
def test_each_verdict_has_its_sentence(seen, novel, sentence):
    scores = {f"T{number}-G1": [seen if number < 30 else novel] for number in range(60)}
    text = said(sheet({"a": scores}, split=["seen"] * 30 + ["novel"] * 30))
    assert sentence in text
    assert "No gap" not in text


def test_trials_without_a_score_are_counted_aloud():
    assert (
        said(sheet({"a": {"T1-G1": [np.nan] * 2}}))
        == "No trial has been scored yet. Left out of the scores: 2 unscored trials."
    )


def test_trials_of_earlier_checkpoints_are_counted_aloud():
    assert "2 trials at an earlier training step" in said(sheet({"a": {"T1-G1": [0, 0, 1]}}, step=[5, 5, 9]))
