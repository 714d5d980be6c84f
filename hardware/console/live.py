"""The routes of the console's live page."""

import time
from io import BytesIO
from math import ceil
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from PIL import Image

from hardware.console.calibration import placed_levels
from hardware.console.mat import render_mat
from hardware.console.notices import alarm
from hardware.console.placing import settings_for
from hardware.console.screens import GO_BACK, Press, Screen
from hardware.console.serving import render
from hardware.console.state import ConsoleState
from pairlab.naming import digest
from pairlab.store.folder import Study


def live_routes(study: Study, console: ConsoleState) -> APIRouter:
    """Those that are async run at once; the others wait for a thread."""
    router, settings, main_camera = APIRouter(), study.settings, study.settings.rig.table_camera
    others = [name for name in settings.rig.cameras if name != main_camera]
    has_mat = bool(placed_levels(study.draws.matrix))
    # A page that is still open from an earlier sitting loads anew if this has changed.
    layout = digest(settings.title, main_camera, others, has_mat)

    @router.get("/", response_class=HTMLResponse)
    def page() -> str:
        return render(
            "live.html",
            settings=settings,
            main_camera=main_camera,
            others=others,
            layout=layout,
            has_mat=has_mat,
        )

    @router.get("/mat", response_class=HTMLResponse)
    def mat() -> str:
        return render_mat(study.draws.matrix)

    @router.get("/camera/{name}")
    def camera(name: str) -> Response:
        rig = console.rig
        if rig is None or name not in settings.rig.cameras:
            return Response(status_code=404)
        # A simulated camera is often too coarse for a person.
        pixels = rig.image() if settings.rig.simulated and name == main_camera else rig.images().get(name)
        if pixels is None:
            return Response(status_code=404)
        Image.fromarray(pixels).save(jpeg := BytesIO(), "JPEG", quality=80)
        return Response(jpeg.getvalue(), media_type="image/jpeg")

    @router.get("/poll")
    async def poll(showing: str = "", in_view: bool = False, live: bool = True) -> dict[str, Any]:
        console.presence.hear_page(in_view=in_view, live=live)
        (name, screen), deadline, state, now = (
            console.showing,
            console.deadline,
            console.rig_state,
            time.monotonic(),
        )
        return {
            "at": now,
            "layout": layout,
            "screen": name,
            "drawn": _drawn(study, console, screen) if live and name != showing else None,
            "text": screen.text,
            "answered": console.pressed is not None,
            "seconds": deadline and max(0, ceil(deadline - now)),
            "note": console.note,
            "fault": state.fault if state and not alarm(state) else None,
            "alarm": alarm(state),
            "arm": state and state.arm,
            "powered": console.powered,
            "parking": console.offer_parking is None,
            "progress": [console.progress.done, console.progress.total, str(console.progress)],
            "ended": console.ended,
        }

    @router.post("/press")
    async def press(press: Press) -> bool:
        return console.press(press)

    @router.post("/stop")
    async def stop() -> None:
        console.stop()

    @router.post("/call-for-parking")
    async def call_for_parking() -> None:
        console.call_for_parking()

    return router


def _drawn(study: Study, console: ConsoleState, screen: Screen) -> dict[str, Any]:
    camera = study.settings.rig.cameras[study.settings.rig.table_camera]
    placed = (
        settings_for(study.draws.matrix, screen.placement, console.calibration, console.last_placed)
        if screen.placement
        else []
    )
    return {
        "panel": render("panel.html", screen=screen, ends=placed),
        "keys": render("keys.html", screen=screen, back=GO_BACK),
        "overlay": render("overlay.html", screen=screen, ends=placed, camera=camera),
        "sound": screen.sound,
        "remarks": screen.remarks,
    }
