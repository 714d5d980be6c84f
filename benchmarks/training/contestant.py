"""One timed training run, in a process of its own: `python -m benchmarks.training.contestant JOB.json`."""

import json
import os
import sys
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from benchmarks.training.cases import Case
from benchmarks.training.models import resize_pi05
from pairlab.config.options import as_arguments
from pairlab.config.recipe import Recipe
from pairlab.config.recipes import Preset
from pairlab.policies.device import best_device
from pairlab.policies.upstream import run_lerobot_train
from pairlab.training.fast.act import freeze_stages
from pairlab.training.run import RunSpec
from pairlab.training.session import Session, Stock

PI05_DEPTH, SIGLIP_DEPTH = 18, 27
DEVICE = best_device()


class Timed(BaseException):
    """Ends the run, which was started with the preset's full number of steps."""


class Clock:
    """Hooks around either contestant's loop."""

    def __init__(self, case: Case) -> None:
        self.case, self.steps, self.marks = case, 0, [0.0]
        self.result: dict[str, Any] = {"cache_seconds": 0.0}

    def now(self) -> float:
        if DEVICE.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def start(self) -> None:
        if DEVICE.type == "cuda":
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        self.marks = [self.now()]

    def tick(self) -> None:
        self.steps += 1
        if self.steps == self.case.warm_up_steps:
            self.marks.append(self.now())
        if self.steps == self.case.warm_up_steps + self.case.timed_steps:
            step = (self.now() - self.marks[1]) / self.case.timed_steps
            warm_up = self.marks[1] - self.marks[0] - step * self.case.warm_up_steps
            self.result |= {"step_seconds": step, "warm_up_seconds": max(warm_up, 0)}
            if DEVICE.type == "cuda":
                self.result["peak_gpu_gb"] = torch.cuda.max_memory_reserved() / 1e9
            raise Timed


def building(preset: Preset) -> Any:
    """Drawing π0.5's four billion random weights takes minutes on a processor."""
    return DEVICE if preset.policy_type == "pi05" else nullcontext()


class StockHooks:
    def __init__(self, clock: Clock, preset: Preset) -> None:
        self.clock, self.preset = clock, preset

    def policy(self, stock: Stock, **arguments: Any) -> Any:
        with building(self.preset):
            policy = stock(**arguments)
        if self.preset.frozen_stages:  # it changes what is learnt, so stock gets it too
            freeze_stages(policy.model.backbone, self.preset.frozen_stages)
        return policy

    def loaders(self, stock: Stock, cfg: Any, *arguments: Any) -> Any:
        self.clock.result["decoder"] = cfg.dataset.video_backend
        self.clock.start()
        return stock(cfg, *arguments)

    def preprocess(self, stock: Stock, batch: Any, *arguments: Any) -> Any:
        return stock(batch, *arguments) if self.clock.case.trains else batch

    def update(self, stock: Stock, tracker: Any, *arguments: Any, **named: Any) -> Any:
        result = stock(tracker, *arguments, **named) if self.clock.case.trains else (tracker, None)
        self.clock.tick()
        return result


class TimedSession(Session):
    clock: Clock

    def policy(self, stock: Stock, cfg: Any, **arguments: Any) -> Any:
        with building(self.preset):
            return super().policy(stock, cfg, **arguments)

    def loaders(self, stock: Stock, cfg: Any, *arguments: Any) -> Any:
        started = self.clock.now()
        loaders = super().loaders(stock, cfg, *arguments)
        self.clock.result |= {"cache_seconds": self.clock.now() - started, "decoder": "pyav"}
        self.clock.start()
        return loaders

    def update(self, stock: Stock, tracker: Any, *arguments: Any, **named: Any) -> Any:
        result = (
            super().update(stock, tracker, *arguments, **named) if self.clock.case.trains else (tracker, None)
        )
        self.clock.tick()
        return result

    def should_save(self, stock: Stock, step: int, *arguments: Any) -> bool:
        return False


def run_stock(clock: Clock, preset: Preset, dataset: str, scratch: Path, flags: dict[str, Any]) -> None:
    options = {
        **{key: value for key, value in preset.options.items() if key != "policy.gradient_checkpointing"},
        **({"policy.pretrained_backbone_weights": None} if preset.policy_type == "act" else {}),
        "policy.type": preset.policy_type,
        "dataset.repo_id": "pairlab/benchmark",
        "dataset.root": dataset,
        "output_dir": scratch / "output",
        "steps": preset.steps,
        "batch_size": preset.batch_size,
        "trackio.enable": False,
        "policy.push_to_hub": False,
    }
    run_lerobot_train(as_arguments(options | flags), StockHooks(clock, preset))


def run_pairlab(clock: Clock, recipe: Recipe, preset: Preset, dataset: str, scratch: Path) -> None:
    spec = RunSpec(
        recipe=recipe,
        dataset=Path(dataset),
        dataset_revision="benchmark",
        episodes=list(range(clock.case.episodes)),
        seed=0,
        output=scratch,
        cache=scratch / "cache",
        cache_gb=100,
    )
    session = TimedSession(spec, lambda progress: None, preset)
    session.clock = clock
    session.train()


def main(job_file: Path) -> None:
    job = json.loads(job_file.read_bytes())
    clock = Clock(case := Case(**job["case"]))
    recipe = Recipe(recipe=case.recipe, batch_size=case.batch_size, options=job["options"])
    preset = replace(recipe.resolved(), base=None, backbone=None)  # random weights
    if preset.policy_type == "pi05":
        from lerobot.policies.pi05 import modeling_pi05

        divisor = case.pi05_depth_divisor
        resize_pi05(
            modeling_pi05, {"depth": PI05_DEPTH // divisor}, {"num_hidden_layers": SIGLIP_DEPTH // divisor}
        )
    with suppress(Timed):
        if job["flags"] is None:
            run_pairlab(clock, recipe, preset, job["dataset"], job_file.parent)
        else:
            run_stock(clock, preset, job["dataset"], job_file.parent, job["flags"])
    job_file.with_name("result.json").write_text(json.dumps(clock.result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    os._exit(0)  # the parent ends the loader's workers
