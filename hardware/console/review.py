"""Looking back at the videos, to reject a demonstration or to score a trial again. No policy is named."""

from collections.abc import Sequence
from functools import partial
from http import HTTPStatus
from math import ceil
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from hardware.console.serving import player, render
from pairlab.dataset.clips import clips
from pairlab.dataset.demonstrations import latest_episodes, missing_demonstrations
from pairlab.dataset.episode import Episode
from pairlab.design.matrix import Condition
from pairlab.design.placement import PLACEMENT
from pairlab.errors import UserError
from pairlab.evaluation.rescoring import rescore, scored_trial, why_it_stays_void
from pairlab.evaluation.rollouts import trial_clips
from pairlab.evaluation.scores import Answer, choices, in_a_word
from pairlab.store.folder import Study
from pairlab.store.tables.trials import TrialRow
from pairlab.study.costs import cost_of_rejecting

CARDS_A_PAGE = 12


class Verdict(BaseModel):
    rejected: bool
    confirmed: str = ""
    """The cost that the operator was shown."""


def review_routes(study: Study, *, live: bool) -> APIRouter:
    """`live` says whether there is a console to go back to. A card's verdict is also served alone."""
    router = APIRouter()
    router.mount("/dataset/videos", StaticFiles(directory=study.dataset.root / "videos", check_dir=False))
    router.mount("/rollouts", StaticFiles(directory=study.rollouts, check_dir=False))
    plan = study.settings.plan
    meanings = {name: f"{name}: {stage.meaning}" for name, stage in plan.rubric.items() if stage.meaning}
    labels = {choice: meanings.get(choice, choice) for choice in choices(plan) if choice != "void"}
    show = partial(render, study=study, live=live, choices=labels)
    router.get("/episode-clip.js")(player)

    @router.get("/review")
    def latest() -> RedirectResponse:
        return RedirectResponse(
            "/review/trials" if study.ledger.trials.next_number() > 1 else "/review/demonstrations"
        )

    @router.get("/review/demonstrations", response_class=HTMLResponse)
    def episodes(page: int = 1) -> str:
        found = sorted(latest_episodes(study), key=lambda episode: (not episode.flags, -episode.index))
        cards, place = _paged(found, page)
        videos = clips(study.dataset, [episode.index for episode in cards])
        return show(
            "episodes.html",
            tab="demonstrations",
            cards=cards,
            clips=videos,
            again=_asked_again(study),
            **place,
        )

    @router.get("/episodes/{index}", response_class=HTMLResponse)
    def episode_verdict(index: int) -> str:
        return show("episode_verdict.html", card=_latest_episode(study, index), again=_asked_again(study))

    @router.post("/episodes/{index}")
    def judge(index: int, verdict: Verdict) -> Response:
        """Where a run or a trial is at stake, the answer is a question, and nothing is saved yet."""
        episode = _latest_episode(study, index)
        cost = cost_of_rejecting(study, index, rejected=verdict.rejected)
        if (cost.runs or cost.trials) and verdict.confirmed != str(cost):
            question = show("episode_question.html", card=episode, cost=cost)
            return HTMLResponse(question, HTTPStatus.PRECONDITION_REQUIRED)
        study.ledger.episodes.set_rejected(index, rejected=verdict.rejected)
        return Response()

    @router.get("/review/trials", response_class=HTMLResponse)
    def trials(page: int = 1) -> str:
        numbers, place = _paged(study.ledger.trials.numbers()[::-1], page)
        cards = [_trial_card(study, scored_trial(study, number)) for number in numbers]
        return show("trials.html", tab="trials", cards=cards, clips=trial_clips(study, numbers), **place)

    @router.get("/trials/{trial}", response_class=HTMLResponse)
    def trial_verdict(trial: int) -> str:
        return show("trial_verdict.html", card=_trial_card(study, scored_trial(study, trial)))

    @router.post("/trials/{trial}/{revision}")
    def score_again(trial: int, revision: int, answer: Answer) -> None:
        if answer.reached not in choices(plan):
            raise HTTPException(422, "The study has no such stage. Reload the page.")
        rescore(study, trial, revision, answer, in_sitting=live and study.table_is_held())

    return router


def _latest_episode(study: Study, index: int) -> Episode:
    for episode in latest_episodes(study):
        if episode.index == index:
            return episode
    raise UserError(
        f"Episode {index} is no longer in use: its placement was recorded again. Reload the page."
    )


def _asked_again(study: Study) -> set[Condition]:
    """A design may have enough episodes of a condition without the rejected one."""
    return {placement.condition for placement in missing_demonstrations(study)}


def _trial_card(study: Study, trial: TrialRow) -> dict[str, Any]:
    scores = study.ledger.scores.of(trial.trial)
    return trial._asdict() | {
        "pair": PLACEMENT.validate_json(trial.placement).condition,
        "reached": in_a_word(trial),
        "earlier": [(reached, score) for score in scores[1:] if (reached := in_a_word(score))],
        "stays_void": why_it_stays_void(study, trial),
    }


def _paged[T](items: Sequence[T], page: int) -> tuple[Sequence[T], dict[str, int]]:
    pages = max(ceil(len(items) / CARDS_A_PAGE), 1)
    page = min(max(page, 1), pages)
    return items[(page - 1) * CARDS_A_PAGE :][:CARDS_A_PAGE], {"page": page, "pages": pages}
