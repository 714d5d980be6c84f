"""The routes of the console's live page."""

import time
from io import BytesIO
from math import ceil
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from PIL import Image

from hardware.console.desk import Desk
from hardware.console.mat import render_mat
from hardware.console.placing import ends
from hardware.console.screens import GO_BACK, Press, Screen
from hardware.console.serving import render
from pairlab.study.folder import Study


def live_routes(study: Study, desk: Desk) -> APIRouter:
    """Those that are async run at once; the others wait for a thread."""
    router, settings, main_camera = APIRouter(), study.settings, study.settings.rig.table_camera

    @router.get("/", response_class=HTMLResponse)
    def page() -> str:
        others = [name for name in settings.rig.cameras if name != main_camera]
        return render("live.html", settings=settings, main_camera=main_camera, others=others)

    @router.get("/mat", response_class=HTMLResponse)
    def mat() -> str:
        return render_mat(study.draws.matrix)

    @router.get("/camera/{name}")
    def camera(name: str) -> Response:
        rig = desk.rig
        if rig is None or name not in settings.rig.cameras:
            return Response(status_code=404)
        # A simulated camera is often too coarse for a person.
        pixels = rig.picture() if settings.rig.simulated and name == main_camera else rig.pictures().get(name)
        if pixels is None:
            return Response(status_code=404)
        Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=80)
        return Response(jpeg.getvalue(), media_type="image/jpeg")

    @router.get("/news")
    async def news(showing: str = "", in_view: bool = False) -> dict[str, Any]:
        desk.attended_at = desk.open_at = time.monotonic()
        if in_view:
            desk.seen_at = desk.attended_at
        (name, screen), deadline, rig = desk.showing, desk.deadline, desk.rig
        state = rig.state() if rig else None
        return {
            "screen": name,
            "drawn": None if name == showing else _drawn(study, desk, screen),
            "answered": desk.pressed is not None,
            "seconds": deadline and max(0, ceil(deadline - desk.attended_at)),
            "note": (state.fault, True) if state and state.fault and not desk.alarm else desk.note,
            "alarm": desk.alarm,
            "arm": state and state.arm,
            "progress": [desk.progress.done, desk.progress.total, str(desk.progress)],
            "ended": desk.ended,
        }

    @router.post("/press")
    async def press(press: Press) -> bool:
        return desk.press(press)

    @router.post("/stop")
    async def stop() -> None:
        desk.stop()

    return router


def _drawn(study: Study, desk: Desk, screen: Screen) -> dict[str, Any]:
    camera = study.settings.rig.cameras[study.settings.rig.table_camera]
    placed = ends(study.settings, screen.placement, desk.calibration) if screen.placement else []
    return {
        "panel": render("panel.html", screen=screen, ends=placed, back=GO_BACK),
        "overlay": render("overlay.html", screen=screen, ends=placed, camera=camera),
        "sound": screen.sound,
        "remarks": screen.remarks,
    }
