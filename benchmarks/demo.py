"""Time and memory of `pairlab demo`, and how soon the quick commands answer.

python -m benchmarks.demo [DIR]
"""

import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.measuring import PAIRLAB, measure


def main(folder: str) -> None:
    seconds, gigabytes, _ = measure([PAIRLAB, "demo", folder], stderr=None)
    print(f"\npairlab demo: {seconds:.0f} s, {gigabytes:.2f} GB")
    for policy in json.loads(Path(folder, "report/summary.json").read_bytes())["policies"]:
        print(f"{policy['name']}: seen {policy['seen']['score']:.3f}, novel {policy['novel']['score']:.3f}")
    for arguments in (("demo", folder), ("status", folder), ("design", folder), ("--help",)):
        seconds = median(measure([PAIRLAB, *arguments]).seconds for _ in range(3))
        print(f"then pairlab {arguments[0]}: {seconds:.2f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
