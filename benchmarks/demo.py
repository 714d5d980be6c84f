"""Time and memory of `pairlab demo`, and how soon the quick commands answer.

python -m benchmarks.demo [DIR]
"""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

PAIRLAB = str(Path(sys.executable).with_name("pairlab"))


def whole_run(*arguments: str) -> tuple[float, float]:
    """Seconds, and the most GB that it and its children held at once, shared pages counted in each."""
    started, peak = time.monotonic(), 0
    with psutil.Popen([PAIRLAB, *arguments]) as command:
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [command, *command.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.5)
        if command.returncode:
            sys.exit(command.returncode)
    return time.monotonic() - started, peak / 1e9


def median_seconds(*arguments: str) -> float:
    def once() -> float:
        started = time.monotonic()
        subprocess.run([PAIRLAB, *arguments], check=True, capture_output=True)
        return time.monotonic() - started

    return sorted(once() for _ in range(3))[1]


def main(folder: str) -> None:
    seconds, gigabytes = whole_run("demo", folder)
    print(f"\npairlab demo: {seconds:.0f} s, {gigabytes:.2f} GB")
    for policy in json.loads(Path(folder, "report/summary.json").read_bytes())["policies"]:
        print(f"{policy['name']}: seen {policy['seen']['score']:.3f}, novel {policy['novel']['score']:.3f}")
    for arguments in (("demo", folder), ("status", folder), ("design", folder), ("--help",)):
        print(f"then pairlab {arguments[0]}: {median_seconds(*arguments):.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
