"""The time and memory of a command and all that it starts."""

import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

PAIRLAB = str(Path(sys.executable).with_name("pairlab"))
SECONDS_BETWEEN_LOOKS = 0.2


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    """The most that the processes held at once, shared pages counted in each."""
    output: str


def measure(command: Sequence[object], **options: Any) -> Cost:
    started, peak, words = time.monotonic(), 0, list(map(str, command))
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(words, **options) as process, ThreadPoolExecutor(1) as reader:
        parent, ending = psutil.Process(process.pid), reader.submit(process.communicate)
        while not wait([ending], SECONDS_BETWEEN_LOOKS).done:
            with suppress(psutil.NoSuchProcess):
                peak = max(
                    peak, sum(one.memory_info().rss for one in (parent, *parent.children(recursive=True)))
                )
    output, errors = ending.result()
    if process.returncode:
        sys.exit(f"{' '.join(words)} ended with status {process.returncode}.\n{errors or ''}")
    return Cost(time.monotonic() - started, peak / 1e9, output)
