"""Training on GPU workers."""
