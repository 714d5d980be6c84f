"""Which trials began from one scene, and which ran one checkpoint."""

import pandas as pd

from pairlab.analysis.sheet.spelling import fold, heading, number, option
from pairlab.analysis.sheet.table import Table
from pairlab.analysis.sheet.values import split_of

MAX_TRAINING_SEEDS = 10
MIN_SCENES = 5
"""With fewer values, a column called `scene` more likely names a room than a placement."""


def check_guesses(table: Table, *, single_trials: bool) -> None:
    """Take a second look at the columns whose headings have more than one common meaning."""
    if table.is_guess("placement"):
        names = table["placement"].unique()
        if "split" not in table and "split" not in table.given and all(map(split_of, filter(None, names))):
            table.roles["split"] = table.roles.pop("placement")
        elif not table.has_own_name("placement") and not (single_trials and _could_be_scenes(table)):
            table.forget(["placement"])
    if table.is_guess("look") and any(number(text) is None for text in table["look"].unique() if text):
        table.forget(["look"])
    if table.is_guess("step") and single_trials and _steps_are_lengths(table):
        table.reading.append(
            f"{table.name('step')!r} looks like the length of each trial. If it is the training step of the "
            f"checkpoint, {option('step', table.name('step'))} says so."
        )
        table.forget(["step"])
    if table.is_guess("seed") and single_trials and _seeds_are_scenes(table):
        name = table.name("seed")
        seeds = table.roles.pop("seed")
        if "placement" not in table and "placement" not in table.given:
            table.roles["placement"] = seeds
        table.reading.append(
            f"{name!r} has too many values, or too few trials of each, to name training runs, so it was "
            f"taken for the seed of each scene. If it names training runs, {option('seed', name)} says so."
        )
    compares = "policy" in table and table["policy"].nunique() > 1 and not table.is_study
    if compares and "placement" in table and table["placement"].is_unique:
        table.reading.append(f"No two trials share a value of {table.name('placement')!r}, so it pairs none.")
        table.forget(["placement"])


def keep_checkpoints_apart(table: Table, trials: pd.DataFrame) -> dict[str, str]:
    """Rename each policy whose checkpoints nothing else tells apart, and return the old names by the new."""
    if "checkpoint" not in table or table.is_study:
        return {}
    runs = trials.groupby(["policy", "design", "seed", "step"], dropna=False)["checkpoint"]
    several = trials["policy"].isin(trials["policy"][runs.transform("nunique") > 1])
    if not several.any():
        return {}
    before, checkpoint = trials["policy"], trials["checkpoint"].fillna("no checkpoint")
    named = "policy" in table or len(table.roles.get("score", [])) > 1
    trials["policy"] = before.mask(several, before + " (" + checkpoint + ")" if named else checkpoint)
    table.reading.append(f"Each value of {table.name('checkpoint')!r} counts as a policy of its own.")
    return dict(zip(trials["policy"][several], before[several], strict=True)) if named else {}


def spelt_alike(names: pd.Series) -> pd.Series:
    """Names that differ only in letter case or spacing all take their commonest spelling."""
    commonest: dict[str, str] = {}
    spellings = {name: commonest.setdefault(fold(name), name) for name in names.value_counts().index}
    return names if len(commonest) == len(spellings) else names.map(spellings).astype("string")


def looks_in_order(batches: pd.Series) -> pd.Series:
    """Batches numbered from 1: by their numbers, or else as they first appear."""
    names = [name for name in batches.unique() if name]
    if all(number(name) is not None for name in names):
        names.sort(key=lambda name: number(name) or 0)
    order = {name: look for look, name in enumerate(dict.fromkeys(map(fold, names)), start=1)}
    return batches.map({name: order[fold(name)] for name in names}).astype("Int64")


def _could_be_scenes(table: Table) -> bool:
    names = table["placement"].unique()
    return "" not in names and (len(names) >= MIN_SCENES or "seed" in heading(table.name("placement")))


def _steps_are_lengths(table: Table) -> bool:
    """Checkpoints are saved at round steps, and each has several trials."""
    trials = table["step"][table["step"] != ""].value_counts()
    uneven = any(
        text.isdecimal() and not text.endswith(("00", "50")) and text != "0" for text in trials.index
    )
    return uneven and len(trials) > 1 and (trials <= 2).mean() >= 0.5


def _seeds_are_scenes(table: Table) -> bool:
    runs = [table.roles[role][0] for role in ("policy", "design", "step", "scorer") if role in table]
    seeded = table.texts[table["seed"] != ""]
    trials = seeded.groupby([*runs, table.roles["seed"][0]]).size()
    seeds = trials.groupby(level=list(range(len(runs)))).size().max() if runs else len(trials)
    return seeds > MAX_TRAINING_SEEDS or (seeds > 2 and trials.median() == 1)
