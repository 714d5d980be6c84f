"""What all of pairlab's tasks have in common."""

from typing import Any

from prefect.cache_policies import NO_CACHE

UNCACHED: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False}
"""The ledger alone says what is done. A cached result would skip work that it still asks for."""
RUN_DELETED = "The flow run was deleted in Prefect. The same command carries on from here."
