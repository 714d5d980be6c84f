"""What a task does during a sitting at the table: it says where the console is, and keeps up with it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx
from prefect.artifacts import create_markdown_artifact
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from hardware.operator.address import console_links, invitation
from hardware.operator.client import at_the_table
from pairlab.store.folder import Study
from tasks.ui.progress import progress, terminal

SECONDS_BETWEEN_LOOKS = 0.25
SECONDS_TO_UNDO = 5
"""For which an operator at the console can take the last score or episode back before the flow goes on."""


def attend(
    study: Study, job: str, *, title: str, look: Callable[[], tuple[int, int]], inputs: object = None
) -> None:
    """Call `look` until what is done reaches the total. An outage of Prefect may cut it short."""
    with at_the_table(study, job, inputs) as table:
        terminal.print(invitation(study))
        links = " or ".join(f"<{link}>" for link in console_links(study))
        text = f"On the robot's computer, open {links}. Its secret is in `.table/secret` in the study folder."
        create_markdown_artifact(text, key="console", description="The operator's console")
        with progress(title, total=1) as meter, temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}):
            shown, changed_at = None, time.monotonic()
            while True:
                with _through_outages():
                    done, total = count = look()
                    if count != shown:
                        meter.reach(done, of=total, detail="")
                        meter.publish()
                        shown, changed_at = count, time.monotonic()
                    settled = time.monotonic() - changed_at > SECONDS_TO_UNDO
                    if done == total and (settled or not table.status().get("open")):
                        return
                table.keep_up()
                time.sleep(SECONDS_BETWEEN_LOOKS)


@contextmanager
def _through_outages() -> Iterator[None]:
    """The table goes on without the server, and the run ends only once that is back to hear of it."""
    try:
        yield
    except httpx.HTTPError as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.is_client_error:
            raise
