"""What was rejected or withdrawn is not passed on, and every setting can be rebuilt."""

import json

import pytest

from pairlab.config.hub import Repo
from pairlab.errors import UserError
from pairlab.evaluation.rating_sheets import import_ratings
from pairlab.evaluation.reporting import report_is_up_to_date, write_study_report
from pairlab.evaluation.scores import Answer, add_score
from pairlab.hub.datasets import fetch_dataset, publish_dataset
from pairlab.hub.earlier import read_earlier
from pairlab.hub.rebuild import rebuild_study
from pairlab.hub_client.pulling import pin
from pairlab.store.database import now
from pairlab.store.datasets.integrity import verify_episodes
from pairlab.store.folder import Study, working_on
from pairlab.store.tables.ratings import WITHDRAWN, RatingRow
from pairlab.study.status import study_status
from tests.hub.studies import commit_count
from tests.support.studies import edit_study

pytestmark = pytest.mark.slow
STUDY = "lab/cubes-study"


def test_stock_lerobot_finds_no_rejected_demonstration(published, hub, tmp_path):
    from lerobot.datasets import LeRobotDataset

    with working_on(published.folder) as study:
        for episode in (0, 3):
            study.ledger.episodes.set_rejected(episode, rejected=True)
        whole, commits = publish_dataset(study), commit_count(hub)
        assert (publish_dataset(study), commit_count(hub)) == (whole, commits)
    verify_episodes(root := fetch_dataset(pin(whole.repo, "v3.0")))
    theirs, ours = (
        LeRobotDataset("lab/cubes", root=one, video_backend="pyav") for one in (root, fetch_dataset(whole))
    )
    assert (theirs.num_episodes, ours.num_episodes) == (4, 6)
    for number, episode in enumerate((1, 2, 4, 5)):
        first, source = (
            one.meta.episodes[n]["dataset_from_index"] + 20 for one, n in ((theirs, number), (ours, episode))
        )
        assert (theirs[first]["episode_index"], theirs[first]["index"]) == (number, first)
        for key in ("action", "observation.images.front"):
            assert theirs[first][key].equal(ours[source][key])
    assert theirs.meta.stats["action"]["count"] == [len(theirs)]


def test_a_withdrawn_note_and_its_author_stay_here(unpublished, hub, tmp_path):
    with working_on(unpublished.folder) as study:
        add_score(study, 1, Answer(reached="none", note="a hasty remark", scorer="first scorer"), "console")
        add_score(study, 1, Answer(reached="grasp", note="it slipped", scorer="second scorer"), "console")
        for rows in "1,none,B,a hasty rating\n2,none,a mistyped name,", "1,place,B,it stayed in":
            (sheet := tmp_path / "ratings.csv").write_text(f"trial,stage,rater,note\n{rows}")
            import_ratings(study, sheet)
        study.ledger.ratings.add(RatingRow(2, "a mistyped name", WITHDRAWN, now()))
        summary = write_study_report(study).summary
    unpublished.publish()
    sent = b"".join(content for repo in hub.repos.values() for content in repo.files().values())
    assert b"it slipped" in sent and b"hasty" not in sent and b"first scorer" not in sent
    assert b"it stayed in" in sent and b"mistyped" not in sent
    assert [(rater["name"], rater["trials"]) for rater in summary["raters"]] == [("B", 1)]
    rebuild_study(tmp_path / "new", STUDY)
    with working_on(tmp_path / "new") as study:
        assert write_study_report(study).summary == summary
        assert report_is_up_to_date(study)
        study.ledger.ratings.add(RatingRow(2, "B", "page", now(), "lift"))
        assert not report_is_up_to_date(study)
        study.ledger.write("DELETE FROM ratings")  # as if an older ledger were restored
        earlier = read_earlier(Repo(id=STUDY, kind="dataset"))
        with pytest.raises(UserError, match="holds ratings that this study lacks"):
            earlier.refuse_to_lose_results(study, earlier.record)


def as_format_1(content):
    record = json.loads(content)
    del record["files"]
    for table in ("edits", "setups", "ratings", "looks"):
        del record["ledger"][table]
    return json.dumps(record | {"format": 1}).encode()


@pytest.mark.parametrize("published_format", [1, 3])
def test_a_study_that_used_workers_is_rebuilt(unpublished, tmp_path, published_format):
    edit_study(unpublished.folder, "[plan]", "[training]\nworkers = true\n[plan]")
    with working_on(unpublished.folder) as study:
        write_study_report(study)
    assert unpublished.publish().held_back is None
    if published_format == 1:
        unpublished.edit(STUDY, "study.json", as_format_1)
        unpublished.edit(
            STUDY, "study.toml", lambda text: text.replace(b"[training]", b"[training]\nworkers = true")
        )
    rebuild_study(tmp_path / "new", STUDY)
    assert [stage.done for stage in study_status(Study(tmp_path / "new"))[:3]] == [6, 1, 4]
    assert Study(tmp_path / "new").ledger.looks.last_trials() == [4]
