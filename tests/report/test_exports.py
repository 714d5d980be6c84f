import io

import pandas as pd

from pairlab.analysis.summary import summarize
from pairlab.report.exports import spreadsheet, table_files
from pairlab.report.tables import results
from tests.analysis.studies import reference_trials


def test_text_is_guarded_and_numbers_are_not():
    frame = pd.DataFrame({"name": ["=1+1", "-1", "'a", "a=1", None], "gap": -0.5})
    assert spreadsheet(frame).decode().split() == [
        "name,gap",
        "'=1+1,-0.5",
        "'-1,-0.5",
        "''a,-0.5",
        "a=1,-0.5",
        ",-0.5",
    ]


def test_csv_and_parquet_hold_the_figures_unrounded():
    files = table_files(results(summarize(reference_trials().replace({"policy": {"ACT": "=1+1"}}))))
    csv, parquet = pd.read_csv(io.BytesIO(files["csv"])), pd.read_parquet(io.BytesIO(files["parquet"]))
    assert (csv["name"][0], parquet["name"][0]) == ("'=1+1", "=1+1")
    assert (csv["seen_score"][0], parquet["seen_score"][0], parquet["seen_trials"][0]) == (0.375, 0.375, 12)
