"""One training step on a fast path. On a GPU it is recorded once as a CUDA graph and then replayed."""

from collections.abc import Callable
from typing import Any

import torch
from lerobot.configs.train import TrainPipelineConfig
from torch import Tensor

from pairlab.training.fast.base import FastPath, Inputs
from pairlab.training.fast.layouts import step_in_memory_order

STEPS_WORTH_COMPILING = 2_000


class Step:
    def __init__(
        self, fast: FastPath, cfg: TrainPipelineConfig, record: Callable[[float, float, int], None]
    ) -> None:
        """`record` gets each step's loss, gradient norm and number of samples, one step late."""
        self.fast, self.record, self.clip = fast, record, cfg.optimizer.grad_clip_norm
        self.trained = [weight for weight in fast.policy.parameters() if weight.requires_grad]
        self._gradients: Callable[[Inputs], Tensor] = self.gradients
        self._running: tuple[Tensor, int] | None = None
        self._latest = (0.0, 0.0)
        if fast.device.type == "cuda":
            self._gradients = Replay(self.gradients, cfg.batch_size, fast.device)
            if cfg.steps >= STEPS_WORTH_COMPILING:
                torch._dynamo.config.suppress_errors = True  # without Triton or a C compiler, go on unfused
                fast.compile()

    def __call__(self, batch: dict[str, Any], optimizer: Any, scheduler: Any) -> tuple[float, float]:
        """Start a step. Gives the loss and gradient norm of the step before, so a GPU never waits."""
        inputs = self.fast.inputs(batch)
        self.settle()
        self._running = (self._gradients(inputs), len(inputs["counts"]))
        step_in_memory_order(optimizer)
        if scheduler is not None:
            scheduler.step()
        return self._latest

    def settle(self) -> None:
        """Wait for the step that is running, and record it."""
        if self._running is not None:
            (loss, norm), samples = self._running[0].tolist(), self._running[1]
            self._running, self._latest = None, (loss, norm)
            self.record(loss, norm, samples)

    def gradients(self, inputs: Inputs) -> Tensor:
        """Leave the clipped gradients on the weights; give the loss and their norm before clipping."""
        for weight in self.trained:
            weight.grad = None
        with self.fast.autocast():
            loss = self.fast.loss({key: value.to(self.fast.device) for key, value in inputs.items()})
        loss.backward()
        norm = torch.nn.utils.clip_grad_norm_(self.trained, self.clip if self.clip > 0 else torch.inf)
        return torch.stack([loss.detach().float(), norm.float()])


class Replay:
    """`function` as a CUDA graph, recorded again if the inputs change shape. A short batch is filled up."""

    def __init__(self, function: Callable[[Inputs], Tensor], batch_size: int, device: torch.device) -> None:
        self.function, self.batch_size, self.device = function, batch_size, device
        self.inputs: Inputs = {}
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, inputs: Inputs) -> Tensor:
        if self.graph is None or any(x.shape[1:] != self.inputs[key].shape[1:] for key, x in inputs.items()):
            self.graph = None  # free its memory first
            self.graph = self._record(inputs)
        self.inputs["counts"].zero_()
        for key, value in inputs.items():
            self.inputs[key][: len(value)].copy_(value, non_blocking=True)
        self.graph.replay()
        return self.result

    def _record(self, inputs: Inputs) -> torch.cuda.CUDAGraph:
        rows = torch.arange(self.batch_size) % len(inputs["counts"])
        self.inputs = {key: value.to(self.device)[rows] for key, value in inputs.items()}
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        # Compilation and cuDNN's search cannot be recorded. This run changes no weight and draws on no seed.
        with torch.random.fork_rng([self.device]), torch.cuda.stream(stream):
            self.function(self.inputs)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            self.result = self.function(self.inputs)
        return graph
