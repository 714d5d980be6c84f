from tests.hub.fixtures import repo, waits  # noqa: F401
