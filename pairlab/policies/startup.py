"""Load LeRobot's policies without the seconds that it spends on those that are not in use."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any
from unittest import mock

import torch


def load_lerobot(*, for_act_alone: bool = False) -> None:
    """Call it before LeRobot is imported. `for_act_alone` is for a process that will never hold a VLA."""
    # While they load, LeRobot and its libraries note which extras there are. They work without this one.
    if hidden := for_act_alone and "transformers" not in sys.modules:
        sys.modules["transformers"] = None  # type: ignore[assignment]
    import_module("torchvision")  # it loads torch's compiler, which must not be given the stand-in
    with mock.patch.object(torch, "compile", _compile_when_called):
        import_module("lerobot.policies")
    if hidden:
        del sys.modules["transformers"]


def _compile_when_called(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    compiled = cache(lambda: torch.compile(function, **options))
    return lambda *arguments, **named: compiled()(*arguments, **named)
