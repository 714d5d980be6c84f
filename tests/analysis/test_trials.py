import pandas as pd

from pairlab.analysis.trials import COLUMNS, column_of, complete


def test_a_factor_s_column_is_kept_as_text_beside_the_target_and_the_goal():
    given = {"policy": "a", column_of("light"): 1, column_of("goal"): "G1", "other": 0, "score": 1}
    trials = complete(pd.DataFrame([given]))
    assert list(trials)[4:8] == ["target", "goal", "factor.light", "split"]
    assert set(trials) == {*COLUMNS, "factor.light"}
    assert trials.loc[0, ["goal", "factor.light"]].tolist() == ["G1", "1"]
