"""The control loop, and what it runs: demonstrations, trials and their policies."""
