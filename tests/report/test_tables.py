import html
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pairlab.analysis.summary import summarize
from pairlab.report.details import weak_spots
from pairlab.report.tables import headline_table, markdown_table
from tests.analysis.studies import reference_trials


def test_the_headline_table():
    assert headline_table(summarize(reference_trials()))[0] == {
        "Policy": "ACT",
        "Trials": "12 seen, 18 novel",
        "Seen": "37.5% (10 to 76)",
        "Novel": "2.8% (0 to 35)",
        "Overall": "16.7% (5 to 43)",
        "Completed": "13.3%",
        "Gap": "+34.7 (−8 to +74)",
        "Verdict": "cannot tell yet",
    }


def test_a_bare_sheet_gets_no_empty_columns():
    rows = headline_table(summarize(reference_trials()[["policy", "score"]]))
    assert list(rows[0]) == ["Policy", "Trials", "Overall", "Completed"]


@given(
    st.lists(st.sampled_from([*"\\|`*_~<>&![]()#\n a", "<b>", "&amp;", "[a](b)", "**a**"]), max_size=8).map(
        "".join
    )
)
def test_any_name_stays_text_in_markdown(name):
    page = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .render(markdown_table([{"Policy": name, "Score": "1"}]))
    )
    assert f"<td>{html.escape(' '.join(name.split()))}</td>\n<td>1</td>" in page


def test_it_loads_nothing_heavy():
    check = "import sys, pairlab.report.tables; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_where_trials_fail_names_every_policy_and_each_failure_once():
    rows = {row["Policy"]: row for row in weak_spots(summarize(reference_trials())).rows}
    failed = [rows[name]["Scored zero on"].split(":")[0] for name in ("ACT", "SmolVLA", "π0.5")]
    assert failed == ["6 of 10 pairs", "8 of 10 pairs", "1 of 10 pairs"]
    assert [" ".join(rows["π0.5"].values()).count(level) for level in ("T7", "G3")] == [1, 1]
