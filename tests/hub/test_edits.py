import re

import pytest

from pairlab.evaluation.reporting import write_study_report
from pairlab.hub.rebuild import rebuild_study
from pairlab.store.folder import Study, working_on
from pairlab.study.status import study_status
from tests.hub.studies import commit_count
from tests.support.edits import edit, stored_labels

pytestmark = pytest.mark.slow


def test_an_edited_study_publishes_over_its_earlier_self_and_is_rebuilt_whole(published, tmp_path):
    folder, hub = published.folder, published.hub
    for words in (["rename", "T1", "corner"], ["move", "G1", "0.221", "-0.08"], ["task", "Tidy up"]):
        edit(folder, *words)
    assert not study_status(Study(folder))[3].finished
    with working_on(folder) as study:
        write_study_report(study)
    assert not published.publish().held_back
    for repo in hub.repos.values():
        for name, blob in repo.blobs().items():
            if name.endswith((".md", ".html", ".csv", ".svg", ".toml", "summary.json", "manifest.json")):
                text = blob.content.decode()
                assert not re.search(r"(?<![\w+/])T1(?![\w+/])|in the cup", text), (repo.id, name)
    commits = commit_count(hub)
    published.publish()
    assert commit_count(hub) == commits

    rebuild_study(copy := tmp_path / "copy", "lab/cubes-study")
    assert [(one.done, one.total) for one in study_status(Study(copy))[:3]] == [(6, 6), (1, 1), (4, 4)]
    assert set(stored_labels(copy / "dataset", ["target"]).values()) == {
        ("corner", "Tidy up"),
        ("T2", "Tidy up"),
    }
