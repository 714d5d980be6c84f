"""`pairlab review`: the console's review pages, without the rig."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import RedirectResponse

from hardware.console.review import review_routes
from hardware.operator.address import choose_port, invitation, serving_console
from pairlab.store.folder import Study, working_on


def review(folder: Path, *, rater: str | None = None, ratings: Path | None = None) -> None:
    if (study := Study(folder)).console_is_open():
        print(f"The console is open already: follow Review there.\n{invitation(study)}", file=sys.stderr)
        return
    front = APIRouter()
    front.get("/")(lambda: RedirectResponse("/review"))
    with working_on(folder) as study:
        choose_port(study)
        with serving_console(study, front, review_routes(study, live=False)):
            print(f"{invitation(study)}\nCtrl-C ends the review.", file=sys.stderr)
            with suppress(KeyboardInterrupt):
                while True:
                    time.sleep(60)
