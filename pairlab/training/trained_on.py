"""What a named checkpoint was trained on: as `study.toml` declares it, or as its own files show."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pairlab.dataset.demonstrations import latest_episodes
from pairlab.dataset.episode import revision
from pairlab.design.matrix import Condition, Matrix
from pairlab.design.training_set import TrainingSet
from pairlab.errors import UserError
from pairlab.policies.checks import read_config
from pairlab.policies.manifest import Manifest
from pairlab.sources import TRAINING_FILE
from pairlab.store.folder import Study
from pairlab.training.eval_split import without_eval_split
from pairlab.wording import counted, some

Counts = Mapping[Condition, int]
MAX_EPISODE_RATIO = 1.25
"""Between a checkpoint's episodes and those of the design that it declares, either way."""
MAX_NAMED = 4


@dataclass(frozen=True)
class TrainedOn:
    episodes: Counts | None = None
    """By the study's conditions. None where they are unknown."""
    design: str | None = None
    """The study's design that it is, if any."""
    record: TrainingSet | None = field(default=None, repr=False)
    """What the ledger keeps and a published study passes on, since the files may not stay at hand."""
    caveat: str | None = None
    """A sentence on why its split is unknown, or may be wrong."""


def trained_on(study: Study, policy: str, folder: Path, manifest: Manifest) -> TrainedOn:
    """A declaration that the files contradict is refused; one from format 1 only gets a caveat."""
    recipe, matrix, sets = study.settings.policies[policy], study.draws.matrix, study.ledger.training_sets
    kept = sets.get(manifest.id) or sets.get(recipe.checkpoint or "")
    inherited = kept if kept and kept.design else None
    evidence = _evidence(study, folder, manifest, None if inherited else kept)
    keys, shown = evidence.in_terms_of(matrix) if evidence else (None, Counter[Condition]())
    is_shown = keys == list(matrix.factors)
    design, declared = _declaration(study, recipe.trained_on, inherited)
    record = inherited or evidence
    if declared is None:
        if is_shown:
            return TrainedOn(shown, _design_of(study, shown), record)
        return TrainedOn(record=record, caveat=_why_unknown(matrix, recipe.display_name or policy, keys))

    episodes = shown.total() or manifest.episodes
    claim = (
        f"the design {design!r}" if design else f"the {counted(len(declared), matrix.noun)} in `trained_on`"
    )
    objection = keys and _difference(matrix, keys, shown, declared)
    if not objection and episodes and episodes < len(declared):
        objection = f"show only {counted(episodes, 'episode')} for {counted(len(declared), matrix.noun)}"
    if objection and recipe.trained_on is not None:
        fix = "Remove `trained_on`, and pairlab reads it from them" if is_shown else "Correct `trained_on`"
        raise UserError(f"Policy {policy!r} declares {claim}, but its checkpoint's files {objection}. {fix}.")
    if not objection and is_shown:
        return TrainedOn(shown, design or _design_of(study, shown), record)
    asked = sum(declared.values())
    if not objection and design and episodes and max(episodes / asked, asked / episodes) > MAX_EPISODE_RATIO:
        objection = f"show {counted(episodes, 'episode')}, where that design has {asked:,}"
    if not design and episodes and declared:  # a list gives no counts
        declared = dict.fromkeys(declared, round(episodes / len(declared)))
    caveat = f"{recipe.display_name or policy} is declared to be trained on {claim}"
    if objection:
        caveat += f", but its files {objection}. Its split may be wrong: correct it with `trained_on`."
    else:
        caveat += ". Its files do not say, so its split holds only if that is true."
    return TrainedOn(declared, design or _design_of(study, declared), record, caveat)


def _declaration(
    study: Study, stated: str | tuple[Condition, ...] | None, inherited: TrainingSet | None
) -> tuple[str | None, Counts | None]:
    matrix = study.draws.matrix
    if isinstance(stated, str):
        return stated, Counter(one.condition for one in study.draws.demonstrations[stated, None])
    if stated is not None:
        matrix.check_levels(stated)
        return None, dict.fromkeys(stated, 1)
    if inherited:
        keys, counts = inherited.in_terms_of(matrix)
        if keys == list(matrix.factors):
            return inherited.design, counts
    return None, None


def _difference(matrix: Matrix, keys: list[str], shown: Counts, declared: Counts) -> str | None:
    """On the factors that the files speak of, and the levels that a declaration could name."""
    levels = [set(matrix.factors[key].levels) for key in keys]
    theirs = {one for one in shown if all(map(set.__contains__, levels, one))}
    columns = [list(matrix.factors).index(key) for key in keys]
    ours = {Condition(*(condition[column] for column in columns)) for condition in declared}
    parts = [
        f"{words} {some(sorted(map(str, conditions)), MAX_NAMED)}"
        for words, conditions in (("no episode of", ours - set(shown)), ("episodes of", theirs - ours))
        if conditions
    ]
    return f"show {', and '.join(parts)}" if parts else None


def _design_of(study: Study, episodes: Counts) -> str | None:
    designs = study.draws.designs.items()
    return next((name for (name, seed), one in designs if seed is None and {*one.pairs} == {*episodes}), None)


def _why_unknown(matrix: Matrix, policy: str, keys: list[str] | None) -> str | None:
    if not matrix.factors:
        return None
    lacking = [factor.name for key, factor in matrix.factors.items() if keys and key not in keys]
    cause = f"do not name this study's levels of {some(lacking, MAX_NAMED)}" if lacking else "do not say"
    return (
        f"It is unknown what {policy} was trained on, as its files {cause}, so its trials have no split. "
        "Declare it with `trained_on` in its table of study.toml."
    )


def _evidence(study: Study, folder: Path, manifest: Manifest, kept: TrainingSet | None) -> TrainingSet | None:
    """In the study's present names, which `pairlab edit` may have changed since the files were written."""
    copies = (
        study.folder / row.folder for row in study.ledger.checkpoints.all() if manifest.id in row.manifest
    )
    for original in (folder,) if folder.is_relative_to(study.runs) else copies:
        if own := _in_own_study(original, manifest):  # its episodes may have been relabelled since
            return own
    if kept and kept.corrected:
        return kept
    return study.identities.from_former(_in_files(folder, manifest)) or kept


def _in_files(folder: Path, manifest: Manifest) -> TrainingSet | None:
    if found := (manifest.by_pairlab and _in_own_study(folder, manifest)) or manifest.trained_on:
        return found
    if not (folder / TRAINING_FILE).exists():
        return None
    from pairlab.training.stock_episodes import training_set_in_dataset  # loads pyarrow

    return training_set_in_dataset(folder, by_pairlab=manifest.by_pairlab)


def _in_own_study(folder: Path, manifest: Manifest) -> TrainingSet | None:
    """From the present labels of the study in whose `runs/ID/checkpoints/STEP/MODEL` folder it lies."""
    with suppress(UserError, LookupError, OSError):
        owner = Study(folder.resolve().parents[4])
        config = read_config(folder, TRAINING_FILE, needs="dataset")["dataset"]
        by_index = {episode.index: episode for episode in latest_episodes(owner)}
        if (
            revision(episodes := [by_index[index] for index in config["episodes"]])
            == manifest.dataset_revision
        ):
            conditions = [episode.placement.condition for episode in episodes]
            used = without_eval_split(conditions, config.get("eval_split"), owner.settings.instruction)
            return TrainingSet.of(owner.draws.matrix, used)
    return None
