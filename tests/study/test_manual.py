from pathlib import Path

from pairlab.study.manual import manual


def test_the_page_is_current_and_explains_every_key():
    assert (Path(__file__).parents[2] / "docs/study-file.md").read_text(encoding="utf-8") == manual()
    assert not [line for line in manual().splitlines() if line.endswith("|  |")]
