import pytest

from pairlab.analysis.sheet import load_sheet
from pairlab.report.exports import spreadsheet
from tests.analysis.studies import study


@pytest.mark.parametrize("scored_in", ["simulator", "console"])
def test_a_studys_trials_stay_simulated_when_they_are_read_as_a_sheet(tmp_path, scored_in):
    (tmp_path / "trials.csv").write_bytes(spreadsheet(study(2)[0].assign(scored_in=scored_in)))
    assert load_sheet(tmp_path / "trials.csv").facts.simulated == (scored_in == "simulator")
