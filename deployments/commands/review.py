"""`pairlab review`: the console's review pages without the rig, and a second rater's page or sheet."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter
from fastapi.responses import RedirectResponse

from hardware.console.rating import rating_routes
from hardware.console.review import review_routes
from hardware.operator.address import choose_port, invitation, order_key, serving_console
from pairlab.errors import UserError
from pairlab.evaluation.rating_queue import RatingQueue
from pairlab.evaluation.ratings import rater_name
from pairlab.naming import folded_name
from pairlab.store.confinement import check_confined
from pairlab.store.folder import Study, working_on
from pairlab.wording import counted, listed

NEXT_STEP = "`pairlab report` gives the agreement."


def review(folder: Path, *, rater: str | None = None, ratings: Path | None = None) -> None:
    if ratings is not None:
        _store_sheet(_for_ratings(folder), ratings, rater)
    elif rater is not None:
        _serve_rater(_for_ratings(folder), rater)
    else:
        _serve_review(folder)


def _serve_review(folder: Path) -> None:
    if (study := Study(folder)).console_is_open():
        print(f"The console is open already: follow Review there.\n{invitation(study)}", file=sys.stderr)
        return
    front = APIRouter()
    front.get("/")(lambda: RedirectResponse("/review"))
    with working_on(folder) as study:
        choose_port(study)
        with serving_console(study, front, review_routes(study, live=False)):
            _until_interrupted(f"{invitation(study)}\nCtrl-C ends the review.")


def _for_ratings(folder: Path) -> Study:
    """Not held, so that the operator and other raters can work meanwhile: a rating is one transaction."""
    study = Study(folder)
    study.ledger.check()
    check_confined(study.folder, study.ledger)
    if study.ledger.trials.next_number() == 1:
        raise UserError("The study has no trial to rate yet. Run `pairlab evaluate` first.")
    return study


def _serve_rater(study: Study, typed: str) -> None:
    rater = rater_name(study, typed)
    queue = RatingQueue(study, rater, order_key(study, rater))
    if not queue.trials:
        raise UserError(
            "No trial of the present plan has a video to rate. Run `pairlab evaluate`, or `pairlab check` "
            "if videos are missing."
        )
    lines = [f"{rater} has {len(queue.waiting()):,} of {counted(len(queue.trials), 'clip')} left to rate."]
    if queue.unfilmed:
        lines.append(f"Left out for want of a video: {counted(queue.unfilmed, 'trial')}.")
    if folded_name(rater) in map(folded_name, queue.scorers):
        lines.append(f"{rater} also gave first scores, so the report will not call this a second opinion.")
    choose_port(study, rater)
    with (
        TemporaryDirectory(prefix="pairlab-clips-") as scratch,
        serving_console(study, rating_routes(study, queue, Path(scratch)), rater=rater),
    ):
        ending = f"Ctrl-C closes it, and the same command goes on from there. {NEXT_STEP}"
        _until_interrupted("\n".join([*lines, invitation(study, rater), ending]))


def _store_sheet(study: Study, sheet: Path, rater: str | None) -> None:
    from pairlab.evaluation.rating_sheets import import_ratings  # it loads pandas

    for name, outcomes in import_ratings(study, sheet, rater).items():
        parts = listed([f"{count:,} {outcome}" for outcome, count in outcomes.items()])
        print(f"{name}: {counted(outcomes.total(), 'rating')} read, {parts}.")
    print(NEXT_STEP)


def _until_interrupted(message: str) -> None:
    with suppress(KeyboardInterrupt):
        print(message, file=sys.stderr)
        while True:
            time.sleep(60)
