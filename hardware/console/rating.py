"""A second rater's page. What it sends of a trial is an alias, its task and its own frames, and no more."""

import threading
from pathlib import Path

import av
from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, Field

from hardware.console.serving import player, render
from hardware.console.shortcuts import DIRECT_SHORTCUTS, shortcuts
from pairlab.dataset.clips import Clip
from pairlab.dataset.cutting import cut
from pairlab.evaluation.rating_queue import BlindTrial, RatingQueue
from pairlab.evaluation.ratings import CANNOT_RATE
from pairlab.evaluation.scores import MAX_NOTE
from pairlab.store.folder import Study


class Rating(BaseModel):
    reached: str
    note: str = Field(default="", max_length=MAX_NOTE)


def rating_routes(study: Study, queue: RatingQueue, scratch: Path) -> APIRouter:
    """Serve these alone, behind the rater's own secret. `scratch` holds the clips that are being watched."""
    router, rubric = APIRouter(default_response_class=HTMLResponse), study.settings.plan.rubric
    router.get("/episode-clip.js")(player)
    cutting = threading.Lock()

    def show(template: str, notice: str = "") -> str:
        waiting = queue.waiting()
        return render(
            template,
            rater=queue.rater,
            done=len(queue.trials) - len(waiting),
            total=len(queue.trials),
            card=waiting and _card(study, waiting[0]),
            last=next(reversed(queue.given.items()), None),
            notice=notice,
            stages=zip(rubric.values(), map(shortcuts(rubric).get, rubric), strict=True),
            scores=DIRECT_SHORTCUTS,
            cannot_rate=CANNOT_RATE,
        )

    @router.get("/")
    def page() -> str:
        return show("rating.html")

    @router.post("/clips/{alias}")
    def rate(alias: str, rating: Rating) -> str:
        counted = queue.rate(alias, rating.reached, rating.note)
        for path in scratch.glob(f"{alias}-*"):
            path.unlink(missing_ok=True)
        return show("rating_card.html", "" if counted else "That clip had your rating already, which stands.")

    @router.post("/clips/{alias}/undo")
    def undo(alias: str) -> str:
        queue.undo(alias)
        return show("rating_card.html")

    @router.get("/clips/{alias}-{camera:int}.mp4")
    def video(alias: str, camera: int) -> FileResponse:
        if alias not in queue.trials or camera >= len(clips := queue.trials[alias].clips):
            raise HTTPException(404)
        with cutting:
            if not (path := scratch / f"{alias}-{camera}.mp4").exists():
                try:
                    cut(clips[camera], draft := scratch / "draft")
                    draft.replace(path)
                except (av.FFmpegError, OSError):  # its message would name the file
                    raise HTTPException(404) from None
        return FileResponse(path)

    return router


def _card(study: Study, trial: BlindTrial) -> dict[str, object]:
    factors = study.draws.matrix.factors.values()
    return {
        "alias": trial.alias,
        "task": study.settings.instruction(trial.condition),
        "levels": [f"{factor.name} {level}" for factor, level in zip(factors, trial.condition, strict=True)],
        "videos": [
            Clip(Path(f"/clips/{trial.alias}-{camera}.mp4"), 0, clip.end - clip.start, clip.fps).link(
                Path("/")
            )
            for camera, clip in enumerate(trial.clips)
        ],
    }
