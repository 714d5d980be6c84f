"""`pairlab up`."""

from contextlib import suppress
from pathlib import Path

from deployments.launch import connected
from pairlab.errors import UserError
from pairlab.study.folder import Study


def serve(folder: Path) -> None:
    with connected(Study(folder).folder) as server:
        if server is None:
            raise UserError("PREFECT_API_URL names a server already. Unset it to serve the study's own.")
        if server.process:
            with suppress(KeyboardInterrupt):
                server.process.wait()
