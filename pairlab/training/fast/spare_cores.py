"""Matrix products on the cores of parallel jobs whose runs have ended.

More threads for torch would round differently. Here each product stays whole, so the result is the same.
"""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import psutil
import torch
from torch import Tensor

MAX_HELPERS = 3
SECONDS_BETWEEN_LOOKS = 1.0


class SpareCores:
    def __init__(self) -> None:
        self.jobs = 1
        """How many this computer has, counting this run's own."""
        self._pool = ThreadPoolExecutor(MAX_HELPERS)
        self._helpers, self._looked_at, self._others_spent = 0, time.monotonic(), _seconds_of_others()

    def multiply(self, products: Iterable[tuple[Tensor, Tensor, Tensor]]) -> None:
        """Each is the two factors, and the place for their product."""
        left_to_do = iter(list(products))

        @torch.no_grad()
        def work() -> None:
            for left, right, out in left_to_do:
                torch.mm(left, right, out=out)

        helpers = [self._pool.submit(work) for _ in range(self._idle_jobs())]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()

    def _idle_jobs(self) -> int:
        if self.jobs > 1 and (seconds := time.monotonic() - self._looked_at) > SECONDS_BETWEEN_LOOKS:
            spent = _seconds_of_others()
            busy_jobs = round((spent - self._others_spent) / seconds / torch.get_num_threads())
            self._helpers = min(self.jobs - 1 - max(busy_jobs, 0), MAX_HELPERS)
            self._looked_at, self._others_spent = self._looked_at + seconds, spent
        return self._helpers


def _seconds_of_others() -> float:
    """Of processor time, by all other processes."""
    everyone = psutil.cpu_times()
    return float(everyone.user + everyone.system + getattr(everyone, "nice", 0)) - time.process_time()


spare_cores = SpareCores()
