"""What the loopback Hub keeps: repos of commits, branches and tags, and the blobs under them."""

import hashlib
from dataclasses import dataclass, field


class Refusal(Exception):
    def __init__(self, status, message, code=None):
        self.status, self.message, self.code = status, message, code


@dataclass(frozen=True)
class Blob:
    content: bytes
    lfs: bool

    @property
    def git_oid(self):
        return hashlib.sha1(b"blob %d\0" % len(self.content) + self.content).hexdigest()

    @property
    def oid(self):
        return hashlib.sha256(self.content).hexdigest() if self.lfs else self.git_oid

    def described(self, path):
        entry = {"type": "file", "path": path, "size": len(self.content), "oid": self.git_oid}
        if self.lfs:
            entry["lfs"] = {"oid": self.oid, "size": len(self.content), "pointerSize": 130}
        return entry


@dataclass
class Repo:
    id: str
    private: bool
    commits: dict[str, dict[str, Blob]] = field(default_factory=dict)
    """Oldest first, starting with the one that the Hub makes itself."""
    branches: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    squashed: set[str] = field(default_factory=set)
    uploads: dict[str, bytes] = field(default_factory=dict)
    """Large files by SHA-256, whether or not a commit names them yet."""

    def __post_init__(self):
        self.commit("main", {".gitattributes": Blob(b"*.safetensors filter=lfs\n", lfs=False)})

    def commit(self, branch, files):
        sha = hashlib.sha1(f"{self.id} {len(self.commits)} {sorted(files)}".encode()).hexdigest()
        self.commits[sha], self.branches[branch] = files, sha
        return sha

    def resolve(self, revision):
        sha = self.branches.get(revision) or self.tags.get(revision) or revision
        if sha not in self.commits or sha in self.squashed:
            raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
        return sha

    def blobs(self, revision="main"):
        return self.commits[self.resolve(revision)]

    def files(self, revision="main"):
        return {path: blob.content for path, blob in self.blobs(revision).items()}
