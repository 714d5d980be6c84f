"""Checkpoints on the Hub: a repo for each policy, with a tagged commit for each checkpoint."""

import json
from collections import Counter
from pathlib import Path

from pairlab.config.hub import Pinned, Repo
from pairlab.damage import raise_first, with_fix
from pairlab.design.training_set import TrainingSet
from pairlab.hub.access import hub_of, open_for_writing
from pairlab.hub.cards import checkpoint_card
from pairlab.hub.portable import is_on_hub, portable_files
from pairlab.hub_client.pulling import read, references
from pairlab.hub_client.pushing import move_tag, push
from pairlab.naming import slug
from pairlab.sources import MANIFEST_FILE, MODEL_FILES
from pairlab.store.folder import Study
from pairlab.store.parts import checkpoint_damage
from pairlab.store.soundness import verify_checkpoint
from pairlab.training.runs import Checkpoint

BEST = "best"
TRAINING = "train_config.json"


def publish_checkpoint(study: Study, checkpoint: Checkpoint, dataset: Pinned | None) -> Pinned:
    """Its files lie at the top of the commit, where `from_pretrained` looks. `dataset` goes on its card."""
    check_checkpoint(study, checkpoint)
    source = study.settings.policies[checkpoint.policy].checkpoint
    if source and is_on_hub(source, study.folder):
        # It is on the Hub already, and the cache names its folder for the commit.
        return Pinned(repo=Repo(id=source.partition("@")[0], kind="model"), commit=checkpoint.folder.name)
    hub, tag = hub_of(study), checkpoint_tag(checkpoint)
    repo = hub.policy(checkpoint.policy)
    open_for_writing(repo, private=hub.private)
    for name, published in references(repo).items():
        if name.endswith(f"-{checkpoint.manifest.id}"):
            # An edit may have changed the names and the task that its card and its manifest give.
            if not (dataset and study.ledger.edits.count()) or all(
                read(published, file) == content
                for file, content in _descriptions(study, checkpoint, repo, name, dataset).items()
            ):
                return published
            tag = name
            break
    files = portable_files(checkpoint.folder, MODEL_FILES) | _descriptions(
        study, checkpoint, repo, tag, dataset
    )
    if dataset and not source and TRAINING in files:
        files[TRAINING] = naming_dataset(dataset.repo.id, dataset.commit, files[TRAINING])
    pinned = push(repo, files, message=f"Hold {tag}")
    move_tag(tag, pinned)
    return pinned


def check_checkpoint(study: Study, checkpoint: Checkpoint) -> None:
    source = study.settings.policies[checkpoint.policy].checkpoint
    if not source:
        raise_first(checkpoint_damage(study.files, checkpoint.folder))
    elif not is_on_hub(source, study.folder):
        with with_fix("Restore it from a backup."):
            verify_checkpoint(checkpoint.folder, saved_as=None)


def checkpoint_tag(checkpoint: Checkpoint) -> str:
    numbers = {"seed": checkpoint.seed, "step": checkpoint.manifest.step}
    known = [f"{name}{number}" for name, number in numbers.items() if number is not None]
    return "-".join([slug(checkpoint.design or "named"), *known, checkpoint.manifest.id])


def tag_best(study: Study, checkpoint: Checkpoint) -> Pinned:
    """Move its policy's `best` tag to a checkpoint that the study trained, publishing that if need be."""
    pinned = publish_checkpoint(study, checkpoint, dataset=None)
    if pinned.repo == hub_of(study).policy(checkpoint.policy):  # never a tag in somebody else's repo
        move_tag(BEST, pinned)
    return pinned


def _descriptions(
    study: Study, checkpoint: Checkpoint, repo: Repo, tag: str, dataset: Pinned | None
) -> dict[str, bytes]:
    trained_on, learnt = checkpoint.manifest.trained_on, checkpoint.trained_on
    if trained_on and checkpoint.seed is not None and learnt.episodes:
        trained_on = TrainingSet.of(study.draws.matrix, Counter(learnt.episodes).elements())
    elif trained_on and learnt.record and not learnt.record.design:
        trained_on = learnt.record.model_copy(update={"corrected": False})
    manifest = checkpoint.manifest.model_copy(update={"checkpoint": ".", "trained_on": trained_on})
    return {
        MANIFEST_FILE: manifest.model_dump_json().encode(),
        "README.md": checkpoint_card(study, checkpoint, repo=repo, tag=tag, dataset=dataset),
    }


def naming_dataset(repo: str, commit: str | None, train_config: Path | bytes) -> bytes:
    """So that `lerobot-train --config_path` finds the episodes."""
    config = json.loads(train_config if isinstance(train_config, bytes) else train_config.read_bytes())
    config["dataset"] |= {"repo_id": repo, "revision": commit}
    return json.dumps(config, indent=4).encode()
