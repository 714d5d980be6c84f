import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from pairlab.analysis.facts import Facts
from pairlab.analysis.sheet import read_sheet
from pairlab.analysis.summary import summarize
from pairlab.report.write import write_report
from tests.analysis.studies import AWKWARD_NAMES, reference_trials, study, with_mishaps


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


@pytest.mark.parametrize("rows", [[], [{"policy": "act", "score": None}]])
def test_a_study_without_scores_still_gets_a_page(tmp_path, rows):
    report = write_report(pd.DataFrame(rows), Facts(), tmp_path)
    assert "No trial has been scored yet." in report.page.read_text(encoding="utf-8")
