import pandas as pd
import pytest

from pairlab.analysis.entries import split_into_entries
from pairlab.analysis.facts import Facts
from pairlab.errors import UserError


def entries(**columns):
    return split_into_entries(pd.DataFrame({"score": 1.0} | columns), Facts())


def test_a_name_shows_the_design_only_where_there_are_several():
    assert [entry.name for entry in entries(policy=["b", "a"], design=["l", None])] == ["b", "a"]
    named = entries(policy=["a", "a", "hub"], design=["l", "random", None])
    assert [entry.name for entry in named] == ["a (l)", "a (random)", "hub"]


def test_the_headline_is_each_runs_own_last_checkpoint():
    (entry,) = entries(policy="a", seed=[0, 0, 1, None], step=[400, 800, 400, None])
    assert entry.scored.index.tolist() == [1, 2, 3]
    assert len(entry.history) == 4


def test_a_void_trial_has_no_score():
    assert entries(policy="a", void=[True, False])[0].scored.index.tolist() == [1]


def test_a_column_of_identifiers_is_refused_as_the_policy():
    with pytest.raises(UserError, match=r"5000 policies.*at most 64"):
        entries(policy=range(5000))
