"""The episodes in the `eval_info.json` that `lerobot-eval` writes."""

import json
from collections.abc import Sequence
from typing import Any

from pairlab.errors import UserError


def eval_info_table(text: str) -> tuple[list[str], list[Sequence[Any]]]:
    """A header and a row for each episode. With several tasks, the task is a factor."""
    try:
        info = json.loads(text)
        if "per_task" in info:
            tasks = [
                (f"{task['task_group']} {task['task_id']}", task["metrics"]) for task in info["per_task"]
            ]
        else:  # earlier versions evaluate one task
            tasks = [("", info)]
        rows: list[Sequence[Any]] = [(name, *each) for name, metrics in tasks for each in _episodes(metrics)]
    except (json.JSONDecodeError, RecursionError) as error:
        raise UserError(f"It is not whole JSON ({error}). Copy the file again.") from None
    except (KeyError, TypeError, AttributeError):
        raise UserError(
            "It lists no episodes' successes under per_task or per_episode. The only JSON that can be read "
            "is LeRobot's eval_info.json. Save other trials as CSV."
        ) from None
    return ["factor.task" if len(tasks) > 1 else "task", "episode_seed", "success"], rows


def _episodes(metrics: dict[str, Any]) -> list[tuple[str | None, str | None]]:
    if "per_episode" in metrics:
        episodes = [(episode.get("seed"), episode["success"]) for episode in metrics["per_episode"]]
    else:
        episodes = [(None, success) for success in metrics["successes"]]
    return [(_text(seed), _text(success)) for seed, success in episodes]


def _text(value: object) -> str | None:
    return None if value is None else str(value)
