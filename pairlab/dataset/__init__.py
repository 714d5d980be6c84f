"""The LeRobot dataset of demonstrations."""
