import csv
import re
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook
from pandas.testing import assert_frame_equal

from pairlab.analysis.sheet import apply_design, read_sheet
from pairlab.analysis.sheet import cells as sheet_cells
from pairlab.analysis.sheet.values import parse_score_map
from pairlab.analysis.trials import COLUMNS, complete
from pairlab.design.matrix import Condition, Factor, Matrix
from pairlab.errors import UserError

CLEAN = """policy,target,goal,split,score
ACT,T1,G1,seen,0.5
ACT,T1,G2,novel,0
π0.5,T1,G1,seen,1
π0.5,T1,G2,novel,
ACT,T1,G1,seen,1
"""
EXPECTED = complete(
    pd.DataFrame(
        {
            "policy": ["ACT", "ACT", "π0.5", "π0.5", "ACT"],
            "target": "T1",
            "goal": ["G1", "G2", "G1", "G2", "G1"],
            "split": ["seen", "novel", "seen", "novel", "seen"],
            "score": [0.5, 0, 1, None, 1],
        }
    )
)
MATRIX = Matrix(Factor("cube", ("T1", "T2")), Factor("cup", ("G1", "G2")))
SHOWN = [Condition("T1", "G1"), Condition("T2", "G2")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="sheet.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheet(tmp_path / name, **options)

    return read


def workbook(path, **worksheets):
    book = Workbook()
    for title, rows in worksheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def assert_same(trials, expected=EXPECTED):
    assert_frame_equal(trials.reset_index(drop=True), expected)


VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(";0.5", ";0,5"),
    "a quoted decimal comma": CLEAN.replace(",0.5", ',"0,5"'),
    "a mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a title": "Trials; by policy, second day\nPolicy,ACT and others\n\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "trailing separators": CLEAN.replace("0.5\n", "0.5,,\n"),
    "a short row": CLEAN.replace("novel,\n", "novel\n"),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("policy", "POLICY").replace("ACT,T1,G2,novel", "act,t1,G2,Novel"),
    "other words for novel": CLEAN.replace("novel", "unseen", 1).replace("novel", "NEW"),
    "a remark in a heading": CLEAN.replace("score", "Score (0 to 1)"),
    "a repeated header": CLEAN.replace("π0.5", "policy,target,goal,split,score\nπ0.5", 1),
    "a percentage": CLEAN.replace(",0.5", ",50%"),
    "a code fence": "```csv\n" + CLEAN + "```\n",
    "a row of means": CLEAN + "Mean,,,,0.6\n",
    "a split given once a pair": CLEAN.replace("seen,0.5", ",0.5"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_ordinary_variants_read_as_the_clean_file(read, variant):
    assert_same(read(VARIANTS[variant]))


def test_workbooks_and_parquet_read_as_the_clean_file(tmp_path):
    table = EXPECTED[["policy", "target", "goal", "split", "score"]]
    with pd.ExcelWriter(tmp_path / "a.XLSX", engine="openpyxl") as book:
        table.groupby("policy")["score"].mean().to_excel(book, sheet_name="Summary")
        table.to_excel(book, sheet_name="Trials", index=False, startrow=3, startcol=1)
    table.set_index("policy").to_parquet(tmp_path / "a.parquet")
    assert_same(read_sheet(tmp_path / "a.parquet"))
    assert_same(read_sheet(tmp_path / "a.XLSX"))
    assert list(read_sheet(tmp_path / "a.XLSX").index) == [5, 6, 7, 8, 9]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_every_column_makes_the_round_trip(tmp_path, suffix):
    samples = {
        "string": ["007", "NA"],
        "Int64": [20000, None],
        "float64": [-0.00125, None],
        "bool": [False, True],
    }
    special = {
        "split": ["seen", "novel"],
        "stage": ["lift", None],
        "score": [1 / 4, None],
        "seconds": [9.5, 30],
        "plan_kind": ["sequential", None],
        "rating.second": [0.5, None],
    }
    trials = complete(pd.DataFrame({role: samples[kind] for role, kind in COLUMNS.items()} | special))
    path = tmp_path / f"trials.{suffix}"
    {"csv": trials.to_csv, "xlsx": trials.to_excel, "parquet": trials.to_parquet}[suffix](path, index=False)
    assert_same(read_sheet(path), trials)


@given(st.text("=+-@'\",;\t\n<>b1π ", min_size=1).map(str.strip).filter(bool), st.sampled_from(",;\t"))
def test_any_name_comes_back_as_typed(tmp_path_factory, name, delimiter):
    path = tmp_path_factory.mktemp("names") / "trials.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        guarded = "'" + name if name[0] in "=+-@'" else name
        csv.writer(file, delimiter=delimiter).writerows(
            [["policy", "score"], [guarded, 1], ["'til", 0], ["None", 0]]
        )
    assert list(read_sheet(path)["policy"]) == [name, "'til", "None"]


def test_columns_and_codes_of_ones_own(read):
    trials = read(
        "Model,placement,result,round\na,new,S,am\na,seen,f,pm\na,seen,n/a,pm\n",
        columns={"policy": "model", "Split": "placement", "score": "result", "round": ""},
        score_map=parse_score_map("S=1, F=0, N/A="),
    )
    expected = pd.DataFrame({"policy": "a", "split": ["novel", "seen", "seen"], "score": [1, 0, None]})
    assert_same(trials, complete(expected))


def test_stages_give_scores_only_where_the_sheet_has_none(read):
    assert list(read("policy,stage\na,Place\na,lift\na,approach\n")["score"]) == [1, 0.5, 0]
    assert list(read("policy,stage,score\na,place,0.9\na,lift,\n")["score"].fillna(-1)) == [0.9, -1]


def test_a_void_trial_has_no_score(read):
    trials = read("policy,score,void\na,0,yes\na,0,\n")
    assert list(trials["void"]) == list(trials["score"].isna()) == [True, False]


@pytest.mark.parametrize("step", ["20000", "20000.0", "20.000", "20,000", "20\xa0000"])
def test_steps_may_be_grouped_in_thousands(read, step):
    assert list(read(f"policy;score;step\na;1;{step}\n")["step"]) == [20000]


def test_a_pair_may_be_seen_under_one_policy_design_or_seed_and_novel_under_another(read):
    rows = ["a,l,0,T1,G1,seen,1", "a,l,1,T1,G1,novel,1", "a,random,0,T1,G1,novel,1", "b,l,0,T1,G1,novel,1"]
    trials = read("\n".join(["policy,design,seed,target,goal,split,score", *rows]))
    assert list(trials["split"]) == ["seen", "novel", "novel", "novel"]


def test_a_formula_gives_its_result_and_is_never_taken_for_an_empty_cell(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Trials=[["policy", "score"], ["'=a", "=1/2"]])
    with pytest.raises(UserError, match="Cell B2 holds a formula that was never calculated"):
        read_sheet(path)
    with ZipFile(path) as old, ZipFile(tmp_path / "calculated.xlsx", "w") as new:
        for name in old.namelist():
            xml = re.sub(rb"(1/2</f>)<v ?(/>|></v>)", rb"\1<v>0.5</v>", old.read(name))
            new.writestr(name, xml.replace(b"'=a", b"=1+1"))
    assert read_sheet(tmp_path / "calculated.xlsx").loc[2, ["policy", "score"]].tolist() == ["=1+1", 0.5]


def test_an_error_cell_is_not_an_unscored_trial(tmp_path):
    with pytest.raises(UserError, match="row 2, the score '#DIV/0!'"):
        read_sheet(workbook(tmp_path / "a.xlsx", Trials=[["policy", "score"], ["a", "#DIV/0!"]]))
    with pytest.raises(UserError, match="empty"):
        read_sheet(workbook(tmp_path / "empty.xlsx"))


def test_a_worksheet_with_a_column_for_each_policy_is_found_by_its_cells(tmp_path):
    about, wide = [["Who", "Where", "What for"], ["us", "lab", "a paper"]], [["fern", "moss"], ["1/2", "0/1"]]
    assert list(read_sheet(workbook(tmp_path / "a.xlsx", About=about, Trials=wide))["score"]) == [1, 0, 0]
    with pytest.raises(UserError, match="'Monday' and 'Tuesday'"):
        read_sheet(workbook(tmp_path / "a.xlsx", Monday=wide, Tuesday=wide))


def test_two_worksheets_of_trials_are_refused_rather_than_one_dropped(tmp_path):
    rows = [["policy", "score"], ["a", 1]]
    with pytest.raises(UserError, match="'Monday' and 'Tuesday'"):
        read_sheet(workbook(tmp_path / "a.xlsx", Monday=rows, Tuesday=[["policy", "score", "who"], ["a", 1]]))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Title\n\n" + CLEAN.replace("novel,0", "novle,0"), {}, "row 5, the split 'novle' .* mean 'novel'"),
        (CLEAN.replace(",0.5", ",1.5"), {}, "row 2, the score '1.5' is outside 0 to 1"),
        (CLEAN.replace(",0.5", ",nan"), {}, "row 2, the score 'nan' is unknown"),
        (CLEAN.replace(",0.5", ",0,5"), {}, "Row 2 has 6 cells"),
        ("policy,score,note\na,1,\na,0,5,\n", {}, "Row 3 has 4 cells"),
        (CLEAN + "ACT,T1,G1,novel,1\n", {}, "Row 7 calls T1-G1 novel for ACT, and row 2 calls it seen"),
        (CLEAN + "ACT,,G1,,1\n", {}, "Row 7 has no target"),
        (CLEAN + ",T1,G1,seen,1\n", {}, "Row 7 has no policy"),
        ('policy,score,note\na,1,"oops\na,0,\n', {}, "Row 2 has a stray quotation mark"),
        ("policy,score,seed\na,1,1.5\n", {}, "row 2, the seed '1.5' .* --column seed="),
        ("policy,stage\na,grasped\n", {}, "Did you mean 'grasp'"),
        ("policy,score\na,5\na,1\n", {"score_map": {"5": 1, "3": 0.5}}, "row 3, the score '1' is unknown"),
        ("model,code\na,S\n", {}, "'model', 'code'. .* --column score=NAME"),
        (CLEAN.replace("goal", "cup"), {}, "Row 3 calls T1 novel .* --column goal=NAME"),
        ("policy,score,Score\na,1,0\n", {}, "2 columns are named 'score'"),
        (CLEAN, {"columns": {"polcy": "x"}}, "Did you mean 'policy'"),
        (CLEAN, {"columns": {"goal": "goals"}}, "no column 'goals' .* Did you mean 'goal'"),
        ("policy,score\n", {}, "no trials"),
        ("", {}, "empty"),
        (CLEAN.encode("utf-16"), {}, 'Save it as "CSV UTF-8"'),
        (CLEAN, {"name": "a.xlsx"}, "cannot be read as a workbook"),
        (CLEAN, {"name": "a.parquet"}, "not a Parquet file"),
        (CLEAN, {"name": "a.ods"}, "Save the sheet as XLSX or CSV"),
    ],
)
def test_mistakes_are_named(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


def test_a_missing_file_a_folder_and_too_many_rows(read, tmp_path, monkeypatch):
    for path, message in ((tmp_path / "nowhere.csv", "No such file"), (tmp_path, "Is a directory")):
        with pytest.raises(UserError, match=message):
            read_sheet(path)
    monkeypatch.setattr(sheet_cells, "MAX_ROWS", 10)
    with pytest.raises(UserError, match="limit of 10 rows"):
        read("policy,score\n" + "a,1\n" * 100)


@pytest.mark.parametrize("text", ["S", "S=yes", "S=2", "P=0,5", "=1", "S=1,s=0"])
def test_a_bad_score_map_is_refused(text):
    with pytest.raises(UserError, match="--score-map"):
        parse_score_map(text)


def test_a_design_fills_the_split_and_fixes_letter_case(read):
    bare = re.sub(",(split|seen|novel)", "", CLEAN).replace("T1", "t1")
    assert_same(apply_design(read(bare), SHOWN, MATRIX))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "ACT,T2,G1,seen,1\n", "Row 7 calls T2-G1 seen, and in the design it is novel"),
        (CLEAN + "ACT,T2,G22,novel,1\n", "Row 7 names 'G22', .* Did you mean 'G2'"),
        ("policy,score\na,1\n", "names no pairs"),
    ],
)
def test_a_sheet_that_contradicts_the_design_is_refused(read, content, message):
    with pytest.raises(UserError, match=message):
        apply_design(read(content), SHOWN, MATRIX)
