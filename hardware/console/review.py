"""Looking back at the videos, to reject a demonstration or to score a trial again. No policy is named."""

from collections.abc import Sequence
from functools import partial
from math import ceil
from typing import get_args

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
        cards, place = _paged(found, page)
        videos = clips(study.dataset, [episode.index for episode in cards])
        return show("episodes.html", tab="demonstrations", cards=cards, clips=videos, **place)

    @router.post("/episodes/{index}")
    def judge(index: int, verdict: Verdict) -> None:
        reject_episode(study, index, rejected=verdict.rejected)

    @router.get("/review/trials", response_class=HTMLResponse)
    def trials(page: int = 1) -> str:
        newest, place = _paged(study.ledger.read("SELECT trial FROM trials ORDER BY trial DESC"), page)
        numbers = [row["trial"] for row in newest]
        query = "SELECT * FROM scored_trials WHERE trial BETWEEN ? AND ? ORDER BY trial DESC"
        rows = study.ledger.read(query, numbers[-1], numbers[0]) if numbers else []
        cards = [(row, PLACEMENT.validate_json(row["placement"]).pair, in_a_word(row)) for row in rows]
        videos = trial_clips(study, numbers)
        return show(
            "trials.html", tab="trials", cards=cards, clips=videos, choices=get_args(Reached), **place
        )

    @router.post("/trials/{trial}/{revision}")
    def score_again(trial: int, revision: int, answer: Answer) -> None:
        if answer.reached == "void" and not answer.note.strip():
            raise UserError("Say in the note why the trial is void.")
        # A void trial stays void: its slot may have another by now, and would then count twice.
        open_to_it = study.ledger.read("SELECT 1 FROM scored_trials WHERE trial = ? AND void IS NOT 1", trial)
        if not (open_to_it and record_score(study, trial, revision, answer, "review")):
            raise UserError("Its score has changed since this page was drawn. Reload the page.")

    return router


def _paged[T](items: Sequence[T], page: int) -> tuple[Sequence[T], dict[str, int]]:
    pages = max(ceil(len(items) / CARDS_A_PAGE), 1)
    page = min(max(page, 1), pages)
    return items[(page - 1) * CARDS_A_PAGE :][:CARDS_A_PAGE], {"page": page, "pages": pages}
