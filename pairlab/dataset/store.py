"""How new episodes join the dataset, so that it opens in stock LeRobot at every moment.

Episodes are written to a draft folder. Renaming the draft to `sealed` commits them. Its files then move
into the dataset, `info.json` last, because LeRobot believes that file about how many episodes there are.
After a kill, a draft is thrown away and a sealed folder is moved in.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairlab.files import replace_durably

INFO = Path("meta/info.json")


@dataclass(frozen=True)
class DatasetStore:
    root: Path

    @property
    def draft(self) -> Path:
        return self.root.with_name(f".{self.root.name}-draft")

    @property
    def _sealed(self) -> Path:
        return self.root.with_name(f".{self.root.name}-sealed")

    def info(self) -> dict[str, Any]:
        """LeRobot's `info.json`, or nothing before the first episode."""
        path = self.root / INFO
        return json.loads(path.read_bytes()) if path.exists() else {}

    def episode_count(self) -> int:
        return int(self.info().get("total_episodes", 0))

    def open_draft(self) -> None:
        """Give the draft what LeRobot needs to carry on numbering: the totals and the last episodes."""
        self.recover()
        if not self.episode_count():
            return
        meta = self.root / "meta"
        last_episodes = max(meta.glob("episodes/*/*.parquet"))
        for path in (self.root / INFO, meta / "stats.json", meta / "tasks.parquet", last_episodes):
            copy = self.draft / path.relative_to(self.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy)

    def commit_draft(self) -> None:
        for path in _files(self.draft):
            replace_durably(path, path)
        self.draft.rename(self._sealed)
        self.recover()

    def recover(self) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        relative = [path.relative_to(self._sealed) for path in _files(self._sealed)]
        for path in sorted(relative, key=lambda path: (path == INFO, path.parts[0] == "meta")):
            replace_durably(self._sealed / path, self.root / path)
        shutil.rmtree(self._sealed, ignore_errors=True)


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]
