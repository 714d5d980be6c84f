"""Training speed against stock `lerobot-train`: `python -m benchmarks.training --policy act`."""
