"""Whether a study may push where it wants to, found before any work is done."""

from huggingface_hub import HfApi, errors, get_token

from pairlab.config.hub import HubSettings, Repo
from pairlab.errors import UserError
from pairlab.hub_client.calls import LOG_IN, patiently
from pairlab.store.folder import Study


def hub_of(study: Study) -> HubSettings:
    if study.settings.hub is None:
        raise UserError(
            'The study names no place on the Hub. Add [hub] with repo = "owner/name" to study.toml.'
        )
    return study.settings.hub


def check_access(study: Study) -> None:
    """Make the study's repos, empty, since nothing else proves that the token may."""
    hub = hub_of(study)
    for repo in (hub.dataset, hub.study, *map(hub.policy, study.settings.policies)):
        open_for_writing(repo, private=hub.private)


def open_for_writing(repo: Repo, *, private: bool) -> None:
    if get_token() is None:
        raise UserError(f"Pushing to {repo} needs a Hub token, and there is none. {LOG_IN}")
    if not patiently(repo, lambda: _make_writable(repo, private)) and private:
        raise UserError(
            f"{repo} is public, and what would go there is private. Make the repo private in its settings on "
            "the Hub, or change [hub] in study.toml."
        )


def _make_writable(repo: Repo, private: bool) -> bool:
    """Return whether the repo is private: asking for that does not change one that exists."""
    api = HfApi()
    try:
        info = api.repo_info(repo.id, repo_type=repo.kind)
    except errors.RepositoryNotFoundError:
        api.create_repo(repo.id, repo_type=repo.kind, private=private, exist_ok=True)
        info = api.repo_info(repo.id, repo_type=repo.kind)
    api.auth_check(repo.id, repo_type=repo.kind, write=True)
    return bool(info.private)
