import pytest

from pairlab.analysis.sheet import load_sheet


@pytest.fixture
def load(tmp_path):
    """Load a text, in which " / " also ends a line."""

    def load(text, name="sheet.csv", **options):
        (tmp_path / name).write_text(text.replace(" / ", "\n"), encoding="utf-8")
        return load_sheet(tmp_path / name, **options)

    return load


@pytest.fixture
def tally(load):
    """Each policy's points and scored trials."""

    def tally(text, **options):
        scores = load(text, **options).trials.groupby("policy")["score"]
        return {policy: (each.sum(), each.count()) for policy, each in scores}

    return tally
