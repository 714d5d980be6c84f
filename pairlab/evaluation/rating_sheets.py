"""Storing a sheet of ratings in the ledger: all of them, or none."""

from collections import Counter
from pathlib import Path

from pairlab.analysis.rating_sheet import SheetRating, read_ratings
from pairlab.errors import UserError
from pairlab.evaluation.ratings import IN_SHEET, rater_name
from pairlab.naming import folded_name
from pairlab.store.database import now
from pairlab.store.folder import Study
from pairlab.store.tables.ratings import RatingRow


def import_ratings(study: Study, path: Path, rater: str | None = None) -> dict[str, Counter[str]]:
    """By rater, how many ratings were "new", "changed" and "there already". No score is told."""
    stages, ledger = study.settings.plan.stage_by_any_name, study.ledger
    rater = None if rater is None else rater_name(study, rater)
    ratings = read_ratings(path, stages, rater)

    def stage_and_score(one: RatingRow | SheetRating) -> tuple[str | None, float | None]:
        stage = stages.get(one.stage or "")
        return (stage.name, stage.score) if stage else (one.stage, one.score)

    def says_the_same(new: SheetRating, old: RatingRow) -> bool:
        """A score that repeats a stage's, as in the report's trials.csv, is no new opinion."""
        stage, score = stage_and_score(old)
        return new.score == score and new.stage in (None, stage) and new.note in (None, old.note)

    outcomes: dict[str, Counter[str]] = {}
    with ledger.transaction():
        trials, names = set(ledger.trials.numbers()), dict[str, str]()
        standing = {(row.rater, row.trial): row for row in ledger.ratings.standing().values()}
        for one in ratings:
            if one.trial not in trials:
                raise UserError(
                    f"{path}: Row {one.row} rates trial {one.trial}, which the study does not have. "
                    "Use the numbers that Review and report/trials.csv show."
                )
            if (folded := folded_name(one.rater)) not in names:
                names[folded] = rater_name(study, one.rater)
            old = standing.get((name := names[folded], one.trial))
            outcome = "new" if not old else "there already" if says_the_same(one, old) else "changed"
            outcomes.setdefault(name, Counter())[outcome] += 1
            if outcome != "there already":
                score = None if one.stage else one.score
                ledger.ratings.add(RatingRow(one.trial, name, IN_SHEET, now(), one.stage, score, one.note))
    return outcomes
