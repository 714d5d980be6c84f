"""Which conditions to demonstrate, and which to test."""
