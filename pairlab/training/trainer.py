"""The subprocess of one run: `python -m pairlab.training.trainer RUN.json`.

Its standard output carries progress and failure as lines of JSON. All else goes to standard error.
"""

import os
import sys
import traceback
from pathlib import Path

from pydantic import BaseModel

from pairlab.errors import UserError
from pairlab.training.run import DISK_FULL, Failure, RunSpec, is_disk_full

OUT_OF_MEMORY = (
    "Training ran out of memory. Lower `batch_size`, stop other programs on the device, "
    'or for π0.5 use `recipe = "pi05-expert"`.'
)


def explain(error: BaseException) -> str:
    """The cause and the fix."""
    text = str(error).strip()
    if isinstance(error, UserError):
        return text
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return OUT_OF_MEMORY
    if error.__cause__:
        return explain(error.__cause__)
    cause = text.splitlines()[0].rstrip(".") if text else "no reason given"
    return f"LeRobot stopped with {type(error).__name__}: {cause}. Check this policy's `options`."


def main(spec_file: Path) -> int:
    messages = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(message: BaseModel) -> None:
        print(message.model_dump_json(), file=messages, flush=True)

    try:
        from pairlab.training.session import Session  # only now: libraries print while they load

        Session(RunSpec.model_validate_json(spec_file.read_bytes()), send).train()
    except Exception as error:
        try:
            traceback.print_exc()
        finally:  # on a full disk the log fails too
            send(Failure(message=explain(error)))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
