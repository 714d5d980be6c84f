"""Further raters' scores in the ledger. They never change a trial's own."""

import json

from pairlab.analysis.facts import RatingFacts
from pairlab.errors import UserError
from pairlab.evaluation.planned import planned_names
from pairlab.naming import folded_name
from pairlab.store.folder import Study
from pairlab.store.tables.ratings import RatingRow
from pairlab.wording import counted, listed

ON_PAGE, IN_SHEET = "page", "sheet"
CANNOT_RATE = "cannot be rated"
MAX_NAME = 100


def rater_name(study: Study, typed: str) -> str:
    """The name as the ledger has it already, in whatever letter case it was typed."""
    name = " ".join(typed.split())
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise UserError(f"{name!r:.60} cannot name a rater. Give 1 to {MAX_NAME} printable characters.")
    known = {folded_name(rater): rater for rater in study.ledger.ratings.raters()}
    return known.get(folded_name(name), name)


def rated_scores(study: Study) -> dict[str, dict[int, float]]:
    """By rater, each trial's score under the plan's rubric."""
    rows = list(study.ledger.ratings.standing().values())
    stages = {name: stage.score for name, stage in study.settings.plan.stage_by_any_name.items()}
    _refuse_lost_stages(study, [row for row in rows if row.stage and row.stage not in stages])
    scores: dict[str, dict[int, float]] = {row.rater: {} for row in rows}
    for row in rows:
        if (score := stages.get(row.stage) if row.stage else row.score) is not None:
            scores[row.rater][row.trial] = score
    return scores


def rating_facts(study: Study) -> dict[str, dict[str, RatingFacts]]:
    """By rater and trial, how each rating came about."""
    facts: dict[str, dict[str, RatingFacts]] = {}
    rows = study.ledger.ratings.standing().values()
    changed_at = (
        {one.trial: one.scored_at for one in study.ledger.trials.all() if one.revision > 1} if rows else {}
    )
    for row in rows:
        facts.setdefault(row.rater, {})[str(row.trial)] = RatingFacts(
            blind=row.rated_in == ON_PAGE,
            rated=row.stage is not None or row.score is not None,
            rescored=(changed_at.get(row.trial) or "") > row.rated_at,
            note=row.note,
        )
    return facts


def _refuse_lost_stages(study: Study, rows: list[RatingRow]) -> None:
    """Leaving these ratings out would change the agreement unseen. Those of an earlier plan do not count."""
    if not rows:
        return
    planned = planned_names(study)
    current = {trial.trial for trial in study.ledger.trials.all() if trial.planned in planned}
    if lost := [row.stage for row in rows if row.trial in current]:
        names = list(dict.fromkeys(lost))
        raise UserError(
            f"[plan] has no stage {listed([repr(name) for name in names])}, which is given in "
            f"{counted(len(lost), 'rating')}. Put it back in `stages`, or add "
            f"was = {json.dumps(names[:1], ensure_ascii=False)} to the stage that it now counts as."
        )
