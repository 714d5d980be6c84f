"""What is timed, and the flags that stock LeRobot gets."""

from dataclasses import dataclass, replace
from typing import Any

REFERENCE_FRAMES = 29_432
"""In the dataset of the reference study: with a preset's steps and batch, this gives its epochs."""


@dataclass(frozen=True, kw_only=True)
class Case:
    recipe: str
    batch_size: int
    warm_up_steps: int
    timed_steps: int
    episodes: int
    frames: int
    """Of each episode. Together they outlast the timed steps, so that no epoch ends among them."""
    size: tuple[int, int] = (480, 640)
    cameras: tuple[str, ...] = ("top", "wrist")
    study_frames: int = REFERENCE_FRAMES
    trains: bool = True
    pi05_depth_divisor: int = 1


DEMO = Case(
    recipe="act-small",
    batch_size=16,
    warm_up_steps=20,
    timed_steps=60,
    episodes=30,
    frames=50,
    size=(64, 96),
    cameras=("front",),
    study_frames=5_000,
)
DATA = Case(
    recipe="act", batch_size=8, warm_up_steps=32, timed_steps=96, episodes=4, frames=264, trains=False
)
PI05_ON_CPU = Case(
    recipe="pi05-expert",
    batch_size=1,
    warm_up_steps=1,
    timed_steps=3,
    episodes=2,
    frames=4,
    pi05_depth_divisor=3,
)
ON_CPU = {
    "act": Case(recipe="act", batch_size=4, warm_up_steps=2, timed_steps=4, episodes=2, frames=64),
    "smolvla": Case(recipe="smolvla", batch_size=2, warm_up_steps=1, timed_steps=4, episodes=2, frames=6),
    "pi05": PI05_ON_CPU,
    "pi05-full": replace(PI05_ON_CPU, recipe="pi05", pi05_depth_divisor=9),
    "demo": DEMO,
    "data": DATA,
}

# Stock's loader fills its queue while the model warms up, so the warm-up is long enough to drain it.
# π0.5's batches are the largest at which stock fits in 80 GB without gradient checkpointing, which slows it.
ACT_ON_GPU = Case(recipe="act", batch_size=16, warm_up_steps=40, timed_steps=100, episodes=12, frames=256)
ON_GPU = {
    "act": ACT_ON_GPU,
    "smolvla": replace(ACT_ON_GPU, recipe="smolvla", batch_size=64, warm_up_steps=24, timed_steps=22),
    "pi05": replace(ACT_ON_GPU, recipe="pi05-expert", batch_size=16, warm_up_steps=5, timed_steps=20),
    "pi05-full": replace(ACT_ON_GPU, recipe="pi05", batch_size=8, warm_up_steps=5, timed_steps=20),
    "demo": DEMO,
    "data": DATA,
}


def stock_flags(case: Case, *, gpu: bool, bf16: bool, cores: int) -> dict[str, dict[str, Any]]:
    """By contestant: what it adds to stock's defaults."""
    if not case.trains:
        return {"defaults": {}, "tuned": {"num_workers": cores, "prefetch_factor": 2}}
    tuned: dict[str, Any] = {
        "optimizer.fused" if case.recipe == DEMO.recipe else "policy.optimizer_fused": True
    }
    tuned |= {"num_workers": max(cores - 2, 1), "prefetch_factor": 2} if gpu else {"num_workers": 0}
    if bf16:
        tuned["accelerator.mixed_precision"] = "bf16"
    if bf16 and case.recipe.startswith("pi05"):
        tuned["policy.dtype"] = "bfloat16"
    flags = {"defaults": {}, "tuned": tuned}
    if gpu and not case.recipe.startswith("act"):
        flags["compiled"] = tuned | {"policy.compile_model": True, "policy.compile_mode": "default"}
    elif not gpu:
        flags["tuned-workers"] = tuned | {"num_workers": 1}
    return flags
