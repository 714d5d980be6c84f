"""From the words after `pairlab edit DIR` to an edit that is sure to make sense."""

import math
import re
from collections.abc import Sequence

from pairlab.config.study import StudySettings
from pairlab.design.matrix import Condition, Factor
from pairlab.design.placement import PLACEMENT, rounded
from pairlab.errors import UserError, suggest
from pairlab.store.folder import Study
from pairlab.store.scenes import study_scenes
from pairlab.store.tables.edits import Edit, Move, Relabel, Rename, Reword
from pairlab.wording import counted, listed

_USAGE = {
    "rename": "OLD NEW",
    "move": "LEVEL X Y",
    "relabel": "EPISODES LEVEL...",
    "task": '"NEW WORDS"',
}


def worked_under(study: Study) -> StudySettings:
    """study.toml may have the correction already, typed by hand."""
    basis = study.ledger.edits.basis()
    return basis.settings if basis else study.settings


def parse_edit(study: Study, action: str, values: Sequence[str], factor: str | None = None) -> Edit:
    match action, [value.strip() for value in values]:
        case "rename", [old, new]:
            return _rename(study, _factor_of(study, old, factor), old, new)
        case "move", [level, x, y]:
            return _move(study, _factor_of(study, level, factor), level, x, y)
        case "relabel", [episodes, *levels] if not factor:
            return _relabel(study, episodes, levels)
        case "task", [task] if not factor:
            if task == (old := worked_under(study).task):
                raise UserError("The task has these words already.")
            return Reword(old, task)
    raise UserError(
        f"Write: pairlab edit DIR {action} {_USAGE[action]}. Put quotes around a name with spaces."
    )


def describe(edit: Edit) -> str:
    match edit:
        case Rename():
            return f"{edit.old} is now {edit.new}."
        case Move():
            return f"{edit.level} now stands at {list(edit.new)}."
        case Relabel():
            return f"{counted(len(edit.episodes), 'episode')} relabelled as {edit.new}."
    return f"The task is now {edit.new!r}."


def _versions(study: Study, key: str) -> list[Factor]:
    """The factor as the work knows it, and then as study.toml has it."""
    return [
        one for settings in (worked_under(study), study.settings) if (one := settings.matrix.factors.get(key))
    ]


def _factor_of(study: Study, level: str, named: str | None) -> str:
    factors = study.settings.matrix.factors
    if not factors:
        raise UserError("The study has no factor, and so no level.")
    keys = list(factors)
    if named:
        by_name = {one.name: key for key, one in factors.items()} | {key: key for key in factors}
        if named not in by_name:
            raise UserError(f"There is no factor {named!r}. {suggest(named, by_name)}")
        keys = [by_name[named]]
    found = [key for key in keys if any(level in one.levels for one in _versions(study, key))]
    if not found:
        levels = [one for key in keys for one in factors[key].levels]
        raise UserError(f"There is no level {level!r}. {suggest(level, levels)}")
    if found[1:]:
        raise UserError(f"{listed(found)} each have a level {level!r}. Name one, as in --factor {found[0]}.")
    return found[0]


def _rename(study: Study, key: str, old: str, new: str) -> Rename:
    place = list(study.settings.matrix.factors).index(key)
    conditions = (PLACEMENT.validate_json(row.placement).condition for row in study.ledger.episodes.all())
    versions = _versions(study, key)
    if new in versions[0].levels or {old, new} <= set(versions[-1].levels):
        raise UserError(
            f"{versions[-1].name} has a level {new!r} already. To swap two, go by way of a third name."
        )
    if any(condition[place : place + 1] == (new,) for condition in conditions):
        raise UserError(f"The dataset has episodes of an earlier level named {new!r}. Choose another name.")
    try:
        scenes = study_scenes(worked_under(study), study.ledger, study.identities)
    except UserError:  # the rename may be what mends them
        return Rename(key, old, new)
    scenes.check_rename(key, old, new)
    return Rename(key, old, new)


def _move(study: Study, key: str, level: str, x: str, y: str) -> Move:
    old = next((one.positions[level] for one in _versions(study, key) if level in one.positions), None)
    if old is None:
        raise UserError(f"{level} is only a label, and has no position to correct.")
    try:
        new = float(x), float(y)
    except ValueError:
        new = math.nan, math.nan
    if not all(map(math.isfinite, new)):
        raise UserError(f"{x} {y} is no position. Give x and y in metres, such as 0.25 -0.1.")
    if rounded(new) == rounded(old):
        raise UserError(f"The study's work has {level} at {list(old)} already.")
    return Move(key, level, old, new)


def _relabel(study: Study, numbers: str, levels: list[str]) -> Relabel:
    count, matrix, episodes = study.dataset.episode_count(), study.settings.matrix, set[int]()
    for part in numbers.split(","):
        span = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", part)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < count:
            held = f"The dataset's run from 0 to {count - 1}" if count else "The dataset has none"
            raise UserError(f"{part!r} names no episode. {held}; write 7, or 4-7,12.")
        episodes.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    if len(levels) == 1 and len(matrix.factors) > 1:
        levels = levels[0].split("-")
    matrix.check_levels([new := Condition(*levels)])
    rows = study.ledger.episodes.all()
    others = [
        one for one in sorted(episodes) if PLACEMENT.validate_json(rows[one].placement).condition != new
    ]
    if not others:
        raise UserError(f"The study has that as {new} already.")
    return Relabel(tuple(others), new)
