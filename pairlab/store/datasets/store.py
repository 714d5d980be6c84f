"""How new episodes join the dataset, so that it opens in stock LeRobot at every moment.

Episodes are written to a draft folder. Renaming the draft to `sealed` commits them. Its files then move
into the dataset, `info.json` last, because LeRobot believes that file about how many episodes there are.
After a kill, a draft is thrown away and a sealed folder is moved in.
"""

import filecmp
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairlab.damage import DamageError, with_fix
from pairlab.errors import UserError
from pairlab.files import replace_durably
from pairlab.store.datasets.layout import (
    INFO,
    TOTALS,
    episode_tables,
    is_written_once,
    lerobot_files,
    read_info,
)


@dataclass(frozen=True)
class DatasetStore:
    root: Path

    @property
    def draft(self) -> Path:
        return self.root.with_name(f".{self.root.name}-draft")

    @property
    def _sealed(self) -> Path:
        return self.root.with_name(f".{self.root.name}-sealed")

    @property
    def fix(self) -> str:
        """For damage to any of its files."""
        return f"Restore the folder from a backup, or move all of {self.root} away to start a new dataset."

    def info(self) -> dict[str, Any]:
        """LeRobot's `info.json`, or nothing before the first episode."""
        if self.root.is_symlink() and not self.root.exists():
            raise UserError(f"{self.root} is a link to nothing. Connect its disk, or remove the link.")
        # In this order, since another process may be in the middle of the first commit.
        if not (self.root / INFO).exists() and (not lerobot_files(self.root) or self._sealed.exists()):
            return {}
        with with_fix(self.fix):
            return read_info(self.root)

    def episode_count(self) -> int:
        return int(self.info().get("total_episodes", 0))

    def check(self) -> None:
        """Refuse metadata that is damaged or stale, by which new episodes would replace old ones."""
        if not (count := self.episode_count()):
            return
        from pairlab.store.datasets.integrity import (
            check_metadata,  # loads pyarrow, which `status` has no need of
        )

        try:
            with with_fix(self.fix):
                check_metadata(self.root)
        except DamageError:
            if not self._sealed.exists() and self.episode_count() == count:  # or a commit was under way
                raise

    def open_draft(self) -> None:
        """Give the draft what LeRobot needs to carry on numbering: the totals and the last episodes."""
        self.recover()
        self.check()
        if not self.episode_count():
            return
        for path in (*(self.root / name for name in TOTALS), episode_tables(self.root)[-1]):
            copy = self.draft / path.relative_to(self.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)

    def check_draft(self, first: int) -> None:
        """Refuse a draft that starts at episode `first` unless the dataset still ends just before it."""
        if (count := self.episode_count()) != first:
            raise UserError(
                f"{self.root} had {first} episodes when the new ones were begun, and its {INFO.as_posix()} "
                f"now counts {count}. Leave the folder alone while pairlab runs, and run the command again."
            )
        self._refuse_to_overwrite(self.draft)

    def commit_draft(self) -> None:
        for path in _files(self.draft):
            replace_durably(path, path)
        self.draft.rename(self._sealed)
        self.recover()

    def recover(self) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        self._refuse_to_overwrite(self._sealed)
        relative = [path.relative_to(self._sealed) for path in _files(self._sealed)]
        for path in sorted(relative, key=lambda path: (path == INFO, path.parts[0] == "meta")):
            replace_durably(self._sealed / path, self.root / path)
        shutil.rmtree(self._sealed, ignore_errors=True)

    def _refuse_to_overwrite(self, folder: Path) -> None:
        for name, new in lerobot_files(folder).items():
            old = self.root / name
            if is_written_once(name) and old.exists() and not filecmp.cmp(old, new, shallow=False):
                raise UserError(
                    f"The new episodes in {folder} would overwrite {old}, so they were begun for another "
                    f"dataset. Put that one back, or move {folder.name} away."
                )


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]
