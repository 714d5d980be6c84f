"""The `[hub]` table of `study.toml`, and the repos that it names."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from pairlab.naming import slug
from pairlab.settings import Settings

_PART = r"[A-Za-z0-9_]+(?:[.-][A-Za-z0-9_]+)*"
REPO_ID = re.compile(f"{_PART}/{_PART}")
LABELS_FILE = "meta/pairlab.json"
"""In a published dataset: its designs, and each episode's placement and whether it counts."""
LONGEST_NAME = 56
"""With a policy's slug, this stays within the Hub's 96 characters."""


class Repo(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str = Field(pattern=f"^{REPO_ID.pattern}$")
    kind: Literal["dataset", "model"]

    def __str__(self) -> str:
        return self.id


class Pinned(BaseModel):
    """A repo at one commit, which no later push can change."""

    model_config = ConfigDict(frozen=True)

    repo: Repo
    commit: str = Field(pattern=r"^[0-9a-f]{40}$")

    def __str__(self) -> str:
        return f"{self.repo}@{self.commit}"


class HubSettings(Settings):
    repo: str
    """`owner/name` for the dataset. The other repos add `-study`, `-runs` or a policy's name to it."""
    private: bool = Field(default=True, strict=True)
    """Whether new repos are private. A private study never pushes into a public repo."""
    license: str = Field(default="apache-2.0", pattern=r"^[a-z0-9][a-z0-9.+-]*$")
    """The Hub's identifier of the licence on each card, such as mit or cc-by-4.0."""

    @field_validator("repo")
    @classmethod
    def _well_formed(cls, repo: str) -> str:
        if not REPO_ID.fullmatch(repo) or repo.endswith(".git") or len(repo.split("/")[1]) > LONGEST_NAME:
            raise ValueError(
                f'{repo!r} is no name for a repo. Write "owner/name", the name in at most {LONGEST_NAME} '
                "letters, digits and single dashes."
            )
        return repo

    @property
    def dataset(self) -> Repo:
        return Repo(id=self.repo, kind="dataset")

    @property
    def study(self) -> Repo:
        return Repo(id=f"{self.repo}-study", kind="dataset")

    @property
    def runs(self) -> Repo:
        return Repo(id=f"{self.repo}-runs", kind="dataset")

    def policy(self, name: str) -> Repo:
        return Repo(id=f"{self.repo}-{slug(name)}", kind="model")
