import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest

from pairlab.analysis.facts import Facts
from pairlab.analysis.sheet import read_sheet
from pairlab.analysis.summary import summarize
from pairlab.report.write import write_report
from tests.analysis.studies import AWKWARD_NAMES, factor_study, reference_trials, study, with_mishaps


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_whole_study_off_the_main_thread(tmp_path):
    trials, facts = with_mishaps(
        *study(4, AWKWARD_NAMES[:1], ("'l", "-random"), seeds=(0, 1), steps=(400, 800), sittings=2)
    )
    with ThreadPoolExecutor() as pool:
        report = pool.submit(write_report, trials, facts, tmp_path).result()

    assert json.loads((tmp_path / "summary.json").read_text()) == report.summary
    assert summarize(read_sheet(tmp_path / "trials.csv"), facts) == report.summary
    figures = "seen-vs-novel gaps heat-map-1-1-1-l heat-map-2-1-1-random design-1-l design-2-random table-top"
    figures += (
        " stage-funnel score-by-distance score-by-direction score-by-nearest time-to-success drift seeds"
    )
    figures += " seen-score-by-steps novel-score-by-steps training-loss"
    assert [figure.name for figure in report.figures] == figures.split()
    for figure in report.figures:
        assert figure.png.read_bytes().startswith(b"\x89PNG") and figure.png.stat().st_size < 300_000
        assert figure.png.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    tables = {
        "results",
        "voids-as-zero",
        "exposure",
        "comparisons",
        "weak-spots",
        "seeds",
        "checkpoints",
        "notes",
        "amendments",
    }
    saved = {path.name for path in (tmp_path / "tables").iterdir()}
    assert saved == {f"{name}.{suffix}" for name in tables for suffix in ("csv", "parquet", "md", "tex")}


@pytest.mark.slow
def test_a_section_without_data_is_left_out(tmp_path):
    report = write_report(reference_trials()[["policy", "score"]], Facts(), tmp_path)
    assert [figure.name for figure in report.figures] == ["seen-vs-novel"]
    page = report.page.read_text(encoding="utf-8")
    assert "Comparisons" in page and "Pair by pair" not in page and "Training" not in page


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("sizes", "figures", "tables"),
    [
        ((), "", ""),
        ((3,), "by-level-1-cube table-top", "by-level new-levels"),
        (
            (3, 2, 3),
            "by-level-1-cube by-level-2-cup by-level-3-object table-top by-factor-pair-1-act by-unseen-pairs",
            "by-factor-pair by-level by-unseen-pairs new-levels",
        ),
    ],
)
def test_each_number_of_factors_gets_the_figures_that_suit_it(tmp_path, sizes, figures, tables):
    trials, facts = factor_study(sizes, ["act"], shown=4, held_out=["T2"])
    report = write_report(trials, replace(facts, clips={"0": {"top": "top.mp4#t=0,1"}}), tmp_path)
    kinds = ("by-", "heat-map", "design", "table-top", "new-")
    assert [one.name for one in report.figures if one.name.startswith(kinds)] == figures.split()
    saved = sorted(path.stem for path in tmp_path.glob("tables/*.csv"))
    assert [name for name in saved if name.startswith(kinds)] == tables.split()
    assert "clips.html has the videos" in report.page.read_text(encoding="utf-8")
    condition = f" on {next(iter(facts.designs[0].demonstrations))}" if sizes else ""
    assert f"<h2>act{condition}</h2>" in (tmp_path / "clips.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("rows", [[], [{"policy": "act", "score": None}]])
def test_a_study_without_scores_still_gets_a_page(tmp_path, rows):
    report = write_report(pd.DataFrame(rows), Facts(), tmp_path)
    assert "No trial has been scored yet." in report.page.read_text(encoding="utf-8")
