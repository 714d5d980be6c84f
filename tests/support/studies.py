"""A study small enough to run whole in a test, and the command that runs it."""

import csv
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

PAIRLAB = str(Path(sys.executable).with_name("pairlab"))
TINY = """\
title = "Tiny"
task = "Put the cube in the cup"

[rig]
kind = "sim"
fps = 10
cameras.front = { height = 32, width = 48 }

[targets]
name = "cube"
positions = { T1 = [0.22, 0.11], T2 = [0.18, 0.07] }

[goals]
name = "cup"
positions = { G1 = [0.22, -0.08], G2 = [0.18, -0.12] }

[designs.l]
strategy = "l"
base = ["T1", "G1"]
demonstrations = 2

[policies.brief]
recipe = "act-positions"
steps = 20

[plan]
pairs = "all"
seconds = 2
"""


def with_factors(count):
    """TINY for a real arm, with its first factors out of a cube, a cup, a light and an object."""
    factors = [
        '[targets]\nname = "cube"\nlevels = ["T1", "T2"]',
        '[goals]\nname = "cup"\nlevels = ["G1", "G2"]',
        '[factors.light]\nlevels = ["day", "lamp", "dusk"]\nheld_out = ["dusk"]',
        '[factors.object]\nlevels = ["<b>die</b>", "ball"]',
    ]
    rig = '[rig]\nkind = "so101"\ncameras.top = { source = 0 }'
    head, rest = TINY.partition("[rig]")[0], TINY.partition("[policies")[1:]
    return "\n".join([head, rig, *factors[:count], '[designs.l]\nstrategy = "l"', "".join(rest)])


def write_study(folder, text=TINY):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder


def edit_study(folder, old, new):
    text = (folder / "study.toml").read_text(encoding="utf-8")
    assert old in text
    write_study(folder, text.replace(old, new))


@contextmanager
def start(*arguments, env=None, **options):
    """The command, until the block ends, with its two streams in one pipe. `env` adds to the environment."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    with subprocess.Popen(
        [PAIRLAB, *map(str, arguments)], env=os.environ | (env or {}), **options
    ) as command:
        try:
            yield command
        finally:
            command.kill()


def pairlab(*arguments, status=0, **options):
    """Run the command to its end, and give all that it printed."""
    with start(*arguments, **options) as command:
        output = command.communicate()[0]
    assert command.returncode == status, output
    assert "Traceback" not in output, output
    return output


def scored_trials(folder, *columns):
    """These columns of the report's trials.csv, as text, in the order in which the trials ran."""
    with (folder / "report/trials.csv").open(encoding="utf-8-sig") as sheet:
        rows = sorted(csv.DictReader(sheet), key=lambda row: int(row["trial"]))
    return [tuple(row[column] for column in columns) for row in rows]


def tiny_settings():
    from pairlab.config.parsing import parse_settings

    return parse_settings(TINY)
