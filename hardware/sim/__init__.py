"""A simulated SO-101 with a cube and a cup."""
