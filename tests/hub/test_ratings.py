import pytest

from pairlab.errors import UserError
from pairlab.evaluation.rating_sheets import import_ratings
from pairlab.evaluation.reporting import write_study_report
from pairlab.hub.rebuild import rebuild_study
from pairlab.store.database import now
from pairlab.store.folder import working_on
from pairlab.store.tables.ratings import WITHDRAWN, RatingRow

pytestmark = pytest.mark.slow


def test_ratings_are_published_and_rebuilt_without_those_taken_back(unpublished, hub, tmp_path):
    with working_on(unpublished.folder) as study:
        for rows in "1,none,B,a hasty remark\n2,none,a mistyped name,", "1,place,B,it stayed in":
            (sheet := tmp_path / "ratings.csv").write_text(f"trial,stage,rater,note\n{rows}")
            import_ratings(study, sheet)
        study.ledger.ratings.add(RatingRow(2, "a mistyped name", WITHDRAWN, now()))
        summary = write_study_report(study).summary
    unpublished.publish()
    sent = b"".join(content for repo in hub.repos.values() for content in repo.files().values())
    assert b"it stayed in" in sent and b"hasty" not in sent and b"mistyped" not in sent
    rebuild_study(tmp_path / "new", "lab/cubes-study")
    with working_on(tmp_path / "new") as study:
        assert write_study_report(study).summary == summary
    assert [(rater["name"], rater["trials"]) for rater in summary["raters"]] == [("B", 1)]

    with working_on(unpublished.folder) as study:  # as if an older ledger were restored
        study.ledger.write("DELETE FROM ratings")
        write_study_report(study)
    with pytest.raises(UserError, match="holds ratings that this study lacks"):
        unpublished.publish()
