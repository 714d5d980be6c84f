"""From scored trials to estimates, intervals and verdicts."""
