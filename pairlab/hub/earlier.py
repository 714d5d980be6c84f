"""What the study's repo holds from an earlier push, and the next must not lose."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pairlab.config.hub import Repo
from pairlab.errors import UserError
from pairlab.hub.record import RECORD_FILE, Record, Row, filmed_rows
from pairlab.hub_client.pulling import INFO, listing, pin, read
from pairlab.store.folder import Study
from pairlab.store.stored_files import last_frame_name

SUMMARY = "report/summary.json"
ROLLOUTS = "rollouts/dataset/"


@dataclass(frozen=True)
class Earlier:
    repo: Repo
    files: set[str]
    record: Record
    filmed: set[tuple[Any, ...]]
    """Each episode of its rollouts, with its trial."""

    def has_more_than(self, record: Record) -> bool:
        """Than a record without results. Then the repo is better left as it is."""
        parts = (self.record.dataset, record.dataset), (self.record.checkpoints, record.checkpoints)
        return SUMMARY in self.files or any(theirs and not ours for theirs, ours in parts)

    def refuse_to_lose_results(self, study: Study, record: Record) -> None:
        for table, time in ("scores", "scored_at"), ("ratings", "rated_at"):
            key, theirs = ("number", "trial", time), self.record.ledger.get(table, [])
            if not _values(theirs, *key) <= _values(study.ledger.dump(table), *key):
                raise UserError(
                    f"{self.repo} holds {table} that this study lacks, and publishing would drop them. "
                    "Restore a newer ledger.sqlite, or name another repo in [hub]."
                )
        reported = {row["trial"] for row in record.ledger["trials"]}
        if any(trial in reported for _, trial in self.filmed - _filmed(study)):
            raise UserError(
                f"{self.repo} holds videos of trials that {study.rollout_dataset.root} lacks, and publishing "
                f"would delete them. Restore the study from a backup or with `pairlab init COPY --from "
                f"{self.repo}`, or name another repo in [hub]."
            )

    def has_same_rollouts(self, study: Study) -> bool:
        """Not after the study's were set aside and begun again, as a change of cameras asks."""
        return bool(self.filmed & _filmed(study))

    def files_to_keep(self, study: Study, record: Record) -> set[str]:
        """Those that are still the study's, even where its folder has lost them."""
        kept = {last_frame_name(row["trial"]) for row in record.ledger.get("trials", ())}
        if not study.rollout_dataset.episode_count():
            kept |= {name for name in self.files if name.startswith(ROLLOUTS)}
        return kept


def read_earlier(repo: Repo) -> Earlier:
    head = pin(repo)
    files, filmed = set(listing(head)), set()
    record = Record(dataset=None, checkpoints=[], names={}, ledger={})
    with suppress(ValueError, LookupError, TypeError):  # what is damaged there may be replaced
        if RECORD_FILE in files:
            record = Record.model_validate_json(read(head, RECORD_FILE))
        if ROLLOUTS + INFO in files:
            count = json.loads(read(head, ROLLOUTS + INFO))["total_episodes"]
            filmed = {one for one in _values(record.ledger["rollouts"], "episode", "trial") if one[0] < count}
    return Earlier(repo, files, record, filmed)


def _filmed(study: Study) -> set[tuple[Any, ...]]:
    return _values(filmed_rows(study), "episode", "trial")


def _values(rows: list[Row], *columns: str) -> set[tuple[Any, ...]]:
    return {tuple(map(row.get, columns)) for row in rows}
