"""`pairlab serve-policy`."""

import re
import shlex
import socket
import sys
from pathlib import Path

from pairlab.errors import UserError
from pairlab.machine import LOOPBACK
from pairlab.policies.manifest import existing_checkpoint
from pairlab.policies.secret import USUAL_FOLDER, make_secret


def serve_policy(checkpoint: str, *, port: int, image: str) -> None:
    if not (size := re.fullmatch(r"([1-9]\d{1,3})x([1-9]\d{1,3})", image)):
        raise UserError(f"--picture {image!r} is not a height and a width. Give it as 480x640.")
    try:
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError):
        raise UserError(f"Port {port} is taken or does not exist. Give another --port.") from None
    secret, host = make_secret(), socket.gethostname()
    folder, manifest = existing_checkpoint(checkpoint, Path.cwd())
    from pairlab.policies.policy import load_policy
    from pairlab.policies.server import checkpoint_ids, policy_server  # loads LeRobot

    ids = checkpoint_ids(folder, manifest.id)
    server = policy_server(load_policy(folder), ids, port=port, image=(int(size[1]), int(size[2])))
    print(
        f"Serving checkpoint {manifest.id} on loopback until Ctrl-C. On the robot's computer, copy its\n"
        "secret, once:\n"
        f"    mkdir -p {USUAL_FOLDER}; scp -p {shlex.quote(f'{host}:{secret}')} {USUAL_FOLDER}/\n"
        "Then run\n"
        f"    ssh -N -L {port}:{LOOPBACK}:{port} {host}\n"
        f"and add `servers = [{port}]` under [inference] in study.toml.",
        file=sys.stderr,
    )
    server.serve()
