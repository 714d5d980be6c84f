import json
import subprocess
import sys

import pytest

from deployments.cli import main
from pairlab.store.folder import working_on
from tests.support.studies import with_factors, write_study

SHEET = "Policy;Target;Goal;Split;Result\na;T1;G8;seen;S\na;T5;G2;seen;F\na;T9;G5;new;F\na;T1;G9;new;F\n"
LISTING_MODULES = (
    "import atexit, sys, deployments.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
)
ANALYZE = "analyze", "trials.csv", "--column", "score=Result", "--score-map", "S=1,F=0"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trials.csv").write_text(SHEET)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["pairlab", *arguments])
        with pytest.raises(SystemExit) as ending:
            main()
        printed = capsys.readouterr()
        assert ending.value.code == status, printed
        return printed.err if status else printed.out

    return run


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numpy", "pydantic"}), (["design", "--preset", "sim"], {"pandas", "matplotlib"})],
)
def test_quick_commands_load_nothing_heavy(arguments, unwanted):
    printed = subprocess.check_output([sys.executable, "-c", LISTING_MODULES, *arguments], text=True)
    loaded = set(printed.splitlines()[-1].split())
    assert "cyclopts" in loaded
    assert not loaded & (unwanted | {"torch", "prefect", "lerobot", "mujoco"})


def test_status_of_a_drawn_study_loads_no_numpy(tmp_path):
    with working_on(write_study(tmp_path)):
        printed = subprocess.check_output(
            [sys.executable, "-c", LISTING_MODULES, "status", tmp_path], text=True
        )
    assert "0 of 6 demonstrations" in printed and "numpy" not in printed.split()


def test_init_design_and_status(run):
    run("init", "s", "--preset", "cube-cup")
    assert len(json.loads(run("design", "s", "--json"))["pairs"]) == 25
    assert "30 trials a checkpoint, on 10 pairs (4 seen, 6 novel)" in run("design", "s")
    assert "0 of 100 demonstrations" in run("status", "s")
    assert json.loads(run("status", "s", "--json"))["stages"][0]["total"] == 100


def test_design_without_a_study(run):
    assert len(json.loads(run("design", "--strategy", "l", "--size", "3x5", "--json"))["pairs"]) == 7
    optimal = json.loads(run("design", "--strategy", "optimal", "--preset", "sim", "--pairs", "25", "--json"))
    assert optimal["mean_posterior_variance"] <= 0.072


def test_analyze_as_json_writes_nothing(run, tmp_path):
    [policy] = json.loads(run(*ANALYZE, "--design", "cube-cup", "--json"))["policies"]
    assert (policy["seen"]["score"], policy["novel"]["score"], policy["gap"]["estimate"]) == (0.5, 0, 0.5)
    assert [path.name for path in tmp_path.iterdir()] == ["trials.csv"]


@pytest.mark.slow
def test_analyze_takes_several_factors_and_a_study_that_has_them(run, tmp_path):
    write_study(tmp_path / "s", with_factors(3))
    (tmp_path / "trials.csv").write_text("policy,cube,cup,Light,score\na,T1,G1,day,1\na,T2,G2,dusk,0\n")
    columns = [part for name in ("light", "cup", "cube") for part in ("--column", f"factor={name}")]
    assert list(json.loads(run("analyze", "trials.csv", *columns, "--json"))["factors"]) == [
        "light",
        "cup",
        "cube",
    ]
    [policy] = json.loads(run("analyze", "trials.csv", *columns, "--design", "s", "--json"))["policies"]
    assert (policy["seen"]["score"], policy["novel"], policy["new_levels"][0]["level"]) == (1, None, "dusk")


def test_analyze_repeats_score_columns_conditions_and_display_names(run, tmp_path):
    (tmp_path / "a.csv").write_text("limit,x,y\n15,0,0\n30,1,0\n45,1,1\n45,1,0\n")
    options = "--column score=x --column score=y --where limit=30 --where limit=45 --display-name x=π0=ours"
    summary = json.loads(run("analyze", "a.csv", *options.split(), "--json"))
    scores = {policy["name"]: policy["overall"]["score"] for policy in summary["policies"]}
    assert scores == pytest.approx({"π0=ours": 1, "y": 1 / 3})
    assert "Kept 3 of 4 rows, where 'limit' is '30' or '45'." in summary["reading"]


def test_analyze_writes_a_report_but_never_over_its_sheet(run, tmp_path):
    assert "cannot tell yet" in run(*ANALYZE)
    assert (tmp_path / "trials-report/index.html").exists()
    assert "trials.csv" in run(*ANALYZE, "--out", ".", status=2)
    assert (tmp_path / "trials.csv").read_text() == SHEET


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init s --preset cubecup", "Did you mean 'cube-cup'?"),
        ("init trials.csv", "trials.csv"),
        ("run nowhere", "no study.toml"),
        ("design --size 9by9", "such as 9x9"),
        ("design --size 99999x99999", "from 1 to"),
        ("design --strategy randm", "Did you mean 'random'?"),
        ("design . --strategy l", "either DIR or the options"),
        ("analyze missing.csv", "missing.csv"),
        ("analyze trials.csv --column score", "ROLE=NAME"),
        ("analyze trials.csv --where seen", "NAME=VALUE"),
        ("desing", "design"),
    ],
)
def test_a_mistake_ends_with_status_2_and_its_cause(run, arguments, message):
    assert message in run(*arguments.split(), status=2)


def test_a_stage_out_of_turn_says_what_comes_first(run):
    run("init", "s")
    for command in ("train", "evaluate", "report"):
        assert "pairlab record" in run(command, "s", status=2)
