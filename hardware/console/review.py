"""Looking back at the videos, to reject a demonstration or to score a trial again. No policy is named."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from typing import Any, get_args

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from hardware.console.serving import render
from pairlab.dataset.clips import clips
from pairlab.errors import UserError
from pairlab.study.episodes import PLACEMENT, latest_episodes, reject_episode
from pairlab.study.folder import Study
from pairlab.study.rollouts import trial_clips
from pairlab.study.scores import Answer, Reached, in_a_word, record_score
from pairlab.study.trials import next_trial

CARDS_A_PAGE = 12


class Verdict(BaseModel):
    rejected: bool


def review_routes(study: Study, *, live: bool) -> APIRouter:
    """`live` says whether there is a console to go back to."""
    router = APIRouter()
    router.mount("/dataset/videos", StaticFiles(directory=study.dataset.root / "videos", check_dir=False))
    router.mount("/rollouts", StaticFiles(directory=study.rollouts, check_dir=False))
    show = partial(render, study=study, live=live)

    @router.get("/review")
    def latest() -> RedirectResponse:
        return RedirectResponse("/review/trials" if next_trial(study) > 1 else "/review/demonstrations")

    @router.get("/review/demonstrations", response_class=HTMLResponse)
    def episodes(page: int = 1) -> str:
        found = sorted(latest_episodes(study), key=lambda episode: (not episode.flags, -episode.index))
        return show("episodes.html", tab="demonstrations", clips=clips(study.dataset), **_paged(found, page))

    @router.post("/episodes/{index}")
    def judge(index: int, verdict: Verdict) -> None:
        reject_episode(study, index, rejected=verdict.rejected)

    @router.get("/review/trials", response_class=HTMLResponse)
    def trials(page: int = 1) -> str:
        rows = study.ledger.read("SELECT * FROM scored_trials ORDER BY trial DESC")
        found = [(row, PLACEMENT.validate_json(row["placement"]).pair, in_a_word(row)) for row in rows]
        shown = {"clips": trial_clips(study), "choices": get_args(Reached)}
        return show("trials.html", tab="trials", **shown, **_paged(found, page))

    @router.post("/trials/{trial}/{revision}")
    def score_again(trial: int, revision: int, answer: Answer) -> None:
        if answer.reached == "void" and not answer.note.strip():
            raise UserError("Say in the note why the trial is void.")
        # A void trial stays void: its slot may have another by now, and would then count twice.
        open_to_it = study.ledger.read("SELECT 1 FROM scored_trials WHERE trial = ? AND void IS NOT 1", trial)
        if not (open_to_it and record_score(study, trial, revision, answer, "review")):
            raise UserError("Its score has changed since this page was drawn. Reload the page.")

    return router


def _paged(cards: Sequence[object], page: int) -> dict[str, Any]:
    pages = list(batched(cards, CARDS_A_PAGE)) or [()]
    page = min(max(page, 1), len(pages))
    return {"cards": pages[page - 1], "page": page, "pages": len(pages)}
