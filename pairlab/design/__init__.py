"""Which pairs to demonstrate, and which to test."""
