"""The statistics that LeRobot keeps of a feature, with true quantiles in place of its histograms."""

from collections.abc import Sequence

import numpy as np
from lerobot.datasets.compute_stats import DEFAULT_QUANTILES


def describe(rows: np.ndarray, quantiles: Sequence[float] = DEFAULT_QUANTILES) -> dict[str, np.ndarray]:
    columns = np.ascontiguousarray(rows.T, np.float64)
    found = np.quantile(columns, quantiles, axis=-1)
    return {
        **{name: getattr(columns, name)(axis=-1).T for name in ("mean", "std", "min", "max")},
        **{f"q{round(100 * share):02}": values.T for share, values in zip(quantiles, found, strict=True)},
        "count": np.array([len(rows)]),
    }
