"""The page on which a person labels a dataset's episodes by their first frames, or confirms their labels."""

from collections.abc import Callable
from io import BytesIO
from queue import Queue
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse
from PIL import Image

from hardware.console.serving import new_secret, render, serving
from pairlab.dataset.adoption.import_plan import ImportPlan
from pairlab.dataset.adoption.labels import Labels
from pairlab.design.matrix import Condition
from pairlab.errors import UserError
from pairlab.machine import LOOPBACK
from pairlab.policies.checks import IMAGES
from pairlab.store.datasets.videos import images
from pairlab.store.folder import Study


def ask_for_labels(
    study: Study, import_plan: ImportPlan, proposed: Labels, *, announce: Callable[[str], None]
) -> Labels:
    """Wait until the person confirms. `announce` gets the page's link."""
    answers: Queue[Labels | None] = Queue()
    secret = new_secret()
    with serving(_router(study, import_plan, proposed, answers), secret=secret) as port:
        announce(f"http://{LOOPBACK}:{port}/?secret={secret}")
        if (labels := answers.get()) is None:
            raise UserError("The labels were not confirmed, so nothing was adopted.")
    return labels


def _router(
    study: Study, import_plan: ImportPlan, proposed: Labels, answers: Queue[Labels | None]
) -> APIRouter:
    router, matrix, rig = APIRouter(), study.draws.matrix, study.settings.rig
    cameras = sorted(rig.cameras, key=lambda name: rig.cameras[name].on_arm)

    @router.get("/", response_class=HTMLResponse)
    def page() -> str:
        return render("labelling.html", source=import_plan.source.name, matrix=matrix, cameras=cameras)

    @router.get("/labels")
    def labels() -> dict[str, Any]:
        return {
            "episodes": [{"index": index, "pair": proposed.get(index)} for index in import_plan.new],
            "designed": sorted({pair for design in study.draws.designs.values() for pair in design.pairs}),
        }

    @router.get("/first-frames/{camera}/{episode}")
    def first_frame(camera: str, episode: int) -> Response:
        if episode not in import_plan.new or camera not in cameras:
            raise HTTPException(404)
        jpeg = BytesIO()
        Image.fromarray(images(import_plan.new[episode].cuts[IMAGES + camera], 1)[0]).save(
            jpeg, "JPEG", quality=85
        )
        return Response(jpeg.getvalue(), media_type="image/jpeg")

    @router.post("/labels")
    def confirm(given: dict[int, Condition]) -> None:
        matrix.check_levels(given.values())
        answers.put(given)

    @router.delete("/labels")
    def cancel() -> None:
        answers.put(None)

    return router
