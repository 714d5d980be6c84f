"""Trials that a report has shown cannot be dropped unsaid."""

import pytest

from pairlab.evaluation.reporting import write_study_report
from pairlab.store.folder import Study
from tests.support.paper import EIGHT_PAIRS, carry_out
from tests.support.studies import edit_study, write_study


@pytest.mark.slow
@pytest.mark.parametrize(("is_reported", "uncounted"), [(True, 8), (False, 0)])
def test_a_plan_that_shrinks_counts_the_shown_trials_it_drops(tmp_path, monkeypatch, is_reported, uncounted):
    monkeypatch.setattr("pairlab.report.write.build_sections", lambda *_: [])
    carry_out(write_study(tmp_path, f"{EIGHT_PAIRS}repeats = 2\n"))
    if is_reported:
        write_study_report(Study(tmp_path))
    edit_study(tmp_path, "repeats = 2", "repeats = 1")
    for _ in range(2):
        assert write_study_report(Study(tmp_path)).summary["plan"]["uncounted"] == uncounted
