"""Looking back: the recorded episodes with their videos, any of which can be marked to be recorded again."""

from collections.abc import Sequence
from itertools import batched
from typing import Any

from fastapi import APIRouter
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from hardware.console.serving import render
from pairlab.dataset.clips import clips
from pairlab.study.episodes import latest_episodes, reject_episode
from pairlab.study.folder import Study

CARDS_A_PAGE = 12


class Verdict(BaseModel):
    rejected: bool


def review_routes(study: Study, *, live: bool) -> APIRouter:
    """`live` says whether there is a console to go back to."""
    router = APIRouter()
    router.mount("/dataset/videos", StaticFiles(directory=study.dataset.root / "videos", check_dir=False))

    @router.get("/review", response_class=HTMLResponse)
    def episodes(page: int = 1) -> str:
        found = sorted(latest_episodes(study), key=lambda episode: (not episode.flags, -episode.index))
        return render(
            "episodes.html", study=study, live=live, clips=clips(study.dataset), **_paged(found, page)
        )

    @router.post("/episodes/{index}")
    def judge(index: int, verdict: Verdict) -> None:
        reject_episode(study, index, rejected=verdict.rejected)

    return router


def _paged(cards: Sequence[object], page: int) -> dict[str, Any]:
    pages = list(batched(cards, CARDS_A_PAGE)) or [()]
    page = min(max(page, 1), len(pages))
    return {"cards": pages[page - 1], "page": page, "pages": len(pages)}
