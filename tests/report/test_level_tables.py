from pairlab.analysis.summary import summarize
from pairlab.report.level_tables import by_factor_pair, by_level
from pairlab.report.tables import score_cell
from tests.analysis.studies import factor_study


def test_many_policies_continue_in_a_further_table():
    summary = summarize(*factor_study((2, 2, 3), list("abcdef")))
    first, second = by_level(summary)
    assert (first.name, second.name, len(first.records)) == ("by-level", "by-level-2", 5 * 7)
    score = summary["policies"][-1]["by_factor"]["object"][-1]
    assert second.rows[-1] == {
        "Factor": "object",
        "Level": "sponge",
        "Trials": str(score["trials"]),
        "Score of f": score_cell(score),
    }


def test_the_surest_weak_pair_of_levels_comes_first():
    trials, facts = factor_study((3, 3, 3), ["act"])
    trials["score"] = 1.0 - ((trials["goal"] == "G2") & (trials["factor.object"] == "sponge")).astype(float)
    (table,) = by_factor_pair(summarize(trials, facts))
    assert (table.rows[0]["Level"], table.rows[0]["With"]) == ("cup G2", "object sponge")
