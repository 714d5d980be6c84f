"""A real SO-101 or SO-100, through LeRobot's own classes."""
