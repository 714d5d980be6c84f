"""The part of the Hub's HTTP API that huggingface_hub and LeRobot use. Large files go by Git LFS."""

import base64
import hashlib
import json
from urllib.parse import unquote

from tests.support.hub_repos import Blob, Refusal, Repo

LFS_SUFFIXES = (".safetensors", ".parquet", ".mp4", ".png", ".jpg")
API = r"/api/(?P<kind>model|dataset)s/(?P<name>[^/]+/[^/]+)"
SITE = r"/(?:(?P<kind>dataset)s/)?(?P<name>[^/]+/[^/]+)"
ROUTES = []


def route(methods, pattern):
    def register(answer):
        ROUTES.append((methods.split(), pattern, answer))
        return answer

    return register


@route("GET", "/api/whoami-v2")
def whoami(call):
    user, role = call.account()
    return {"type": "user", "name": user, "orgs": [], "auth": {"accessToken": {"role": role}}}


@route("POST", "/api/validate-yaml")
def validate_yaml(call):
    return {"errors": [], "warnings": []}


@route("POST", "/api/repos/create")
def create_repo(call):
    asked = json.loads(call.body)
    owner, kind = asked["organization"] or call.account()[0], asked.get("type", "model")
    call.require_writer(owner)
    name = f"{owner}/{asked['name']}"
    answer = {"url": f"{call.hub.url}/{'datasets/' * (kind == 'dataset')}{name}"}
    if (kind, name) in call.hub.repos:
        return 409, answer | {"error": "You already created this repo"}, {}
    call.hub.repos[kind, name] = Repo(name, private=asked.get("visibility") == "private")
    return answer


@route("GET", API + "/auth-check(?P<write>/write)?")
def auth_check(call, write):
    call.repo(write=bool(write))
    return {}


@route("GET", API + "(?:/revision/(?P<revision>.+))?")
def repo_info(call, revision):
    repo = call.repo()
    sha = repo.resolve(revision or "main")
    siblings = [{"rfilename": path} for path in repo.commits[sha]]
    return {"id": repo.id, "sha": sha, "private": repo.private, "siblings": siblings}


@route("GET", API + "/refs")
def refs(call):
    def listed(names, kind):
        return [{"name": name, "ref": f"refs/{kind}/{name}", "targetCommit": sha} for name, sha in names]

    repo = call.repo()
    branches, tags = listed(repo.branches.items(), "heads"), listed(repo.tags.items(), "tags")
    return {"branches": branches, "tags": tags, "converts": []}


@route("GET", API + "/tree/(?P<revision>[^/]+)(?:/(?P<folder>.+))?")
def tree(call, revision, folder):
    blobs, prefix = call.repo().blobs(revision), f"{folder}/" if folder else ""
    return [blob.described(path) for path, blob in blobs.items() if path.startswith(prefix)]


@route("POST", API + "/(?P<ref>tag|branch)/(?P<revision>.+)")
def create_ref(call, ref, revision):
    repo, asked = call.repo(write=True), json.loads(call.body)
    if ref == "tag":
        names, name, start = repo.tags, asked["tag"], revision
    else:
        names, name, start = repo.branches, revision, asked.get("startingPoint", "main")
    if name in names:
        raise Refusal(409, "Reference already exists")
    names[name] = repo.resolve(start)
    return {}


@route("DELETE", API + "/(?P<ref>tag|branch)/(?P<revision>.+)")
def delete_ref(call, ref, revision):
    repo = call.repo(write=True)
    if (repo.tags if ref == "tag" else repo.branches).pop(revision, None) is None:
        raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")
    return {}


@route("POST", API + "/super-squash/(?P<branch>.+)")
def super_squash(call, branch):
    repo = call.repo(write=True)
    repo.squashed.add(old := repo.resolve(branch))
    repo.commit(branch, repo.commits[old])
    return {}


@route("POST", API + "/preupload/(?P<revision>.+)")
def preupload(call, revision):
    blobs = call.repo(write=True).blobs(revision)
    files = [
        {"path": path, "uploadMode": "lfs" if path.endswith(LFS_SUFFIXES) else "regular"}
        | {"shouldIgnore": False, "oid": blobs[path].oid if path in blobs else None}
        for path in (file["path"] for file in json.loads(call.body)["files"])
    ]
    return {"files": files}


@route("POST", SITE + r"\.git/info/lfs/objects/batch")
def lfs_batch(call):
    repo, objects = call.repo(write=True), json.loads(call.body)["objects"]
    for wanted in objects:
        if wanted["oid"] not in repo.uploads:
            href = f"{call.hub.url}/lfs/{call.kind}/{repo.id}/{wanted['oid']}"
            wanted["actions"] = {"upload": {"href": href}}
    return {"transfer": "basic", "objects": objects}


@route("PUT", "/lfs/(?P<kind>model|dataset)/(?P<name>[^/]+/[^/]+)/(?P<oid>.+)")
def lfs_upload(call, oid):
    if hashlib.sha256(call.body).hexdigest() != oid:
        raise Refusal(400, "The content does not match its hash")
    call.hub.repos[call.kind, call.name].uploads[oid] = call.body
    return {}


@route("POST", API + "/commit/(?P<branch>.+)")
def commit(call, branch):
    repo = call.repo(write=True)
    if branch not in repo.branches:
        raise Refusal(404, f"Invalid rev id: {branch}", "RevisionNotFound")
    files = dict(repo.blobs(branch))
    for line in map(json.loads, call.body.splitlines()):
        match line["key"], line["value"]:
            case "header", {"parentCommit": parent} if parent != repo.branches[branch]:
                raise Refusal(412, "A commit has happened since")
            case "file", {"path": path, "content": content}:
                files[path] = Blob(base64.b64decode(content), lfs=False)
            case "lfsFile", {"path": path, "oid": oid}:
                files[path] = Blob(repo.uploads[oid], lfs=True)
            case "deletedFile", {"path": path} if files.pop(path, None) is None:
                raise Refusal(404, "A file with this name doesn't exist", "EntryNotFound")
    sha = repo.commit(branch, files)
    site = f"{call.hub.url}/{'datasets/' * (call.kind == 'dataset')}{repo.id}"
    return {"commitOid": sha, "commitUrl": f"{site}/commit/{sha}"}


@route("GET HEAD", SITE + "/resolve/(?P<revision>[^/]+)/(?P<path>.+)")
def resolve(call, revision, path):
    repo = call.repo()
    headers = {"X-Repo-Commit": repo.resolve(revision)}
    if (blob := repo.blobs(revision).get(unquote(path))) is None:
        return 404, {"error": "Entry not found"}, headers | {"X-Error-Code": "EntryNotFound"}
    return 200, blob.content, headers | {"ETag": f'"{blob.oid}"'}
