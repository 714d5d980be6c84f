"""`pairlab design`."""

import json
import re
import sys
from pathlib import Path

from pairlab.config.parsing import validated
from pairlab.config.study import RecordingSettings
from pairlab.design.describe import describe, render
from pairlab.design.matrix import MAX_FACTORS, MAX_LEVELS, Factor, Matrix
from pairlab.design.settings import STRATEGY_KEYS, DesignSettings
from pairlab.design.strategies import draw_design
from pairlab.errors import UserError
from pairlab.store.draws import Draws
from pairlab.store.folder import Study
from pairlab.study.overview import overview, render_overview
from pairlab.study.presets import preset_settings
from pairlab.wording import listed


def show_design(
    folder: Path | None, *, size: str | None, preset: str | None, choices: dict[str, str | int], as_json: bool
) -> None:
    """`choices` holds the keys of a `[designs.NAME]` table that were given as options."""
    if folder and (size or preset or choices):
        raise UserError("A study's designs are in its study.toml. Give either DIR or the options.")
    if size and preset:
        raise UserError("A preset has its own size. Give either --size or --preset.")
    if size or choices:
        _show_trial_design(size, preset, choices, as_json=as_json)
        return
    if preset:
        draws = Draws(preset_settings(preset))
    else:
        study = Study(folder or Path())
        draws = study.draws
        if names := study.scenes.undrawn:  # refuses a level that the simulator cannot show
            print(f"The simulator does not draw {listed(names)}: all levels look the same.", file=sys.stderr)
    print(json.dumps(overview(draws)) if as_json else render_overview(draws))


def _show_trial_design(
    size: str | None, preset: str | None, choices: dict[str, str | int], *, as_json: bool
) -> None:
    if preset:
        draws = Draws(preset_settings(preset))
        matrix, recording = draws.matrix, draws.settings.recording
    else:
        matrix, recording = labels_only(size or "9x9"), RecordingSettings()
    table = {"strategy": "l+diagonal"} | choices
    if any(table["strategy"] == name and "seed" not in keys for name, keys in STRATEGY_KEYS.items()):
        table.pop("seed", None)  # every seed gives the same design, so one line can try each strategy
    settings = validated(DesignSettings, table, source="The options")
    design = draw_design(matrix, settings)
    description = describe(matrix, design, seconds_an_episode=recording.seconds_an_episode)
    print(json.dumps(description) if as_json else render(matrix, description))


def labels_only(size: str) -> Matrix:
    counts = [count.strip() for count in re.split("[xX×]", size)]
    if len(counts) > MAX_FACTORS or not all(
        re.fullmatch(r"\d{1,9}", count) and 1 <= int(count) <= MAX_LEVELS for count in counts
    ):
        raise UserError(
            f"--size {size} is not the levels of up to {MAX_FACTORS} factors, each from 1 to {MAX_LEVELS}, "
            "such as 9x9 or 3x4x3x2."
        )
    first, *rest = (
        Factor(name, tuple(f"{name[0].upper()}{number + 1}" for number in range(int(count))))
        for name, count in zip(("target", "goal", *"abcdef"), counts, strict=False)
    )
    return Matrix(first, rest[0] if rest else None, others=tuple(rest[1:]))
