"""A Hugging Face Hub on loopback, for the real client in this process and in its children."""

import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from tests.support.hub_repos import Refusal
from tests.support.hub_routes import ROUTES

USER = "lab"
WRITE_TOKEN, READ_TOKEN, STRANGER_TOKEN = "hf_loopbackWrite", "hf_loopbackRead", "hf_loopbackStranger"
ACCOUNTS = {WRITE_TOKEN: (USER, "write"), READ_TOKEN: (USER, "read"), STRANGER_TOKEN: ("other", "write")}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    status: int | str
    size: int


@dataclass
class Fault:
    answer: int | str
    pattern: str
    times: int
    after: int


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Call)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.requests, self.faults = {}, [], []
        self.lock = threading.Lock()

    def fail(self, answer, pattern="", *, times=1, after=0):
        """Answer requests whose "METHOD /path" matches with a status; or "cut" them halfway through their
        body; or "lose" the answer once the work is done. The first `after` matches pass."""
        self.faults.append(Fault(answer, pattern, times, after))

    def matching(self, pattern):
        return [one for one in self.requests if re.search(pattern, f"{one.method} {one.path}")]

    def everything(self):
        """All that was ever uploaded, names included, to search for what must not be there."""
        commits = [files for repo in self.repos.values() for files in repo.commits.values()]
        pieces = {path.encode() + b"\n" + blob.content for files in commits for path, blob in files.items()}
        return b"\n".join(pieces)

    def environment(self, home, token=WRITE_TOKEN):
        """For a process that stands for another machine, with its caches under `home`."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": token,
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
        }

    def due_fault(self, line):
        for fault in self.faults:
            if fault.times and re.search(fault.pattern, line):
                fault.after -= 1
                if fault.after < 0:
                    fault.times -= 1
                    return fault.answer
        return None


class Call(BaseHTTPRequestHandler):
    def answer(self):
        self.hub, path = self.server, urlsplit(self.path).path
        size = int(self.headers.get("Content-Length", 0))
        with self.hub.lock:
            fault = self.hub.due_fault(f"{self.command} {path}")
        self.body = self.rfile.read(size // 2 if fault == "cut" else size)
        with self.hub.lock:
            if fault in (None, "lose"):
                status, body, headers = self.routed(path)
            else:
                status, body, headers = fault, b"Injected", {"Retry-After": "0"} if fault == 429 else {}
            self.hub.requests.append(Request(self.command, path, fault or status, len(self.body)))
        if fault in ("cut", "lose"):
            return
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def routed(self, path):
        try:
            for methods, pattern, answer in ROUTES:
                if self.command in methods and (found := re.fullmatch(pattern, path)):
                    parts = {key: value and unquote(value) for key, value in found.groupdict().items()}
                    self.kind, self.name = parts.pop("kind", None) or "model", parts.pop("name", None)
                    result = answer(self, **parts)
                    return result if isinstance(result, tuple) else (200, result, {})
            raise Refusal(404, "The loopback Hub has no such route")
        except Refusal as refusal:
            headers = {"X-Error-Message": refusal.message, "X-Error-Code": refusal.code or ""}
            return refusal.status, {"error": refusal.message}, headers

    def account(self):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in ACCOUNTS:
            raise Refusal(401, "Invalid credentials in Authorization header" if token else "Log in")
        return ACCOUNTS[token]

    def require_writer(self, owner):
        if self.account() != (owner, "write"):
            raise Refusal(403, f"You don't have the rights to write under the namespace {owner}")

    def repo(self, *, write=False):
        repo, owner = self.hub.repos.get((self.kind, self.name)), self.name.split("/")[0]
        if repo is None or (repo.private and self.account()[0] != owner):
            self.account()
            raise Refusal(404, "Repository not found", "RepoNotFound")
        if write:
            self.require_writer(owner)
        return repo

    def log_message(self, *_):
        pass


@contextmanager
def running_hub(home):
    """Points this process and its children at a new Hub, logged in with `WRITE_TOKEN`."""
    from huggingface_hub import constants, hf_api

    with LoopbackHub() as hub, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in hub.environment(home).items():
            patch.setenv(name, value)
        # The client read its environment when it was imported.
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            patch.setattr(constants, name, value)
        patch.setattr(hf_api.api, "endpoint", hub.url)
        try:
            yield hub
        finally:
            hub.shutdown()
