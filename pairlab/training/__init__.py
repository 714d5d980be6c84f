"""Training runs in LeRobot's own loop, and loading what they produce."""
